//! TSV, CSV and plain lines.

use std::ops::Range;

use crate::chunk::{Cause, Chunk, NOT_UTF8, is_utf8, next_line, whole_lines, without_mark};
use crate::columns::{Column, batch};
use crate::importtsv;
use crate::marks::Marks;
use crate::quoted::{Reader, Record, Span, unescape};

const WRAPPED: &str = "is wrapped in quotes; use --quoting to remove them, or --no-quoting to keep them";

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Quoted,
    Unquoted,
    /// Unquoted, but nobody said so: a field wrapped in quotes could mean either, and is a bad row.
    PresumedUnquoted,
    /// As HBase's ImportTsv reads: a carriage return ends a line, short lines load, and blank ones are bad.
    ImportTsv,
}

pub struct Dialect {
    /// Empty for plain lines.
    pub separator: String,
    /// Whether a space after a separator belongs to it.
    pub padded: bool,
    pub newline: u8,
    pub style: Style,
    /// A name for each field. An empty name stands for a field that must be empty.
    pub names: Vec<String>,
    /// The positions of the fields to read.
    pub taken: Vec<usize>,
    pub null_markers: Vec<Vec<u8>>,
    /// The header line without its line end, or nothing.
    pub header: Vec<u8>,
    /// Whether fields are bytes and not UTF-8.
    pub binary: bool,
}

impl Dialect {
    fn reader<'a>(&'a self, data: &'a [u8], last: bool) -> Reader<'a> {
        let data = whole_lines(data, self.newline, last);
        Reader {
            data,
            last,
            separator: self.separator.as_bytes(),
            padded: self.padded,
            newline: self.newline,
            width: self.names.len(),
        }
    }

    /// The first place after the start of `data` where a record surely starts, wherever in the file `data`
    /// begins. None if more of the file is needed to tell.
    pub fn sure_start(&self, data: &[u8], last: bool) -> Option<usize> {
        let line = next_line(data, self.newline, last)?;
        if self.style == Style::Quoted { self.reader(data, last).sure_start(line) } else { Some(line) }
    }

    /// Parses the whole records at the start of `data`. `last` says that the file ends with it.
    pub fn parse(&self, data: &[u8], last: bool) -> Chunk {
        let reader = self.reader(data, last);
        let (data, separator) = (reader.data, reader.separator);
        let special = match self.style {
            Style::Quoted | Style::PresumedUnquoted => b'"',
            Style::ImportTsv => b'\r',
            Style::Unquoted => self.newline,
        };
        let mut marks =
            Marks::new(data, [self.newline, special, *separator.first().unwrap_or(&self.newline)]);
        let mut rows = Rows::new(self, data);
        let mut fields = Vec::with_capacity(reader.width);
        let mut line = 0;
        'records: while line < data.len() {
            fields.clear();
            let (mut start, mut count, mut opens_quote) = (line, 1, false);
            let (end, next) = loop {
                let Some(at) = marks.next() else { break (data.len(), data.len()) };
                let byte = data[at];
                if byte == self.newline {
                    break (at, at + 1);
                } else if byte != special {
                    if separator.len() == 1 || (at >= start && data[at..].starts_with(separator)) {
                        if count < reader.width {
                            fields.push(Span { start, end: at, quoted: false });
                        }
                        count += 1;
                        start = reader.after_separator(at);
                    }
                } else if self.style == Style::ImportTsv {
                    if data.get(at + 1) != Some(&b'\n') {
                        break (at, at + 1);
                    }
                } else if at == start && self.style == Style::Quoted {
                    let next = match reader.record(line, &mut fields) {
                        Record::Whole(next) => rows.add(line..next, &fields, fields.len(), false),
                        Record::Malformed(cause) => {
                            rows.refuse(line..reader.line_end(line), (None, cause.into()))
                        }
                        Record::Partial => break 'records,
                    };
                    marks.seek(next);
                    line = next;
                    continue 'records;
                } else {
                    opens_quote |= at == start;
                }
            };
            let end = end - usize::from(end > start && data[end - 1] == b'\r');
            fields.push(Span { start, end, quoted: false });
            line = rows.add(line..next, &fields, count, opens_quote);
        }
        rows.finish(line)
    }
}

/// The fields of the header at the start of `data`, and its length. None if it is malformed or too wide.
pub fn first_record(
    data: &[u8],
    separator: &str,
    newline: u8,
    width: usize,
) -> Option<(Vec<Vec<u8>>, usize)> {
    let reader = Reader { data, last: true, separator: separator.as_bytes(), padded: true, newline, width };
    let (mut fields, mut scratch) = (Vec::new(), Vec::new());
    let Record::Whole(length) = reader.record(0, &mut fields) else { return None };
    let text = |field: &Span| {
        let bytes = &data[field.start..field.end];
        if field.quoted { unescape(bytes, &mut scratch).to_vec() } else { bytes.to_vec() }
    };
    Some((fields.iter().map(text).collect(), length))
}

/// `==` calls memcmp even on empty slices, where its masked load from a dangling pointer takes 100 ns.
#[inline(always)]
fn is_same(marker: &[u8], field: &[u8]) -> bool {
    marker.len() == field.len() && marker.iter().zip(field).all(|(a, b)| a == b)
}

struct Rows<'a> {
    dialect: &'a Dialect,
    data: &'a [u8],
    /// Whether no row can hold bytes that its column's type forbids.
    valid_throughout: bool,
    columns: Vec<(usize, Column)>,
    nameless: Vec<usize>,
    /// Whether some field must be looked at in every row.
    checks_fields: bool,
    least_fields: usize,
    spans: Vec<Range<u32>>,
    unparsed: Vec<(Range<u32>, Cause)>,
    scratch: Vec<u8>,
}

impl<'a> Rows<'a> {
    fn new(dialect: &'a Dialect, data: &'a [u8]) -> Self {
        let width = dialect.names.len();
        let (rows, bytes) = (data.len() / (12 * width), 2 * data.len() / width);
        let (nameless, named): (Vec<_>, Vec<_>) =
            dialect.taken.iter().partition(|&&position| dialect.names[position].is_empty());
        let last_named = dialect.names.iter().rposition(|name| !name.is_empty());
        let is_importtsv = dialect.style == Style::ImportTsv;
        Self {
            dialect,
            data,
            valid_throughout: dialect.binary || is_utf8(data),
            columns: named
                .into_iter()
                .map(|position| (position, Column::with_capacity(rows, bytes)))
                .collect(),
            checks_fields: !nameless.is_empty()
                || (is_importtsv && dialect.names.iter().any(|name| importtsv::is_checked(name))),
            nameless,
            least_fields: if is_importtsv {
                importtsv::least_fields(&dialect.names)
            } else {
                last_named.map_or(0, |at| at + 1)
            },
            spans: Vec::with_capacity(rows),
            unparsed: Vec::new(),
            scratch: Vec::new(),
        }
    }

    /// Takes a record that has `count` fields, and returns its end.
    #[inline(always)]
    fn add(&mut self, record: Range<usize>, fields: &[Span], count: usize, opens_quote: bool) -> usize {
        let (dialect, data) = (self.dialect, self.data);
        let first = fields[0];
        let ordinary = count == dialect.names.len()
            && !opens_quote
            && self.valid_throughout
            && !self.checks_fields
            && first.end > first.start
            && data[first.start] > b' '
            && !self.repeats_header(&record);
        if !ordinary {
            if self.is_blank(fields, count) {
                return record.end;
            }
            if let Some(cause) = self.fault(&record, fields, count, opens_quote) {
                return self.refuse(record, cause);
            }
        }
        for (position, column) in &mut self.columns {
            match fields.get(*position) {
                None => column.push_null(),
                Some(&Span { start, end, quoted: true }) => {
                    column.push(unescape(&data[start..end], &mut self.scratch));
                }
                Some(&Span { start, end, .. }) => {
                    if dialect.null_markers.iter().any(|marker| is_same(marker, &data[start..end])) {
                        column.push_null();
                    } else {
                        column.push_from(data, start, end);
                    }
                }
            }
        }
        self.spans.push(record.start as u32..record.end as u32);
        record.end
    }

    fn refuse(&mut self, record: Range<usize>, cause: Cause) -> usize {
        self.unparsed.push((record.start as u32..record.end as u32, cause));
        record.end
    }

    #[inline(always)]
    fn repeats_header(&self, record: &Range<usize>) -> bool {
        let header = self.dialect.header.as_slice();
        let line = without_mark(&self.data[record.clone()]);
        header.first() == line.first()
            && matches!(line.strip_prefix(header), Some(b"" | b"\n" | b"\r" | b"\r\n"))
    }

    /// Spreadsheets save an empty row as separators alone.
    fn is_blank(&self, fields: &[Span], count: usize) -> bool {
        self.dialect.style != Style::ImportTsv
            && count == fields.len()
            && fields.iter().all(|field| self.data[field.start..field.end].trim_ascii().is_empty())
    }

    fn fault(
        &self,
        record: &Range<usize>,
        fields: &[Span],
        count: usize,
        opens_quote: bool,
    ) -> Option<Cause> {
        let names = &self.dialect.names;
        if count < self.least_fields || count > names.len() {
            let plural = if count == 1 { "" } else { "s" };
            let hint = if opens_quote { "; if its fields are quoted, use --quoting" } else { "" };
            return Some((None, format!("has {count} field{plural}, not {}{hint}", names.len())));
        }
        if self.repeats_header(record) {
            return Some((None, "repeats the header".into()));
        }
        let bytes = |position: usize| fields.get(position).map_or(&[][..], |at| &self.data[at.start..at.end]);
        if let Some(position) = self.nameless.iter().find(|&&position| !bytes(position).is_empty()) {
            let fix = "name it there, or give --names and --skip-lines";
            return Some((
                None,
                format!("field {} has a value but no name in the header; {fix}", position + 1),
            ));
        }
        self.columns.iter().find_map(|&(position, _)| {
            let cause = match bytes(position) {
                value if !self.valid_throughout && !is_utf8(value) => NOT_UTF8,
                [b'"', .., b'"'] if opens_quote => WRAPPED,
                value if self.dialect.style == Style::ImportTsv => importtsv::fault(&names[position], value)?,
                _ => return None,
            };
            Some((Some(names[position].clone()), cause.into()))
        })
    }

    fn finish(self, consumed: usize) -> Chunk {
        let dialect = self.dialect;
        let columns = self.columns.into_iter().map(|(position, column)| {
            // SAFETY: each field was checked, or is valid text cut at whole characters (a separator is a `str`).
            let array = if dialect.binary { column.into_bytes() } else { unsafe { column.into_text() } };
            let name = dialect.names[position].as_str();
            (name, if dialect.style == Style::ImportTsv { importtsv::decoded(name, array) } else { array })
        });
        Chunk { batch: batch(self.spans.len(), columns), consumed, rows: self.spans, unparsed: self.unparsed }
    }
}
