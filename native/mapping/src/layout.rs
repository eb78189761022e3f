//! What writers know of a job, and how they read a record's cells with it.

use std::collections::HashMap;

use hfile::{Cell, Kind};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::bundle::Item;
use crate::encoding::Encoding;
use crate::plan::{Keep, Operation, Slot};
use crate::record::{Head, Payload};

const TTL_TAG: u8 = 8;

/// Takes cells in HBase's order within each family.
pub trait CellSink {
    /// Whether it only looks for faults, and so can do without the puts of a record that has no rival.
    #[inline(always)]
    fn is_rehearsal(&self) -> bool {
        false
    }

    /// Called once a row, before its cells.
    fn start_row(&mut self, row: &[u8]) -> Result<(), Error>;

    /// `family` is an index into the layout's families.
    fn append(&mut self, row: &[u8], family: usize, cell: &Cell) -> Result<(), Error>;
}

#[derive(Default, Serialize)]
pub struct WriteCounts {
    pub rows_written: u64,
    pub rows_superseded: u64,
    /// Copies of a cell that were identical to the one written.
    pub duplicates: u64,
    /// Cells that lost to another under the rule for duplicates, or were merged into it.
    pub cells_superseded: u64,
}

#[derive(Deserialize)]
struct LayoutSettings {
    families: Vec<String>,
    own_families: Vec<String>,
    shapes: HashMap<u32, Vec<Slot>>,
    by_cell: bool,
    table: Option<u8>,
    timestamp: i64,
    keep: Keep,
}

#[derive(Deserialize)]
#[serde(try_from = "LayoutSettings")]
pub struct Layout {
    /// All of the table's, in order.
    pub families: Vec<String>,
    /// Those that the job writes to.
    own_families: Vec<usize>,
    /// In the order of their ids.
    shapes: Vec<Shape>,
    pub(crate) by_cell: bool,
    /// In a job with several tables, the first byte of this one's sort keys.
    pub(crate) table: Option<u8>,
    pub(crate) timestamp: i64,
    pub(crate) keep: Keep,
}

struct Shape {
    id: u32,
    /// With each one's family.
    slots: Vec<(usize, Slot)>,
    /// Whether a record's cells come in HBase's order, with no repeats.
    ordered: bool,
    /// Whether they also all come after their row's family markers.
    follows_markers: bool,
}

#[inline]
fn family_index(families: &[String], name: &[u8]) -> Result<usize, String> {
    let found = families.iter().position(|family| hfile::same(family.as_bytes(), name));
    found.ok_or_else(|| format!("the table has no family '{}'", hfile::printable(name)))
}

impl TryFrom<LayoutSettings> for Layout {
    type Error = String;

    fn try_from(settings: LayoutSettings) -> Result<Self, String> {
        let LayoutSettings { families, own_families, shapes: by_id, by_cell, table, timestamp, keep } =
            settings;
        let index = |name: &String| family_index(&families, name.as_bytes());
        let own_families = own_families.iter().map(index).collect::<Result<_, _>>()?;
        let mut shapes = Vec::new();
        for (id, slots) in by_id {
            let ordered = by_cell || slots.iter().all(|slot| slot.qualifier.is_some());
            let named = |slot: &Slot| slot.qualifier.as_ref().is_some_and(|name| !name.is_empty());
            let follows_markers = !by_cell && slots.iter().all(named);
            // One of several tables may lack the families that only the others' rows have cells for.
            let place =
                |slot: &Slot| index(&slot.family).or_else(|cause| table.map(|_| usize::MAX).ok_or(cause));
            let slots = slots.into_iter().map(|slot| Ok((place(&slot)?, slot)));
            shapes.push(Shape { id, ordered, follows_markers, slots: slots.collect::<Result<_, String>>()? });
        }
        shapes.sort_by_key(|shape| shape.id);
        Ok(Self { families, own_families, shapes, by_cell, table, timestamp, keep })
    }
}

/// A marker one millisecond early removes the old cells and leaves the new. Nothing is older than 0.
pub(crate) fn family_marker(timestamp: i64, spares_its_time: bool) -> Option<Cell<'static>> {
    let timestamp = timestamp - i64::from(spares_its_time);
    (timestamp >= 0).then_some(Cell {
        qualifier: &[],
        timestamp,
        kind: Kind::DeleteFamily,
        value: &[],
        tags: &[],
    })
}

/// A cell as a record holds it.
#[derive(Clone, Copy)]
pub(crate) struct Candidate<'a> {
    pub family: usize,
    pub cell: Cell<'a>,
    pub ttl: Option<i64>,
    pub keep: Keep,
    pub encoding: Encoding,
    /// A marker that came as a cell record is kept beside the put that it hides, as in its own table.
    pub is_given_marker: bool,
}

impl Candidate<'_> {
    #[inline(always)]
    pub fn write(&self, row: &[u8], sink: &mut impl CellSink) -> Result<(), Error> {
        let mut tag = [0, 9, TTL_TAG, 0, 0, 0, 0, 0, 0, 0, 0];
        let mut cell = self.cell;
        if let Some(ttl) = self.ttl {
            tag[3..].copy_from_slice(&ttl.to_be_bytes());
            cell.tags = &tag;
        }
        sink.append(row, self.family, &cell)
    }
}

/// The cells of one record.
pub(crate) struct Candidates<'a> {
    layout: &'a Layout,
    shape: &'a Shape,
    pub head: Head<'a>,
    pub timestamp: i64,
    /// These two are given when records are single cells.
    qualifier: &'a [u8],
    value: Option<&'a [u8]>,
    payload: Payload<'a>,
}

impl Layout {
    /// The families that an operation wipes.
    pub(crate) fn wiped_by(&self, operation: Operation) -> impl Iterator<Item = usize> {
        let whole_row = matches!(operation, Operation::DeleteRow | Operation::ReplaceRow);
        (0..self.families.len()).filter(move |family| whole_row || self.own_families.contains(family))
    }

    #[inline(always)]
    pub(crate) fn read<'a>(&'a self, item: Item<'a>) -> Candidates<'a> {
        let (qualifier, value, mut payload) = (item.qualifier, item.value, Payload(item.payload));
        let head = payload.head();
        let found = self.shapes.binary_search_by_key(&head.shape, |shape| shape.id);
        let shape = &self.shapes[found.expect("the facts of every mapper were merged")];
        let timestamp = head.timestamp.unwrap_or(self.timestamp);
        Candidates { layout: self, shape, head, timestamp, qualifier, value, payload }
    }
}

impl<'a> Candidates<'a> {
    /// Whether the cells can be written as they come, if no other record has their key.
    #[inline(always)]
    pub fn is_ordered(&self) -> bool {
        if self.head.operation.marks_families() { self.shape.follows_markers } else { self.shape.ordered }
    }

    pub fn write_family_markers(&self, row: &[u8], sink: &mut impl CellSink) -> Result<(), Error> {
        let operation = self.head.operation;
        let Some(marker) = family_marker(self.timestamp, operation.replaces()) else { return Ok(()) };
        self.layout.wiped_by(operation).try_for_each(|family| sink.append(row, family, &marker))
    }

    #[inline(always)]
    pub fn next(&mut self) -> Result<Option<Candidate<'a>>, Error> {
        if self.payload.0.is_empty() {
            return Ok(None);
        }
        if self.head.operation == Operation::Verbatim {
            return self.verbatim().map(Some);
        }
        let (family, slot) = &self.shape.slots[self.payload.number()];
        let qualifier = match &slot.qualifier {
            Some(qualifier) => qualifier,
            None if self.layout.by_cell => self.qualifier,
            None => self.payload.bytes().unwrap_or_default(),
        };
        let value = if self.layout.by_cell { self.value } else { self.payload.bytes() };
        let (kind, value, ttl) = match value {
            Some(value) => (Kind::Put, value, slot.ttl.or(self.head.ttl)),
            None if self.head.operation == Operation::DeleteVersion => (Kind::Delete, &[][..], None),
            None => (Kind::DeleteColumn, &[][..], None),
        };
        let cell = Cell { qualifier, timestamp: self.timestamp, kind, value, tags: &[] };
        Ok(Some(Candidate {
            family: *family,
            cell,
            ttl,
            keep: slot.keep,
            encoding: slot.encoding,
            is_given_marker: false,
        }))
    }

    #[inline(always)]
    fn verbatim(&mut self) -> Result<Candidate<'a>, Error> {
        let given = Kind::from_code(self.payload.number() as u8).expect("the mapper wrote a kind");
        let family = self.payload.bytes().unwrap_or_default();
        let tags = self.payload.bytes().unwrap_or_default();
        let (kind, value) = self.value.map_or((Kind::DeleteColumn, &[][..]), |value| (given, value));
        Ok(Candidate {
            family: family_index(&self.layout.families, family).map_err(Error::Input)?,
            cell: Cell { qualifier: self.qualifier, timestamp: self.timestamp, kind, value, tags },
            ttl: None,
            keep: self.layout.keep,
            encoding: Encoding::Binary,
            is_given_marker: given != Kind::Put,
        })
    }
}
