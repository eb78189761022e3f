//! Snappy's format, written faster for a block of small cells by knowing where their repeats lie.
//!
//! A general compressor searches at every byte, and spends most of its time on branches that it cannot
//! predict. Here each cell gets three tries, with no branch on their outcome: its lengths from a cell that
//! had the same, its row from the cell before, and its column with the start of its value from a cell of
//! that column. Repeats deeper inside values are missed, so the general compressor sets the standard.
//!
//! ```text
//! varint length | (literal: length tag, bytes | copy: length tag, distance)*
//! ```

use std::hint::select_unpredictable as pick;
use std::io;

use wide::u8x16;

use crate::bytes::{Input, put_varint};
use crate::cell::{Extras, KEY_TAIL, Stored};

/// The longest copy that one tag can state.
const REACH: usize = 64;
const LENGTHS: usize = 8;
const SHORT_LITERAL: usize = 32;
const SLOT_BITS: u32 = 12;
const BLOCKS_PER_TRIAL: u32 = 64;
/// How much larger than the general compressor's our output may be.
const TOLERANCE: f64 = 1.04;
/// A block that compresses this much worse than the last trial's shows that the data has changed.
const DRIFT: f64 = 1.08;

pub(crate) struct Snappy {
    general: snap::raw::Encoder,
    extras: Extras,
    cells: Vec<Placed>,
    /// Our size over the block's in the last trial, if we passed it.
    ratio: Option<f64>,
    blocks_until_trial: u32,
}

impl Snappy {
    pub fn new(extras: Extras) -> Self {
        Self {
            general: snap::raw::Encoder::new(),
            extras,
            cells: Vec::new(),
            ratio: None,
            blocks_until_trial: 0,
        }
    }

    pub fn compress(&mut self, raw: &[u8], out: &mut [u8]) -> io::Result<usize> {
        Ok(self.general.compress(raw, out)?)
    }

    /// For a whole plain block. `out` must have a quarter more room than it, and 64 bytes.
    pub fn compress_cells(&mut self, block: &[u8], out: &mut [u8]) -> io::Result<usize> {
        self.blocks_until_trial = self.blocks_until_trial.saturating_sub(1);
        let is_due = self.blocks_until_trial == 0;
        if self.ratio.is_none() && !is_due {
            return self.compress(block, out);
        }
        find_columns(block, self.extras, &mut self.cells);
        find_values(block, &mut self.cells);
        let size = emit(block, &self.cells, out);
        let ratio = size as f64 / block.len() as f64;
        if !is_due && self.ratio.is_some_and(|usual| ratio <= usual * DRIFT) {
            return Ok(size);
        }
        let standard = self.compress(block, out)?;
        self.ratio = (size as f64 <= standard as f64 * TOLERANCE).then_some(ratio);
        self.blocks_until_trial = BLOCKS_PER_TRIAL;
        Ok(standard)
    }
}

/// Bytes that equal those `distance` before them.
#[derive(Clone, Copy)]
struct Repeat {
    length: u16,
    distance: u16,
}

struct Placed {
    start: u32,
    family: u32,
    /// A hash of the qualifier.
    column: u64,
    /// From the family on.
    repeat: Repeat,
}

/// Where each hash was last seen. A wrong answer costs only size, as every repeat is checked.
struct Seen([u16; 1 << SLOT_BITS]);

impl Seen {
    fn new() -> Self {
        Self([0; _])
    }

    /// Places must ascend, so that no distance reaches before the block.
    #[inline(always)]
    fn distance(&mut self, key: u64, at: usize) -> u16 {
        let slot = &mut self.0[(key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOT_BITS)) as usize];
        (at as u16).wrapping_sub(std::mem::replace(slot, at as u16))
    }
}

#[inline(always)]
fn bytes_at<const N: usize>(block: &[u8], at: usize) -> &[u8; N] {
    block[at..at + N].try_into().expect("the slice has N bytes")
}

#[inline(always)]
fn word_at(block: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(*bytes_at(block, at))
}

#[inline(always)]
fn repeat_at(block: &[u8], at: usize, distance: u16) -> Repeat {
    let [here, before] =
        [at, at - usize::from(distance)].map(|at| bytes_at::<REACH>(block, at).as_chunks().0);
    let equal = (0..REACH / 16).fold(0, |equal, lane| {
        let same = u8x16::from_array(here[lane]).simd_eq(u8x16::from_array(before[lane]));
        equal | u64::from(same.to_bitmask()) << (16 * lane)
    });
    Repeat { length: pick(distance == 0, 0, equal.trailing_ones() as u16), distance }
}

/// Compares each cell with the last of its column. Cells too near the end to be compared are left out.
fn find_columns(block: &[u8], extras: Extras, cells: &mut Vec<Placed>) {
    let (mut input, mut seen, mut start) = (Input(block), Seen::new(), 0);
    cells.clear();
    while let Ok(Stored { key, .. }) = Stored::read(&mut input, extras) {
        let tail = start + LENGTHS + key.len() - KEY_TAIL;
        if tail + 2 * REACH > block.len() {
            break;
        }
        let family = start + LENGTHS + 2 + usize::from(u16::from_be_bytes([key[0], key[1]]));
        let last_bytes = word_at(block, tail - 8) >> (64 - 8 * (tail - family).min(8));
        let column = last_bytes.wrapping_mul(0xD6E8_FEB8_6659_FD93);
        let repeat = repeat_at(block, family, seen.distance(column, family));
        cells.push(Placed { start: start as u32, family: family as u32, column, repeat });
        start = block.len() - input.0.len();
    }
}

/// Looks for a cell that parted from its column's last at the same place, with the same two bytes.
///
/// As a pass of its own, its loads do not wait for those of `find_columns`.
fn find_values(block: &[u8], cells: &mut [Placed]) {
    let mut seen = Seen::new();
    for cell in cells {
        let (family, shared) = (cell.family as usize, cell.repeat.length);
        let next_bytes = u16::from_le_bytes(*bytes_at(block, family + usize::from(shared)));
        let key = cell.column ^ u64::from(next_bytes) << 24 ^ u64::from(shared);
        let other = repeat_at(block, family, seen.distance(key, family));
        cell.repeat = pick(other.length > shared, other, cell.repeat);
    }
}

fn emit(block: &[u8], cells: &[Placed], out: &mut [u8]) -> usize {
    let mut preamble = Vec::new();
    put_varint(&mut preamble, block.len());
    out[..preamble.len()].copy_from_slice(&preamble);
    let mut output = Output { block, done: 0, out, end: preamble.len() };
    let (mut seen, mut previous) = (Seen::new(), 0);
    for cell in cells {
        let start = cell.start as usize;
        let lengths = word_at(block, start);
        let distance = seen.distance(lengths, start);
        let head = repeat_at(block, start, distance);
        let row = repeat_at(block, start + LENGTHS, (start - previous) as u16);
        // A copy that ends inside the row would save less than the row's own copy does.
        let length =
            pick(head.length >= LENGTHS as u16 + row.length, head.length, head.length.min(LENGTHS as u16));
        output.copy(start, Repeat { length, distance });
        output.copy(start + LENGTHS, row);
        output.copy(cell.family as usize, cell.repeat);
        previous = start;
    }
    if output.done < block.len() {
        output.any_literal(block.len() - output.done);
    }
    output.end
}

/// Writes a fixed number of bytes whatever it needs, and then moves `end` past those that count.
struct Output<'a> {
    block: &'a [u8],
    /// How much of `block` is written.
    done: usize,
    out: &'a mut [u8],
    end: usize,
}

impl Output<'_> {
    /// Writes the bytes up to `at`, and the repeat there, unless it is too short to pay.
    #[inline(always)]
    fn copy(&mut self, at: usize, repeat: Repeat) {
        let (start, end) = (at.max(self.done), at + usize::from(repeat.length));
        let pays = end >= start + 4;
        self.literal(pick(pays, start - self.done, 0));
        let (length, distance) = (end.wrapping_sub(start) as u32, u32::from(repeat.distance));
        let is_short = (length < 12) & (distance < 2048);
        let short = 1 | length.wrapping_sub(4) << 2 | (distance >> 8) << 5;
        let tag = pick(is_short, short, 2 | length.wrapping_sub(1) << 2);
        self.put_tag(tag | distance << 8, pick(pays, 3 - usize::from(is_short), 0));
        self.done = pick(pays, end, self.done);
    }

    #[inline(always)]
    fn literal(&mut self, length: usize) {
        if length > SHORT_LITERAL {
            return self.any_literal(length);
        }
        let room = &mut self.out[self.end..self.end + 1 + SHORT_LITERAL];
        room[0] = (length as u8).wrapping_sub(1) << 2;
        room[1..].copy_from_slice(bytes_at::<SHORT_LITERAL>(self.block, self.done));
        self.end += length + usize::from(length > 0);
    }

    /// Of 1 byte to 16 MiB.
    #[inline(always)]
    fn any_literal(&mut self, length: usize) {
        match length as u32 - 1 {
            stated @ ..60 => self.put_tag(stated << 2, 1),
            stated @ ..256 => self.put_tag(60 << 2 | stated << 8, 2),
            stated => self.put_tag(62 << 2 | stated << 8, 4),
        }
        self.out[self.end..][..length].copy_from_slice(&self.block[self.done..][..length]);
        self.end += length;
    }

    #[inline(always)]
    fn put_tag(&mut self, tag: u32, size: usize) {
        self.out[self.end..self.end + 4].copy_from_slice(&tag.to_le_bytes());
        self.end += size;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cell::{Cell, Kind};
    use crate::codec::Compressor;
    use crate::layout::PlainBlock;

    struct Chance(u64);

    impl Chance {
        fn below(&mut self, limit: usize) -> usize {
            self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (self.0 >> 33) as usize % limit
        }

        fn bytes(&mut self, longest: usize, alphabet: usize) -> Vec<u8> {
            (0..self.below(longest + 1)).map(|_| self.below(alphabet) as u8).collect()
        }
    }

    fn random_block(chance: &mut Chance, extras: Extras) -> Vec<u8> {
        let mut block = PlainBlock::new(b"f", extras);
        let [row, qualifier, value] = [(); 3].map(|()| [0, 3, 12, 70, 300, 70_000][chance.below(6)]);
        let (alphabet, size) = ([1, 2, 256][chance.below(3)], 1 << chance.below(18));
        while block.cells().len() < size {
            block.set_row(&[vec![1], chance.bytes(row.min(32_766), alphabet)].concat());
            for _ in 0..=chance.below(4) {
                let [qualifier, value, tags] = [qualifier, value, 9].map(|most| chance.bytes(most, alphabet));
                let timestamp = chance.below(3) as i64;
                block.push(&Cell {
                    qualifier: &qualifier,
                    timestamp,
                    kind: Kind::Put,
                    value: &value,
                    tags: &tags,
                });
            }
        }
        block.cells().into()
    }

    #[test]
    fn another_decoder_gives_any_block_back() {
        for seed in 0..1500 {
            let extras = Extras { tags: seed % 2 == 0, ..Extras::default() };
            let (block, mut cells) = (random_block(&mut Chance(seed), extras), Vec::new());
            let mut out = vec![0; Compressor::bound(block.len())];
            find_columns(&block, extras, &mut cells);
            find_values(&block, &mut cells);
            let size = emit(&block, &cells, &mut out);
            let decoded = snap::raw::Decoder::new().decompress_vec(&out[..size]);
            assert!(decoded.is_ok_and(|decoded| decoded == block), "seed {seed}");
        }
    }

    #[test]
    fn the_general_compressor_takes_over_when_values_start_to_repeat_inside() {
        let (mut block, mut chance) = (PlainBlock::new(b"f", Extras::default()), Chance(1));
        for row in 0..300u64 {
            block.set_row(&row.to_be_bytes());
            let value = chance.bytes(8, 256).repeat(20);
            block.push(&Cell { qualifier: b"q", timestamp: 1, kind: Kind::Put, value: &value, tags: &[] });
        }
        let (mut snappy, mut out) = (Snappy::new(Extras::default()), vec![0; 1 << 17]);
        (snappy.ratio, snappy.blocks_until_trial) = (Some(0.4), BLOCKS_PER_TRIAL);
        let size = snappy.compress_cells(block.cells(), &mut out).unwrap();
        assert_eq!((size, snappy.ratio), (snappy.compress(block.cells(), &mut out).unwrap(), None));
    }
}
