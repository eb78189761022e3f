//! Sorted records, as cells.

use hfile::{Cell, compare, same};
use runs::Record;

use crate::bundle::{Item, Kept};
use crate::layout::{Candidate, CellSink, Layout, WriteCounts};
use crate::plan::Operation;
use crate::resolve::{Resolver, RowDeletes};
use crate::{Error, sort_key};

/// When records are single cells, a row may go on in the range's next part.
#[derive(Default)]
struct OpenRow {
    key: Vec<u8>,
    /// What its sort keys start with.
    start: Vec<u8>,
    deletes: RowDeletes,
}

impl OpenRow {
    #[inline(always)]
    fn has(&self, sort_key: &[u8]) -> bool {
        !self.start.is_empty() && sort_key.get(..self.start.len()).is_some_and(|key| same(key, &self.start))
    }
}

/// Expands the records of one range, which may come in several parts.
pub struct Expander {
    layout: Layout,
    counts: WriteCounts,
    row: OpenRow,
    /// The open row's bundled cells that later records may still precede, last first.
    waiting: Vec<Kept>,
}

/// Writes the items of one sort key.
struct ItemWriter<'a, 'b, S> {
    layout: &'a Layout,
    resolver: Resolver<'a>,
    counts: &'b mut WriteCounts,
    sink: &'b mut S,
    /// Qualifiers and values, for `write_alike`.
    alike: Vec<(&'a [u8], &'a [u8])>,
}

impl<'a, 'b, S: CellSink> ItemWriter<'a, 'b, S> {
    fn new(layout: &'a Layout, counts: &'b mut WriteCounts, sink: &'b mut S) -> Self {
        Self { layout, resolver: Resolver::new(layout), counts, sink, alike: Vec::new() }
    }

    /// Writes a bundle that is a whole row, if its cells differ only in qualifier and value, as most do.
    #[inline(never)]
    fn write_alike(&mut self, row: &[u8], bundle: &Record<'a>) -> Result<bool, Error> {
        let (mut lead, mut are_alike) = (None, true);
        self.alike.clear();
        Item::unbundle(bundle, |item| {
            are_alike &= item.value.is_some() & std::ptr::eq(*lead.get_or_insert(item.payload), item.payload);
            self.alike.push((item.qualifier, item.value.unwrap_or_default()));
        });
        let Some(payload) = lead.filter(|_| are_alike) else { return Ok(false) };
        self.alike.sort_unstable_by(|left, right| compare(left.0, right.0));
        if self.alike.windows(2).any(|pair| same(pair[0].0, pair[1].0)) {
            return Ok(false);
        }
        let mut cells = self.layout.read(Item { origin: (0, 0), payload, qualifier: &[], value: Some(&[]) });
        let model = cells.next()?.expect("a lead with a value is a cell's");
        for &(qualifier, value) in &self.alike {
            Candidate { cell: Cell { qualifier, value, ..model.cell }, ..model }.write(row, self.sink)?;
        }
        self.counts.rows_written += if cells.head.extra { 0 } else { self.alike.len() as u64 };
        Ok(true)
    }

    #[inline(always)]
    fn write_one(&mut self, row: &[u8], item: Item<'a>, deletes: &mut RowDeletes) -> Result<(), Error> {
        let mut cells = self.layout.read(item);
        if !(cells.is_ordered() && deletes.is_empty()) {
            return self.resolver.write(row, &[item], deletes, self.counts, self.sink);
        }
        if self.sink.is_rehearsal() && cells.head.operation == Operation::Put {
            return Ok(());
        }
        if cells.head.operation.marks_families() {
            cells.write_family_markers(row, self.sink)?;
        }
        while let Some(candidate) = cells.next()? {
            candidate.write(row, self.sink)?;
        }
        self.counts.rows_written += u64::from(!cells.head.extra);
        Ok(())
    }

    #[inline(always)]
    fn write(&mut self, row: &[u8], items: &[Item<'a>], deletes: &mut RowDeletes) -> Result<(), Error> {
        match items {
            [only] => self.write_one(row, *only, deletes),
            _ => self.resolver.write(row, items, deletes, self.counts, self.sink),
        }
    }

    /// Takes off the end of `waiting` the items before `limit`, or all.
    fn write_waiting(
        &mut self,
        row: &mut OpenRow,
        waiting: &mut Vec<Item<'a>>,
        limit: Option<&[u8]>,
    ) -> Result<(), Error> {
        let is_due = |next: &&Item| limit.is_none_or(|limit| compare(next.qualifier, limit).is_lt());
        while let Some(next) = waiting.last().filter(is_due) {
            let others = waiting.iter().rev().skip(1).take_while(|item| same(item.qualifier, next.qualifier));
            let start = waiting.len() - 1 - others.count();
            waiting[start..].reverse();
            self.write(&row.key, &waiting[start..], &mut row.deletes)?;
            waiting.truncate(start);
        }
        Ok(())
    }
}

impl Expander {
    pub fn new(layout: Layout) -> Self {
        Self { layout, counts: WriteCounts::default(), row: OpenRow::default(), waiting: Vec::new() }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn counts(&self) -> &WriteCounts {
        &self.counts
    }

    /// The records that belong to this layout's table.
    fn own<'a, 'b>(&self, records: &'a [Record<'b>]) -> &'a [Record<'b>] {
        let Some(table) = self.layout.table else { return records };
        let records = &records[records.partition_point(|record| record.key()[0] < table)..];
        &records[..records.partition_point(|record| record.key()[0] == table)]
    }

    pub fn expand(&mut self, records: &[Record], sink: &mut impl CellSink) -> Result<(), Error> {
        let records = self.own(records);
        if self.layout.by_cell {
            self.expand_cells(records, false, sink)
        } else {
            self.expand_rows(records, sink)
        }
    }

    /// Writes what is left of the last row.
    pub fn finish(&mut self, sink: &mut impl CellSink) -> Result<(), Error> {
        self.expand_cells(&[], true, sink)
    }

    fn expand_rows(&mut self, records: &[Record], sink: &mut impl CellSink) -> Result<(), Error> {
        let Self { layout, counts, row: OpenRow { deletes, .. }, .. } = self;
        let skipped = usize::from(layout.table.is_some());
        let mut writer = ItemWriter::new(layout, counts, sink);
        let mut items = Vec::new();
        for group in runs::groups(records) {
            let row = &group[0].key()[skipped..];
            deletes.clear();
            writer.sink.start_row(row)?;
            if let [only] = group {
                writer.write_one(row, Item::of_row(only), deletes)?;
            } else {
                items.clear();
                items.extend(group.iter().map(Item::of_row));
                writer.write(row, &items, deletes)?;
            }
        }
        Ok(())
    }

    fn expand_cells(
        &mut self,
        records: &[Record],
        ends: bool,
        sink: &mut impl CellSink,
    ) -> Result<(), Error> {
        let Self { layout, counts, row, waiting: kept } = self;
        let skipped = usize::from(layout.table.is_some());
        let mut writer = ItemWriter::new(layout, counts, sink);
        let mut waiting: Vec<_> = kept.iter().map(Kept::item).collect();
        let mut items = Vec::new();
        let mut groups = runs::groups(records).peekable();
        while let Some(group) = groups.next() {
            let key = &group[0].key()[skipped..];
            if !row.has(key) {
                writer.write_waiting(row, &mut waiting, None)?;
                row.key.clear();
                row.start.clear();
                row.start.extend_from_slice(&key[..sort_key::read_row(key, &mut row.key)]);
                row.deletes.clear();
                writer.sink.start_row(&row.key)?;
            }
            let qualifier = &key[row.start.len()..];
            if qualifier.is_empty() {
                // No cell of the row waits, as its least key comes once.
                if let ([only], Some(next)) = (group, groups.peek())
                    && !row.has(&next[0].key()[skipped..])
                    && writer.write_alike(&row.key, only)?
                {
                    continue;
                }
                for record in group {
                    Item::unbundle(record, |item| waiting.push(item));
                }
                waiting
                    .sort_unstable_by(|a, b| compare(b.qualifier, a.qualifier).then(b.origin.cmp(&a.origin)));
                continue;
            }
            items.clear();
            items.extend(group.iter().map(|record| Item::of_cell(record, qualifier)));
            if !waiting.is_empty() {
                writer.write_waiting(row, &mut waiting, Some(qualifier))?;
                items.extend(std::iter::from_fn(|| waiting.pop_if(|item| same(item.qualifier, qualifier))));
                items.sort_unstable_by_key(|item| item.origin);
            }
            writer.write(&row.key, &items, &mut row.deletes)?;
        }
        if ends {
            writer.write_waiting(row, &mut waiting, None)?;
        }
        *kept = waiting.iter().map(Kept::new).collect();
        Ok(())
    }
}
