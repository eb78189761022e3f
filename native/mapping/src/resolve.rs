//! The cells of a key that has several records, family markers or cells out of order.
//!
//! HBase cannot tell which of two things with one timestamp came later: a marker hides a put, and of two
//! puts it returns either. So each such contest is settled here, by the rule for duplicates.

use std::cmp::Ordering;
use std::ops::Range;

use hfile::{Cell, Kind, same};

use crate::Error;
use crate::bundle::{Item, Origin};
use crate::encoding::Encoding;
use crate::layout::{Candidate, CellSink, Layout, WriteCounts, family_marker};
use crate::plan::Keep;
use crate::text::shown;
use crate::value::Value;

/// Where a record stands in the input, and by the field that orders duplicates.
#[derive(Clone, Copy)]
struct Standing<'a> {
    origin: Origin,
    rank: &'a [u8],
}

impl Keep {
    /// Whether a delete that loses to a put came before it, and so still removes what is older than both.
    fn replays(self) -> bool {
        matches!(self, Keep::Last | Keep::Greatest)
    }

    /// Greater if `left` wins. Equal if the rule does not choose.
    fn prefers(self, left: Standing, right: Standing) -> Ordering {
        match self {
            Keep::First => right.origin.cmp(&left.origin),
            Keep::Last => left.origin.cmp(&right.origin),
            Keep::Greatest => left.rank.cmp(right.rank),
            Keep::Least => right.rank.cmp(left.rank),
            Keep::Error | Keep::Sum | Keep::Min | Keep::Max => Ordering::Equal,
        }
    }
}

/// The removal of a family's cells, by a delete or ahead of their replacements.
struct Wipe {
    family: usize,
    timestamp: i64,
    replaces: bool,
    origin: Origin,
    rank: Vec<u8>,
    record: usize,
    /// A put with the same timestamp won over this delete.
    outlived: bool,
}

impl Wipe {
    fn place(&self) -> (usize, i64, bool) {
        (self.family, self.timestamp, self.replaces)
    }

    fn standing(&self) -> Standing<'_> {
        Standing { origin: self.origin, rank: &self.rank }
    }
}

/// The wipes of the open row, in the order of their places.
#[derive(Default)]
pub(crate) struct RowDeletes(Vec<Wipe>);

impl RowDeletes {
    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn at(&mut self, place: (usize, i64, bool)) -> Option<&mut Wipe> {
        let index = self.0.binary_search_by_key(&place, Wipe::place).ok()?;
        Some(&mut self.0[index])
    }
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    candidate: Candidate<'a>,
    record: usize,
}

struct Contender<'a> {
    standing: Standing<'a>,
    counted: bool,
    written: bool,
}

/// Keeps its buffers from one key to the next.
pub(crate) struct Resolver<'a> {
    layout: &'a Layout,
    records: Vec<Contender<'a>>,
    entries: Vec<Entry<'a>>,
    /// With the place of its value in `sums`, if it is one.
    winners: Vec<(Candidate<'a>, Option<Range<usize>>)>,
    sums: Vec<u8>,
    /// They are out of place among the winners, and may repeat one.
    has_added_markers: bool,
}

#[inline(always)]
fn order(left: &Candidate, right: &Candidate) -> Ordering {
    left.family.cmp(&right.family).then_with(|| left.cell.order(&right.cell))
}

fn content<'a>(entry: &Entry<'a>) -> (&'a [u8], &'a [u8], Option<i64>) {
    (entry.candidate.cell.value, entry.candidate.cell.tags, entry.candidate.ttl)
}

impl<'a> Resolver<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let (records, entries, winners, sums) = Default::default();
        Self { layout, records, entries, winners, sums, has_added_markers: false }
    }

    #[inline(never)]
    pub fn write(
        &mut self,
        row: &[u8],
        group: &[Item<'a>],
        deletes: &mut RowDeletes,
        counts: &mut WriteCounts,
        sink: &mut impl CellSink,
    ) -> Result<(), Error> {
        let has_wipes = self.read(group, deletes)?;
        let mut entries = std::mem::take(&mut self.entries);
        if !deletes.is_empty() {
            self.apply_wipes(row, &mut entries, deletes, counts)?;
        }
        entries.sort_by(|left, right| order(&left.candidate, &right.candidate));
        let same_version = |Entry { candidate: left, .. }: &Entry, Entry { candidate: right, .. }: &Entry| {
            (left.family, left.cell.timestamp) == (right.family, right.cell.timestamp)
                && same(left.cell.qualifier, right.cell.qualifier)
        };
        for rivals in entries.chunk_by_mut(same_version) {
            match rivals {
                [only] => self.accept(only),
                _ => self.settle_version(row, rivals, counts)?,
            }
        }
        self.entries = entries;
        if has_wipes {
            self.add_family_markers(deletes);
        }
        if std::mem::take(&mut self.has_added_markers) {
            self.winners.sort_by(|left, right| order(&left.0, &right.0));
            self.winners.dedup_by(|left, right| order(&left.0, &right.0).is_eq());
        }
        for (winner, sum) in &self.winners {
            let value = sum.clone().map_or(winner.cell.value, |sum| &self.sums[sum]);
            Candidate { cell: Cell { value, ..winner.cell }, ..*winner }.write(row, sink)?;
        }
        for record in self.records.iter().filter(|record| record.counted) {
            *if record.written { &mut counts.rows_written } else { &mut counts.rows_superseded } += 1;
        }
        Ok(())
    }

    /// Returns whether any of the records wipes a family.
    fn read(&mut self, group: &[Item<'a>], deletes: &mut RowDeletes) -> Result<bool, Error> {
        let layout = self.layout;
        self.records.clear();
        self.entries.clear();
        self.winners.clear();
        self.sums.clear();
        let known = deletes.0.len();
        for (record, stored) in group.iter().enumerate() {
            let mut cells = layout.read(*stored);
            let (head, timestamp) = (cells.head, cells.timestamp);
            let standing = Standing { origin: stored.origin, rank: head.rank.unwrap_or_default() };
            self.records.push(Contender { standing, counted: !head.extra, written: false });
            while let Some(candidate) = cells.next()? {
                self.entries.push(Entry { candidate, record });
            }
            if head.operation.marks_families() {
                let replaces = head.operation.replaces();
                deletes.0.extend(layout.wiped_by(head.operation).map(|family| {
                    let (origin, rank) = (standing.origin, standing.rank.to_vec());
                    Wipe { family, timestamp, replaces, origin, rank, record, outlived: false }
                }));
            }
        }
        if deletes.0.len() == known {
            return Ok(false);
        }
        let winner_first = |left: &Wipe, right: &Wipe| layout.keep.prefers(right.standing(), left.standing());
        deletes
            .0
            .sort_by(|left, right| left.place().cmp(&right.place()).then_with(|| winner_first(left, right)));
        deletes.0.dedup_by_key(|wipe| wipe.place());
        Ok(true)
    }

    /// Drops the cells that lose to a wipe with their timestamp.
    fn apply_wipes(
        &self,
        row: &[u8],
        entries: &mut Vec<Entry<'a>>,
        deletes: &mut RowDeletes,
        counts: &mut WriteCounts,
    ) -> Result<(), Error> {
        let Layout { keep, by_cell, .. } = *self.layout;
        let mut unsettled = None;
        entries.retain(|entry| {
            let Candidate { family, cell, .. } = entry.candidate;
            let contest = |wipe: &Wipe| keep.prefers(wipe.standing(), self.records[entry.record].standing);
            // Single cells add up to the new row, so one does not replace another.
            let replaced =
                !by_cell && deletes.at((family, cell.timestamp, true)).is_some_and(|w| contest(w).is_gt());
            let delete = deletes.at((family, cell.timestamp, false));
            let lost = replaced || delete.as_ref().is_some_and(|delete| contest(delete).is_gt());
            if let (Some(delete), false, Kind::Put) = (delete, lost, cell.kind) {
                delete.outlived = true;
                // A long row's markers are written before its cells are seen.
                if by_cell || contest(delete).is_eq() {
                    unsettled = Some(entry.candidate);
                }
            }
            counts.cells_superseded += u64::from(lost);
            !lost
        });
        match unsettled {
            Some(put) if by_cell => Err(self.error(
                row,
                &put,
                "is written, and its row deleted",
                "give the delete an earlier timestamp",
            )),
            Some(put) => Err(self.conflict(row, &put, keep, "is written, and its row deleted")),
            None => Ok(()),
        }
    }

    fn add_family_markers(&mut self, deletes: &mut RowDeletes) {
        let keep = self.layout.keep;
        for wipe in deletes.0.iter().filter(|wipe| !wipe.outlived || keep.replays()) {
            self.records[wipe.record].written = true;
            let marker = family_marker(wipe.timestamp, wipe.replaces || wipe.outlived);
            let (family, encoding) = (wipe.family, Encoding::Binary);
            self.winners.extend(marker.map(|cell| {
                (Candidate { family, cell, ttl: None, keep, encoding, is_given_marker: false }, None)
            }));
        }
        self.has_added_markers = true;
        deletes.0.retain(|wipe| !wipe.replaces);
    }

    /// Settles the cells and markers of one column and timestamp. Markers come first.
    fn settle_version(
        &mut self,
        row: &[u8],
        rivals: &mut [Entry<'a>],
        counts: &mut WriteCounts,
    ) -> Result<(), Error> {
        let mut rivals = rivals;
        let first_put = rivals.partition_point(|entry| entry.candidate.cell.kind != Kind::Put);
        if 0 < first_put && first_put < rivals.len() && !rivals.iter().any(|e| e.candidate.is_given_marker) {
            let keep = rivals[first_put].candidate.keep;
            let (markers, puts) = rivals.split_at_mut(first_put);
            let standing = |entries: &[Entry<'a>]| self.records[self.best(entries, keep).record].standing;
            let (winners, losers) = match keep.prefers(standing(markers), standing(puts)) {
                Ordering::Greater => (markers, puts),
                Ordering::Less => (puts, markers),
                Ordering::Equal => {
                    return Err(self.conflict(row, &puts[0].candidate, keep, "is written and deleted"));
                }
            };
            counts.cells_superseded += losers.len() as u64;
            let Entry { candidate: mut lost, record } = losers[0];
            if lost.cell.kind == Kind::DeleteColumn && lost.cell.timestamp > 0 && keep.replays() {
                lost.cell.timestamp -= 1;
                self.accept(&Entry { candidate: lost, record });
                self.has_added_markers = true;
                counts.cells_superseded -= 1;
            }
            rivals = winners;
        }
        for copies in rivals.chunk_by_mut(|left, right| left.candidate.cell.kind == right.candidate.cell.kind)
        {
            self.settle_copies(row, copies, counts)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn accept(&mut self, entry: &Entry<'a>) {
        self.records[entry.record].written = true;
        self.winners.push((entry.candidate, None));
    }

    /// Of equals, the first.
    fn best(&self, entries: &[Entry<'a>], keep: Keep) -> Entry<'a> {
        let by_value = |left: &Entry, right: &Entry| {
            let encoding = left.candidate.encoding;
            let mixed = encoding != right.candidate.encoding;
            let (left, right) = (content(left), content(right));
            if mixed || left.0.is_empty() || right.0.is_empty() {
                left.cmp(&right)
            } else {
                encoding.compare(left.0, right.0).then(left.cmp(&right))
            }
        };
        let better = |best: &&Entry, next: &&Entry| match keep {
            // Even within one record, as of a map that repeats a key.
            Keep::Last => {
                self.records[next.record].standing.origin >= self.records[best.record].standing.origin
            }
            Keep::Min => by_value(next, best).is_lt(),
            Keep::Max => by_value(next, best).is_gt(),
            _ => keep.prefers(self.records[next.record].standing, self.records[best.record].standing).is_gt(),
        };
        *entries.iter().reduce(|best, next| if better(&best, &next) { next } else { best }).expect("an entry")
    }

    /// Settles the cells of one column, timestamp and kind.
    fn settle_copies(
        &mut self,
        row: &[u8],
        copies: &mut [Entry<'a>],
        counts: &mut WriteCounts,
    ) -> Result<(), Error> {
        let Candidate { mut keep, cell, .. } = copies[0].candidate;
        // Two of the job's columns can meet in one cell, as a map's entry and a field of the same name do.
        let mut encodings =
            copies.iter().map(|copy| copy.candidate).filter(|c| !c.cell.value.is_empty()).map(|c| c.encoding);
        let mixed = encodings.next().is_some_and(|first| encodings.any(|other| other != first));
        if copies.iter().any(|copy| copy.candidate.keep != keep)
            || (mixed && matches!(keep, Keep::Sum | Keep::Min | Keep::Max))
        {
            keep = Keep::Error;
        }
        if copies.len() > 1 && keep == Keep::Sum && cell.kind == Kind::Put {
            return self.add_up(row, copies, counts);
        }
        let winner = self.best(copies, keep);
        self.accept(&winner);
        let mut identical = 0;
        for copy in &*copies {
            let tied = || {
                keep.prefers(self.records[copy.record].standing, self.records[winner.record].standing).is_eq()
            };
            if content(copy) == content(&winner) {
                identical += 1;
            } else if matches!(keep, Keep::Error | Keep::Greatest | Keep::Least) && tied() {
                let what = match [&winner, copy].map(|entry| entry.candidate.cell.value) {
                    [one, other] if one == other => "has two different times to live or tags".into(),
                    values => {
                        let [one, other] = values.map(|value| shown(Value::Bytes(value)));
                        format!("has two different values, {one} and {other}")
                    }
                };
                return Err(self.conflict(row, &winner.candidate, keep, &what));
            }
        }
        counts.duplicates += identical - 1;
        counts.cells_superseded += copies.len() as u64 - identical;
        Ok(())
    }

    fn add_up(&mut self, row: &[u8], terms: &mut [Entry<'a>], counts: &mut WriteCounts) -> Result<(), Error> {
        // The sum of floats depends on their order, which must not be the input's.
        terms.sort_unstable_by_key(content);
        let total = terms[terms.len() - 1].candidate;
        let values = terms.iter().map(|term| term.candidate.cell.value).filter(|value| !value.is_empty());
        let start = self.sums.len();
        if !total.cell.value.is_empty() && total.encoding.sum(values, &mut self.sums).is_none() {
            return Err(self.error(row, &total, "has a sum that overflows", "state a wider encoding"));
        }
        self.winners.push((total, Some(start..self.sums.len())));
        for term in &*terms {
            self.records[term.record].written = true;
        }
        counts.cells_superseded += terms.len() as u64 - 1;
        Ok(())
    }

    fn conflict(&self, row: &[u8], candidate: &Candidate, keep: Keep, what: &str) -> Error {
        let remedy = match keep {
            Keep::Greatest | Keep::Least => "the field that orders duplicates is the same in both rows",
            Keep::Error => "set duplicates to first, last or greatest:FIELD to choose",
            _ => "the rule for duplicates does not choose between them",
        };
        self.error(row, candidate, what, remedy)
    }

    fn error(&self, row: &[u8], candidate: &Candidate, what: &str, remedy: &str) -> Error {
        let text = |bytes| {
            shown(if str::from_utf8(bytes).is_ok_and(|text| !text.contains(char::is_control)) {
                Value::Text(bytes)
            } else {
                Value::Bytes(bytes)
            })
        };
        let column =
            [self.layout.families[candidate.family].as_bytes(), b":", candidate.cell.qualifier].concat();
        Error::Input(format!(
            "duplicate key {}: column {} {what}, at timestamp {}; {remedy}",
            text(row),
            text(&column),
            candidate.cell.timestamp
        ))
    }
}
