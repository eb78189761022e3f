//! Cell records to the rows of a SequenceFile that HBase's Import reads.

use arrow_array::RecordBatch;
use hfile::{Cell, KeyValue, Kind, append, assign};
use scan::Columns;

use super::result::CellWriter;
use super::wire::{put_int, put_varint, put_vlong};
use super::{ESCAPE, Error, Layout, Result};

/// Hadoop's own sizes for a block, and for the gap between sync markers.
const BLOCK: usize = 1_000_000;
const MARKER_GAP: usize = 100 << 10;
/// A wider row goes on in another record, as under Export's batching, so that any reader can hold it.
const MAX_RESULT: usize = 8 << 20;

pub struct Exporter {
    layout: Layout,
    writer: CellWriter,
    row: Vec<u8>,
    cells: Vec<u8>,
    value: Vec<u8>,
    /// Key lengths, keys, value lengths and values.
    block: [Vec<u8>; 4],
    block_records: usize,
    since_marker: usize,
    out: Vec<u8>,
}

impl Exporter {
    pub fn new(layout: Layout) -> Self {
        let (writer, row, cells, value, block, out) = Default::default();
        Self { layout, writer, row, cells, value, block, block_records: 0, since_marker: 0, out }
    }

    /// Takes whole rows from a scan, and returns the next bytes of the file.
    pub fn add(&mut self, cells: &RecordBatch) -> Result<&[u8]> {
        self.out.clear();
        let columns = Columns::of(cells);
        for (row, cells) in columns.by_row() {
            assign(&mut self.row, row);
            for at in cells {
                let cell = Cell {
                    qualifier: columns.qualifiers.value(at),
                    timestamp: columns.timestamps.value(at),
                    kind: kind_named(columns.kinds.value(at)),
                    value: columns.values.value(at),
                    tags: columns.tags.value(at),
                };
                let family = columns.families.value(at).as_bytes();
                self.writer.put(&mut self.cells, &KeyValue { row, family, cell, sequence_id: 0 });
                if self.cells.len() > MAX_RESULT {
                    self.end_record()?;
                }
            }
            self.end_record()?;
        }
        Ok(&self.out)
    }

    /// The last bytes of the file.
    pub fn finish(&mut self) -> Result<&[u8]> {
        self.out.clear();
        self.end_block()?;
        Ok(&self.out)
    }

    fn end_record(&mut self) -> Result<()> {
        if self.cells.is_empty() {
            return Ok(());
        }
        self.value.clear();
        put_varint(&mut self.value, self.cells.len() as u64);
        self.value.append(&mut self.cells);
        let key_length = 4 + self.row.len();
        if self.layout.blocks {
            let [key_lengths, keys, value_lengths, values] = &mut self.block;
            put_vlong(key_lengths, key_length);
            put_int(keys, self.row.len());
            keys.extend(&self.row);
            put_vlong(value_lengths, self.value.len());
            values.extend(&self.value);
            self.block_records += 1;
            return if keys.len() + values.len() < BLOCK { Ok(()) } else { self.end_block() };
        }
        if let Some(codec) = self.layout.codec {
            self.value = codec.deflate(&self.value).map_err(unwritable)?;
        }
        if self.since_marker > MARKER_GAP {
            self.put_marker();
        }
        for length in [key_length + self.value.len(), key_length, self.row.len()] {
            put_int(&mut self.out, length);
        }
        append(&mut self.out, [&self.row, &self.value]);
        self.since_marker += key_length + self.value.len();
        Ok(())
    }

    fn end_block(&mut self) -> Result<()> {
        let Some(codec) = self.layout.codec.filter(|_| self.block_records > 0) else { return Ok(()) };
        self.put_marker();
        put_vlong(&mut self.out, std::mem::take(&mut self.block_records));
        for part in &mut self.block {
            let packed = codec.deflate(part).map_err(unwritable)?;
            put_vlong(&mut self.out, packed.len());
            self.out.extend(packed);
            part.clear();
        }
        Ok(())
    }

    fn put_marker(&mut self) {
        self.out.extend(ESCAPE);
        self.out.extend(self.layout.marker);
        self.since_marker = 0;
    }
}

#[inline(always)]
fn kind_named(name: &str) -> Kind {
    Kind::ALL.into_iter().find(|kind| kind.name() == name).expect("a scan names known types")
}

fn unwritable(cause: impl ToString) -> Error {
    Error::Unwritable(cause.to_string())
}
