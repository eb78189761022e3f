//! A run: sorted records in one buffer, from which any range of keys can be taken.
//!
//! ```text
//! records | u64 offset of every 64th record | u64 bytes of records | u64 digest      (little-endian)
//! ```

use xxhash_rust::xxh3::xxh3_64;

use crate::record::prefetch_after;
use crate::sort::{Sorter, shared_prefix};
use crate::{Damaged, Record};

const INDEX_EVERY: usize = 64;

/// Sums that do not depend on order or cuts. The mappers' must equal the writers'.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub records: u64,
    pub bytes: u64,
    pub digest: u64,
}

impl Tally {
    #[inline]
    fn add(&mut self, record: Record) {
        self.records += 1;
        self.bytes += record.size() as u64;
        self.digest = self.digest.wrapping_add(xxh3_64(record.bytes()));
    }
}

pub struct Packed {
    pub bytes: Vec<u8>,
    pub tally: Tally,
}

/// `size` is the records' total, or more.
pub fn pack(records: &[Record], size: usize) -> Packed {
    let mut index = Vec::with_capacity(records.len().div_ceil(INDEX_EVERY) + 2);
    let mut bytes = Vec::with_capacity(size + index.capacity() * 8);
    let mut tally = Tally::default();
    for (position, record) in records.iter().enumerate() {
        prefetch_after(records, position);
        if position % INDEX_EVERY == 0 {
            index.push(bytes.len() as u64);
        }
        bytes.extend_from_slice(record.bytes());
        tally.add(*record);
    }
    index.extend([bytes.len() as u64, tally.digest]);
    bytes.extend(index.iter().flat_map(|number| number.to_le_bytes()));
    Packed { bytes, tally }
}

/// Where the parts end: one more than there are edges. An edge belongs to the part that it starts.
pub fn cut_at(records: &[Record], edges: &[impl AsRef<[u8]>]) -> Vec<usize> {
    let ends = edges.iter().map(|edge| records.partition_point(|record| record.key() < edge.as_ref()));
    ends.chain([records.len()]).collect()
}

pub struct Run<'a> {
    records: &'a [u8],
    index: &'a [[u8; 8]],
    /// As it was when the run was packed.
    pub digest: u64,
}

impl<'a> Run<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Damaged> {
        let (rest, digest) = bytes.split_last_chunk().ok_or(Damaged)?;
        let (rest, size) = rest.split_last_chunk().ok_or(Damaged)?;
        let (records, index) = rest.split_at_checked(u64::from_le_bytes(*size) as usize).ok_or(Damaged)?;
        Ok(Self { records, index: index.as_chunks().0, digest: u64::from_le_bytes(*digest) })
    }

    /// The records from the last indexed one whose key is below `key`.
    fn near(&self, key: &[u8]) -> &'a [u8] {
        let from = |offset: &[u8; 8]| self.records.get(u64::from_le_bytes(*offset) as usize..).unwrap_or(&[]);
        let is_below = |offset: &[u8; 8]| Record::take(&mut from(offset)).is_some_and(|at| at.key() < key);
        self.index[..self.index.partition_point(is_below)].last().map_or(self.records, from)
    }

    fn offset_of(&self, key: &[u8]) -> usize {
        let mut rest = self.near(key);
        loop {
            let offset = self.records.len() - rest.len();
            if Record::take(&mut rest).is_none_or(|record| record.key() >= key) {
                return offset;
            }
        }
    }

    fn range(&self, low: &[u8], high: Option<&[u8]>) -> Result<&'a [u8], Damaged> {
        let end = high.map_or(self.records.len(), |high| self.offset_of(high));
        self.records.get(self.offset_of(low)..end).ok_or(Damaged)
    }
}

/// The records of all runs with keys from `low` up to but without `high`, in order.
pub fn merge<'a>(
    runs: &[Run<'a>],
    low: &[u8],
    high: Option<&[u8]>,
) -> Result<(Vec<Record<'a>>, Tally), Damaged> {
    let (mut records, mut ends, mut tally) = (Vec::new(), Vec::new(), Tally::default());
    for run in runs {
        let (mut rest, first) = (run.range(low, high)?, records.len());
        while !rest.is_empty() {
            let record = Record::take(&mut rest).ok_or(Damaged)?;
            tally.add(record);
            records.push(record);
        }
        ends.extend(records[first..].first().into_iter().chain(records[first..].last()).map(|end| end.key()));
    }
    let depth = shared_prefix(ends.into_iter());
    let mut sorter = Sorter::new(depth, records.len());
    for (position, record) in records.iter().enumerate() {
        prefetch_after(&records, position);
        if record.key().len() < depth {
            return Err(Damaged);
        }
        sorter.push(*record);
    }
    Ok((sorter.finish(true), tally))
}
