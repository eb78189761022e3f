//! A row key back to the fields that it was put together from.

use std::ops::Range;

use mapping::encoding::Encoding;
use serde::Deserialize;

use crate::decode::width;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct KeyField {
    pub name: String,
    pub is_wanted: bool,
    pub encoding: Encoding,
    width: Option<usize>,
    padded_after: bool,
    /// A number spelled in decimal digits.
    digits: bool,
    descending: bool,
    reverse: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum KeyPart {
    Literal(Vec<u8>),
    /// Bytes that hold no field, such as a salt.
    Skip(usize),
    Field(KeyField),
}

impl KeyPart {
    fn width(&self) -> Option<usize> {
        match self {
            Self::Literal(bytes) => Some(bytes.len()),
            Self::Skip(length) => Some(*length),
            Self::Field(field) => field.width.or(width(field.encoding)),
        }
    }
}

impl KeyField {
    /// Replaces `out` with the value as its encoding writes it. Text keeps its padding.
    pub fn restore(&self, stored: &[u8], out: &mut Vec<u8>) -> Option<()> {
        use Encoding as E;
        stored.clone_into(out);
        if self.reverse && matches!(self.encoding, E::Text | E::Iso | E::Json) {
            *out = str::from_utf8(stored).ok()?.chars().rev().collect::<String>().into();
        } else if self.reverse {
            out.reverse();
        }
        match width(self.encoding) {
            Some(size) if self.digits => {
                let number: i64 = str::from_utf8(out).ok()?.trim().parse().ok()?;
                (number >> (8 * size - 1) == number >> 63).then_some(())?;
                number.to_be_bytes()[8 - size..].clone_into(out);
            }
            Some(size) if self.padded_after => out.truncate(size),
            Some(size) => drop(out.drain(..out.len().checked_sub(size)?)),
            None => {}
        }
        if self.descending {
            out.iter_mut().for_each(|byte| *byte = !*byte);
            if !matches!(self.encoding, E::OrderedLong | E::OrderedInt | E::OrderedFloat | E::OrderedDouble) {
                *out.first_mut()? ^= 0x80;
            }
        }
        Some(())
    }
}

/// Parts of fixed width that stand together.
struct Stretch<'a> {
    parts: &'a [KeyPart],
    width: usize,
}

impl Stretch<'_> {
    /// Each part, with its place in a key where the stretch starts at `start`.
    fn places(&self, mut start: usize) -> impl Iterator<Item = (&KeyPart, Range<usize>)> {
        self.parts.iter().map(move |part| {
            let end = start + part.width().unwrap_or(0);
            (part, std::mem::replace(&mut start, end)..end)
        })
    }

    fn fits(&self, key: &[u8], start: usize) -> bool {
        start + self.width <= key.len()
            && self.places(start).all(|(part, place)| match part {
                KeyPart::Literal(bytes) => key[place] == **bytes,
                _ => true,
            })
    }
}

/// A field of any length lies between each two stretches.
pub(crate) struct KeySplitter<'a> {
    stretches: Vec<Stretch<'a>>,
    starts: Vec<usize>,
}

impl<'a> KeySplitter<'a> {
    pub fn new(parts: &'a [KeyPart]) -> Self {
        let stretch =
            |parts: &'a [KeyPart]| Stretch { parts, width: parts.iter().flat_map(KeyPart::width).sum() };
        Self {
            stretches: parts.split(|part| part.width().is_none()).map(stretch).collect(),
            starts: Vec::new(),
        }
    }

    /// Replaces `fields` with the place of each field in `key`.
    pub fn split(&mut self, key: &[u8], fields: &mut Vec<Range<usize>>) -> Result<(), &'static str> {
        self.place_early(key).ok_or("does not have the parts that `key` lists")?;
        // Placed as late as they can be, the stretches must stand where they did.
        let mut end = key.len();
        for (stretch, &start) in self.stretches.iter().zip(&self.starts).skip(1).rev() {
            if (start + 1..=end - stretch.width).any(|later| stretch.fits(key, later)) {
                return Err(
                    "can be split into the parts of `key` in more than one way; read it as one field",
                );
            }
            end = start;
        }
        fields.clear();
        let mut previous_end = None;
        for (stretch, &start) in self.stretches.iter().zip(&self.starts) {
            fields.extend(previous_end.map(|end| end..start));
            let places = stretch.places(start).filter(|(part, _)| matches!(part, KeyPart::Field(_)));
            fields.extend(places.map(|(_, place)| place));
            previous_end = Some(start + stretch.width);
        }
        Ok(())
    }

    fn place_early(&mut self, key: &[u8]) -> Option<()> {
        self.starts.clear();
        let mut end = 0;
        for (index, stretch) in self.stretches.iter().enumerate() {
            let latest = key.len().checked_sub(stretch.width)?;
            let earliest = if index + 1 == self.stretches.len() { latest.max(end) } else { end };
            let start = (earliest..=if index == 0 { 0 } else { latest }).find(|&at| stretch.fits(key, at))?;
            self.starts.push(start);
            end = start + stretch.width;
        }
        Some(())
    }
}
