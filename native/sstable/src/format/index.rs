//! Index.db, which locates each partition and the blocks of wide ones, and Summary.db, which samples it.
//!
//! ```text
//! entry:      u16 length + key, vint position in the data, vint size + row index (size 0: none)
//! row index:  vint size of the partition's header, its deletion, vint count + blocks, i32 offset of each
//! block:      first and last clustering, vint offset, signed vint (size - 65536), 0 (no open range)
//! summary:    i32 interval, i32 count, i64 size, i32 128, i32 count, then in little-endian the i32 offset
//!             of each sample and each sample's key and i64 position in Index.db; the first and last key
//! ```

use std::io::{BufRead, Write};

use crate::Result;
use crate::bytes::{Cursor, Get, Put, cut_short, vint_framed};

const BLOCK_SIZE: u64 = 64 << 10;
const WRITE_SIZE: usize = 256 << 10;
const FULL_SAMPLING: i32 = 128;
const WHOLE_CLUSTERING: u8 = 4;

/// The blocks of one partition. Offsets count from the partition's start.
#[derive(Default)]
pub struct RowIndex {
    blocks: Vec<u8>,
    offsets: Vec<i32>,
    open_block: Option<u64>,
    first: Vec<u8>,
    last: Vec<u8>,
}

impl RowIndex {
    pub fn add_row(&mut self, clustering: &[u8], start: u64, end: u64) {
        if self.open_block.is_none() {
            clustering.clone_into(&mut self.first);
        }
        clustering.clone_into(&mut self.last);
        if end - *self.open_block.get_or_insert(start) >= BLOCK_SIZE {
            self.close_block(end);
        }
    }

    fn close_block(&mut self, end: u64) {
        let Some(start) = self.open_block.take() else { return };
        self.offsets.push(self.blocks.len() as i32);
        for clustering in [&self.first, &self.last] {
            self.blocks.push(WHOLE_CLUSTERING);
            self.blocks.extend_from_slice(clustering);
        }
        self.blocks.vint(start);
        self.blocks.signed_vint((end - start) as i64 - BLOCK_SIZE as i64);
        self.blocks.push(0);
    }

    /// Writes the index if it has several blocks, and starts afresh.
    fn finish(&mut self, partition: &IndexedPartition, out: &mut Vec<u8>) {
        if self.offsets.is_empty() {
            self.open_block = None;
            return;
        }
        self.close_block(partition.size);
        if self.offsets.len() > 1 {
            out.vint(partition.header_size);
            out.extend_from_slice(partition.deletion);
            out.vint(self.offsets.len() as u64);
            out.extend_from_slice(&self.blocks);
            self.offsets.iter().for_each(|&offset| out.i32(offset));
        }
        self.blocks.clear();
        self.offsets.clear();
    }
}

pub struct IndexedPartition<'a> {
    pub key: &'a [u8],
    pub position: u64,
    pub size: u64,
    pub header_size: u64,
    pub deletion: &'a [u8],
}

pub struct IndexWriter<W> {
    /// Of the partition that `add` will be given next.
    pub rows: RowIndex,
    sink: W,
    pending: Vec<u8>,
    written: u64,
    interval: usize,
    until_sample: usize,
    samples: Vec<u8>,
    sample_offsets: Vec<usize>,
}

impl<W: Write> IndexWriter<W> {
    pub fn new(sink: W, interval: usize) -> Self {
        Self {
            rows: RowIndex::default(),
            sink,
            pending: Vec::new(),
            written: 0,
            interval,
            until_sample: 0,
            samples: Vec::new(),
            sample_offsets: Vec::new(),
        }
    }

    pub fn add(&mut self, partition: &IndexedPartition) -> Result<()> {
        if self.until_sample == 0 {
            self.until_sample = self.interval;
            self.sample_offsets.push(self.samples.len());
            self.samples.extend_from_slice(partition.key);
            self.samples.extend_from_slice(&(self.written + self.pending.len() as u64).to_le_bytes());
        }
        self.until_sample -= 1;
        self.pending.with_u16_length(partition.key);
        self.pending.vint(partition.position);
        vint_framed(&mut self.pending, |out| self.rows.finish(partition, out));
        if self.pending.len() >= WRITE_SIZE { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        self.sink.write_all(&self.pending)?;
        self.written += self.pending.len() as u64;
        self.pending.clear();
        Ok(())
    }

    /// Returns Summary.db.
    pub fn finish(mut self, first_key: &[u8], last_key: &[u8]) -> Result<Vec<u8>> {
        self.flush()?;
        let count = self.sample_offsets.len();
        let mut out = Vec::new();
        out.i32(self.interval as i32);
        out.i32(count as i32);
        out.i64((4 * count + self.samples.len()) as i64);
        out.i32(FULL_SAMPLING);
        out.i32(count as i32);
        for offset in self.sample_offsets {
            out.extend_from_slice(&((4 * count + offset) as u32).to_le_bytes());
        }
        out.extend_from_slice(&self.samples);
        out.with_i32_length(first_key);
        out.with_i32_length(last_key);
        Ok(out)
    }
}

/// The first and last partition keys, from Summary.db.
pub fn summary_keys(summary: &[u8]) -> Result<[&[u8]; 2]> {
    let mut input = Cursor(summary);
    input.slice(8)?;
    let size = input.i64()? as usize;
    input.slice(size.saturating_add(8))?;
    let mut key = || input.nullable_slice()?.ok_or_else(cut_short);
    Ok([key()?, key()?])
}

pub struct IndexReader<R> {
    source: R,
    /// Bytes that `take` lent from the source's buffer.
    lent: usize,
    joined: Vec<u8>,
    key: Vec<u8>,
}

impl<R: BufRead> IndexReader<R> {
    pub fn new(source: R) -> Self {
        Self { source, lent: 0, joined: Vec::new(), key: Vec::new() }
    }

    /// The next partition's key and position.
    pub fn entry(&mut self) -> Result<Option<(&[u8], u64)>> {
        self.source.consume(std::mem::take(&mut self.lent));
        if self.source.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut key = std::mem::take(&mut self.key);
        self.after_u16_length()?.clone_into(&mut key);
        self.key = key;
        let position = self.vint()?;
        self.after_vint_length()?;
        Ok(Some((&self.key, position)))
    }
}

impl<R: BufRead> Get for IndexReader<R> {
    #[inline]
    fn take(&mut self, count: usize) -> Result<&[u8]> {
        self.source.consume(std::mem::take(&mut self.lent));
        if self.source.fill_buf()?.len() >= count {
            self.lent = count;
            return Ok(&self.source.fill_buf()?[..count]);
        }
        self.joined.clear();
        std::io::copy(&mut std::io::Read::take(&mut self.source, count as u64), &mut self.joined)?;
        if self.joined.len() == count { Ok(&self.joined) } else { Err(cut_short()) }
    }
}
