//! Statistics.db. Reads skip a file by its timestamps and clusterings, so a wrong bound hides rows.
//!
//! ```text
//! i32 count, CRC32; (i32 kind, i32 offset) of each part, CRC32 of all so far; each part and its CRC32
//! parts: validation (partitioner, filter chance), compaction (a key count sketch), stats, header
//! ```

use std::collections::BTreeMap;

use crate::bytes::{Cursor, Get, Put, cut_short, i32_framed};
use crate::token::{Partitioner, murmur2};
use crate::{Error, Result};

/// The deletion time of what never expires.
pub const NEVER: i32 = i32::MAX;
const DROP_TIME_STEP: i32 = 3600;
const DROP_TIME_BINS: usize = 100;

#[derive(Clone, Copy)]
struct Span<T>(T, T);

impl<T: Ord + Copy> Span<T> {
    #[inline]
    fn include(&mut self, value: T) {
        *self = Self(self.0.min(value), self.1.max(value));
    }
}

/// Counts in buckets whose bounds grow by a fifth. The last takes what is past every bound.
struct Histogram {
    bounds: Vec<u64>,
    counts: Vec<u64>,
}

impl Histogram {
    fn new(buckets: usize) -> Self {
        let next = |&bound: &u64| Some(((bound as f64 * 1.2).round() as u64).max(bound + 1));
        Self {
            bounds: std::iter::successors(Some(1), next).take(buckets).collect(),
            counts: vec![0; buckets + 1],
        }
    }

    #[inline]
    fn add(&mut self, value: u64) {
        self.counts[self.bounds.partition_point(|&bound| bound < value)] += 1;
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.i32(self.counts.len() as i32);
        for (bucket, &count) in self.counts.iter().enumerate() {
            out.i64(self.bounds[bucket.saturating_sub(1)] as i64);
            out.i64(count as i64);
        }
    }
}

/// A dense HyperLogLog++, from which compaction sizes the filters of the files that it writes.
struct KeySketch(Vec<u8>);

impl KeySketch {
    const PRECISION: u32 = 13;
    /// Version -2, precision 13, sparse precision 25, dense, and 5,464 bytes of registers as a varint.
    const PREAMBLE: [u8; 9] = [0xff, 0xff, 0xff, 0xfe, 13, 25, 0, 0xd8, 0x2a];

    #[inline]
    fn add(&mut self, key: &[u8]) {
        let hash = murmur2(key);
        let register = &mut self.0[(hash >> (64 - Self::PRECISION)) as usize];
        *register = (*register).max(((hash << Self::PRECISION).leading_zeros() + 1).min(31) as u8);
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&Self::PREAMBLE);
        for six in self.0.chunks(6) {
            out.i32(six.iter().rev().fold(0, |word, &register| word << 5 | i32::from(register)));
        }
    }
}

/// A row's clustering: the bytes that it sorts by, and its values, each after a vint length.
#[derive(Default)]
struct Bound {
    order: Vec<u8>,
    values: Vec<u8>,
}

pub struct Collector {
    pub rows: u64,
    pub columns: u64,
    pub cells: u64,
    cells_before_partition: u64,
    timestamps: Span<i64>,
    deletion_times: Span<i32>,
    ttls: Span<i32>,
    drop_times: BTreeMap<i32, u64>,
    partition_sizes: Histogram,
    partition_cells: Histogram,
    keys: KeySketch,
    least: Bound,
    greatest: Bound,
}

impl Default for Collector {
    fn default() -> Self {
        Self {
            rows: 0,
            columns: 0,
            cells: 0,
            cells_before_partition: 0,
            timestamps: Span(i64::MAX, i64::MIN),
            deletion_times: Span(NEVER, i32::MIN),
            ttls: Span(i32::MAX, 0),
            drop_times: BTreeMap::new(),
            partition_sizes: Histogram::new(155),
            partition_cells: Histogram::new(118),
            keys: KeySketch(vec![0; 1 << KeySketch::PRECISION]),
            least: Bound::default(),
            greatest: Bound::default(),
        }
    }
}

impl Collector {
    /// Notes `count` cells, rows or deletions that have these times.
    #[inline]
    pub fn add_times(&mut self, timestamp: i64, ttl: i32, deletion_time: i32, count: u64) {
        self.timestamps.include(timestamp);
        self.ttls.include(ttl);
        self.deletion_times.include(deletion_time);
        if deletion_time != NEVER {
            let step = deletion_time.saturating_add(DROP_TIME_STEP - 1) / DROP_TIME_STEP * DROP_TIME_STEP;
            *self.drop_times.entry(step).or_default() += count;
        }
    }

    pub fn add_clustering(&mut self, order: &[u8], values: &[u8]) {
        let bound = || Bound { order: order.into(), values: values.into() };
        if self.least.order.is_empty() || order < &self.least.order[..] {
            self.least = bound();
        }
        if order > &self.greatest.order[..] {
            order.clone_into(&mut self.greatest.order);
            values.clone_into(&mut self.greatest.values);
        }
    }

    pub fn end_partition(&mut self, key: &[u8], size: u64) {
        self.keys.add(key);
        self.partition_sizes.add(size);
        self.partition_cells.add(self.cells - self.cells_before_partition);
        self.cells_before_partition = self.cells;
    }

    pub fn finish(
        self,
        partitioner: Partitioner,
        filter_chance: f64,
        ratio: f64,
        header: &[u8],
    ) -> Result<Vec<u8>> {
        let (mut validation, mut compaction) = (Vec::new(), Vec::new());
        validation.with_u16_length(partitioner.class().as_bytes());
        validation.f64(filter_chance);
        i32_framed(&mut compaction, |out| self.keys.write(out));
        let parts = [&validation[..], &compaction, &self.stats(ratio)?, header];

        let mut contents = Vec::new();
        contents.i32(parts.len() as i32);
        let mut offset = 12 + 8 * parts.len();
        for (kind, part) in parts.iter().enumerate() {
            contents.i32(kind as i32);
            contents.i32(offset as i32);
            offset += part.len() + 4;
        }
        let checksum = |bytes: &[u8]| crc32fast::hash(bytes).to_be_bytes();
        let (count, entries) = contents.split_at(4);
        let mut out = [count, &checksum(count), entries, &checksum(&contents)].concat();
        for part in parts {
            out.extend_from_slice(part);
            out.extend_from_slice(&checksum(part));
        }
        Ok(out)
    }

    fn stats(&self, compression_ratio: f64) -> Result<Vec<u8>> {
        let no_commit_log = |out: &mut Vec<u8>| (out.i64(-1), out.i32(0));
        let mut out = Vec::new();
        self.partition_sizes.write(&mut out);
        self.partition_cells.write(&mut out);
        no_commit_log(&mut out);
        out.i64(self.timestamps.0);
        out.i64(self.timestamps.1);
        for time in [self.deletion_times.0, self.deletion_times.1, self.ttls.0, self.ttls.1] {
            out.i32(time);
        }
        out.f64(compression_ratio);
        self.write_drop_times(&mut out);
        out.i32(0); // level
        out.i64(0); // never repaired
        for bound in [&self.least, &self.greatest] {
            let values = crate::rows::clustering_values(&bound.values)?;
            out.i32(values.len() as i32);
            values.iter().for_each(|value| out.with_u16_length(value));
        }
        out.push(0); // no old counters
        out.i64(self.columns as i64);
        out.i64(self.rows as i64);
        no_commit_log(&mut out);
        out.i32(0); // commit log intervals
        out.extend_from_slice(&[0, 0, 0]); // no pending repair, not transient, no originating host
        Ok(out)
    }

    fn write_drop_times(&self, out: &mut Vec<u8>) {
        let steps: Vec<_> = self.drop_times.iter().collect();
        let bins = steps.chunks(steps.len().div_ceil(DROP_TIME_BINS).max(1));
        out.i32(bins.len() as i32);
        out.i32(bins.len() as i32);
        for bin in bins {
            out.f64(f64::from(*bin[bin.len() - 1].0));
            out.i64(bin.iter().map(|(_, count)| **count as i64).sum());
        }
    }
}

/// What raybulk reads back from Statistics.db.
pub struct Statistics {
    pub partitioner: String,
    pub partitions: u64,
    pub min_timestamp: i64,
    pub max_timestamp: i64,
    /// Or cells that expire.
    pub has_deletions: bool,
    pub header: Vec<u8>,
}

impl Statistics {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut contents = Cursor(bytes);
        if contents.i32()? != 4 {
            return Err(Error::Corrupt("Statistics.db does not have four parts".into()));
        }
        contents.i32()?;
        let mut edges = [bytes.len(); 5];
        for edge in &mut edges[..4] {
            contents.i32()?;
            *edge = contents.i32()? as usize;
        }
        let part = |kind: usize| {
            let stored = bytes.get(edges[kind]..edges[kind + 1]).and_then(<[u8]>::split_last_chunk);
            let (part, checksum) = stored.ok_or_else(cut_short)?;
            if crc32fast::hash(part).to_be_bytes() == *checksum {
                Ok(Cursor(part))
            } else {
                Err(Error::Corrupt("Statistics.db fails its checksum".into()))
            }
        };
        let (mut validation, _, mut stats, header) = (part(0)?, part(1)?, part(2)?, part(3)?);
        let mut histogram_total = || {
            (0..stats.i32()?).try_fold(0u64, |total, _| {
                stats.i64()?;
                Ok::<_, Error>(total.saturating_add(stats.i64()? as u64))
            })
        };
        let partitions = histogram_total()?;
        histogram_total()?;
        stats.slice(12)?;
        Ok(Self {
            partitioner: String::from_utf8_lossy(validation.after_u16_length()?).into_owned(),
            partitions,
            min_timestamp: stats.i64()?,
            max_timestamp: stats.i64()?,
            // From version `oa` on, "never" is the greatest unsigned number.
            has_deletions: !matches!(stats.i32()?, NEVER | -1),
            header: header.0.into(),
        })
    }
}
