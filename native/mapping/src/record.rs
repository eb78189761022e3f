//! A record's payload: a head, then cells.
//!
//! The head is a byte of flags, the shape, and a timestamp, time to live and rank if the row has its own.
//! A cell is its slot, its qualifier unless the slot or the sort key has it, and its value.

use crate::plan::Operation;

const OPERATIONS: [Operation; 8] = [
    Operation::Put,
    Operation::ReplaceRow,
    Operation::ReplaceFamily,
    Operation::DeleteRow,
    Operation::DeleteFamily,
    Operation::DeleteColumn,
    Operation::DeleteVersion,
    Operation::Verbatim,
];
const TIMESTAMP: u8 = 1 << 3;
const TTL: u8 = 1 << 4;
const RANK: u8 = 1 << 5;
const EXTRA: u8 = 1 << 6;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Head<'a> {
    pub operation: Operation,
    pub shape: u32,
    pub timestamp: Option<i64>,
    pub ttl: Option<i64>,
    /// Bytes that sort as the field that orders duplicates does.
    pub rank: Option<&'a [u8]>,
    /// Another record stands for this one's input row in the counts.
    pub extra: bool,
}

impl Head<'_> {
    #[inline(always)]
    pub fn write(&self, out: &mut Vec<u8>) {
        let flag = |bit: u8, set: bool| if set { bit } else { 0 };
        let flags = self.operation as u8
            | flag(TIMESTAMP, self.timestamp.is_some())
            | flag(TTL, self.ttl.is_some())
            | flag(RANK, self.rank.is_some())
            | flag(EXTRA, self.extra);
        let [a, b, c, d] = self.shape.to_le_bytes();
        out.extend_from_slice(&[flags, a, b, c, d]);
        if let Some(timestamp) = self.timestamp {
            out.extend_from_slice(&timestamp.to_le_bytes());
        }
        if let Some(ttl) = self.ttl {
            out.extend_from_slice(&ttl.to_le_bytes());
        }
        if self.rank.is_some() {
            write_bytes(self.rank, out);
        }
    }
}

#[inline(always)]
pub(crate) fn write_number(mut number: usize, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// None, for a cell's value, makes it a delete marker.
#[inline(always)]
pub(crate) fn write_bytes(bytes: Option<&[u8]>, out: &mut Vec<u8>) {
    let Some(bytes) = bytes else { return out.push(0) };
    write_number(bytes.len() + 1, out);
    out.extend_from_slice(bytes);
}

/// Reads what the functions above wrote.
pub(crate) struct Payload<'a>(pub &'a [u8]);

impl<'a> Payload<'a> {
    #[inline(always)]
    fn take<const N: usize>(&mut self) -> [u8; N] {
        let (taken, rest) = self.0.split_first_chunk().expect("a whole record");
        self.0 = rest;
        *taken
    }

    #[inline(always)]
    pub fn head(&mut self) -> Head<'a> {
        let [flags, shape @ ..] = self.take::<5>();
        Head {
            operation: OPERATIONS[usize::from(flags & 7)],
            shape: u32::from_le_bytes(shape),
            timestamp: (flags & TIMESTAMP != 0).then(|| i64::from_le_bytes(self.take())),
            ttl: (flags & TTL != 0).then(|| i64::from_le_bytes(self.take())),
            rank: if flags & RANK != 0 { self.bytes() } else { None },
            extra: flags & EXTRA != 0,
        }
    }

    #[inline(always)]
    pub fn number(&mut self) -> usize {
        let (mut number, mut shift) = (0, 0);
        loop {
            let [byte] = self.take();
            number |= usize::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return number;
            }
            shift += 7;
        }
    }

    #[inline(always)]
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number().checked_sub(1)?;
        let (bytes, rest) = self.0.split_at(length);
        self.0 = rest;
        Some(bytes)
    }
}
