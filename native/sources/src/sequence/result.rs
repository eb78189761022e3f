//! The value of an exported row: a protobuf message after its length, in which field 1 is each cell.
//!
//! It is read and written in place, because generated code would allocate five times for each cell.

use hfile::{Cell, KeyValue, Kind};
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

#[inline(always)]
pub fn put_cell(out: &mut Vec<u8>, whole: &KeyValue) {
    let Cell { qualifier, timestamp, kind, value, tags } = whole.cell;
    let strings =
        [(ROW, whole.row), (FAMILY, whole.family), (QUALIFIER, qualifier), (VALUE, value), (TAGS, tags)];
    let strings = &strings[..if tags.is_empty() { 4 } else { 5 }];
    let sized = |(_, bytes): &(u8, &[u8])| 1 + encoded_len_varint(bytes.len() as u64) + bytes.len();
    out.push(CELL);
    put_varint(
        out,
        (strings.iter().map(sized).sum::<usize>() + 3 + encoded_len_varint(timestamp as u64)) as u64,
    );
    for &(tag, bytes) in strings {
        if tag == VALUE {
            out.push(TIMESTAMP);
            put_varint(out, timestamp as u64);
            out.extend([KIND, kind as u8]);
        }
        out.push(tag);
        put_varint(out, bytes.len() as u64);
        out.extend_from_slice(bytes);
    }
}
