//! Records for jobs that shuffle single cells.
//!
//! Sorting costs by the record, and such inputs usually list a row's cells together. So neighbouring cells of
//! one row travel as a bundle, under the row's least sort key: a mark, then each qualifier and payload.

use runs::{Record, Records};
use xxhash_rust::xxh3::xxh3_64;

use crate::record::{BUNDLE, Payload, write_bytes};

const MOST_CELLS: usize = 256;
const MOST_BYTES: usize = 64 << 10;
const REMEMBERED_ROWS: usize = 1024;

/// Makes the records of one batch.
pub(crate) struct Bundler<'a> {
    records: &'a mut Records,
    row_start: Vec<u8>,
    bundle: Vec<u8>,
    cells: usize,
    /// A writer holds all of a row's bundles at once, so a row gets only one from a batch.
    bundled: [u64; REMEMBERED_ROWS],
}

impl<'a> Bundler<'a> {
    pub fn new(records: &'a mut Records) -> Self {
        Self { records, row_start: Vec::new(), bundle: vec![BUNDLE], cells: 0, bundled: [0; _] }
    }

    /// `write` appends the row's least sort key.
    #[inline]
    pub fn start_row(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        self.flush();
        self.row_start.clear();
        write(&mut self.row_start);
    }

    #[inline(always)]
    pub fn push(&mut self, qualifier: &[u8], payload: impl FnOnce(&mut Vec<u8>)) {
        write_bytes(Some(qualifier), &mut self.bundle);
        self.bundle.extend_from_slice(&[0; 4]);
        let start = self.bundle.len();
        payload(&mut self.bundle);
        let length = (self.bundle.len() - start) as u32;
        self.bundle[start - 4..start].copy_from_slice(&length.to_le_bytes());
        self.cells += 1;
        if self.cells == MOST_CELLS || self.bundle.len() >= MOST_BYTES {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        if self.cells > 1 && self.is_first_bundle() {
            self.records.push(&self.row_start, &self.bundle);
        } else {
            let row_end = self.row_start.len();
            for (qualifier, payload) in contents(&self.bundle) {
                self.row_start.extend_from_slice(qualifier);
                self.records.push(&self.row_start, payload);
                self.row_start.truncate(row_end);
            }
        }
        self.bundle.truncate(1);
        self.cells = 0;
    }

    fn is_first_bundle(&mut self) -> bool {
        let hash = xxh3_64(&self.row_start);
        std::mem::replace(&mut self.bundled[hash as usize % REMEMBERED_ROWS], hash) != hash
    }
}

#[inline(always)]
fn contents(bundle: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut rest = Payload(&bundle[1..]);
    std::iter::from_fn(move || (!rest.0.is_empty()).then(|| (rest.bytes().unwrap_or_default(), rest.sized())))
}

/// Where a record, and then a cell of its bundle, stands in the input.
pub(crate) type Origin = (u64, u16);

/// A record, or one cell of a bundle.
#[derive(Clone, Copy)]
pub(crate) struct Item<'a> {
    /// Empty when records are whole rows.
    pub qualifier: &'a [u8],
    pub origin: Origin,
    pub payload: &'a [u8],
}

impl<'a> Item<'a> {
    #[inline(always)]
    pub fn of(record: &Record<'a>, qualifier: &'a [u8]) -> Self {
        Self { qualifier, origin: (record.origin(), 0), payload: record.payload() }
    }

    /// Appends the items of a record whose key is its row's least.
    #[inline(always)]
    pub fn unbundle(record: &Record<'a>, out: &mut Vec<Self>) {
        if record.payload()[0] != BUNDLE {
            return out.push(Self::of(record, &[]));
        }
        for (place, (qualifier, payload)) in (0..).zip(contents(record.payload())) {
            out.push(Self { qualifier, origin: (record.origin(), place), payload });
        }
    }
}

/// An item that outlives its record.
pub(crate) struct Kept(Box<[u8]>, Origin, Box<[u8]>);

impl Kept {
    pub fn new(item: &Item) -> Self {
        Self(item.qualifier.into(), item.origin, item.payload.into())
    }

    pub fn item(&self) -> Item<'_> {
        Item { qualifier: &self.0, origin: self.1, payload: &self.2 }
    }
}
