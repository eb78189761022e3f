//! Big-endian numbers and Cassandra's vints, whose first byte has a leading 1 bit for each further byte.

use crate::{Error, Result};

pub trait Put {
    fn u16(&mut self, value: u16);
    fn i32(&mut self, value: i32);
    fn i64(&mut self, value: i64);
    fn f64(&mut self, value: f64);
    fn vint(&mut self, value: u64);
    fn signed_vint(&mut self, value: i64);
    fn with_u16_length(&mut self, bytes: &[u8]);
    fn with_i32_length(&mut self, bytes: &[u8]);
    fn with_vint_length(&mut self, bytes: &[u8]);
}

impl Put for Vec<u8> {
    fn u16(&mut self, value: u16) {
        self.extend_from_slice(&value.to_be_bytes());
    }

    fn i32(&mut self, value: i32) {
        self.extend_from_slice(&value.to_be_bytes());
    }

    fn i64(&mut self, value: i64) {
        self.extend_from_slice(&value.to_be_bytes());
    }

    fn f64(&mut self, value: f64) {
        self.extend_from_slice(&value.to_be_bytes());
    }

    #[inline]
    fn vint(&mut self, value: u64) {
        if value < 0x80 {
            return self.push(value as u8);
        }
        let further = vint_size(value) - 1;
        let high = if further == 8 { 0 } else { (value >> (8 * further)) as u8 };
        self.push((0xff00u16 >> further) as u8 | high);
        self.extend_from_slice(&value.to_be_bytes()[8 - further..]);
    }

    fn signed_vint(&mut self, value: i64) {
        self.vint(((value << 1) ^ (value >> 63)) as u64);
    }

    fn with_u16_length(&mut self, bytes: &[u8]) {
        self.u16(bytes.len() as u16);
        self.extend_from_slice(bytes);
    }

    fn with_i32_length(&mut self, bytes: &[u8]) {
        self.i32(bytes.len() as i32);
        self.extend_from_slice(bytes);
    }

    #[inline]
    fn with_vint_length(&mut self, bytes: &[u8]) {
        self.vint(bytes.len() as u64);
        self.extend_from_slice(bytes);
    }
}

#[inline]
pub fn vint_size(value: u64) -> usize {
    (64 - (value | 1).leading_zeros() as usize).div_ceil(7).min(9)
}

/// Appends what `write` appends, after its length as a vint.
#[inline]
pub fn vint_framed<T>(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    let at = out.len();
    out.push(0);
    let result = write(out);
    match out.len() - at - 1 {
        short @ ..0x80 => out[at] = short as u8,
        long => {
            let mut length = Vec::with_capacity(9);
            length.vint(long as u64);
            out.splice(at..=at, length);
        }
    }
    result
}

/// Appends what `write` appends, after its length as an i32.
pub fn i32_framed<T>(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    let at = out.len();
    out.i32(0);
    let result = write(out);
    let length = (out.len() - at - 4) as i32;
    out[at..at + 4].copy_from_slice(&length.to_be_bytes());
    result
}

/// Somewhere to read from. Running out of bytes is an error, never a panic.
pub trait Get {
    fn take(&mut self, count: usize) -> Result<&[u8]>;

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N)?.try_into().expect("take gives N bytes"))
    }

    #[inline]
    fn u8(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    fn i32(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    fn i64(&mut self) -> Result<i64> {
        self.array().map(i64::from_be_bytes)
    }

    #[inline]
    fn vint(&mut self) -> Result<u64> {
        let first = self.u8()?;
        if first < 0x80 {
            return Ok(first.into());
        }
        let further = first.leading_ones() as usize;
        let high = u64::from(first) & (0xff >> further);
        Ok(self.take(further)?.iter().fold(high, |value, &byte| value << 8 | u64::from(byte)))
    }

    fn signed_vint(&mut self) -> Result<i64> {
        self.vint().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    fn after_u16_length(&mut self) -> Result<&[u8]> {
        let length = self.u16()?;
        self.take(length.into())
    }

    fn after_vint_length(&mut self) -> Result<&[u8]> {
        let length = self.vint()?;
        self.take(length as usize)
    }
}

pub fn cut_short() -> Error {
    Error::Corrupt("it ends too early".into())
}

/// Reads from a slice. Its own methods return bytes that outlive it.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub fn slice(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(cut_short)
    }

    #[inline]
    pub fn vint_slice(&mut self) -> Result<&'a [u8]> {
        let length = self.vint()?;
        self.slice(length as usize)
    }

    /// A value after an i32 length, which is negative for null.
    pub fn nullable_slice(&mut self) -> Result<Option<&'a [u8]>> {
        usize::try_from(self.i32()?).ok().map(|length| self.slice(length)).transpose()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Get for Cursor<'_> {
    #[inline]
    fn take(&mut self, count: usize) -> Result<&[u8]> {
        self.slice(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vints_have_cassandras_bytes() {
        let cases: [(u64, &[u8]); 5] = [
            (127, &[0x7f]),
            (128, &[0x80, 0x80]),
            (16384, &[0xc0, 0x40, 0x00]),
            ((1 << 56) - 1, &[0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff]),
            (u64::MAX, &[0xff; 9]),
        ];
        for (value, bytes) in cases {
            let mut out = Vec::new();
            out.vint(value);
            assert_eq!(out, bytes);
            assert_eq!(Cursor(bytes).vint().unwrap(), value);
        }
    }
}
