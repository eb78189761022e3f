//! Reads the store files of a range of rows as one run of cells.

use std::cmp::Ordering;

use arrow_array::RecordBatch;
use hfile::{Cursor, KeyValue};

use crate::matcher::{Matcher, Query};
use crate::records::CellRecords;
use crate::{Error, Result};

struct File {
    name: String,
    cursor: Cursor,
    /// Of every cell of a bulk-loaded file.
    sequence_id: Option<u64>,
    /// Breaks ties between equal sequence ids: the greater wins.
    rank: usize,
}

impl File {
    #[inline(always)]
    fn cell(&self) -> KeyValue<'_> {
        self.cursor.current().expect("spent files are dropped")
    }

    #[inline(always)]
    fn order(&self, other: &File) -> Ordering {
        let (ours, theirs) = (self.cell(), other.cell());
        let age = |file: &File, cell: &KeyValue| (file.sequence_id.unwrap_or(cell.sequence_id), file.rank);
        ours.order(&theirs).then_with(|| age(other, &theirs).cmp(&age(self, &ours)))
    }
}

pub struct StoredScan {
    /// Ordered by their current cells, the next one last. Boxed, because they are moved often.
    #[allow(clippy::vec_box)]
    files: Vec<Box<File>>,
    added: usize,
    matcher: Matcher,
    row: Vec<u8>,
    first_cells: bool,
    is_row_done: bool,
    records: CellRecords,
}

impl StoredScan {
    pub fn new(query: Query) -> Self {
        let first_cells = query.first_cells;
        let (matcher, records) = (Matcher::new(query), CellRecords::default());
        Self {
            files: Vec::new(),
            added: 0,
            matcher,
            row: Vec::new(),
            first_cells,
            is_row_done: false,
            records,
        }
    }

    /// Files come oldest first, and all before the first batch.
    pub fn add(&mut self, name: String, mut cursor: Cursor, sequence_id: Option<u64>) {
        cursor.read_ahead();
        self.added += 1;
        if cursor.current().is_some() {
            self.files.push(Box::new(File { name, cursor, sequence_id, rank: self.added }));
            self.place_last();
        }
    }

    #[inline(always)]
    fn place_last(&mut self) {
        if let [others @ .., next, last] = &self.files[..]
            && last.order(next).is_gt()
        {
            let place = others.partition_point(|other| other.order(last).is_gt());
            self.files[place..].rotate_right(1);
        }
    }

    /// Cell records of whole rows, about `size` bytes of them. None at the end.
    pub fn next_batch(&mut self, size: usize) -> Result<Option<RecordBatch>> {
        while let Some(file) = self.files.last_mut() {
            let cell = file.cell();
            match hfile::compare(cell.row, &self.row) {
                Ordering::Equal => {}
                Ordering::Greater if self.records.size() >= size => break,
                Ordering::Greater => {
                    hfile::assign(&mut self.row, cell.row);
                    self.matcher.start_row();
                    self.is_row_done = false;
                }
                Ordering::Less => return Err(Error::Input(format!("{}: {cell} is out of order", file.name))),
            }
            if !self.is_row_done
                && self
                    .matcher
                    .takes(&cell)
                    .map_err(|cause| Error::Input(format!("{}: {cause}", file.name)))?
            {
                self.records.push(&cell);
                self.is_row_done = self.first_cells;
            }
            file.cursor.advance().map_err(|cause| Error::File { name: file.name.clone(), cause })?;
            if file.cursor.current().is_some() {
                self.place_last();
            } else {
                self.files.pop();
            }
        }
        (!self.records.is_empty()).then(|| self.records.finish()).transpose()
    }
}
