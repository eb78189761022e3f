//! FAST_DIFF. A block's first cell has its whole key; each of the others is
//!
//! ```text
//! u8 flags | [varint key length] | [varint value length] | varint shared length
//! rest of row | rest of qualifier | rest of timestamp | [u8 kind] | [value]
//! ```

use super::{Decoded, put_names_after, split_key};
use crate::bytes::{Input, common_prefix, put_varint};
use crate::cell::{KEY_TAIL, Stored};
use crate::error::Result;

/// The low bits count the leading timestamp bytes that are shared.
const SHARED_TIMESTAMP: u8 = 7;
const SAME_KEY_LENGTH: u8 = 1 << 3;
const SAME_VALUE_LENGTH: u8 = 1 << 4;
const SAME_KIND: u8 = 1 << 5;
const SAME_VALUE: u8 = 1 << 6;

#[inline(always)]
pub(super) fn encode(previous: Option<&Stored>, cell: &Stored, out: &mut Vec<u8>) {
    let Some(previous) = previous else {
        out.push(0);
        put_varint(out, cell.key.len());
        put_varint(out, cell.value.len());
        put_varint(out, 0);
        out.extend(cell.key);
        out.extend(cell.value);
        return;
    };
    let (names, timestamp, kind) = split_key(cell.key);
    let (previous_names, previous_timestamp, previous_kind) = split_key(previous.key);
    let shared = common_prefix(previous_names, names);
    let shared_time = common_prefix(&previous_timestamp, &timestamp).min(SHARED_TIMESTAMP.into());
    let flags = shared_time as u8
        | (u8::from(previous.key.len() == cell.key.len()) * SAME_KEY_LENGTH)
        | (u8::from(previous.value.len() == cell.value.len()) * SAME_VALUE_LENGTH)
        | (u8::from(previous_kind == kind) * SAME_KIND)
        | (u8::from(previous.value == cell.value) * SAME_VALUE);
    out.push(flags);
    if flags & SAME_KEY_LENGTH == 0 {
        put_varint(out, cell.key.len());
    }
    if flags & SAME_VALUE_LENGTH == 0 {
        put_varint(out, cell.value.len());
    }
    put_varint(out, shared);
    put_names_after(shared, names, out);
    out.extend((u64::from_be_bytes(timestamp) << (8 * shared_time)).to_be_bytes());
    out.truncate(out.len() - shared_time);
    if flags & SAME_KIND == 0 {
        out.push(kind);
    }
    if flags & SAME_VALUE == 0 {
        out.extend(cell.value);
    }
}

#[inline(always)]
pub(super) fn decode<'a>(cell: &mut Decoded<'a>, input: &mut Input<'a>) -> Result<()> {
    let flags = input.u8()?;
    let (key_length, value_length) =
        cell.lengths(input, flags & SAME_KEY_LENGTH != 0, flags & SAME_VALUE_LENGTH != 0)?;
    if cell.family.is_empty() {
        // The first key is whole, after a shared length of 0.
        input.varint()?;
        let mut names = *input;
        let row_length = names.u16()?;
        names.take(row_length)?;
        cell.family = names.family()?;
        cell.fill_key_to(key_length.wrapping_sub(KEY_TAIL), input)?;
    } else {
        cell.read_names(key_length, input)?;
    }
    let mut timestamp = cell.timestamp.to_be_bytes();
    for byte in &mut timestamp[usize::from(flags & SHARED_TIMESTAMP)..] {
        *byte = input.u8()?;
    }
    cell.timestamp = i64::from_be_bytes(timestamp);
    cell.end_key(flags & SAME_KIND != 0, input)?;
    if flags & SAME_VALUE == 0 {
        cell.value = input.take(value_length)?;
    }
    Ok(())
}
