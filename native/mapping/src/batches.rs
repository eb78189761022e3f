//! Cells as batches of Puts and Deletes, for direct writes.

use std::mem::take;
use std::ops::Range;

use hfile::{Cell, KeyValue, Kind, assign, put_in_cell_block};

use crate::Error;
use crate::layout::CellSink;
use crate::record::write_number;

/// In a cell block, three lengths and the row's own come before a cell's row.
const ROW_OFFSET: usize = 14;
/// A server logs a warning for a call of more than 5,000, and a row may add two.
const MOST_MUTATIONS: usize = 4999;

struct Mutation {
    /// Its part of the cell block.
    span: Range<usize>,
    row_length: usize,
    is_delete: bool,
    cells: usize,
}

#[derive(Default)]
pub struct MutationBatch {
    /// In the order of their rows.
    mutations: Vec<Mutation>,
    pub cell_block: Vec<u8>,
    pub rows: usize,
    pub cells: usize,
    /// Whether any marker removes one version, and not all up to its time.
    pub deletes_versions: bool,
}

/// A protobuf field of up to number 15.
#[inline(always)]
fn put_number(field: u8, number: usize, out: &mut Vec<u8>) {
    out.push(field << 3);
    write_number(number, out);
}

/// What comes before the bytes of such a field.
#[inline(always)]
fn put_length(field: u8, length: usize, out: &mut Vec<u8>) {
    out.push(field << 3 | 2);
    write_number(length, out);
}

/// Of a field's tag and its number or length.
#[inline(always)]
fn head_size(number: usize) -> usize {
    2 + (number | 1).ilog2() as usize / 7
}

impl MutationBatch {
    #[inline]
    fn size(&self) -> usize {
        self.mutations.last().map_or(0, |last| last.span.end)
    }

    #[inline]
    fn end_mutation(&mut self, row: &[u8], is_delete: bool, cells: usize) {
        if cells > 0 {
            let span = self.size()..self.cell_block.len();
            self.mutations.push(Mutation { span, row_length: row.len(), is_delete, cells });
            self.cells += cells;
        }
    }

    fn row_of(&self, mutation: &Mutation) -> &[u8] {
        &self.cell_block[mutation.span.start + ROW_OFFSET..][..mutation.row_length]
    }

    /// None past the last mutation.
    pub fn row(&self, index: usize) -> Option<&[u8]> {
        self.mutations.get(index).map(|mutation| self.row_of(mutation))
    }

    /// The mutations from `start` on whose rows are below `end_key`, which is empty at a table's end: how many
    /// they are, the actions of a Multi call for them (see hbase.proto), and where their cells lie.
    pub fn call(&self, start: usize, end_key: &[u8], durability: usize) -> (usize, Vec<u8>, Range<usize>) {
        let rest = &self.mutations[start..];
        let taken = &rest[..rest.partition_point(|each| end_key.is_empty() || self.row_of(each) < end_key)];
        let mut actions = Vec::with_capacity(taken.len() * 16);
        for (index, mutation) in taken.iter().enumerate() {
            // With no row of its own, a mutation takes that of its first cell.
            let numbers = [(2, if mutation.is_delete { 3 } else { 2 }), (6, durability), (8, mutation.cells)];
            let size = numbers.map(|(_, number)| head_size(number)).iter().sum();
            put_length(3, head_size(index) + head_size(size) + size, &mut actions);
            put_number(1, index, &mut actions);
            put_length(2, size, &mut actions);
            for (field, number) in numbers {
                put_number(field, number, &mut actions);
            }
        }
        let span =
            taken.first().zip(taken.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end);
        (taken.len(), actions, span)
    }
}

pub struct MutationBatches {
    families: Vec<String>,
    most_rows: usize,
    /// None for a rehearsal, whose batches hold no cells.
    most_bytes: Option<usize>,
    open: MutationBatch,
    row: Vec<u8>,
    puts: usize,
    /// The open row's markers follow its puts, so that a row being replaced is never seen empty.
    markers: usize,
    marker_block: Vec<u8>,
    finished: Vec<MutationBatch>,
}

impl MutationBatches {
    /// Only a row of over `most_bytes` is cut in parts.
    pub fn new(families: Vec<String>, most_rows: usize, most_bytes: Option<usize>) -> Self {
        let (open, row, puts, markers, marker_block, finished) = Default::default();
        Self { families, most_rows, most_bytes, open, row, puts, markers, marker_block, finished }
    }

    #[inline]
    fn end_row(&mut self) {
        self.open.rows += usize::from(self.puts + self.markers > 0);
        self.open.end_mutation(&self.row, false, take(&mut self.puts));
        if self.markers > 0 {
            self.open.cell_block.append(&mut self.marker_block);
            self.open.end_mutation(&self.row, true, take(&mut self.markers));
        }
    }

    pub fn end_batch(&mut self) {
        self.end_row();
        if self.open.cells > 0 {
            let (room, mutations) = (self.open.cell_block.len(), self.open.mutations.len());
            self.finished.push(take(&mut self.open));
            self.open.cell_block.reserve(room + room / 8);
            self.open.mutations.reserve(mutations);
        }
    }

    #[inline]
    pub fn take_finished(&mut self) -> Vec<MutationBatch> {
        take(&mut self.finished)
    }
}

impl CellSink for MutationBatches {
    #[inline(always)]
    fn is_rehearsal(&self) -> bool {
        self.most_bytes.is_none()
    }

    #[inline]
    fn start_row(&mut self, row: &[u8]) -> Result<(), Error> {
        self.end_row();
        let is_full = |most| self.open.size() >= most || self.open.mutations.len() >= MOST_MUTATIONS;
        if self.open.rows >= self.most_rows || self.most_bytes.is_some_and(is_full) {
            self.end_batch();
        }
        assign(&mut self.row, row);
        Ok(())
    }

    #[inline(always)]
    fn append(&mut self, row: &[u8], family: usize, cell: &Cell) -> Result<(), Error> {
        let row_size = self.open.cell_block.len() - self.open.size() + self.marker_block.len();
        if self.most_bytes.is_some_and(|most| row_size >= most) {
            self.end_batch();
        }
        let (count, block) = match cell.kind {
            Kind::Put => (&mut self.puts, &mut self.open.cell_block),
            _ => (&mut self.markers, &mut self.marker_block),
        };
        if self.most_bytes.is_some() {
            let family = self.families[family].as_bytes();
            put_in_cell_block(&KeyValue { row, family, cell: *cell, sequence_id: 0 }, block);
        }
        *count += 1;
        self.open.deletes_versions |= matches!(cell.kind, Kind::Delete | Kind::DeleteFamilyVersion);
        Ok(())
    }
}
