//! Sorted records to partitions and rows.
//!
//! Between timestamps, the later wins, as in Cassandra. Within one, Cassandra would keep the greater value,
//! which is nobody's intent: the rule for duplicates settles those contests here.

use std::cmp::Ordering;

use mapping::plan::Keep;
use runs::Record;
use serde::Serialize;

use super::record::{self, Head, Operation, PARTITION_LEVEL, ROW_LEVEL, STATIC_LEVEL};
use super::{Cell, Row, Stamp, clustering_values};
use crate::bytes::{Cursor, cut_short};
use crate::schema::Schema;
use crate::{Error, Result};

const SHOWN_CHARS: usize = 60;

/// Takes `start`, then `row` for each row, then `end`, for each partition.
pub trait RowSink {
    /// `sort_key` is the least of the partition's.
    fn start(&mut self, schema: &Schema, sort_key: &[u8], key: &[u8], deletion: Option<i64>) -> Result<()>;
    /// `order` is what the clustering sorts by; the static row, which comes first, has none.
    fn row(&mut self, schema: &Schema, row: &Row, order: Option<&[u8]>) -> Result<()>;
    fn end(&mut self, schema: &Schema) -> Result<()>;
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub rows_written: u64,
    pub rows_superseded: u64,
    pub duplicates: u64,
    pub cells_superseded: u64,
}

#[derive(Clone, Copy)]
struct Standing<'a> {
    timestamp: i64,
    origin: u64,
    rank: &'a [u8],
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    head: Head<'a>,
    standing: Standing<'a>,
    cells: Cursor<'a>,
}

impl<'a> Entry<'a> {
    #[inline]
    fn read(record: Record<'a>, usual: Stamp) -> Result<Self> {
        let mut cells = Cursor(record.payload());
        let head = Head::read(&mut cells, usual)?;
        let standing = Standing { timestamp: head.stamp.timestamp, origin: record.origin(), rank: head.rank };
        Ok(Self { head, standing, cells })
    }

    #[inline]
    fn next_cell(&mut self) -> Result<Option<Cell<'a>>> {
        (!self.cells.is_empty()).then(|| record::read_cell(&mut self.cells, self.head.stamp)).transpose()
    }
}

pub struct Resolver {
    pub schema: Schema,
    pub counts: Counts,
    usual: Stamp,
    keep: Keep,
    /// How the open partition's sort keys start; empty when none is open.
    prefix: Vec<u8>,
    key: Vec<u8>,
    /// The timestamp, origin and rank of the open partition's deletion.
    deletion: Option<(i64, u64, Vec<u8>)>,
}

impl Resolver {
    pub fn new(schema: Schema, usual: Stamp, keep: Keep) -> Self {
        Self {
            schema,
            counts: Counts::default(),
            usual,
            keep,
            prefix: Vec::new(),
            key: Vec::new(),
            deletion: None,
        }
    }

    /// The last partition stays open, since the next records may go on with it.
    pub fn feed(&mut self, records: &[Record], sink: &mut impl RowSink) -> Result<()> {
        let mut row = Row::default();
        for group in runs::groups(records) {
            let sort_key = group[0].key();
            let starts = self.prefix.is_empty() || !sort_key.starts_with(&self.prefix);
            if starts {
                self.finish(sink)?;
                record::split_key(self.schema.partitioner, sort_key, &mut self.key)?
                    .0
                    .clone_into(&mut self.prefix);
            }
            let (&level, order) = sort_key[self.prefix.len()..].split_first().ok_or_else(cut_short)?;
            row.cells.clear();
            match group {
                [record] if self.deletion.is_none() && level != PARTITION_LEVEL => {
                    self.take(*record, &mut row)?
                }
                _ => self.settle(group, level, &mut row)?,
            }
            if starts {
                sink.start(
                    &self.schema,
                    &self.prefix,
                    &self.key,
                    row.deletion.filter(|_| level == PARTITION_LEVEL),
                )?;
            }
            if level == STATIC_LEVEL {
                row.liveness = None;
            }
            if level != PARTITION_LEVEL && !row.is_empty() {
                sink.row(&self.schema, &row, (level == ROW_LEVEL).then_some(order))?;
            }
        }
        Ok(())
    }

    pub fn finish(&mut self, sink: &mut impl RowSink) -> Result<()> {
        if self.prefix.is_empty() {
            return Ok(());
        }
        self.prefix.clear();
        self.deletion = None;
        sink.end(&self.schema)
    }

    #[inline]
    fn take<'a>(&mut self, record: Record<'a>, row: &mut Row<'a>) -> Result<()> {
        let mut entry = Entry::read(record, self.usual)?;
        let Head { operation, stamp, clustering, extra, .. } = entry.head;
        row.clustering = clustering;
        row.liveness = (!operation.deletes()).then_some(stamp);
        // A microsecond earlier, a deletion removes the old row and leaves the new.
        row.deletion =
            (operation != Operation::Put).then(|| stamp.timestamp - i64::from(!operation.deletes()));
        while let Some(cell) = entry.next_cell()? {
            row.cells.push(cell);
        }
        self.counts.rows_written += u64::from(!extra);
        Ok(())
    }

    /// Greater if `left` wins. Equal if the rule does not choose.
    fn contest(&self, left: Standing, right: Standing) -> Ordering {
        left.timestamp.cmp(&right.timestamp).then(match self.keep {
            Keep::First => right.origin.cmp(&left.origin),
            Keep::Last => left.origin.cmp(&right.origin),
            Keep::Greatest => left.rank.cmp(right.rank),
            Keep::Least => right.rank.cmp(left.rank),
            _ => Ordering::Equal,
        })
    }

    #[inline(never)]
    fn settle<'a>(&mut self, group: &[Record<'a>], level: u8, row: &mut Row<'a>) -> Result<()> {
        let mut entries =
            group.iter().map(|record| Entry::read(*record, self.usual)).collect::<Result<Vec<_>>>()?;
        entries.sort_by(|left, right| {
            self.contest(right.standing, left.standing).then(left.head.stamp.ttl.cmp(&right.head.stamp.ttl))
        });
        *row = Row { clustering: entries[0].head.clustering, ..Row::default() };
        let mut merge =
            Merge { row, is_static: level == STATIC_LEVEL, winners: Vec::new(), last_put: None, wipe: None };
        for entry in &entries {
            let written = !self.falls_with_partition(entry)? && self.merge(*entry, &mut merge)?;
            if !entry.head.extra {
                *if written { &mut self.counts.rows_written } else { &mut self.counts.rows_superseded } += 1;
            }
        }
        merge.row.cells.extend(merge.winners.iter().flatten().map(|(cell, _)| *cell));
        if level == PARTITION_LEVEL {
            let Standing { timestamp, origin, rank } = entries[0].standing;
            self.deletion = Some((timestamp, origin, rank.into()));
        }
        Ok(())
    }

    fn falls_with_partition(&self, entry: &Entry) -> Result<bool> {
        let Some((timestamp, origin, rank)) = &self.deletion else { return Ok(false) };
        let deletion = Standing { timestamp: *timestamp, origin: *origin, rank };
        if entry.standing.timestamp != *timestamp || entry.head.operation.deletes() {
            return Ok(entry.standing.timestamp <= *timestamp);
        }
        // The deletion is in the file by now, and would hide a row that ought to win.
        match self.contest(deletion, entry.standing) {
            Ordering::Greater => Ok(true),
            _ => Err(self.error(
                entry,
                "it is written, and its partition deleted",
                "give the delete an earlier timestamp",
            )),
        }
    }

    /// Takes what is not yet decided from `entry`, which ranks no higher than those before it.
    fn merge<'a>(&mut self, mut entry: Entry<'a>, merge: &mut Merge<'_, 'a>) -> Result<bool> {
        let Head { operation, stamp, extra, .. } = entry.head;
        let written_and_deleted = "it is both written and deleted";
        if let Some(wipe) = merge.wipe {
            let tied = self.contest(wipe.standing, entry.standing).is_eq();
            if tied && wipe.head.operation.deletes() != operation.deletes() {
                return Err(self.conflict(&entry, written_and_deleted));
            }
            if !tied || operation.deletes() {
                self.counts.duplicates += u64::from(tied);
                return Ok(false);
            }
        }
        if operation.deletes() {
            let outlived = merge.last_put.filter(|put| put.timestamp == stamp.timestamp);
            if outlived.is_some_and(|put| self.contest(put, entry.standing).is_eq()) {
                return Err(self.conflict(&entry, written_and_deleted));
            }
            if outlived.is_some() && self.keep == Keep::First {
                return Ok(false);
            }
            merge.row.deletion = Some(stamp.timestamp - i64::from(outlived.is_some()));
            merge.wipe = Some(entry);
            return Ok(true);
        }

        let mut written = merge.row.liveness.is_none();
        self.counts.duplicates += u64::from(entry.cells.is_empty() && merge.row.liveness == Some(stamp));
        merge.row.liveness.get_or_insert(stamp);
        merge.last_put = Some(entry.standing);
        if operation == Operation::ReplaceRow && merge.wipe.is_none() {
            (merge.row.deletion, merge.wipe, written) = (Some(stamp.timestamp - 1), Some(entry), true);
        }
        merge.winners.resize(self.schema.columns(merge.is_static).len(), None);
        while let Some(cell) = entry.next_cell()? {
            match merge.winners[cell.column] {
                None => (merge.winners[cell.column], written) = (Some((cell, entry.standing)), true),
                Some((winner, _)) if (winner.value, winner.stamp) == (cell.value, cell.stamp) => {
                    self.counts.duplicates += u64::from(!extra);
                }
                Some((winner, standing)) if self.contest(standing, entry.standing).is_eq() => {
                    return Err(self.conflict(&entry, &self.difference(merge.is_static, &winner, &cell)));
                }
                Some(_) => self.counts.cells_superseded += 1,
            }
        }
        Ok(written)
    }

    fn difference(&self, is_static: bool, one: &Cell, other: &Cell) -> String {
        let column = &self.schema.columns(is_static)[one.column];
        if one.value == other.value {
            return format!("column {:?} has two different times to live", column.name);
        }
        let [one, other] = [one, other]
            .map(|cell| cell.value.map_or("null".into(), |v| short(column.declared.kind.quote(v))));
        format!("column {:?} has two different values, {one} and {other}", column.name)
    }

    fn conflict(&self, entry: &Entry, what: &str) -> Error {
        let remedy = match self.keep {
            Keep::Greatest | Keep::Least => "the field that orders duplicates is the same in both rows",
            _ => "set duplicates to first, last or greatest:FIELD to choose",
        };
        self.error(entry, what, remedy)
    }

    fn error(&self, entry: &Entry, what: &str, remedy: &str) -> Error {
        let clustering = clustering_values(entry.head.clustering).unwrap_or_default();
        let row = self
            .schema
            .describe_row(&self.key, &clustering)
            .into_iter()
            .map(short)
            .collect::<Vec<_>>()
            .join(", ");
        Error::Input(format!(
            "duplicate key ({row}): {what}, at timestamp {}; {remedy}",
            entry.standing.timestamp
        ))
    }
}

/// One row, as its records are merged from the highest ranking down.
struct Merge<'r, 'a> {
    row: &'r mut Row<'a>,
    is_static: bool,
    winners: Vec<Option<(Cell<'a>, Standing<'a>)>>,
    last_put: Option<Standing<'a>>,
    /// The delete or replacement that removes whatever ranks below it.
    wipe: Option<Entry<'a>>,
}

fn short(text: String) -> String {
    text.char_indices().nth(SHOWN_CHARS).map_or(text.clone(), |(end, _)| format!("{}...", &text[..end]))
}
