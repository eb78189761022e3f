//! DIFF. A block starts with the family and its length; each cell is then
//!
//! ```text
//! u8 flags | [varint key length] | [varint value length] | varint shared length
//! rest of row | rest of qualifier | timestamp or its delta, 1-8 bytes, low first | [u8 kind] | value
//! ```

use super::{Decoded, family_span, put_names_after, split_key};
use crate::bytes::{Input, common_prefix, put_varint};
use crate::cell::Stored;
use crate::error::Result;

const SAME_KEY_LENGTH: u8 = 1;
const SAME_VALUE_LENGTH: u8 = 1 << 1;
const SAME_KIND: u8 = 1 << 2;
const TIMESTAMP_IS_DELTA: u8 = 1 << 3;
/// Three bits hold the timestamp's width less one.
const WIDTH_SHIFT: u8 = 4;
const NEGATIVE: u8 = 1 << 7;

fn width(number: i64) -> usize {
    (number.unsigned_abs() | 1).ilog2() as usize / 8 + 1
}

#[inline(always)]
pub(super) fn encode(previous: Option<&Stored>, cell: &Stored, out: &mut Vec<u8>) {
    let (names, timestamp, kind) = split_key(cell.key);
    let mut time = i64::from_be_bytes(timestamp);
    let (mut flags, mut shared) = (0, 0);
    if let Some(previous) = previous {
        let (previous_names, previous_timestamp, previous_kind) = split_key(previous.key);
        shared = common_prefix(previous_names, names);
        flags |= u8::from(previous.key.len() == cell.key.len()) * SAME_KEY_LENGTH;
        flags |= u8::from(previous.value.len() == cell.value.len()) * SAME_VALUE_LENGTH;
        flags |= u8::from(previous_kind == kind) * SAME_KIND;
        let delta = i64::from_be_bytes(previous_timestamp) - time;
        if width(delta) < width(time) {
            flags |= TIMESTAMP_IS_DELTA;
            time = delta;
        }
    } else {
        let (start, end) = family_span(names);
        out.extend(&names[start..end]);
    }
    out.push(flags | (width(time) as u8 - 1) << WIDTH_SHIFT | (u8::from(time < 0) * NEGATIVE));
    if flags & SAME_KEY_LENGTH == 0 {
        put_varint(out, cell.key.len());
    }
    if flags & SAME_VALUE_LENGTH == 0 {
        put_varint(out, cell.value.len());
    }
    put_varint(out, shared);
    put_names_after(shared, names, out);
    out.extend(time.unsigned_abs().to_le_bytes());
    out.truncate(out.len() - 8 + width(time));
    if flags & SAME_KIND == 0 {
        out.push(kind);
    }
    out.extend(cell.value);
}

#[inline(always)]
pub(super) fn decode<'a>(cell: &mut Decoded<'a>, input: &mut Input<'a>) -> Result<()> {
    if cell.family.is_empty() {
        cell.family = input.family()?;
    }
    let flags = input.u8()?;
    let (key_length, value_length) =
        cell.lengths(input, flags & SAME_KEY_LENGTH != 0, flags & SAME_VALUE_LENGTH != 0)?;
    cell.read_names(key_length, input)?;
    let magnitude = input.take(usize::from(flags >> WIDTH_SHIFT & 7) + 1)?;
    let magnitude = magnitude.iter().rfold(0, |sum, &byte| sum << 8 | i64::from(byte));
    let time = if flags & NEGATIVE == 0 { magnitude } else { magnitude.wrapping_neg() };
    cell.timestamp = if flags & TIMESTAMP_IS_DELTA == 0 { time } else { cell.timestamp.wrapping_sub(time) };
    cell.end_key(flags & SAME_KIND != 0, input)?;
    cell.value = input.take(value_length)?;
    Ok(())
}
