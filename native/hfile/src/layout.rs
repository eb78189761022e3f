//! Lays out the cells of a plain block. This runs for every cell of a load, hence the raw pointers.

use std::cmp::Ordering;
use std::ptr::copy_nonoverlapping;

use crate::block::{HEADER_SIZE, blank_block};
use crate::bytes::{Input, compare};
use crate::cell::{Cell, Extras, KEY_TAIL, KeyValue, Stored};
use crate::digest::{Echo, RowDigest};

/// The two lengths before a key.
const LENGTHS: usize = 8;
/// A head up to this long is copied in one fixed-size move.
const SHORT_HEAD: usize = 64;

/// Points to room for all of the field that is echoed to it.
struct CopyTo(*mut u8);

impl Echo for CopyTo {
    #[inline(always)]
    fn piece(&mut self, offset: usize, bytes: &[u8]) {
        // SAFETY: the piece lies within the field, and `push` reserved room for the field here.
        unsafe { copy_nonoverlapping(bytes.as_ptr(), self.0.add(offset), bytes.len()) }
    }
}

pub(crate) struct PlainBlock {
    /// A `blank_block` and the cells since.
    pub bytes: Vec<u8>,
    pub extras: Extras,
    family: Vec<u8>,
    /// What the keys of the current row start with, then at least `SHORT_HEAD` bytes of padding.
    head: Vec<u8>,
    head_length: usize,
    row_digest: RowDigest,
    /// Offsets in `bytes` of the last cell, and of the start and end of its qualifier.
    last_cell: usize,
    last_qualifier: (usize, usize),
}

impl PlainBlock {
    pub fn new(family: &[u8], extras: Extras) -> Self {
        Self {
            bytes: blank_block(),
            extras,
            family: family.into(),
            head: vec![0; SHORT_HEAD],
            head_length: 0,
            row_digest: RowDigest::default(),
            last_cell: 0,
            last_qualifier: (0, 0),
        }
    }

    #[inline(always)]
    pub fn cells(&self) -> &[u8] {
        &self.bytes[HEADER_SIZE..]
    }

    #[inline]
    pub fn set_row(&mut self, row: &[u8]) {
        let (family_at, length) = (2 + row.len(), 3 + row.len() + self.family.len());
        if length != self.head_length {
            self.head.resize(length + SHORT_HEAD, 0);
            self.head[..2].copy_from_slice(&(row.len() as u16).to_be_bytes());
            self.head[family_at] = self.family.len() as u8;
            self.head[family_at + 1..length].copy_from_slice(&self.family);
            self.head_length = length;
        }
        self.head[2..family_at].copy_from_slice(row);
        self.row_digest = RowDigest::new(row, &self.family);
    }

    /// Empty before the first `set_row`.
    #[inline(always)]
    pub fn row(&self) -> &[u8] {
        &self.head[2..][..u16::from_be_bytes([self.head[0], self.head[1]]).into()]
    }

    pub fn in_row<'a>(&'a self, cell: &Cell<'a>) -> KeyValue<'a> {
        KeyValue { row: self.row(), family: &self.family, cell: *cell, sequence_id: 0 }
    }

    /// The block must hold a cell, here and in the next two.
    pub fn last(&self) -> KeyValue<'_> {
        Stored::read(&mut Input(&self.bytes[self.last_cell..]), self.extras)
            .and_then(Stored::parse)
            .expect("the block holds what `push` wrote")
    }

    #[inline(always)]
    pub fn last_row(&self) -> &[u8] {
        &self.bytes[self.last_cell + LENGTHS + 2..self.last_qualifier.0 - self.family.len() - 1]
    }

    #[inline(always)]
    pub fn order_after_last(&self, qualifier: &[u8]) -> Ordering {
        compare(qualifier, &self.bytes[self.last_qualifier.0..self.last_qualifier.1])
    }

    /// Returns the cell's digest.
    #[inline(always)]
    pub fn push(&mut self, cell: &Cell) -> u64 {
        let start = self.bytes.len();
        let qualifier_at = start + LENGTHS + self.head_length;
        let tail_at = qualifier_at + cell.qualifier.len();
        let value_at = tail_at + KEY_TAIL;
        let end = value_at + cell.value.len();
        let lengths = ((value_at - start - LENGTHS) as u64) << 32 | cell.value.len() as u64;
        self.bytes.reserve(end - start + SHORT_HEAD);
        let base = self.bytes.as_mut_ptr();
        // SAFETY: every write ends within the room just reserved, `head` is never shorter than
        // `SHORT_HEAD` or `head_length`, and together the writes fill `start..end`.
        let digest = unsafe {
            base.add(start).cast::<u64>().write_unaligned(lengths.to_be());
            if self.head_length <= SHORT_HEAD {
                copy_nonoverlapping(self.head.as_ptr(), base.add(start + LENGTHS), SHORT_HEAD);
            } else {
                copy_nonoverlapping(self.head.as_ptr(), base.add(start + LENGTHS), self.head_length);
            }
            base.add(tail_at).cast::<i64>().write_unaligned(cell.timestamp.to_be());
            base.add(value_at - 1).write(cell.kind as u8);
            let digest =
                self.row_digest.echoing(cell, CopyTo(base.add(qualifier_at)), CopyTo(base.add(value_at)));
            self.bytes.set_len(end);
            digest
        };
        if self.extras.tags {
            self.bytes.extend((cell.tags.len() as u16).to_be_bytes());
            self.bytes.extend(cell.tags);
        }
        (self.last_cell, self.last_qualifier) = (start, (qualifier_at, tail_at));
        digest
    }
}
