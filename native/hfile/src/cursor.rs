//! Walks the cells of a range of rows.

use std::io::Write;

use crate::ahead::Blocks;
use crate::bytes::{Input, compare};
use crate::cell::{Cell, Extras, KEY_TAIL, KeyValue, Kind, Stored};
use crate::digest::Summary;
use crate::error::Result;
use crate::reader::Reader;
use crate::writer::Writer;

/// A parsed cell, as lengths from the start of its row: it cannot borrow the block beside it.
#[derive(Clone, Copy)]
struct Parsed {
    row_at: usize,
    row: usize,
    family: usize,
    qualifier: usize,
    value: usize,
    tags: usize,
    timestamp: i64,
    kind: Kind,
    sequence_id: u64,
}

impl Parsed {
    #[inline(always)]
    fn of(&KeyValue { row, family, cell, sequence_id }: &KeyValue, start: usize) -> Self {
        Self {
            // After the lengths of key, value and row.
            row_at: start + 10,
            row: row.len(),
            family: family.len(),
            qualifier: cell.qualifier.len(),
            value: cell.value.len(),
            tags: cell.tags.len(),
            timestamp: cell.timestamp,
            kind: cell.kind,
            sequence_id,
        }
    }
}

pub struct Cursor {
    blocks: Blocks,
    extras: Extras,
    /// Empty for no end.
    stop: Vec<u8>,
    block: Vec<u8>,
    next_cell: usize,
    /// Whether the file reaches `stop`. Rows are compared with it only then.
    may_stop: bool,
    current: Option<Parsed>,
}

impl Cursor {
    /// Stands on the first cell of the rows from `start` up to, but without, `stop`.
    pub fn new(mut reader: Reader, start: &[u8], stop: &[u8]) -> Result<Self> {
        let metadata = reader.metadata();
        let may_stop = !stop.is_empty() && stop <= &metadata.last_row[..];
        let next_block = if metadata.cells == 0 || start > &metadata.last_row[..] {
            u64::MAX
        } else if start <= &metadata.first_row[..] {
            0
        } else {
            reader.index.seek(&mut reader.blocks, start)?
        };
        let mut cursor = Self {
            extras: reader.extras,
            blocks: Blocks::new(reader, next_block),
            stop: stop.into(),
            block: Vec::new(),
            next_cell: 0,
            may_stop,
            current: None,
        };
        cursor.advance_while(|cell| cell.row < start)?;
        Ok(cursor)
    }

    /// From here on `advance` may wait for a thread, so its caller must hold no lock that the source takes.
    pub fn read_ahead(&mut self) {
        self.blocks.read_ahead();
    }

    /// None once the range is spent.
    #[inline(always)]
    pub fn current(&self) -> Option<KeyValue<'_>> {
        let parsed = self.current.as_ref()?;
        let (row, rest) = self.block[parsed.row_at..].split_at(parsed.row);
        let (family, rest) = rest[1..].split_at(parsed.family);
        let (qualifier, rest) = rest.split_at(parsed.qualifier);
        let (value, rest) = rest[KEY_TAIL..].split_at(parsed.value);
        let tags = if parsed.tags == 0 { &[] } else { &rest[2..][..parsed.tags] };
        let cell = Cell { qualifier, timestamp: parsed.timestamp, kind: parsed.kind, value, tags };
        Some(KeyValue { row, family, cell, sequence_id: parsed.sequence_id })
    }

    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        self.advance_while(|_| false)
    }

    /// Moves to the next cell, and on past each one that `passes`.
    #[inline(always)]
    pub fn advance_while(&mut self, mut passes: impl FnMut(&KeyValue) -> bool) -> Result<()> {
        self.current = None;
        loop {
            let (mut input, extras) = (Input(&self.block[self.next_cell..]), self.extras);
            while !input.0.is_empty() {
                let start = self.block.len() - input.0.len();
                let whole = Stored::read(&mut input, extras)?.parse()?;
                if self.may_stop && compare(whole.row, &self.stop).is_ge() {
                    return Ok(());
                }
                if !passes(&whole) {
                    self.current = Some(Parsed::of(&whole, start));
                    self.next_cell = self.block.len() - input.0.len();
                    return Ok(());
                }
            }
            self.next_cell = 0;
            if !self.blocks.next(&mut self.block)? {
                self.block.clear();
                return Ok(());
            }
        }
    }

    /// Writes the remaining cells, and finishes the file.
    pub fn copy_to(&mut self, mut writer: Writer<impl Write>) -> Result<Summary> {
        let mut row = Vec::new();
        while let Some(cell) = self.current() {
            if cell.row != row {
                cell.row.clone_into(&mut row);
                writer.start_row(&row)?;
            }
            writer.append(&cell.cell)?;
            self.advance()?;
        }
        writer.finish()
    }
}
