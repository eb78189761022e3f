//! Row keys and computed qualifiers, put together from parts.

use arrow_array::RecordBatch;

use crate::column::{Encoded, Faults};
use crate::encoding::{Encoding, signed};
use crate::plan::{Padding, Part, Source, ValuePart};
use crate::text::shown;
use crate::value::Value;
use crate::{Cause, Error};

const MAX_ROW_KEY: usize = i16::MAX as usize;

impl Padding {
    /// Pads `out[start..]`.
    fn apply(&self, start: usize, is_text: bool, out: &mut Vec<u8>) -> Result<(), Cause> {
        let length = out.len() - start;
        let Some(missing) = self.width.checked_sub(length) else {
            let value = shown(if is_text { Value::Text(&out[start..]) } else { Value::Bytes(&out[start..]) });
            return Err(format!("{value} takes {length} bytes, and its width is {}", self.width));
        };
        out.resize(start + self.width, self.byte);
        if !self.after {
            // Zeros go after a minus sign, as in Java's %05d.
            let sign = usize::from(is_text && self.byte == b'0' && out[start] == b'-');
            out[start + sign..].rotate_right(missing);
        }
        Ok(())
    }
}

impl ValuePart {
    fn is_plain(&self) -> bool {
        !(self.descending || self.decimal || self.reverse || self.padding.is_some())
    }

    fn write(&self, bytes: &[u8], out: &mut Vec<u8>) -> Result<(), Cause> {
        let start = out.len();
        let encoding = self.source.encoding;
        let is_text = self.decimal || matches!(encoding, Encoding::Text | Encoding::Iso | Encoding::Json);
        out.extend_from_slice(bytes);
        if self.descending {
            out[start..].iter_mut().for_each(|byte| *byte = !*byte);
            if encoding.is_signed() {
                // Together, MAX_VALUE - n.
                out[start] ^= 0x80;
            }
        }
        if self.decimal {
            let number = signed(&out[start..]);
            if self.descending && number < 0 {
                return Err(format!("{} is negative, and overflows as descending digits", signed(bytes)));
            }
            out.truncate(start);
            out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
        }
        if let Some(padding) = &self.padding {
            padding.apply(start, is_text, out)?;
        }
        if self.reverse {
            let part = &mut out[start..];
            if is_text && !part.is_ascii() {
                // Turn each character around first, so that it comes out whole.
                part.chunk_by_mut(|_, next| next & 0xC0 == 0x80).for_each(<[u8]>::reverse);
            }
            part.reverse();
        }
        Ok(())
    }
}

fn fields(parts: &[Part]) -> impl Iterator<Item = &Source> {
    let sources = parts.iter().flat_map(|part| match part {
        Part::Value(part) => vec![&part.source],
        Part::Salt(salt) => fields(&salt.of).collect(),
    });
    sources.filter(|source| !source.is_constant())
}

/// The field to blame for a fault in the whole.
pub(crate) fn first_field(parts: &[Part]) -> &str {
    fields(parts).next().map_or("", |source| &source.name)
}

struct Joiner<'a> {
    batch: &'a RecordBatch,
    faults: &'a mut Faults,
    /// "key" or "qualifier".
    what: &'static str,
    /// Whether any field of each row has a byte in it.
    filled: Vec<bool>,
}

impl Joiner<'_> {
    fn field(&mut self, source: &Source) -> Result<Encoded, Error> {
        let values = source.encode(self.batch, self.faults)?;
        if !source.is_constant() && values.is_filled() {
            self.filled.fill(true);
        } else if !source.is_constant() {
            for (row, filled) in self.filled.iter_mut().enumerate() {
                match values.get(row) {
                    Some(bytes) => *filled |= !bytes.is_empty(),
                    None => self.faults.add(row, &source.name, format!("the {} is null or empty", self.what)),
                }
            }
        }
        Ok(values)
    }

    fn join(&mut self, parts: &[Part]) -> Result<Encoded, Error> {
        let inputs = parts.iter().map(|part| match part {
            Part::Value(part) => self.field(&part.source),
            Part::Salt(salt) => self.join(&salt.of),
        });
        let mut inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        if matches!(parts, [Part::Value(only)] if only.is_plain()) {
            return Ok(inputs.remove(0));
        }
        Ok(Encoded::build(self.batch.num_rows(), |row, out| {
            parts.iter().zip(&inputs).all(|(part, input)| {
                let Some(bytes) = input.get(row) else { return false };
                match part {
                    Part::Salt(salt) => salt.write(bytes, out),
                    Part::Value(part) if part.is_plain() => out.extend_from_slice(bytes),
                    Part::Value(part) => {
                        let written = part.write(bytes, out);
                        return written
                            .map_err(|cause| self.faults.add(row, &part.source.name, cause))
                            .is_ok();
                    }
                }
                true
            })
        }))
    }
}

/// A row with no qualifier has a fault.
pub(crate) fn qualifiers(parts: &[Part], batch: &RecordBatch, faults: &mut Faults) -> Result<Encoded, Error> {
    Joiner { batch, faults, what: "qualifier", filled: vec![false; batch.num_rows()] }.join(parts)
}

/// A row with no valid key has a fault.
pub(crate) fn row_keys(parts: &[Part], batch: &RecordBatch, faults: &mut Faults) -> Result<Encoded, Error> {
    let name = first_field(parts);
    let constant = fields(parts).next().is_none();
    let mut joiner = Joiner { batch, faults, what: "key", filled: vec![constant; batch.num_rows()] };
    let keys = joiner.join(parts)?;
    if !joiner.filled.contains(&false) && keys.is_filled() && keys.length_bound() <= MAX_ROW_KEY {
        return Ok(keys);
    }
    for (row, filled) in joiner.filled.into_iter().enumerate() {
        let length = keys.get(row).map_or(0, <[u8]>::len);
        if !filled || length == 0 {
            faults.add(row, name, "the key is empty".into());
        } else if length > MAX_ROW_KEY {
            faults.add(
                row,
                name,
                format!("the key takes {length} bytes, and HBase's limit is {MAX_ROW_KEY}"),
            );
        }
    }
    Ok(keys)
}
