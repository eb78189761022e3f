//! PREFIX: `varint suffix length | varint value length | varint shared length | key suffix | value`

use super::{Decoded, split_key};
use crate::bytes::{Input, common_prefix, put_varint};
use crate::cell::Stored;
use crate::error::Result;

#[inline(always)]
pub(super) fn encode(previous: Option<&Stored>, cell: &Stored, out: &mut Vec<u8>) {
    let shared = previous.map_or(0, |previous| {
        let (names, previous_names) = (split_key(cell.key).0, split_key(previous.key).0);
        // HBase's seeker copes with a prefix that reaches the timestamp only where the columns are equal.
        let shared = common_prefix(previous.key, cell.key);
        if names.len() == previous_names.len() {
            shared
        } else {
            shared.min(names.len()).min(previous_names.len())
        }
    });
    put_varint(out, cell.key.len() - shared);
    put_varint(out, cell.value.len());
    put_varint(out, shared);
    out.extend(&cell.key[shared..]);
    out.extend(cell.value);
}

#[inline(always)]
pub(super) fn decode<'a>(cell: &mut Decoded<'a>, input: &mut Input<'a>) -> Result<()> {
    let (suffix_length, value_length) = (input.varint()?, input.varint()?);
    cell.keep_shared(input)?;
    cell.key.extend(input.take(suffix_length)?);
    cell.value = input.take(value_length)?;
    Ok(())
}
