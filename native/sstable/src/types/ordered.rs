//! Values as bytes that sort as Cassandra's comparators do.
//!
//! No value's bytes are a prefix of another's, so they can be joined, and inverted to sort descending.

use num_bigint::{BigInt, Sign};

use super::{Declared, Scalar, Type};
use crate::Result;
use crate::bytes::{Cursor, Get, Put, cut_short};

pub fn put(kind: &Type, value: &[u8], out: &mut Vec<u8>) -> Result<()> {
    if let Type::Scalar(scalar) = kind {
        return put_scalar(*scalar, value, out);
    }
    for (kind, part) in kind.parts(value)? {
        out.push(part.is_some().into());
        part.map(|part| put(kind, part, out)).transpose()?;
    }
    out.push(0);
    Ok(())
}

pub fn put_clustering(declared: &Declared, value: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    put(&declared.kind, value, out)?;
    if declared.descending {
        invert(&mut out[start..]);
    }
    Ok(())
}

fn invert(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

/// Each zero byte becomes 00 FF, and 00 00 ends the value.
#[inline]
pub fn put_escaped(mut bytes: &[u8], out: &mut Vec<u8>) {
    while let Some(zero) = memchr::memchr(0, bytes) {
        out.extend_from_slice(&bytes[..=zero]);
        out.push(0xff);
        bytes = &bytes[zero + 1..];
    }
    out.extend_from_slice(bytes);
    out.extend_from_slice(&[0, 0]);
}

/// Appends the value that `put_escaped` wrote at the start of `escaped`, and returns what follows it.
#[inline]
pub fn unescape<'a>(mut escaped: &'a [u8], out: &mut Vec<u8>) -> Option<&'a [u8]> {
    loop {
        let zero = memchr::memchr(0, escaped)?;
        let ended = *escaped.get(zero + 1)? == 0;
        out.extend_from_slice(&escaped[..zero + usize::from(!ended)]);
        escaped = &escaped[zero + 2..];
        if ended {
            return Some(escaped);
        }
    }
}

fn put_scalar(scalar: Scalar, value: &[u8], out: &mut Vec<u8>) -> Result<()> {
    use Scalar::*;
    let start = out.len();
    let negative = value.first().is_some_and(|&first| first >= 0x80);
    match scalar {
        Ascii | Text | Blob | Inet | Duration => put_escaped(value, out),
        Boolean | Date | Time => out.extend_from_slice(value),
        Float | Double if negative => out.extend(value.iter().map(|byte| !byte)),
        Tinyint | Smallint | Int | Bigint | Timestamp | Float | Double => {
            out.extend_from_slice(value);
            *out.get_mut(start).ok_or_else(cut_short)? ^= 0x80;
        }
        Varint => {
            let length = value.len() as i32;
            out.i32(if negative { -length } else { length } ^ i32::MIN);
            out.extend_from_slice(value);
        }
        Decimal => put_decimal(value, out)?,
        Uuid | Timeuuid => {
            let mut input = Cursor(value);
            let (high, low) = (input.i64()? as u64, input.i64()? as u64);
            let version = (high >> 12 & 0xf) as u8;
            out.push(version);
            let time = high << 48 | (high << 16 & 0xffff_0000_0000) | high >> 32;
            out.i64(if version == 1 { time } else { high } as i64);
            // A timeuuid compares its last eight bytes as signed ones.
            out.i64(if scalar == Timeuuid { low ^ 0x8080_8080_8080_8080 } else { low } as i64);
        }
    }
    Ok(())
}

/// The sign, the position of the first digit, then the digits less trailing zeros: 1.0 equals 1.00.
fn put_decimal(value: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let mut input = Cursor(value);
    let scale = input.i32()?;
    let (sign, magnitude) = BigInt::from_signed_bytes_be(input.0).into_parts();
    out.push(sign as u8);
    if sign != Sign::NoSign {
        let (start, digits) = (out.len(), magnitude.to_string());
        out.i64((digits.len() as i64 - i64::from(scale)) ^ i64::MIN);
        out.extend_from_slice(digits.trim_end_matches('0').as_bytes());
        out.push(0);
        if sign == Sign::Minus {
            invert(&mut out[start..]);
        }
    }
    Ok(())
}
