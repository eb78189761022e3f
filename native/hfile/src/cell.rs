//! A cell as it stands in a plain block:
//!
//! ```text
//! i32 key length | i32 value length | key | value | [u16 tags length | tags] | [vlong sequence id]
//! key = u16 row length | row | u8 family length | family | qualifier | i64 timestamp | u8 kind
//! ```

use std::cmp::Ordering;
use std::fmt;

use crate::bytes::{Input, abridged, append, compare};
use crate::error::{Result, corrupt};

pub const MAX_ROW_LENGTH: usize = i16::MAX as usize;
pub const MAX_TAGS_LENGTH: usize = u16::MAX as usize;
/// Of a qualifier and a value together. HBase's own default limit is 10 MiB.
pub const MAX_CELL_SIZE: usize = 256 << 20;
/// The timestamp and kind that end a key.
pub(crate) const KEY_TAIL: usize = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Kind {
    Put = 4,
    Delete = 8,
    DeleteFamilyVersion = 10,
    DeleteColumn = 12,
    DeleteFamily = 14,
}

impl Kind {
    /// The most common comes first.
    pub const ALL: [Self; 5] =
        [Self::Put, Self::Delete, Self::DeleteColumn, Self::DeleteFamily, Self::DeleteFamilyVersion];

    #[inline]
    pub fn from_code(code: u8) -> Option<Self> {
        match code {
            4 => Some(Self::Put),
            8 => Some(Self::Delete),
            10 => Some(Self::DeleteFamilyVersion),
            12 => Some(Self::DeleteColumn),
            14 => Some(Self::DeleteFamily),
            _ => None,
        }
    }

    /// HBase's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Put => "Put",
            Self::Delete => "Delete",
            Self::DeleteFamilyVersion => "DeleteFamilyVersion",
            Self::DeleteColumn => "DeleteColumn",
            Self::DeleteFamily => "DeleteFamily",
        }
    }
}

/// A cell of a row and family that are known from elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell<'a> {
    pub qualifier: &'a [u8],
    pub timestamp: i64,
    pub kind: Kind,
    pub value: &'a [u8],
    /// Each tag is a u16 length, then that many bytes: a type and a payload.
    pub tags: &'a [u8],
}

impl Cell<'_> {
    /// HBase's order within a row and family: by qualifier, newest first, markers before puts.
    #[inline(always)]
    pub fn order(&self, other: &Cell) -> Ordering {
        compare(self.qualifier, other.qualifier)
            .then_with(|| (other.timestamp, other.kind).cmp(&(self.timestamp, self.kind)))
    }
}

/// What follows each value in a file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extras {
    pub tags: bool,
    /// Only delta encodings heed this.
    pub tags_compressed: bool,
    pub sequence_ids: bool,
}

/// A whole cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyValue<'a> {
    pub row: &'a [u8],
    pub family: &'a [u8],
    pub cell: Cell<'a>,
    /// Of two cells with one key, the greater wins. 0 where the file holds none.
    pub sequence_id: u64,
}

impl<'a> KeyValue<'a> {
    #[inline(always)]
    pub fn from_parts(key: &'a [u8], value: &'a [u8], tags: &'a [u8]) -> Result<Self> {
        let (names, tail) =
            key.split_last_chunk::<KEY_TAIL>().ok_or_else(|| corrupt("a key is too short"))?;
        let mut names = Input(names);
        let length = names.u16()?;
        let row = names.take(length)?;
        let length = names.u8()?;
        let family = names.take(length.into())?;
        let [timestamp @ .., code] = *tail;
        let kind =
            Kind::from_code(code).ok_or_else(|| corrupt(format!("a cell has the unknown type {code}")))?;
        let cell = Cell { qualifier: names.0, timestamp: i64::from_be_bytes(timestamp), kind, value, tags };
        Ok(Self { row, family, cell, sequence_id: 0 })
    }

    #[inline(always)]
    pub fn order(&self, other: &KeyValue) -> Ordering {
        compare(self.row, other.row)
            .then_with(|| compare(self.family, other.family))
            .then_with(|| self.cell.order(&other.cell))
    }

    #[inline(always)]
    pub fn put_key(&self, out: &mut Vec<u8>) {
        put_key(out, self.row, self.family, self.cell.qualifier, self.cell.timestamp, self.cell.kind as u8);
    }
}

impl fmt::Display for KeyValue<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Cell { qualifier, timestamp, kind, .. } = self.cell;
        let [row, family, qualifier] = [self.row, self.family, qualifier].map(abridged);
        write!(out, "{row}/{family}:{qualifier}/{timestamp}/{}", kind.name())
    }
}

#[inline(always)]
fn put_key(out: &mut Vec<u8>, row: &[u8], family: &[u8], qualifier: &[u8], timestamp: i64, code: u8) {
    let (row_length, family_length) = ((row.len() as u16).to_be_bytes(), [family.len() as u8]);
    append(out, [&row_length, row, &family_length, family, qualifier, &timestamp.to_be_bytes(), &[code]]);
}

/// A key with no family that sorts before any real cell of its row. Indexes and blooms hold these.
#[inline(always)]
pub(crate) fn put_search_key(out: &mut Vec<u8>, row: &[u8], qualifier: &[u8]) {
    put_key(out, row, b"", qualifier, i64::MAX, u8::MAX);
}

#[inline(always)]
pub(crate) fn row_of(key: &[u8]) -> Result<&[u8]> {
    let mut key = Input(key);
    let length = key.u16()?;
    key.take(length)
}

/// A cell of a plain block, with its key left whole.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stored<'a> {
    pub key: &'a [u8],
    pub value: &'a [u8],
    pub tags: &'a [u8],
    pub sequence_id: u64,
}

impl<'a> Stored<'a> {
    #[inline(always)]
    pub fn read(input: &mut Input<'a>, extras: Extras) -> Result<Self> {
        let (key_length, value_length) = (input.u32()?, input.u32()?);
        let (key, value) = (input.take(key_length)?, input.take(value_length)?);
        let tags_length = if extras.tags { input.u16()? } else { 0 };
        let tags = input.take(tags_length)?;
        let sequence_id = if extras.sequence_ids { input.vlong()? } else { 0 };
        Ok(Self { key, value, tags, sequence_id })
    }

    #[inline(always)]
    pub fn parse(self) -> Result<KeyValue<'a>> {
        Ok(KeyValue {
            sequence_id: self.sequence_id,
            ..KeyValue::from_parts(self.key, self.value, self.tags)?
        })
    }
}
