//! The rows of a batch, as shuffle records.

use std::collections::BTreeSet;

use arrow_array::{LargeBinaryArray, RecordBatch};
use runs::Records;

use crate::cells::{CellFaults, Cells, RowKeys};
use crate::column::{Fault, Faults};
use crate::plan::{Nulls, Operation, Plan};
use crate::record::{Head, write_bytes, write_number};
use crate::row_settings::RowSettings;
use crate::{Error, sort_key};

/// What came of one batch.
#[derive(Default)]
pub struct Mapped {
    pub faults: Vec<Fault>,
    pub rows_without_cells: u64,
    pub nulls: u64,
    /// The least and greatest timestamp of the rows that gave a record.
    pub time_range: Option<(i64, i64)>,
    /// The families that cell records named, and whether any had tags.
    pub families: BTreeSet<String>,
    pub tags: bool,
}

impl Mapped {
    /// What a put writes for a value: nothing, `Some(None)` for a delete marker, or bytes.
    #[inline(always)]
    pub(crate) fn cell_for<'a>(&mut self, value: Option<&'a [u8]>, nulls: Nulls) -> Option<Option<&'a [u8]>> {
        if value.is_some() {
            return Some(value);
        }
        self.nulls += 1;
        match nulls {
            Nulls::Skip => None,
            Nulls::Delete => Some(None),
            Nulls::Empty => Some(Some(&[])),
        }
    }

    #[inline(always)]
    pub(crate) fn count_row(&mut self, has_cells: bool, timestamp: i64) {
        if has_cells {
            let (least, greatest) = self.time_range.unwrap_or((timestamp, timestamp));
            self.time_range = Some((least.min(timestamp), greatest.max(timestamp)));
        } else {
            self.rows_without_cells += 1;
        }
    }
}

/// What every kind of job reads from a batch first.
pub(crate) struct Rows {
    pub keys: RowKeys,
    pub settings: RowSettings,
    pub faults: Faults,
}

impl Rows {
    /// Makes `out` the least sort key of a row that has no fault.
    #[inline(always)]
    pub fn start_sort_key(&self, row: usize, by_cell: bool, out: &mut Vec<u8>) {
        let key = self.keys.keys.get(row).unwrap_or_default();
        out.clear();
        out.extend(self.settings.table(row));
        if by_cell { sort_key::write_row(key, out) } else { out.extend_from_slice(key) }
    }
}

impl Operation {
    fn writes_values(self) -> bool {
        matches!(self, Self::Put | Self::ReplaceRow | Self::ReplaceFamily)
    }

    fn names_columns(self) -> bool {
        !matches!(self, Self::DeleteRow | Self::DeleteFamily)
    }

    pub(crate) fn marks_families(self) -> bool {
        matches!(self, Self::ReplaceRow | Self::ReplaceFamily | Self::DeleteRow | Self::DeleteFamily)
    }
}

struct RowMapper<'a> {
    plan: &'a Plan,
    columns: Vec<Cells>,
    records: &'a mut Records,
    mapped: Mapped,
}

/// Calls `write` with the slot, own qualifier and value of each of a row's cells.
#[inline(always)]
fn each_cell(
    columns: &[Cells],
    row: usize,
    operation: Operation,
    nulls: Nulls,
    mapped: &mut Mapped,
    mut write: impl FnMut(usize, Option<&[u8]>, Option<&[u8]>),
) {
    if !operation.names_columns() {
        return;
    }
    let writes_values = operation.writes_values();
    for (slot, cells) in columns.iter().enumerate() {
        for entry in cells.entries(row) {
            let cell =
                if writes_values { mapped.cell_for(cells.values.get(entry), nulls) } else { Some(None) };
            if let Some(value) = cell {
                write(slot, cells.qualifier(entry), value);
            }
        }
    }
}

impl RowMapper<'_> {
    /// Returns whether the row has anything to write.
    #[inline(always)]
    fn push_row(&mut self, row: usize, key: &[u8], head: Head) -> bool {
        let pushed = self.records.push_with(key, |out: &mut Vec<u8>| {
            head.write(out);
            let bare = out.len();
            each_cell(
                &self.columns,
                row,
                head.operation,
                self.plan.nulls,
                &mut self.mapped,
                |slot, qualifier, value| {
                    write_number(slot, out);
                    if qualifier.is_some() {
                        write_bytes(qualifier, out);
                    }
                    write_bytes(value, out);
                },
            );
            if out.len() > bare || head.operation.marks_families() { Ok(()) } else { Err(()) }
        });
        pushed.is_ok()
    }

    /// As `push_row`, with a record for each cell. `key` holds the row's least sort key.
    fn push_cells(&mut self, row: usize, key: &mut Vec<u8>, head: Head, repeats_marker: bool) -> bool {
        let row_end = key.len();
        let operation = if head.operation.writes_values() { Operation::Put } else { head.operation };
        let mut extra = false;
        each_cell(
            &self.columns,
            row,
            head.operation,
            self.plan.nulls,
            &mut self.mapped,
            |slot, qualifier, value| {
                key.extend_from_slice(
                    qualifier.or(self.plan.columns[slot].slot.qualifier.as_deref()).unwrap_or_default(),
                );
                push(self.records, key, |out| {
                    Head { operation, extra, ..head }.write(out);
                    write_number(slot, out);
                    write_bytes(value, out);
                });
                key.truncate(row_end);
                extra = true;
            },
        );
        let marks = head.operation.marks_families();
        if marks && !(extra && repeats_marker) {
            push(self.records, key, |out| Head { extra, ..head }.write(out));
        }
        extra || marks
    }
}

#[inline(always)]
pub(crate) fn push(records: &mut Records, key: &[u8], write: impl FnOnce(&mut Vec<u8>)) {
    let Ok(()) = records.push_with(key, |out: &mut Vec<u8>| {
        write(out);
        Ok::<(), std::convert::Infallible>(())
    });
}

impl Plan {
    /// Adds a record, or several, for each good row.
    pub fn map(&self, batch: &RecordBatch, records: &mut Records) -> Result<Mapped, Error> {
        let mut faults = Faults::default();
        let keys = RowKeys::read(self, batch, &mut faults)?;
        let settings = RowSettings::read(self, batch, &mut faults)?;
        let mut rows = Rows { keys, settings, faults };
        let mapped = match &self.cell_fields {
            Some(fields) => fields.map(self, batch, &mut rows, records)?,
            None => self.map_columns(batch, &mut rows, records)?,
        };
        Ok(Mapped { faults: rows.faults.into_list(), ..mapped })
    }

    fn map_columns(
        &self,
        batch: &RecordBatch,
        rows: &mut Rows,
        records: &mut Records,
    ) -> Result<Mapped, Error> {
        let mut faults = CellFaults::default();
        let mut columns = Vec::new();
        for column in &self.columns {
            let cells = Cells::read(column, batch, &mut faults)?;
            cells.check_sizes(column, self, &rows.keys, &mut faults.values);
            columns.push(cells);
        }
        let mut mapper = RowMapper { plan: self, columns, records, mapped: Mapped::default() };
        let mut key = Vec::new();
        // A long row that replaces the old one needs its marker once, not with each cell.
        let mut previous = None;
        for row in 0..batch.num_rows() {
            let head = rows.settings.head(self, row);
            if head.operation.names_columns() {
                rows.faults.adopt(&mut faults.qualifiers, row);
            }
            if head.operation.writes_values() {
                rows.faults.adopt(&mut faults.values, row);
            }
            let Some(row_key) = rows.keys.keys.get(row).filter(|_| !rows.faults.has(row)) else { continue };
            let has_cells = if self.by_cell {
                rows.start_sort_key(row, true, &mut key);
                let marker = Some((rows.settings.table(row), row_key, head.operation, head.timestamp));
                let repeats =
                    head.operation.marks_families() && std::mem::replace(&mut previous, marker) == marker;
                mapper.push_cells(row, &mut key, head, repeats)
            } else {
                if self.table_field.is_some() {
                    rows.start_sort_key(row, false, &mut key);
                }
                mapper.push_row(row, if self.table_field.is_some() { &key } else { row_key }, head)
            };
            mapper.mapped.count_row(has_cells, head.timestamp.unwrap_or(self.timestamp));
        }
        Ok(mapper.mapped)
    }

    /// Each row's key; null where the row has a fault.
    pub fn row_keys(&self, batch: &RecordBatch) -> Result<(LargeBinaryArray, Vec<Fault>), Error> {
        let mut faults = Faults::default();
        let keys = RowKeys::read(self, batch, &mut faults)?;
        let array = (0..keys.rows).map(|row| keys.keys.get(row).filter(|_| !faults.has(row))).collect();
        Ok((array, faults.into_list()))
    }
}
