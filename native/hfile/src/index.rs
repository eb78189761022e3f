//! The block index: a tree whose leaves stand among the data blocks.
//!
//! ```text
//! root:   (i64 offset | i32 size | vlong key length | key)* | [middle key's leaf: i64, i32, i32 entry]
//! others: i32 count | i32 entry offset * (count + 1) | (i64 offset | i32 size | key)*
//! ```

use std::io::Write;
use std::mem::take;

use crate::block::{BlockKind, BlockReader, BlockWriter, HEADER_SIZE, Place, blank_block};
use crate::bytes::{Input, common_prefix, put_sized};
use crate::cell::{KeyValue, put_search_key, row_of};
use crate::error::{Result, corrupt};
use crate::trailer::Trailer;

const PLACE_SIZE: usize = 12;
/// However long its keys, a node above the leaves takes this many, so that each level is smaller.
const MIN_BRANCHING: usize = 16;
const MAX_LEVELS: u32 = 16;

/// A short key after `last` and not after `next`.
pub(crate) fn separator(last: &KeyValue, next: &KeyValue) -> Vec<u8> {
    let mut key = Vec::new();
    if last.row == next.row {
        next.put_key(&mut key);
    } else {
        put_search_key(&mut key, &next.row[..=common_prefix(last.row, next.row)], b"");
    }
    key
}

#[derive(Default)]
pub(crate) struct Node {
    pub entries: Vec<(Vec<u8>, Place)>,
    size: usize,
}

impl Node {
    pub fn push(&mut self, key: Vec<u8>, place: Place) {
        self.size += 4 + PLACE_SIZE + key.len();
        self.entries.push((key, place));
    }

    fn read_root(body: &[u8], count: u32) -> Result<Self> {
        let (mut input, mut node) = (Input(body), Self::default());
        for _ in 0..count {
            let place = Place::read(&mut input)?;
            node.push(input.sized()?.into(), place);
        }
        Ok(node)
    }

    fn read_branch(body: &[u8]) -> Result<Self> {
        let (mut input, mut node) = (Input(body), Self::default());
        let count = input.u32()?;
        let mut ends = Input(input.take(4 * (count + 1))?);
        let mut start = ends.u32()?;
        for _ in 0..count {
            let end = ends.u32()?;
            let mut entry = Input(input.take(end.wrapping_sub(start))?);
            let place = Place::read(&mut entry)?;
            node.push(entry.0.into(), place);
            start = end;
        }
        Ok(node)
    }

    pub fn put_root(&self, out: &mut Vec<u8>) {
        for (key, place) in &self.entries {
            place.put(out);
            put_sized(out, key);
        }
    }

    fn put_branch(&self, out: &mut Vec<u8>) {
        out.extend((self.entries.len() as u32).to_be_bytes());
        let mut end = 0;
        out.extend(0u32.to_be_bytes());
        for (key, _) in &self.entries {
            end += (PLACE_SIZE + key.len()) as u32;
            out.extend(end.to_be_bytes());
        }
        for (key, place) in &self.entries {
            place.put(out);
            out.extend(key);
        }
    }
}

pub(crate) struct IndexWriter {
    block_size: usize,
    leaf: Node,
    root: Node,
    /// How many data blocks each written leaf points to.
    leaf_lengths: Vec<usize>,
    raw_bytes: usize,
}

impl IndexWriter {
    pub fn new(block_size: usize) -> Self {
        Self {
            block_size,
            leaf: Node::default(),
            root: Node::default(),
            leaf_lengths: Vec::new(),
            raw_bytes: 0,
        }
    }

    pub fn add(&mut self, key: Vec<u8>, place: Place, blocks: &mut BlockWriter<impl Write>) -> Result<()> {
        self.leaf.push(key, place);
        if self.leaf.size >= self.block_size { self.write_leaf(blocks) } else { Ok(()) }
    }

    fn write_leaf(&mut self, blocks: &mut BlockWriter<impl Write>) -> Result<()> {
        let leaf = take(&mut self.leaf);
        self.leaf_lengths.push(leaf.entries.len());
        self.write_branch(BlockKind::LeafIndex, leaf, blocks)
    }

    fn write_branch(
        &mut self,
        kind: BlockKind,
        mut node: Node,
        blocks: &mut BlockWriter<impl Write>,
    ) -> Result<()> {
        let mut block = blank_block();
        node.put_branch(&mut block);
        self.raw_bytes += block.len() - HEADER_SIZE;
        self.root.push(node.entries.swap_remove(0).0, blocks.write(kind, &mut block)?);
        Ok(())
    }

    /// Where HBase finds the key at which to split a region. `root` must still point to the leaves.
    fn middle(&self) -> Vec<u8> {
        let mut entry = (self.leaf_lengths.iter().sum::<usize>() - 1) / 2;
        let mut leaf = 0;
        while entry >= self.leaf_lengths[leaf] {
            entry -= self.leaf_lengths[leaf];
            leaf += 1;
        }
        let mut middle = Vec::new();
        self.root.entries[leaf].1.put(&mut middle);
        middle.extend((entry as u32).to_be_bytes());
        middle
    }

    fn add_level(&mut self, blocks: &mut BlockWriter<impl Write>) -> Result<()> {
        let mut entries = take(&mut self.root).entries.into_iter().peekable();
        let mut node = Node::default();
        while let Some((key, place)) = entries.next() {
            node.push(key, place);
            if self.is_full(&node) || entries.peek().is_none() {
                self.write_branch(BlockKind::IntermediateIndex, take(&mut node), blocks)?;
            }
        }
        Ok(())
    }

    fn is_full(&self, node: &Node) -> bool {
        node.size > self.block_size && node.entries.len() > MIN_BRANCHING
    }

    /// Writes the rest of the tree, the root last, and describes it in `trailer`.
    pub fn finish(mut self, blocks: &mut BlockWriter<impl Write>, trailer: &mut Trailer) -> Result<()> {
        trailer.index_levels = 1;
        let mut middle = Vec::new();
        if self.leaf_lengths.is_empty() {
            self.root = take(&mut self.leaf);
        } else {
            if !self.leaf.entries.is_empty() {
                self.write_leaf(blocks)?;
            }
            middle = self.middle();
            trailer.index_levels = 2;
            while self.is_full(&self.root) {
                self.add_level(blocks)?;
                trailer.index_levels += 1;
            }
        }
        let mut block = blank_block();
        self.root.put_root(&mut block);
        block.extend(middle);
        trailer.index_raw_bytes = (self.raw_bytes + block.len() - HEADER_SIZE) as u64;
        trailer.root_entries = self.root.entries.len() as u32;
        trailer.root_offset = blocks.write(BlockKind::RootIndex, &mut block)?.offset;
        Ok(())
    }
}

pub(crate) struct IndexReader {
    pub root: Node,
    levels: u32,
}

impl IndexReader {
    pub fn new(blocks: &mut BlockReader, trailer: &Trailer) -> Result<Self> {
        if !(1..=MAX_LEVELS).contains(&trailer.index_levels) {
            return Err(corrupt(format!("the trailer claims an index of {} levels", trailer.index_levels)));
        }
        let body = blocks.read(trailer.root_offset, BlockKind::RootIndex)?;
        Ok(Self { root: Node::read_root(&body, trailer.root_entries)?, levels: trailer.index_levels })
    }

    /// The node that `place` points to, where leaves are level 1.
    fn child(blocks: &mut BlockReader, place: Place, level: u32) -> Result<Node> {
        let kind = if level == 1 { BlockKind::LeafIndex } else { BlockKind::IntermediateIndex };
        Node::read_branch(&blocks.read(place.offset, kind)?)
    }

    /// The offset of a data block before which no cell of `row`, or of a later row, stands.
    pub fn seek(&self, blocks: &mut BlockReader, row: &[u8]) -> Result<u64> {
        let choose = |node: &Node| {
            let before = node.entries.partition_point(|(key, _)| row_of(key).is_ok_and(|first| first < row));
            let entry = node.entries.get(before.saturating_sub(1));
            entry.map(|(_, place)| *place).ok_or_else(|| corrupt("an index block is empty"))
        };
        let mut place = choose(&self.root)?;
        for level in (1..self.levels).rev() {
            place = choose(&Self::child(blocks, place, level)?)?;
        }
        // The count of levels comes from the trailer, which has no checksum.
        match blocks.header(place.offset)?.kind {
            BlockKind::Data | BlockKind::EncodedData => Ok(place.offset),
            _ => Err(corrupt("the index does not lead to a data block")),
        }
    }

    /// The key and place of every data block.
    pub fn data_blocks(&self, blocks: &mut BlockReader) -> Result<Vec<(Vec<u8>, Place)>> {
        let mut entries = self.root.entries.clone();
        for level in (0..self.levels).rev() {
            // Entries that share a child would otherwise multiply at each level.
            if !entries.is_sorted_by(|(_, left), (_, right)| left.offset < right.offset) {
                return Err(corrupt("the index is out of order"));
            }
            if level > 0 {
                for (_, place) in take(&mut entries) {
                    entries.extend(Self::child(blocks, place, level)?.entries);
                }
            }
        }
        Ok(entries)
    }
}
