//! The value of an exported row: a protobuf message after its length, in which field 1 is each cell.
//!
//! It is read and written in place, because generated code would allocate five times for each cell.

use hfile::{Cell, KeyValue, Kind, append};
use prost::encoding::encoded_len_varint;

use super::wire::{Wire, put_varint};
use super::{Error, Result, corrupt};

// A field's tag is its number times 8, plus 0 for a varint or 2 for bytes.
const CELL: u8 = 1 << 3 | 2;
const ROW: u8 = 1 << 3 | 2;
const FAMILY: u8 = 2 << 3 | 2;
const QUALIFIER: u8 = 3 << 3 | 2;
const TIMESTAMP: u8 = 4 << 3;
const KIND: u8 = 5 << 3;
const VALUE: u8 = 6 << 3 | 2;
const TAGS: u8 = 7 << 3 | 2;

/// A tag, and the number or the bytes after it.
#[inline(always)]
fn field<'a>(message: &mut Wire<'a>) -> Result<(u8, i64, &'a [u8])> {
    match message.array()? {
        [tag @ ..0x80] if tag & 7 == 0 => Ok((tag, message.varint()?, &[])),
        [tag @ ..0x80] if tag & 7 == 2 => Ok((tag, 0, message.after_varint()?)),
        _ => Err(corrupt("a value is not an HBase Result")),
    }
}

pub fn read(row: &[u8], value: &[u8], mut each: impl FnMut(&KeyValue)) -> Result<()> {
    // The older form starts with the length of the rest, in four bytes.
    if Wire(value).int().is_ok_and(|length| length == value.len() as i64 - 4) {
        return Err(Error::BeforeProtobuf);
    }
    let mut value = Wire(value);
    let mut result = Wire(value.after_varint()?);
    while !result.0.is_empty() {
        match field(&mut result)? {
            (CELL, _, cell) => {
                let cell = read_cell(Wire(cell))?;
                if cell.row != row {
                    return Err(corrupt("a cell stands under the key of another row"));
                }
                each(&cell);
            }
            // Flags, such as whether the row is partial.
            (tag, ..) if tag & 7 == 0 => {}
            _ => return Err(corrupt("a value is not an HBase Result")),
        }
    }
    value.end()
}

#[inline(always)]
fn read_cell(mut message: Wire<'_>) -> Result<KeyValue<'_>> {
    let [mut row, mut family, mut qualifier, mut value, mut tags] = [&[][..]; 5];
    let (mut timestamp, mut kind) = (None, None);
    while !message.0.is_empty() {
        match field(&mut message)? {
            (ROW, _, bytes) => row = bytes,
            (FAMILY, _, bytes) => family = bytes,
            (QUALIFIER, _, bytes) => qualifier = bytes,
            (TIMESTAMP, number, _) => timestamp = Some(number),
            (KIND, code, _) => kind = u8::try_from(code).ok().and_then(Kind::from_code),
            (VALUE, _, bytes) => value = bytes,
            (TAGS, _, bytes) => tags = bytes,
            _ => return Err(corrupt("a cell has an unknown field")),
        }
    }
    let (timestamp, kind) = timestamp.zip(kind).ok_or_else(|| corrupt("a cell has no timestamp or type"))?;
    Ok(KeyValue { row, family, cell: Cell { qualifier, timestamp, kind, value, tags }, sequence_id: 0 })
}

/// Writes cells. It keeps the fields for the last timestamp and type, which most cells share.
#[derive(Default)]
pub struct CellWriter {
    version: Option<(i64, Kind)>,
    fields: Vec<u8>,
}

impl CellWriter {
    #[inline(always)]
    pub fn put(&mut self, out: &mut Vec<u8>, whole: &KeyValue) {
        let Cell { qualifier, timestamp, kind, value, tags } = whole.cell;
        if self.version.replace((timestamp, kind)) != Some((timestamp, kind)) {
            self.fields.clear();
            self.fields.push(TIMESTAMP);
            put_varint(&mut self.fields, timestamp as u64);
            self.fields.extend([KIND, kind as u8]);
        }
        let size =
            field_size(whole.row) + field_size(whole.family) + field_size(qualifier) + field_size(value);
        let size = size + self.fields.len() + if tags.is_empty() { 0 } else { field_size(tags) };
        out.push(CELL);
        put_varint(out, size as u64);
        put_field(out, ROW, whole.row);
        put_field(out, FAMILY, whole.family);
        put_field(out, QUALIFIER, qualifier);
        append(out, [&self.fields]);
        put_field(out, VALUE, value);
        if !tags.is_empty() {
            put_field(out, TAGS, tags);
        }
    }
}

#[inline(always)]
fn field_size(bytes: &[u8]) -> usize {
    bytes.len() + if bytes.len() < 0x80 { 2 } else { 1 + encoded_len_varint(bytes.len() as u64) }
}

#[inline(always)]
fn put_field(out: &mut Vec<u8>, tag: u8, bytes: &[u8]) {
    if bytes.len() < 0x80 {
        append(out, [&[tag, bytes.len() as u8], bytes]);
    } else {
        out.push(tag);
        put_varint(out, bytes.len() as u64);
        out.extend_from_slice(bytes);
    }
}
