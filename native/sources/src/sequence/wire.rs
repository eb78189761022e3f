//! The integers of Hadoop and of protobuf.

use super::{Error, MAX_UNIT, Result, corrupt};

/// Reads from the front of untrusted bytes.
#[derive(Clone, Copy)]
pub struct Wire<'a>(pub &'a [u8]);

impl<'a> Wire<'a> {
    #[inline(always)]
    pub fn take(&mut self, length: i64) -> Result<&'a [u8]> {
        match usize::try_from(length) {
            Ok(length @ ..=MAX_UNIT) => self.0.split_off(..length).ok_or(Error::Short),
            Ok(_) => Err(Error::TooLarge),
            Err(_) => Err(corrupt("a length is negative")),
        }
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N as i64)?.try_into().expect("N bytes were taken"))
    }

    #[inline(always)]
    pub fn int(&mut self) -> Result<i64> {
        Ok(i32::from_be_bytes(self.array()?).into())
    }

    pub fn after_int(&mut self) -> Result<&'a [u8]> {
        self.int().and_then(|length| self.take(length))
    }

    /// One byte from -112 to 127, or else a byte for the sign and width, and then the magnitude.
    #[inline(always)]
    pub fn vlong(&mut self) -> Result<i64> {
        let first = i64::from(self.array::<1>()?[0] as i8);
        let (width, sign) = match first {
            -112.. => return Ok(first),
            -120.. => (-112 - first, 0),
            _ => (-120 - first, -1),
        };
        Ok(self.take(width)?.iter().fold(0, |sum, &byte| sum << 8 | i64::from(byte)) ^ sign)
    }

    pub fn after_vlong(&mut self) -> Result<&'a [u8]> {
        self.vlong().and_then(|length| self.take(length))
    }

    #[inline(always)]
    pub fn varint(&mut self) -> Result<i64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let [byte] = self.array()?;
            value |= i64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(corrupt("a number has more than ten bytes"))
    }

    #[inline(always)]
    pub fn after_varint(&mut self) -> Result<&'a [u8]> {
        let length = self.varint()?;
        self.take(length)
    }

    pub fn end(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(corrupt("a length is at odds with what follows it")) }
    }
}

#[inline(always)]
pub fn put_int(out: &mut Vec<u8>, value: usize) {
    out.extend((value as u32).to_be_bytes());
}

pub fn put_vlong(out: &mut Vec<u8>, value: usize) {
    let digits = &(value as u64).to_be_bytes()[(value as u64).leading_zeros().min(63) as usize / 8..];
    if value > 127 {
        out.push((-112 - digits.len() as i8) as u8);
    }
    out.extend(digits);
}

#[inline(always)]
pub fn put_varint(out: &mut Vec<u8>, value: u64) {
    if value < 0x80 { out.push(value as u8) } else { prost::encoding::encode_varint(value, out) }
}
