//! The rows of a batch, as shuffle records.

use std::collections::BTreeSet;

use arrow_array::RecordBatch;
use runs::Records;

use crate::Error;
use crate::bundle::{Bundler, Place};
use crate::cells::{CellFaults, Cells, RowKeys};
use crate::changes::Changes;
use crate::column::{Fault, Faults};
use crate::plan::{Nulls, Operation, Plan};
use crate::record::{Head, write_bytes, write_number};
use crate::row_settings::RowSettings;

/// What came of one batch.
#[derive(Default)]
pub struct Mapped {
    pub faults: Vec<Fault>,
    pub rows_without_cells: u64,
    pub nulls: u64,
    /// The least and greatest timestamp of the rows that gave a record.
    pub time_range: Option<(i64, i64)>,
    /// The families that cell records named or, of several tables, that got cells; with the table.
    pub families: BTreeSet<(Option<u8>, String)>,
    /// Whether any cell record had tags.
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
}

impl Rows {
    /// Of a row that has no fault.
    #[inline(always)]
    pub fn place(&self, row: usize) -> Place<'_> {
        (self.settings.table(row), self.keys.keys.get(row).unwrap_or_default())
    }

    pub fn changes(&self, faults: &Faults) -> Changes {
        let mut changes = Changes::new(self.keys.rows);
        faults.mark(&mut changes);
        self.settings.mark_changes(&mut changes);
        changes
    }
}

impl Operation {
    fn writes_values(self) -> bool {
        matches!(self, Self::Put | Self::ReplaceRow | Self::ReplaceFamily)
    }

    fn names_columns(self) -> bool {
        !matches!(self, Self::DeleteRow | Self::DeleteFamily)
    }

    pub(crate) fn replaces(self) -> bool {
        matches!(self, Self::ReplaceRow | Self::ReplaceFamily)
    }

    pub(crate) fn marks_families(self) -> bool {
        matches!(self, Self::ReplaceRow | Self::ReplaceFamily | Self::DeleteRow | Self::DeleteFamily)
    }
}

struct RowMapper<'a> {
    plan: &'a Plan,
    columns: &'a [Cells],
    faults: &'a mut Faults,
    cell_faults: CellFaults,
    mapped: Mapped,
}

impl RowMapper<'_> {
    /// None for a bad row.
    #[inline(always)]
    fn head<'r>(&mut self, rows: &'r Rows, row: usize) -> Option<Head<'r>> {
        let head = rows.settings.head(self.plan, row);
        if head.operation.names_columns() {
            self.faults.adopt(&mut self.cell_faults.qualifiers, row);
        }
        if head.operation.writes_values() {
            self.faults.adopt(&mut self.cell_faults.values, row);
        }
        (!self.faults.has(row)).then_some(head)
    }

    /// Calls `write` with the slot, own qualifier and value of each of a row's cells.
    #[inline(always)]
    fn each_cell(
        &mut self,
        row: usize,
        operation: Operation,
        mut write: impl FnMut(usize, Option<&[u8]>, Option<&[u8]>),
    ) {
        if !operation.names_columns() {
            return;
        }
        let (writes_values, nulls) = (operation.writes_values(), self.plan.nulls);
        for (slot, cells) in self.columns.iter().enumerate() {
            for entry in cells.entries(row) {
                let cell = if writes_values {
                    self.mapped.cell_for(cells.values.get(entry), nulls)
                } else {
                    Some(None)
                };
                if let Some(value) = cell {
                    write(slot, cells.qualifier(entry), value);
                }
            }
        }
    }

    /// The cells of a row whose columns are all fixed: nearly every load's inner loop.
    #[inline(always)]
    fn write_fixed_cells(&mut self, row: usize, out: &mut Vec<u8>) {
        for (slot, cells) in self.columns.iter().enumerate() {
            if !cells.values.is_null(row) {
                write_number(slot, out);
                cells.values.write(row, out);
            } else if let Some(value) = self.mapped.cell_for(None, self.plan.nulls) {
                write_number(slot, out);
                write_bytes(value, out);
            }
        }
    }

    /// Call it last: it skips the bad rows, which are known only once they are pushed.
    fn note_families_by_table(&mut self, rows: &Rows) {
        let plan = self.plan;
        for (column, cells) in plan.columns.iter().zip(self.columns) {
            let mut noted = [false; 256];
            for row in (0..rows.keys.rows).filter(|row| !self.faults.has(*row)) {
                let Some(table) = rows.settings.table(row).filter(|table| !noted[usize::from(*table)]) else {
                    continue;
                };
                let operation = rows.settings.head(plan, row).operation;
                let skips_nulls = operation.writes_values() && plan.nulls == Nulls::Skip;
                let has_cell = |entry| !skips_nulls || cells.values.get(entry).is_some();
                if operation.names_columns() && cells.entries(row).any(has_cell) {
                    noted[usize::from(table)] = true;
                    self.mapped.families.insert((Some(table), column.slot.family.clone()));
                }
            }
        }
    }

    /// A record for each row.
    #[inline(never)]
    fn push_rows(&mut self, rows: &Rows, records: &mut Records) {
        let all_fixed = self.columns.iter().all(|cells| cells.qualifiers.is_none());
        let mut with_table = Vec::new();
        for row in 0..rows.keys.rows {
            let Some(head) = self.head(rows, row) else { continue };
            let key = match rows.place(row) {
                (None, key) => key,
                (Some(table), key) => {
                    with_table.clear();
                    with_table.push(table);
                    with_table.extend_from_slice(key);
                    &with_table
                }
            };
            let pushed = records.push_with(key, |out: &mut Vec<u8>| {
                head.write(out);
                let bare = out.len();
                if all_fixed && head.operation.writes_values() {
                    self.write_fixed_cells(row, out);
                } else {
                    self.each_cell(row, head.operation, |slot, qualifier, value| {
                        write_number(slot, out);
                        if qualifier.is_some() {
                            write_bytes(qualifier, out);
                        }
                        write_bytes(value, out);
                    });
                }
                if out.len() > bare || head.operation.marks_families() { Ok(()) } else { Err(()) }
            });
            self.mapped.count_row(pushed.is_ok(), head.timestamp.unwrap_or(self.plan.timestamp));
        }
    }

    /// A record for each cell, and for each row's markers.
    #[inline(never)]
    fn push_cells(&mut self, rows: &Rows, records: &mut Records) {
        let plan = self.plan;
        let write_lead = |&(head, slot): &(Head, Option<usize>), out: &mut Vec<u8>| {
            head.write(out);
            slot.inspect(|slot| write_number(*slot, out));
        };
        let (mut bundler, mut last_marker) = (Bundler::new(records), None);
        let mut changes = rows.changes(self.faults);
        self.cell_faults.qualifiers.mark(&mut changes);
        self.cell_faults.values.mark(&mut changes);
        if let [cells] = self.columns
            && cells.long_form().is_some()
        {
            cells.values.mark_nulls(&mut changes);
        }
        let mut rest = 0..rows.keys.rows;
        while let Some(row) = rest.next() {
            let Some(head) = self.head(rows, row) else { continue };
            bundler.enter(rows.place(row));
            let operation = if head.operation.writes_values() { Operation::Put } else { head.operation };
            let mut extra = false;
            self.each_cell(row, head.operation, |slot, qualifier, value| {
                let fixed = || plan.columns[slot].slot.qualifier.as_deref().unwrap_or_default();
                let lead = (Head { operation, extra, ..head }, Some(slot));
                bundler.push(qualifier.unwrap_or_else(fixed), value, lead, write_lead);
                extra = true;
            });
            let marks = head.operation.marks_families();
            if marks {
                // A long row that replaces the old one needs its marker once, not with each cell.
                let marker = (head.operation, head.timestamp);
                let last = last_marker.replace((row, marker));
                if !(extra
                    && last.is_some_and(|(at, last)| last == marker && rows.place(at) == rows.place(row)))
                {
                    bundler.push(&[], None, (Head { extra, ..head }, None), write_lead);
                }
            }
            self.mapped.count_row(extra || marks, head.timestamp.unwrap_or(plan.timestamp));
            if let ([cells], Operation::Put) = (self.columns, head.operation)
                && let Some(qualifiers) = cells.long_form().filter(|_| !cells.values.is_null(row))
            {
                rest.start =
                    bundler.push_alike(changes.after(row), &rows.keys.keys, qualifiers, &cells.values);
            }
        }
        bundler.flush();
    }
}

impl Plan {
    /// Adds a record, or several, for each good row.
    pub fn map(&self, batch: &RecordBatch, records: &mut Records) -> Result<Mapped, Error> {
        let mut faults = Faults::default();
        let keys = RowKeys::read(self, batch, &mut faults)?;
        let settings = RowSettings::read(self, batch, &mut faults)?;
        let rows = Rows { keys, settings };
        let mapped = match &self.cell_fields {
            Some(fields) => fields.map(self, batch, &rows, &mut faults, records)?,
            None => self.map_columns(batch, &rows, &mut faults, records)?,
        };
        Ok(Mapped { faults: faults.into_list(), ..mapped })
    }

    fn map_columns(
        &self,
        batch: &RecordBatch,
        rows: &Rows,
        faults: &mut Faults,
        records: &mut Records,
    ) -> Result<Mapped, Error> {
        let mut cell_faults = CellFaults::default();
        let mut columns = Vec::new();
        for column in &self.columns {
            let cells = Cells::read(column, batch, &mut cell_faults)?;
            cells.check_sizes(column, self, &rows.keys, &mut cell_faults.values);
            columns.push(cells);
        }
        let mut mapper =
            RowMapper { plan: self, columns: &columns, faults, cell_faults, mapped: Mapped::default() };
        if self.by_cell {
            mapper.push_cells(rows, records)
        } else {
            mapper.push_rows(rows, records)
        }
        if self.table_field.is_some() {
            mapper.note_families_by_table(rows);
        }
        Ok(mapper.mapped)
    }
}
