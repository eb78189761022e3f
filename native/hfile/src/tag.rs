//! A cell's tags: `(u16 length | u8 type | payload)*`, where the length counts the type.

use crate::bytes::Input;
use crate::error::{Result, corrupt};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    Visibility,
    /// The cell's value is the name of the file that holds the real one.
    MobReference,
    /// In milliseconds from the cell's timestamp.
    Ttl(i64),
    Other,
}

fn read(input: &mut Input) -> Result<Tag> {
    let length = input.u16()?;
    match input.take(length)? {
        [2, ..] => Ok(Tag::Visibility),
        [5, ..] => Ok(Tag::MobReference),
        [8, millis @ ..] => Ok(Tag::Ttl(Input(millis).u64()? as i64)),
        [_, ..] => Ok(Tag::Other),
        [] => Err(corrupt("a tag has no type")),
    }
}

/// The caller must stop at the first error.
pub fn tags(bytes: &[u8]) -> impl Iterator<Item = Result<Tag>> {
    let mut input = Input(bytes);
    std::iter::from_fn(move || (!input.0.is_empty()).then(|| read(&mut input)))
}
