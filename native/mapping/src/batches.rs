//! Cells as batches of Puts and Deletes, for direct writes.

use std::mem::take;

use hfile::{Cell, KeyValue, Kind, put_in_cell_block};

use crate::Error;
use crate::layout::CellSink;

/// In the order of their rows.
#[derive(Default)]
pub struct MutationBatch {
    /// Each one's row, whether it is a Delete, and its number of cells.
    pub mutations: Vec<(Vec<u8>, bool, usize)>,
    /// Where each one's cells end in `cell_block`.
    pub ends: Vec<usize>,
    pub cell_block: Vec<u8>,
    pub rows: usize,
    pub cells: usize,
    /// Whether any marker removes one version, and not all up to its time.
    pub deletes_versions: bool,
}

impl MutationBatch {
    fn end_mutation(&mut self, row: &[u8], is_delete: bool, cells: usize) {
        if cells > 0 {
            self.mutations.push((row.into(), is_delete, cells));
            self.ends.push(self.cell_block.len());
            self.cells += cells;
        }
    }
}

pub struct MutationBatches {
    families: Vec<String>,
    most_rows: usize,
    most_bytes: usize,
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
    pub fn new(families: Vec<String>, most_rows: usize, most_bytes: usize) -> Self {
        let (open, row, puts, markers, marker_block, finished) = Default::default();
        Self { families, most_rows, most_bytes, open, row, puts, markers, marker_block, finished }
    }

    fn end_row(&mut self) {
        self.open.rows += usize::from(self.puts + self.markers > 0);
        self.open.end_mutation(&self.row, false, take(&mut self.puts));
        self.open.cell_block.append(&mut self.marker_block);
        self.open.end_mutation(&self.row, true, take(&mut self.markers));
    }

    pub fn end_batch(&mut self) {
        self.end_row();
        if self.open.cells > 0 {
            self.finished.push(take(&mut self.open));
        }
    }

    pub fn take_finished(&mut self) -> Vec<MutationBatch> {
        take(&mut self.finished)
    }
}

impl CellSink for MutationBatches {
    fn start_row(&mut self, row: &[u8]) -> Result<(), Error> {
        self.end_row();
        if self.open.rows >= self.most_rows || self.open.cell_block.len() >= self.most_bytes {
            self.end_batch();
        }
        row.clone_into(&mut self.row);
        Ok(())
    }

    fn append(&mut self, row: &[u8], family: usize, cell: &Cell) -> Result<(), Error> {
        let row_start = self.open.ends.last().unwrap_or(&0);
        if self.open.cell_block.len() - row_start + self.marker_block.len() >= self.most_bytes {
            self.end_batch();
        }
        let (count, block) = match cell.kind {
            Kind::Put => (&mut self.puts, &mut self.open.cell_block),
            _ => (&mut self.markers, &mut self.marker_block),
        };
        let family = self.families[family].as_bytes();
        put_in_cell_block(&KeyValue { row, family, cell: *cell, sequence_id: 0 }, block);
        *count += 1;
        self.open.deletes_versions |= matches!(cell.kind, Kind::Delete | Kind::DeleteFamilyVersion);
        Ok(())
    }
}
