//! Tokens, and the hashes that filters and key counts are built on.

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Partitioner {
    Murmur3,
    Random,
}

impl Partitioner {
    pub fn parse(class: &str) -> Result<Self> {
        [Self::Murmur3, Self::Random]
            .into_iter()
            .find(|known| known.class() == class)
            .ok_or_else(|| Error::Unsupported(format!("the partitioner {class:?}")))
    }

    pub fn class(self) -> &'static str {
        match self {
            Self::Murmur3 => "org.apache.cassandra.dht.Murmur3Partitioner",
            Self::Random => "org.apache.cassandra.dht.RandomPartitioner",
        }
    }

    pub fn token(self, key: &[u8]) -> i128 {
        match self {
            Self::Murmur3 => match murmur3(key).0 {
                i64::MIN => i64::MAX.into(),
                hash => hash.into(),
            },
            Self::Random => i128::from_be_bytes(md5::compute(key).0).saturating_abs(),
        }
    }

    /// How many bytes `put_token` writes.
    pub fn width(self) -> usize {
        match self {
            Self::Murmur3 => 8,
            Self::Random => 16,
        }
    }

    /// Appends the key's token as bytes that sort as tokens do.
    pub fn put_token(self, key: &[u8], out: &mut Vec<u8>) {
        let token = self.token(key);
        match self {
            Self::Murmur3 => out.extend_from_slice(&(token as i64 ^ i64::MIN).to_be_bytes()),
            Self::Random => out.extend_from_slice(&token.to_be_bytes()),
        }
    }
}

/// Cassandra's hashes read a key's last bytes as signed, so no stock implementation gives their values.
#[inline]
fn signed_tail(tail: &[u8]) -> u64 {
    tail.iter().enumerate().fold(0, |word, (at, &byte)| word ^ (i64::from(byte as i8) << (8 * at)) as u64)
}

/// MurmurHash3, x64, 128 bits, seed 0.
pub fn murmur3(key: &[u8]) -> (i64, i64) {
    const C1: u64 = 0x87c3_7b91_1142_53d5;
    const C2: u64 = 0x4cf5_ad43_2745_937f;
    let mix_low = |word: u64| word.wrapping_mul(C1).rotate_left(31).wrapping_mul(C2);
    let mix_high = |word: u64| word.wrapping_mul(C2).rotate_left(33).wrapping_mul(C1);
    let avalanche = |mut hash: u64| {
        hash = (hash ^ hash >> 33).wrapping_mul(0xff51_afd7_ed55_8ccd);
        hash = (hash ^ hash >> 33).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
        hash ^ hash >> 33
    };

    let (mut low, mut high) = (0u64, 0u64);
    let (blocks, tail) = key.as_chunks::<16>();
    for block in blocks {
        let words = u128::from_le_bytes(*block);
        low = (low ^ mix_low(words as u64)).rotate_left(27).wrapping_add(high);
        low = low.wrapping_mul(5).wrapping_add(0x52dc_e729);
        high = (high ^ mix_high((words >> 64) as u64)).rotate_left(31).wrapping_add(low);
        high = high.wrapping_mul(5).wrapping_add(0x3849_5ab5);
    }
    let (tail_low, tail_high) = tail.split_at(tail.len().min(8));
    low ^= mix_low(signed_tail(tail_low)) ^ key.len() as u64;
    high ^= mix_high(signed_tail(tail_high)) ^ key.len() as u64;
    low = low.wrapping_add(high);
    high = avalanche(high.wrapping_add(low));
    low = avalanche(low).wrapping_add(high);
    (low as i64, high.wrapping_add(low) as i64)
}

/// MurmurHash2, 64 bits, seed 0.
pub fn murmur2(key: &[u8]) -> u64 {
    const M: u64 = 0xc6a4_a793_5bd1_e995;
    let scramble = |word: u64| word ^ word >> 47;
    let (words, tail) = key.as_chunks::<8>();
    let mut hash = words.iter().fold(M.wrapping_mul(key.len() as u64), |hash, word| {
        (hash ^ scramble(u64::from_le_bytes(*word).wrapping_mul(M)).wrapping_mul(M)).wrapping_mul(M)
    });
    if !tail.is_empty() {
        hash = (hash ^ signed_tail(tail)).wrapping_mul(M);
    }
    scramble(scramble(hash).wrapping_mul(M))
}
