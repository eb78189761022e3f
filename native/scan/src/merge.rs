//! Reads the store files of a range of rows as one run of cells.

use std::cmp::Ordering;

use arrow_array::RecordBatch;
use hfile::{Cursor, KeyValue};

use crate::matcher::{Matcher, Query};
use crate::records::CellRecords;
use crate::{Error, Result};

/// Decides between two files' cells with one key.
#[derive(Clone, Copy)]
struct Age {
    /// Of every cell of a bulk-loaded file.
    sequence_id: Option<u64>,
    /// Breaks ties between equal sequence ids: the greater wins.
    rank: usize,
}

#[inline(always)]
fn order((ours, our_age): (&KeyValue, Age), (theirs, their_age): (&KeyValue, Age)) -> Ordering {
    let age = |cell: &KeyValue, age: Age| (age.sequence_id.unwrap_or(cell.sequence_id), age.rank);
    ours.order(theirs).then_with(|| age(theirs, their_age).cmp(&age(ours, our_age)))
}

struct File {
    name: String,
    cursor: Cursor,
    age: Age,
}

impl File {
    #[inline(always)]
    fn cell(&self) -> KeyValue<'_> {
        self.cursor.current().expect("spent files are dropped")
    }

    #[inline(always)]
    fn order(&self, other: &File) -> Ordering {
        order((&self.cell(), self.age), (&other.cell(), other.age))
    }
}

/// Keeps those of the merged cells that the scan returns.
struct Batch {
    matcher: Matcher,
    row: Vec<u8>,
    first_cells: bool,
    is_row_done: bool,
    records: CellRecords,
}

impl Batch {
    /// False for a cell that starts a row once the batch has `size` bytes.
    #[inline(always)]
    fn offer(&mut self, cell: &KeyValue, size: usize) -> Result<bool> {
        if !hfile::same(cell.row, &self.row) {
            if hfile::compare(cell.row, &self.row).is_lt() {
                return Err(Error::Input(format!("{cell} is out of order")));
            }
            if self.records.size() >= size {
                return Ok(false);
            }
            hfile::assign(&mut self.row, cell.row);
            self.matcher.start_row();
            self.is_row_done = false;
        }
        if !self.is_row_done && self.matcher.takes(cell)? {
            self.records.push(cell);
            self.is_row_done = self.first_cells;
        }
        Ok(true)
    }
}

pub struct StoredScan {
    /// Ordered by their current cells, the next one last. Boxed, because they are moved often.
    #[allow(clippy::vec_box)]
    files: Vec<Box<File>>,
    added: usize,
    batch: Batch,
}

impl StoredScan {
    pub fn new(query: Query) -> Self {
        let first_cells = query.first_cells;
        let (matcher, records) = (Matcher::new(query), CellRecords::default());
        let batch = Batch { matcher, row: Vec::new(), first_cells, is_row_done: false, records };
        Self { files: Vec::new(), added: 0, batch }
    }

    /// Files come oldest first, and all before the first batch.
    pub fn add(&mut self, name: String, mut cursor: Cursor, sequence_id: Option<u64>) {
        cursor.read_ahead();
        self.added += 1;
        if cursor.current().is_some() {
            self.files.push(Box::new(File { name, cursor, age: Age { sequence_id, rank: self.added } }));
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
        let mut has_room = true;
        while has_room && let Some((file, others)) = self.files.split_last_mut() {
            // A file keeps its turn until it passes the next one's cell.
            let (rival, age) = (others.last().map(|next| (next.cell(), next.age)), file.age);
            let mut offered = self.batch.offer(&file.cell(), size);
            if let Ok(true) = offered {
                let walked = file.cursor.advance_while(
                    #[inline(always)]
                    |cell| {
                        if rival.as_ref().is_some_and(|(next, its)| order((cell, age), (next, *its)).is_gt())
                        {
                            return false;
                        }
                        match self.batch.offer(cell, size) {
                            Ok(true) => return true,
                            other => offered = other,
                        }
                        false
                    },
                );
                walked.map_err(|cause| Error::File { name: file.name.clone(), cause })?;
            }
            has_room = offered.map_err(|cause| Error::Input(format!("{}: {cause}", file.name)))?;
            if file.cursor.current().is_some() {
                self.place_last();
            } else {
                self.files.pop();
            }
        }
        let records = &mut self.batch.records;
        (!records.is_empty()).then(|| records.finish()).transpose()
    }
}
