//! Records with quoted fields (RFC 4180).
//!
//! The reading is strict, because a lenient one joins two rows at a stray quote and reports nothing. A record
//! that breaks the rules costs only its first line.

use memchr::{memchr, memchr2};

/// The longest quoted field. It bounds how far a reader must look to learn that it is outside quotes.
pub const MAX_QUOTED: usize = 16 << 20;

const UNCLOSED: &str = "a quote is not closed (within the limit of 16 MiB for a quoted field)";
const STRAY: &str = "a quoted field does not end at a separator; double each quote inside it, \
                     or use --no-quoting if quotes are part of the text";

#[derive(Clone, Copy)]
pub struct Span {
    pub start: usize,
    pub end: usize,
    pub quoted: bool,
}

pub enum Record {
    /// It ends here, after its line end.
    Whole(usize),
    Malformed(&'static str),
    /// More of the file is needed to tell.
    Partial,
}

pub struct Reader<'a> {
    /// Whole lines only.
    pub data: &'a [u8],
    /// Whether the file ends where `data` does.
    pub last: bool,
    pub separator: &'a [u8],
    pub padded: bool,
    pub newline: u8,
    /// A record with more fields stops being read.
    pub width: usize,
}

impl Reader<'_> {
    pub fn record(&self, start: usize, fields: &mut Vec<Span>) -> Record {
        self.read(start, false, fields)
    }

    pub fn line_end(&self, start: usize) -> usize {
        memchr(self.newline, &self.data[start..]).map_or(self.data.len(), |at| start + at + 1)
    }

    #[inline(always)]
    pub fn after_separator(&self, at: usize) -> usize {
        let end = at + self.separator.len();
        end + usize::from(self.padded && self.data.get(end) == Some(&b' '))
    }

    fn read(&self, mut at: usize, mut inside: bool, fields: &mut Vec<Span>) -> Record {
        let data = self.data;
        fields.clear();
        loop {
            if fields.len() == self.width {
                return Record::Malformed("has more fields than there are names");
            }
            if inside || data.get(at) == Some(&b'"') {
                let start = at + usize::from(!inside);
                inside = false;
                let end = match self.closing_quote(start) {
                    Ok(end) => end,
                    Err(failure) => return failure,
                };
                fields.push(Span { start, end, quoted: true });
                at = end + 1;
            } else {
                let (start, end) = (at, self.bare_end(at));
                let at_line_end = data.get(end).is_none_or(|&byte| byte == self.newline);
                let carriage_return = at_line_end && data[start..end].ends_with(b"\r");
                fields.push(Span { start, end: end - usize::from(carriage_return), quoted: false });
                at = end;
            }
            match &data[at..] {
                [] | [b'\r'] => return Record::Whole(data.len()),
                [byte, ..] if *byte == self.newline => return Record::Whole(at + 1),
                [b'\r', b'\n', ..] => return Record::Whole(at + 2),
                _ if self.separator_at(at) => at = self.after_separator(at),
                _ => return Record::Malformed(STRAY),
            }
        }
    }

    fn separator_at(&self, at: usize) -> bool {
        match self.separator {
            [only] => self.data[at] == *only,
            several => self.data[at..].starts_with(several),
        }
    }

    fn bare_end(&self, mut at: usize) -> usize {
        while let Some(found) = memchr2(self.separator[0], self.newline, &self.data[at..]) {
            at += found;
            if self.data[at] == self.newline || self.separator_at(at) {
                return at;
            }
            at += 1;
        }
        self.data.len()
    }

    fn closing_quote(&self, start: usize) -> Result<usize, Record> {
        let limit = start + MAX_QUOTED + 1;
        let window = &self.data[..limit.min(self.data.len())];
        let mut at = start;
        while let Some(found) = window.get(at..).and_then(|rest| memchr(b'"', rest)) {
            at += found;
            if self.data.get(at + 1) != Some(&b'"') {
                return Ok(at);
            }
            at += 2;
        }
        Err(if self.last || self.data.len() >= limit { Record::Malformed(UNCLOSED) } else { Record::Partial })
    }

    /// A place where a reader that began at the top of the file is sure to start a record, given that a line
    /// starts at `line`. None if more of the file is needed to tell.
    ///
    /// That line starts either outside quotes or inside a well-formed record. Both readings are followed until
    /// they meet.
    pub fn sure_start(&self, line: usize) -> Option<usize> {
        let mut fields = Vec::new();
        let mut readings = match self.read(line, true, &mut fields) {
            Record::Whole(end) => [line, end],
            Record::Malformed(_) => return Some(line),
            Record::Partial => return None,
        };
        while readings[0] != readings[1] {
            readings.sort_unstable();
            readings[0] = match self.record(readings[0], &mut fields) {
                Record::Whole(end) => end,
                Record::Malformed(_) => self.line_end(readings[0]),
                Record::Partial => return None,
            };
        }
        Some(readings[0])
    }
}

/// The text of a quoted field, with each doubled quote made single.
pub fn unescape<'a>(field: &'a [u8], scratch: &'a mut Vec<u8>) -> &'a [u8] {
    let mut rest = field;
    scratch.clear();
    while let Some(at) = memchr(b'"', rest) {
        scratch.extend_from_slice(&rest[..=at]);
        rest = &rest[at + 2..];
    }
    if scratch.is_empty() {
        return field;
    }
    scratch.extend_from_slice(rest);
    scratch
}
