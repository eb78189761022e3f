//! Hash prefixes and bucket numbers, as Java programs compute them.

use crate::encoding::write_hex;
use crate::plan::{Hash, Modulo, Salt};

/// `String.hashCode`, which runs over UTF-16.
fn java_hash(text: &[u8]) -> i32 {
    let step = |hash: i32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
    if text.is_ascii() {
        return text.iter().map(|byte| u16::from(*byte)).fold(0, step);
    }
    String::from_utf8_lossy(text).encode_utf16().fold(0, step)
}

impl Salt {
    pub(crate) fn write(&self, input: &[u8], out: &mut Vec<u8>) {
        let widen = |word: u32| (u128::from(word) << 96).to_be_bytes();
        let digest = match self.hash {
            Hash::Md5 => md5::compute(input).0,
            Hash::Murmur3 => widen(mur3::murmurhash3_x86_32(input, 0)),
            Hash::Crc32 => widen(crc32fast::hash(input)),
            Hash::JavaHash => widen(java_hash(input) as u32),
        };
        let start = out.len();
        let Some(buckets) = self.buckets else {
            if self.text {
                write_hex(&digest[..self.length.div_ceil(2)], out);
                out.truncate(start + self.length);
            } else {
                out.extend_from_slice(&digest[..self.length]);
            }
            return;
        };
        let word = i32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]);
        let mut bucket = match (self.hash, self.modulo) {
            // Java's CRC32 is a long that is never negative.
            (Hash::Crc32, Modulo::Abs | Modulo::Floor) => word as u32 % buckets,
            (_, Modulo::Abs) => word.unsigned_abs() % buckets,
            (_, Modulo::Mask) => (word & i32::MAX) as u32 % buckets,
            (_, Modulo::Floor) => word.rem_euclid(buckets as i32) as u32,
        };
        out.resize(start + self.length, 0);
        for place in out[start..].iter_mut().rev() {
            (*place, bucket) = if self.text {
                (b'0' + (bucket % 10) as u8, bucket / 10)
            } else {
                (bucket as u8, bucket >> 8)
            };
        }
    }
}
