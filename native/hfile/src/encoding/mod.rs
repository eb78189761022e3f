//! Data block encodings, as translations of a whole plain block. An encoded body starts with a u16 id.
//!
//! ```text
//! ROW_INDEX_V1: plain cells | i32 rows | i32 offset of each row | i32 size of the cells
//! the others:   i32 plain size | (key and value as a delta | [varint tags length | tags] | [vlong sequence id])*
//! ```

mod diff;
mod fast_diff;
mod prefix;

use crate::bytes::{Input, put_varint};
use crate::cell::{Extras, KEY_TAIL, Stored, row_of};
use crate::error::Result;
use crate::options::Encoding;

impl Encoding {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::None => "NONE",
            Self::Prefix => "PREFIX",
            Self::Diff => "DIFF",
            Self::FastDiff => "FAST_DIFF",
            Self::RowIndexV1 => "ROW_INDEX_V1",
        }
    }

    fn id(self) -> u16 {
        match self {
            Self::None => 0,
            Self::Prefix => 2,
            Self::Diff => 3,
            Self::FastDiff => 4,
            Self::RowIndexV1 => 7,
        }
    }

    /// Appends the encoded form of cells that the writer laid out.
    pub(crate) fn encode(self, plain: &[u8], extras: Extras, out: &mut Vec<u8>) -> Result<()> {
        out.extend(self.id().to_be_bytes());
        match self {
            Self::None => unreachable!("plain blocks are written as they are"),
            Self::Prefix => encode_deltas(plain, extras, out, prefix::encode),
            Self::Diff => encode_deltas(plain, extras, out, diff::encode),
            Self::FastDiff => encode_deltas(plain, extras, out, fast_diff::encode),
            Self::RowIndexV1 => encode_row_index(plain, extras, out),
        }
    }
}

/// A key's row, family and qualifier with their lengths; its timestamp; and its kind.
#[inline(always)]
fn split_key(key: &[u8]) -> (&[u8], [u8; 8], u8) {
    let (names, &[timestamp @ .., kind]) = key.split_last_chunk::<KEY_TAIL>().expect("keys have a tail");
    (names, timestamp, kind)
}

/// Where the family, with its length byte, stands in a key.
#[inline(always)]
fn family_span(key: &[u8]) -> (usize, usize) {
    let start = 2 + usize::from(u16::from_be_bytes([key[0], key[1]]));
    (start, start + 1 + usize::from(key[start]))
}

/// Appends a key's names from `shared` on, without the family, which is the same throughout a file.
#[inline(always)]
fn put_names_after(shared: usize, names: &[u8], out: &mut Vec<u8>) {
    let (family_start, family_end) = family_span(names);
    if shared < family_start {
        out.extend(&names[shared..family_start]);
    }
    out.extend(&names[shared.max(family_end)..]);
}

#[inline(always)]
fn encode_deltas(
    plain: &[u8],
    extras: Extras,
    out: &mut Vec<u8>,
    encode: impl Fn(Option<&Stored>, &Stored, &mut Vec<u8>),
) -> Result<()> {
    out.extend((plain.len() as u32).to_be_bytes());
    let mut input = Input(plain);
    let mut previous = None;
    while !input.0.is_empty() {
        let cell = Stored::read(&mut input, extras)?;
        encode(previous.as_ref(), &cell, out);
        if extras.tags {
            put_varint(out, cell.tags.len());
            out.extend(cell.tags);
        }
        previous = Some(cell);
    }
    Ok(())
}

fn encode_row_index(plain: &[u8], extras: Extras, out: &mut Vec<u8>) -> Result<()> {
    out.extend(plain);
    let count_at = out.len();
    out.extend([0; 4]);
    let mut input = Input(plain);
    let (mut rows, mut last_row) = (0u32, &[][..]);
    while !input.0.is_empty() {
        let offset = (plain.len() - input.0.len()) as u32;
        let row = row_of(Stored::read(&mut input, extras)?.key)?;
        if row != last_row {
            out.extend(offset.to_be_bytes());
            (rows, last_row) = (rows + 1, row);
        }
    }
    out[count_at..count_at + 4].copy_from_slice(&rows.to_be_bytes());
    out.extend((plain.len() as u32).to_be_bytes());
    Ok(())
}
