//! The bloom filter: chunks of bits among the data blocks, and after the file info a block of
//!
//! ```text
//! i32 version | i64 bytes | i32 hashes | i32 hash type | i64 keys | i64 capacity | i32 chunks
//! vlong length | comparator name | a root index of each chunk's first key
//! ```

use std::io::Write;
use std::mem::{replace, take};

use crate::block::{BlockKind, BlockWriter, HEADER_SIZE, blank_block};
use crate::bytes::{put_sized, same};
use crate::cell::put_search_key;
use crate::error::Result;
use crate::index::Node;
use crate::info::{self, FileInfo};
use crate::options::{Bloom, Options};

// HBase's own sizes for 1% false positives.
const CHUNK_BYTES: usize = 128 << 10;
const CHUNK_KEYS: usize = 109_306;
const HASHES: u32 = 7;
const MAX_FOLDS: u32 = 7;

const VERSION: u32 = 3;
const MURMUR: u32 = 1;
const ROWCOL_COMPARATOR: &[u8] = b"org.apache.hadoop.hbase.CellComparatorImpl";

impl Bloom {
    pub(crate) const ALL: [Self; 4] = [Self::None, Self::Row, Self::Rowcol, Self::RowprefixFixedLength];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::None => "NONE",
            Self::Row => "ROW",
            Self::Rowcol => "ROWCOL",
            Self::RowprefixFixedLength => "ROWPREFIX_FIXED_LENGTH",
        }
    }
}

/// MurmurHash2 as HBase has it: unlike the original, it sign-extends the last one to three bytes.
#[inline(always)]
fn murmur(key: &[u8], seed: u32) -> u32 {
    const M: u32 = 0x5BD1_E995;
    let (words, tail) = key.as_chunks();
    let mut hash = seed ^ key.len() as u32;
    for word in words {
        let mixed = u32::from_le_bytes(*word).wrapping_mul(M);
        hash = hash.wrapping_mul(M) ^ (mixed ^ mixed >> 24).wrapping_mul(M);
    }
    if !tail.is_empty() {
        for (position, &byte) in tail.iter().enumerate() {
            hash ^= (byte as i8 as u32) << (8 * position);
        }
        hash = hash.wrapping_mul(M);
    }
    hash = (hash ^ hash >> 13).wrapping_mul(M);
    hash ^ hash >> 15
}

struct Chunk {
    first_key: Vec<u8>,
    keys: usize,
    bits: Box<[u8; CHUNK_BYTES]>,
}

impl Chunk {
    fn new(first_key: &[u8]) -> Self {
        let bits = vec![0; CHUNK_BYTES].try_into().expect("the sizes match");
        Self { first_key: first_key.into(), keys: 0, bits }
    }

    #[inline(always)]
    fn add(&mut self, key: &[u8]) {
        let mut hash = murmur(key, 0);
        let step = murmur(key, hash);
        for _ in 0..HASHES {
            let bit = (hash as i32).unsigned_abs() as usize % (CHUNK_BYTES * 8);
            self.bits[bit / 8] |= 1 << (bit % 8);
            hash = hash.wrapping_add(step);
        }
        self.keys += 1;
    }

    /// Appends the bits, halved for as long as that leaves room for the keys. Returns the capacity.
    fn put_folded(&self, out: &mut Vec<u8>) -> usize {
        let folds = (CHUNK_KEYS / self.keys).ilog2().min(MAX_FOLDS);
        let start = out.len();
        out.resize(start + (CHUNK_BYTES >> folds), 0);
        for part in self.bits.chunks(CHUNK_BYTES >> folds) {
            out[start..].iter_mut().zip(part).for_each(|(folded, bits)| *folded |= bits);
        }
        CHUNK_KEYS >> folds
    }
}

pub(crate) struct BloomWriter {
    kind: Bloom,
    prefix_length: usize,
    /// The keys of the open data block. Hashed in one loop, several are in the processor at once.
    waiting: Vec<u8>,
    waiting_ends: Vec<usize>,
    /// Of those that no longer wait.
    last_key: Vec<u8>,
    /// Not yet written. All but the last are full.
    chunks: Vec<Chunk>,
    index: Node,
    bytes: u64,
    keys: u64,
    capacity: u64,
}

impl BloomWriter {
    pub fn new(options: &Options) -> Self {
        Self {
            kind: options.bloom,
            prefix_length: options.bloom_prefix_length,
            waiting: Vec::new(),
            waiting_ends: Vec::new(),
            last_key: Vec::new(),
            chunks: Vec::new(),
            index: Node::default(),
            bytes: 0,
            keys: 0,
            capacity: 0,
        }
    }

    #[inline]
    pub fn add_row(&mut self, row: &[u8]) {
        let length = match self.kind {
            Bloom::Row => row.len(),
            Bloom::RowprefixFixedLength => row.len().min(self.prefix_length),
            Bloom::None | Bloom::Rowcol => return,
        };
        self.waiting.extend_from_slice(&row[..length]);
        self.waiting_ends.push(self.waiting.len());
    }

    pub fn takes_columns(&self) -> bool {
        self.kind == Bloom::Rowcol
    }

    #[inline]
    pub fn add_column(&mut self, row: &[u8], qualifier: &[u8]) {
        put_search_key(&mut self.waiting, row, qualifier);
        self.waiting_ends.push(self.waiting.len());
    }

    fn hash_waiting(&mut self) {
        let (mut start, mut last) = (0, &self.last_key[..]);
        for end in self.waiting_ends.drain(..) {
            let key = &self.waiting[replace(&mut start, end)..end];
            let previous = replace(&mut last, key);
            if self.kind == Bloom::RowprefixFixedLength && same(previous, key) {
                continue;
            }
            if self.chunks.last().is_none_or(|chunk| chunk.keys == CHUNK_KEYS) {
                self.chunks.push(Chunk::new(key));
            }
            self.chunks.last_mut().expect("one has room").add(key);
        }
        self.last_key = last.into();
        self.waiting.clear();
    }

    /// Called between data blocks. After the last one, a chunk that has room is written too.
    pub fn write_chunks(&mut self, blocks: &mut BlockWriter<impl Write>, is_last: bool) -> Result<()> {
        self.hash_waiting();
        for mut chunk in self.chunks.extract_if(.., |chunk| is_last || chunk.keys == CHUNK_KEYS) {
            let mut block = blank_block();
            self.capacity += chunk.put_folded(&mut block) as u64;
            self.keys += chunk.keys as u64;
            self.bytes += (block.len() - HEADER_SIZE) as u64;
            self.index.push(take(&mut chunk.first_key), blocks.write(BlockKind::BloomChunk, &mut block)?);
        }
        Ok(())
    }

    /// Describes the filter in `info`, and returns the block that follows it, if there were any keys.
    pub fn finish(self, info: &mut FileInfo) -> Option<Vec<u8>> {
        if self.keys == 0 {
            return None;
        }
        info.set(info::BLOOM_TYPE, self.kind.name());
        info.set(info::LAST_BLOOM_KEY, &self.last_key);
        if self.kind == Bloom::RowprefixFixedLength {
            info.set(info::BLOOM_PARAMETER, (self.prefix_length as u32).to_be_bytes());
        }
        let mut block = blank_block();
        block.extend(VERSION.to_be_bytes());
        block.extend(self.bytes.to_be_bytes());
        block.extend(HASHES.to_be_bytes());
        block.extend(MURMUR.to_be_bytes());
        block.extend(self.keys.to_be_bytes());
        block.extend(self.capacity.to_be_bytes());
        block.extend((self.index.entries.len() as u32).to_be_bytes());
        put_sized(&mut block, if self.takes_columns() { ROWCOL_COMPARATOR } else { b"" });
        self.index.put_root(&mut block);
        Some(block)
    }
}
