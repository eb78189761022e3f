//! What parsing a piece of a text file gives.

use std::ops::Range;

use arrow_array::RecordBatch;

/// The most bytes that one call parses, which keeps Arrow's 32-bit offsets from overflowing.
pub const MAX_CHUNK: usize = 1 << 30;

pub(crate) const NOT_UTF8: &str = "is not UTF-8; state the file's encoding with --encoding, such as cp1252";

/// The field at fault, if there is one, and the cause.
pub type Cause = (Option<String>, String);
/// A row or a line, and its cause.
type Fault = (usize, Cause);

pub struct Chunk {
    pub batch: RecordBatch,
    /// The bytes up to the end of the last whole record.
    pub consumed: usize,
    /// Where each row of the batch lies, with its line end.
    pub rows: Vec<Range<u32>>,
    pub unparsed: Vec<(Range<u32>, Cause)>,
}

impl Chunk {
    /// The unparsed rows and the rows at fault, in input order: their bytes, and the line (from 0) and cause
    /// of each. None if a fault names no row.
    pub fn rejects(&self, data: &[u8], newline: u8, faults: Vec<Fault>) -> Option<(Vec<u8>, Vec<Fault>)> {
        let mut bad = self.unparsed.clone();
        for (row, cause) in faults {
            bad.push((self.rows.get(row)?.clone(), cause));
        }
        bad.sort_by_key(|(span, _)| span.start);
        bad.dedup_by_key(|(span, _)| span.start);
        let (mut bytes, mut causes) = (Vec::new(), Vec::with_capacity(bad.len()));
        let (mut counted, mut line) = (0, 0);
        for (span, cause) in bad {
            let (start, end) = (span.start as usize, span.end as usize);
            line += count_lines(data.get(counted..start)?, newline);
            counted = start;
            bytes.extend_from_slice(data.get(start..end)?);
            if bytes.last() != Some(&newline) {
                bytes.push(newline);
            }
            causes.push((line, cause));
        }
        Some((bytes, causes))
    }
}

pub fn count_lines(data: &[u8], newline: u8) -> usize {
    memchr::memchr_iter(newline, data).count()
}

/// Where the second line of `data` starts. None if more of the file is needed to tell.
pub fn next_line(data: &[u8], newline: u8, last: bool) -> Option<usize> {
    memchr::memchr(newline, data).map(|at| at + 1).or(last.then_some(data.len()))
}

/// The whole lines of `data`. The end of the file ends a line too.
pub(crate) fn whole_lines(data: &[u8], newline: u8, last: bool) -> &[u8] {
    if last { data } else { &data[..memchr::memrchr(newline, data).map_or(0, |at| at + 1)] }
}

/// A file joined to another brings its byte-order mark along.
#[inline(always)]
pub(crate) fn without_mark(line: &[u8]) -> &[u8] {
    line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(line)
}

pub(crate) fn is_utf8(data: &[u8]) -> bool {
    simdutf8::basic::from_utf8(data).is_ok()
}
