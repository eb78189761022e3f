//! Sorted records, as cells.

use runs::Record;

use crate::layout::{CellSink, Layout, WriteCounts};
use crate::resolve::{Resolver, RowDeletes};
use crate::{Error, sort_key};

/// Expands the records of one range, which may come in several parts.
pub struct Expander {
    layout: Layout,
    counts: WriteCounts,
    /// When records are single cells: the open row, the start that its sort keys share, and its deletes.
    row: Vec<u8>,
    row_start: Vec<u8>,
    deletes: RowDeletes,
}

impl Expander {
    pub fn new(layout: Layout) -> Self {
        let (row, row_start) = Default::default();
        Self { layout, counts: WriteCounts::default(), row, row_start, deletes: RowDeletes::default() }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn counts(&self) -> &WriteCounts {
        &self.counts
    }

    /// The records that belong to this layout's table.
    pub fn own<'a, 'b>(&self, records: &'a [Record<'b>]) -> &'a [Record<'b>] {
        let Some(table) = self.layout.table else { return records };
        let records = &records[records.partition_point(|record| record.key()[0] < table)..];
        &records[..records.partition_point(|record| record.key()[0] == table)]
    }

    pub fn expand(&mut self, records: &[Record], sink: &mut impl CellSink) -> Result<(), Error> {
        let records = self.own(records);
        let layout = &self.layout;
        let skipped = usize::from(layout.table.is_some());
        let mut resolver = Resolver::new(layout);
        for group in runs::groups(records) {
            let key = &group[0].key()[skipped..];
            let (row, qualifier) = if layout.by_cell {
                if self.row_start.is_empty() || !key.starts_with(&self.row_start) {
                    self.row.clear();
                    self.row_start.clear();
                    self.row_start.extend_from_slice(&key[..sort_key::read_row(key, &mut self.row)]);
                    self.deletes.clear();
                    sink.start_row(&self.row)?;
                }
                (&self.row[..], &key[self.row_start.len()..])
            } else {
                self.deletes.clear();
                sink.start_row(key)?;
                (key, &[][..])
            };
            let mut cells = layout.read(group[0].payload(), qualifier);
            if group.len() == 1 && cells.is_plain() && self.deletes.is_empty() {
                while let Some(candidate) = cells.next()? {
                    candidate.write(row, sink)?;
                }
                self.counts.rows_written += u64::from(!cells.head.extra);
            } else {
                resolver.write(row, qualifier, group, &mut self.deletes, &mut self.counts, sink)?;
            }
        }
        Ok(())
    }
}
