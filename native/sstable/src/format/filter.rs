//! Filter.db: a bloom filter of partition keys.
//!
//! ```text
//! i32 hash count, i32 count of 64-bit words, the bits (bit i is in byte i / 8, low bit first)
//! ```

use std::f64::consts::LN_2;

use crate::bytes::{Cursor, Get, Put};
use crate::token::murmur3;
use crate::{Error, Result};

const MOST_BITS_PER_KEY: f64 = 20.0;

/// The filter's size depends on the number of keys, so their hashes wait until the file ends.
#[derive(Default)]
pub struct FilterBuilder(Vec<(i64, i64)>);

impl FilterBuilder {
    pub fn add(&mut self, key: &[u8]) {
        self.0.push(murmur3(key));
    }

    pub fn finish(self, false_positive_chance: f64) -> Vec<u8> {
        let per_key = (-false_positive_chance.ln() / (LN_2 * LN_2)).ceil().clamp(2.0, MOST_BITS_PER_KEY);
        let best = (per_key * LN_2).round() as i32;
        let chance = |hashes: i32| (1.0 - (-f64::from(hashes) / per_key).exp()).powi(hashes);
        let hashes = (1..best).find(|&hashes| chance(hashes) <= false_positive_chance).unwrap_or(best);
        let words = (self.0.len() * per_key as usize).div_ceil(64).max(1);

        let mut out = Vec::new();
        out.i32(hashes);
        out.i32(words as i32);
        out.resize(8 + 8 * words, 0);
        let bits = &mut out[8..];
        for hash in self.0 {
            positions(hash, hashes, bits.len()).for_each(|bit| bits[bit / 8] |= 1 << (bit % 8));
        }
        out
    }
}

#[inline]
fn positions((step, base): (i64, i64), hashes: i32, bytes: usize) -> impl Iterator<Item = usize> {
    let hash = move |nth| base.wrapping_add(step.wrapping_mul(nth));
    (0..i64::from(hashes)).map(move |nth| (hash(nth).unsigned_abs() % (8 * bytes as u64)) as usize)
}

pub struct Filter<'a> {
    hashes: i32,
    bits: &'a [u8],
}

impl<'a> Filter<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut input = Cursor(bytes);
        let (hashes, words) = (input.i32()?, input.i32()?);
        if !(1..=64).contains(&hashes) || words < 1 || input.0.len() != 8 * words as usize {
            return Err(Error::Corrupt("Filter.db is not the size that it states".into()));
        }
        Ok(Self { hashes, bits: input.0 })
    }

    pub fn may_contain(&self, key: &[u8]) -> bool {
        positions(murmur3(key), self.hashes, self.bits.len())
            .all(|bit| self.bits[bit / 8] >> (bit % 8) & 1 == 1)
    }
}
