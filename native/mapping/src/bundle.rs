//! Records for jobs that shuffle single cells. Such a record's payload is a lead, then a value. The lead is all
//! that a row's payload would have before that value.
//!
//! Sorting costs by the record, and such inputs usually list a row's cells together. So neighbouring cells of
//! one row travel as a bundle, under the row's least sort key: each one's qualifier, its lead unless that is
//! the same as the last, and its value.

use std::ops::Range;

use hfile::same;
use runs::{Record, Records};
use xxhash_rust::xxh3::xxh3_64;

use crate::column::Encoded;
use crate::record::{Payload, write_bytes};
use crate::sort_key;

const MOST_CELLS: usize = 256;
const MOST_BYTES: usize = 64 << 10;
const REMEMBERED_ROWS: usize = 1024;

/// The table and the key of a row.
pub(crate) type Place<'a> = (Option<u8>, &'a [u8]);

/// Makes the records of one batch. Equal values of `L` stand for equal leads.
pub(crate) struct Bundler<'a, L> {
    records: &'a mut Records,
    /// No row has an empty key.
    place: Place<'a>,
    row_start: Vec<u8>,
    lead: Vec<u8>,
    lead_of: Option<L>,
    bundle: Vec<u8>,
    cells: usize,
    /// A writer holds all of a row's bundles at once, so a row gets only one from a batch.
    bundled: [u64; REMEMBERED_ROWS],
}

impl<'a, L: PartialEq> Bundler<'a, L> {
    pub fn new(records: &'a mut Records) -> Self {
        let (place, row_start, lead, bundle) = Default::default();
        Self { records, place, row_start, lead, lead_of: None, bundle, cells: 0, bundled: [0; _] }
    }

    /// Moves on to this row, unless it is the open one.
    #[inline(always)]
    pub fn enter(&mut self, (table, key): Place<'a>) {
        if table != self.place.0 || !same(key, self.place.1) {
            self.flush();
            self.place = (table, key);
            self.row_start.clear();
            self.row_start.extend(table);
            sort_key::write_row(key, &mut self.row_start);
        }
    }

    #[inline(always)]
    pub fn push(
        &mut self,
        qualifier: &[u8],
        value: Option<&[u8]>,
        lead_of: L,
        write_lead: impl FnOnce(&L, &mut Vec<u8>),
    ) {
        let has_new_lead = self.lead_of.as_ref() != Some(&lead_of);
        if has_new_lead {
            self.lead.clear();
            write_lead(self.lead_of.insert(lead_of), &mut self.lead);
        }
        write_bytes(Some(qualifier), &mut self.bundle);
        self.write_lead(has_new_lead);
        write_bytes(value, &mut self.bundle);
        self.end_cell();
    }

    /// Pushes a cell from each of `rows`, with the table and lead of the last one, and returns their end.
    #[inline(never)]
    pub fn push_alike(
        &mut self,
        rows: Range<usize>,
        keys: &'a Encoded,
        qualifiers: &Encoded,
        values: &Encoded,
    ) -> usize {
        for row in rows.clone() {
            self.enter((self.place.0, keys.bytes(row)));
            qualifiers.write(row, &mut self.bundle);
            self.write_lead(false);
            values.write(row, &mut self.bundle);
            self.end_cell();
        }
        rows.end
    }

    #[inline(always)]
    fn write_lead(&mut self, is_new: bool) {
        write_bytes((is_new || self.cells == 0).then_some(&self.lead), &mut self.bundle);
    }

    #[inline(always)]
    fn end_cell(&mut self) {
        self.cells += 1;
        if self.cells == MOST_CELLS || self.bundle.len() >= MOST_BYTES {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        let row_end = self.row_start.len();
        let mut rest = Payload(&self.bundle);
        if self.cells == 1 {
            let qualifier = rest.bytes().unwrap_or_default();
            self.row_start.extend_from_slice(qualifier);
            // Under the row's least key, even one cell is a bundle.
            self.records.push(&self.row_start, if qualifier.is_empty() { &self.bundle } else { rest.0 });
        } else if self.cells > 1 && self.is_first_bundle() {
            self.records.push(&self.row_start, &self.bundle);
        } else {
            each_cell(&self.bundle, 0, |cell| {
                self.row_start.truncate(row_end);
                self.row_start.extend_from_slice(cell.qualifier);
                self.records.push_sure(&self.row_start, |out| {
                    if cell.qualifier.is_empty() {
                        write_bytes(None, out);
                    }
                    write_bytes(Some(cell.payload), out);
                    write_bytes(cell.value, out);
                });
            });
        }
        self.row_start.truncate(row_end);
        self.bundle.clear();
        self.cells = 0;
    }

    fn is_first_bundle(&mut self) -> bool {
        let hash = xxh3_64(&self.row_start);
        std::mem::replace(&mut self.bundled[hash as usize % REMEMBERED_ROWS], hash) != hash
    }
}

#[inline(always)]
fn each_cell<'a>(bundle: &'a [u8], origin: u64, mut take: impl FnMut(Item<'a>)) {
    let (mut rest, mut payload, mut place) = (Payload(bundle), bundle, 0);
    while !rest.0.is_empty() {
        let qualifier = rest.bytes().unwrap_or_default();
        payload = rest.bytes().unwrap_or(payload);
        take(Item { qualifier, origin: (origin, place), payload, value: rest.bytes() });
        place += 1;
    }
}

/// Where a record, and then a cell of its bundle, stands in the input.
pub(crate) type Origin = (u64, u16);

/// A whole row's record, or a single cell.
#[derive(Clone, Copy)]
pub(crate) struct Item<'a> {
    pub origin: Origin,
    /// Of a single cell, its lead.
    pub payload: &'a [u8],
    /// These two are of a single cell.
    pub qualifier: &'a [u8],
    pub value: Option<&'a [u8]>,
}

impl<'a> Item<'a> {
    #[inline(always)]
    pub fn of_row(record: &Record<'a>) -> Self {
        Self { origin: (record.origin(), 0), payload: record.payload(), qualifier: &[], value: None }
    }

    #[inline(always)]
    pub fn of_cell(record: &Record<'a>, qualifier: &'a [u8]) -> Self {
        let mut rest = Payload(record.payload());
        let payload = rest.bytes().unwrap_or_default();
        Self { origin: (record.origin(), 0), payload, qualifier, value: rest.bytes() }
    }

    /// The cells of a record whose key is its row's least.
    #[inline(always)]
    pub fn unbundle(record: &Record<'a>, take: impl FnMut(Self)) {
        each_cell(record.payload(), record.origin(), take);
    }
}

/// An item that outlives its record.
pub(crate) struct Kept {
    origin: Origin,
    payload: Box<[u8]>,
    qualifier: Box<[u8]>,
    value: Option<Box<[u8]>>,
}

impl Kept {
    pub fn new(&Item { origin, payload, qualifier, value }: &Item) -> Self {
        Self { origin, payload: payload.into(), qualifier: qualifier.into(), value: value.map(Box::from) }
    }

    pub fn item(&self) -> Item<'_> {
        let Self { origin, payload, qualifier, value } = self;
        Item { origin: *origin, payload, qualifier, value: value.as_deref() }
    }
}
