//! Data block encodings, as translations of a whole plain block. An encoded body starts with a u16 id.
//!
//! ```text
//! ROW_INDEX_V1: plain cells | i32 rows | i32 offset of each row | i32 size of the cells
//! the others:   i32 plain size | (key and value as a delta | [varint tags length | tags] | [vlong sequence id])*
//! ```

mod diff;
mod fast_diff;
mod prefix;
mod tags;

use self::tags::TagDictionary;
use crate::block::MAX_BODY_SIZE;
use crate::bytes::{Input, put_varint};
use crate::cell::{Extras, KEY_TAIL, Stored, row_of};
use crate::error::{Result, corrupt};
use crate::options::Encoding;

impl Encoding {
    pub(crate) const ALL: [Self; 5] =
        [Self::None, Self::Prefix, Self::Diff, Self::FastDiff, Self::RowIndexV1];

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

    /// Replaces `out` with the plain form of an encoded body.
    pub(crate) fn decode(self, body: &[u8], extras: Extras, out: &mut Vec<u8>) -> Result<()> {
        let mut input = Input(body);
        out.clear();
        match (self, input.u16()? == self.id().into()) {
            (Self::None, _) | (_, false) => Err(corrupt("a block's encoding is not the file's")),
            (Self::Prefix, _) => decode_deltas(input, extras, out, prefix::decode),
            (Self::Diff, _) => decode_deltas(input, extras, out, diff::decode),
            (Self::FastDiff, _) => decode_deltas(input, extras, out, fast_diff::decode),
            (Self::RowIndexV1, _) => {
                let size = Input(&body[body.len().saturating_sub(4)..]).u32()?;
                out.extend(input.take(size)?);
                Ok(())
            }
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

/// The cell before the one being decoded, which a decoder turns into that one.
#[derive(Default)]
struct Decoded<'a> {
    key: Vec<u8>,
    value: &'a [u8],
    /// With its length byte. Empty before the first cell.
    family: &'a [u8],
    timestamp: i64,
    kind: u8,
}

impl Decoded<'_> {
    /// The key and value lengths, each read unless it is flagged as unchanged.
    #[inline(always)]
    fn lengths(&self, input: &mut Input, same_key: bool, same_value: bool) -> Result<(usize, usize)> {
        let key = if same_key { self.key.len() } else { input.varint()? };
        Ok((key, if same_value { self.value.len() } else { input.varint()? }))
    }

    #[inline(always)]
    fn keep_shared(&mut self, input: &mut Input) -> Result<()> {
        let shared = input.varint()?;
        if shared > self.key.len() {
            return Err(corrupt("a key shares more than the one before it holds"));
        }
        self.key.truncate(shared);
        Ok(())
    }

    #[inline(always)]
    fn fill_key_to(&mut self, length: usize, input: &mut Input) -> Result<()> {
        self.key.extend(input.take(length.wrapping_sub(self.key.len()))?);
        Ok(())
    }

    /// Reads a shared length and what `put_names_after` wrote, leaving `key` without its tail.
    #[inline(always)]
    fn read_names(&mut self, key_length: usize, input: &mut Input) -> Result<()> {
        self.keep_shared(input)?;
        if self.key.len() < 2 {
            self.fill_key_to(2, input)?;
        }
        let family_start = 2 + Input(&self.key).u16()?;
        if self.key.len() <= family_start {
            self.fill_key_to(family_start, input)?;
            self.key.extend(self.family);
        }
        self.fill_key_to(key_length.wrapping_sub(KEY_TAIL), input)
    }

    #[inline(always)]
    fn end_key(&mut self, same_kind: bool, input: &mut Input) -> Result<()> {
        if !same_kind {
            self.kind = input.u8()?;
        }
        self.key.extend(self.timestamp.to_be_bytes());
        self.key.push(self.kind);
        Ok(())
    }
}

#[inline(always)]
fn decode_deltas<'a>(
    mut input: Input<'a>,
    extras: Extras,
    out: &mut Vec<u8>,
    decode: impl Fn(&mut Decoded<'a>, &mut Input<'a>) -> Result<()>,
) -> Result<()> {
    let plain_size = input.u32()?.min(MAX_BODY_SIZE);
    let (mut cell, mut dictionary) = (Decoded::default(), TagDictionary::default());
    while !input.0.is_empty() {
        decode(&mut cell, &mut input)?;
        out.extend(((cell.key.len() as u64) << 32 | cell.value.len() as u64).to_be_bytes());
        out.extend(&cell.key);
        out.extend(cell.value);
        if extras.tags {
            let length = u16::try_from(input.varint()?).map_err(|_| corrupt("a cell's tags are too long"))?;
            out.extend(length.to_be_bytes());
            if extras.tags_compressed {
                dictionary.expand(length.into(), &mut input, out)?;
            } else {
                out.extend(input.take(length.into())?);
            }
        }
        if extras.sequence_ids {
            let before = input.0;
            input.vlong()?;
            out.extend(&before[..before.len() - input.0.len()]);
        }
        if out.len() > plain_size {
            return Err(corrupt("a block decodes to more than it claims"));
        }
    }
    Ok(())
}
