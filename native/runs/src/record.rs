//! One record, and a buffer of them in arrival order.
//!
//! ```text
//! u32 key length | u32 payload length | u64 origin | key | payload      (little-endian)
//! ```

use std::convert::Infallible;
use std::marker::PhantomData;

use crate::compare::same;

const HEADER: usize = 16;
pub(crate) const PREFETCH_AHEAD: usize = 12;

/// One pointer wide, so that sorting moves few bytes.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    start: *const u8,
    buffer: PhantomData<&'a [u8]>,
}

// SAFETY: a record is a shared borrow of bytes.
unsafe impl Send for Record<'_> {}
unsafe impl Sync for Record<'_> {}

impl<'a> Record<'a> {
    /// Takes the first record off `bytes`. None if `bytes` does not hold a whole one.
    #[inline]
    pub(crate) fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let record = Self { start: bytes.first_chunk::<HEADER>()?.as_ptr(), buffer: PhantomData };
        let whole = bytes.split_off(..record.size())?;
        Some(Self { start: whole.as_ptr(), buffer: PhantomData })
    }

    #[inline]
    fn part(self, offset: usize, length: usize) -> &'a [u8] {
        // SAFETY: `take` has seen the header and the lengths that it states inside the buffer, or
        // `Records` wrote them.
        unsafe { std::slice::from_raw_parts(self.start.add(offset), length) }
    }

    #[inline]
    fn length_at(self, offset: usize) -> usize {
        u32::from_le_bytes(self.part(offset, 4).try_into().unwrap()) as usize
    }

    #[inline]
    pub fn key(self) -> &'a [u8] {
        self.part(HEADER, self.length_at(0))
    }

    /// The key's seven bytes from `depth` on, then how many it had left (8 for more), so that a prefix sorts
    /// first.
    #[inline]
    pub(crate) fn word(self, depth: usize) -> u64 {
        let left = (self.length_at(0) - depth).min(8);
        // These bytes end within the key, and start in the header at the earliest. No branch is needed.
        let bytes = self.bytes()[HEADER + depth + left - 8..].first_chunk().expect("the key reaches depth");
        u64::from_be_bytes(*bytes).unbounded_shl(64 - 8 * left as u32) & !0xFF | left as u64
    }

    /// Starts to fetch the record into the cache, up to this many lines of it.
    #[inline]
    pub(crate) fn prefetch(self, _lines: usize) {
        #[cfg(target_arch = "x86_64")]
        for line in 0.._lines {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: a prefetch never faults, whatever the address.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(self.start.wrapping_add(64 * line).cast()) };
        }
    }

    #[inline]
    pub fn payload(self) -> &'a [u8] {
        self.part(HEADER + self.length_at(0), self.length_at(4))
    }

    /// The record's place in the input: a later row has a greater origin.
    #[inline]
    pub fn origin(self) -> u64 {
        u64::from_le_bytes(self.part(8, 8).try_into().unwrap())
    }

    #[inline]
    pub fn size(self) -> usize {
        HEADER + self.length_at(0) + self.length_at(4)
    }

    #[inline]
    pub(crate) fn bytes(self) -> &'a [u8] {
        self.part(0, self.size())
    }
}

/// Sorted records lie all over memory, so a loop over them asks early for those that it will need.
#[inline]
pub(crate) fn prefetch_after(records: &[Record], index: usize) {
    if let Some(record) = records.get(index + PREFETCH_AHEAD) {
        record.prefetch(3);
    }
}

/// The stretches of sorted records that share a key.
#[inline]
pub fn groups<'s, 'a>(mut records: &'s [Record<'a>]) -> impl Iterator<Item = &'s [Record<'a>]> {
    std::iter::from_fn(move || {
        let key = records.first()?.key();
        let mut length = 1;
        loop {
            prefetch_after(records, length);
            if records.get(length).is_none_or(|next| !same(next.key(), key)) {
                return records.split_off(..length);
            }
            length += 1;
        }
    })
}

/// The records of one block of input, in the order in which they were pushed.
#[derive(Default)]
pub struct Records {
    bytes: Vec<u8>,
    starts: Vec<usize>,
    first_origin: u64,
}

impl Records {
    /// Every origin of a block is below those of the next block.
    pub fn for_block(block: u32, capacity: usize) -> Self {
        Self { bytes: Vec::with_capacity(capacity), starts: Vec::new(), first_origin: u64::from(block) << 36 }
    }

    /// Takes the records so far. Those pushed from now on have greater origins.
    pub fn take(&mut self) -> Self {
        let rest = Self { first_origin: self.first_origin + self.len() as u64, ..Self::default() };
        std::mem::replace(self, rest)
    }

    #[inline]
    pub fn push(&mut self, key: &[u8], payload: &[u8]) {
        self.push_sure(key, |bytes| bytes.extend_from_slice(payload));
    }

    /// `push_with`, for a payload that cannot fail.
    #[inline]
    pub fn push_sure(&mut self, key: &[u8], payload: impl FnOnce(&mut Vec<u8>)) {
        let Ok(()) = self.push_with(key, |bytes| {
            payload(bytes);
            Ok::<(), Infallible>(())
        });
    }

    /// `payload` may only append. If it fails, nothing is pushed. Key and payload must each be under 4 GiB.
    #[inline]
    pub fn push_with<E>(
        &mut self,
        key: &[u8],
        payload: impl FnOnce(&mut Vec<u8>) -> Result<(), E>,
    ) -> Result<(), E> {
        let start = self.bytes.len();
        let mut header = [0; HEADER];
        header[..4].copy_from_slice(&length(key.len()));
        header[8..].copy_from_slice(&(self.first_origin + self.len() as u64).to_le_bytes());
        self.bytes.extend_from_slice(&header);
        self.bytes.extend_from_slice(key);
        let payload_start = self.bytes.len();
        payload(&mut self.bytes).inspect_err(|_| self.bytes.truncate(start))?;
        let payload_length = length(self.bytes.len() - payload_start);
        self.bytes[start + 4..start + 8].copy_from_slice(&payload_length);
        self.starts.push(start);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    fn at(&self, start: usize) -> Record<'_> {
        Record { start: self.bytes[start..].as_ptr(), buffer: PhantomData }
    }

    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        self.starts.iter().map(|start| self.at(*start))
    }

    /// The keys found every `stride` bytes, from byte `phase` on. A large record's key may repeat.
    pub fn sample(&self, stride: usize, phase: usize) -> impl Iterator<Item = &[u8]> {
        let holding = |byte| self.starts[self.starts.partition_point(|start| *start <= byte) - 1];
        (phase..self.size()).step_by(stride.max(1)).map(move |byte| self.at(holding(byte)).key())
    }
}

#[inline]
fn length(bytes: usize) -> [u8; 4] {
    u32::try_from(bytes).expect("mappers refuse rows of 4 GiB").to_le_bytes()
}
