//! DIFF. A block starts with the family and its length; each cell is then
//!
//! ```text
//! u8 flags | [varint key length] | [varint value length] | varint shared length
//! rest of row | rest of qualifier | timestamp or its delta, 1-8 bytes, low first | [u8 kind] | value
//! ```

use super::{family_span, put_names_after, split_key};
use crate::bytes::{common_prefix, put_varint};
use crate::cell::Stored;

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
