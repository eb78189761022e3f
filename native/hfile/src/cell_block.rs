//! Cells as HBase's RPC carries them. Unlike in a file, a cell without tags has no tags length.
//!
//! ```text
//! (i32 size | i32 key length | i32 value length | key | value | [u16 tags length | tags])*
//! ```

use crate::bytes::{Input, append};
use crate::cell::{Extras, KEY_TAIL, KeyValue, Stored};
use crate::error::Result;

#[inline(always)]
fn read<'a>(input: &mut Input<'a>) -> Result<KeyValue<'a>> {
    let size = input.u32()?;
    let mut cell = Input(input.take(size)?);
    let mut stored = Stored::read(&mut cell, Extras::default())?;
    if !cell.0.is_empty() {
        let length = cell.u16()?;
        stored.tags = cell.take(length)?;
    }
    stored.parse()
}

/// The caller must stop at the first error.
#[inline]
pub fn cell_block(bytes: &[u8]) -> impl Iterator<Item = Result<KeyValue<'_>>> {
    let mut input = Input(bytes);
    std::iter::from_fn(
        #[inline(always)]
        move || if input.0.is_empty() { None } else { Some(read(&mut input)) },
    )
}

#[inline(always)]
pub fn put_in_cell_block(whole: &KeyValue, out: &mut Vec<u8>) {
    let cell = &whole.cell;
    let key = 3 + whole.row.len() + whole.family.len() + cell.qualifier.len() + KEY_TAIL;
    let tags = if cell.tags.is_empty() { 0 } else { 2 + cell.tags.len() };
    let lengths = [8 + key + cell.value.len() + tags, key, cell.value.len()];
    out.extend(lengths.map(|length| (length as u32).to_be_bytes()).as_flattened());
    whole.put_key(out);
    append(out, [cell.value]);
    if tags > 0 {
        out.extend((cell.tags.len() as u16).to_be_bytes());
        out.extend(cell.tags);
    }
}
