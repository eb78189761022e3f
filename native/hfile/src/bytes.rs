//! Integers and byte strings as Hadoop and HBase write them. Fixed-size integers are big-endian.

use std::fmt::Write;

pub use runs::compare::{common_prefix, compare, same};
pub use runs::copy::{append, assign};

use crate::error::{Error, Result, corrupt};

/// HBase's `\xNN` notation.
pub fn printable(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for &byte in bytes {
        if (b' '..=b'~').contains(&byte) && byte != b'\\' {
            text.push(byte.into());
        } else {
            write!(text, "\\x{byte:02X}").expect("a String takes any write");
        }
    }
    text
}

/// Like `printable`, but short enough for a message.
pub fn abridged(bytes: &[u8]) -> String {
    const SHOWN: usize = 120;
    if bytes.len() > SHOWN { printable(&bytes[..SHOWN]) + "..." } else { printable(bytes) }
}

/// Seven bits a byte, low bits first.
#[inline(always)]
pub(crate) fn put_varint(out: &mut Vec<u8>, mut value: usize) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Bytes after their length as a Hadoop vlong: one byte up to 127, else a byte count and the bytes.
pub(crate) fn put_sized(out: &mut Vec<u8>, bytes: &[u8]) {
    let length = bytes.len() as u64;
    if length < 0x80 {
        out.push(length as u8);
    } else {
        let width = 8 - length.leading_zeros() as usize / 8;
        out.push((-112 - width as i8) as u8);
        out.extend(&length.to_be_bytes()[8 - width..]);
    }
    out.extend(bytes);
}

/// Reads from the front of untrusted bytes.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a>(pub &'a [u8]);

#[cold]
fn truncated() -> Error {
    corrupt("a length points past the end of its block")
}

impl<'a> Input<'a> {
    #[inline(always)]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let (taken, rest) = self.0.split_at_checked(length).ok_or_else(truncated)?;
        self.0 = rest;
        Ok(taken)
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk().ok_or_else(truncated)?;
        self.0 = rest;
        Ok(*taken)
    }

    #[inline(always)]
    pub fn u8(&mut self) -> Result<u8> {
        Ok(self.array::<1>()?[0])
    }

    #[inline(always)]
    pub fn u16(&mut self) -> Result<usize> {
        Ok(u16::from_be_bytes(self.array()?).into())
    }

    #[inline(always)]
    pub fn u32(&mut self) -> Result<usize> {
        Ok(u32::from_be_bytes(self.array()?) as usize)
    }

    #[inline(always)]
    pub fn u64(&mut self) -> Result<u64> {
        Ok(u64::from_be_bytes(self.array()?))
    }

    #[inline(always)]
    pub fn varint(&mut self) -> Result<usize> {
        let mut value = 0;
        for shift in [0, 7, 14, 21, 28] {
            let byte = self.u8()?;
            value |= usize::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(corrupt("a length has more than five bytes"))
    }

    /// A Hadoop vlong that is not negative.
    #[inline(always)]
    pub fn vlong(&mut self) -> Result<u64> {
        match self.u8()? as i8 {
            small @ 0.. => Ok(small as u64),
            marker @ -120..=-113 => Ok(self
                .take((-112 - marker) as usize)?
                .iter()
                .fold(0, |sum, &byte| sum << 8 | u64::from(byte))),
            _ => Err(corrupt("a length or sequence id is negative")),
        }
    }

    /// A family together with its length byte.
    pub fn family(&mut self) -> Result<&'a [u8]> {
        let length = Input(self.0).u8()?;
        self.take(1 + usize::from(length))
    }

    /// What `put_sized` wrote.
    pub fn sized(&mut self) -> Result<&'a [u8]> {
        let length = self.vlong()?;
        self.take(length as usize)
    }
}
