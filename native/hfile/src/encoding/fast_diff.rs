//! FAST_DIFF. A block's first cell has its whole key; each of the others is
//!
//! ```text
//! u8 flags | [varint key length] | [varint value length] | varint shared length
//! rest of row | rest of qualifier | rest of timestamp | [u8 kind] | [value]
//! ```

use super::{put_names_after, split_key};
use crate::bytes::{common_prefix, put_varint};
use crate::cell::Stored;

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
