//! Values as people read them, for messages and `inspect`.

use std::net::IpAddr;

use arrow_array::temporal_conversions::{date32_to_datetime, time64ns_to_time, timestamp_ms_to_datetime};
use num_bigint::BigInt;

use super::{Scalar, Type};
use crate::bytes::{Cursor, Get};

impl Type {
    /// Bytes that are no value of this type come out as a blob would.
    pub fn render(&self, value: &[u8]) -> String {
        self.try_render(value).unwrap_or_else(|| format!("0x{}", hex::encode(value)))
    }

    /// As `render`, with text in quotes and its control characters escaped.
    pub fn quote(&self, value: &[u8]) -> String {
        match self {
            Self::Scalar(Scalar::Text | Scalar::Ascii) => format!("{:?}", self.render(value)),
            _ => self.render(value),
        }
    }

    fn try_render(&self, value: &[u8]) -> Option<String> {
        if let Self::Scalar(scalar) = self {
            return render_scalar(*scalar, value);
        }
        let parts = self.parts(value).ok()?.into_iter();
        let parts: Vec<_> = parts.map(|(kind, part)| part.map_or("null".into(), |v| kind.quote(v))).collect();
        let pairs = |pairs: Vec<String>| format!("{{{}}}", pairs.join(", "));
        Some(match self {
            Self::Map(_) => pairs(parts.chunks(2).map(|entry| entry.join(": ")).collect()),
            Self::User { names, .. } => {
                pairs(names.iter().zip(parts).map(|(name, part)| format!("{name:?}: {part}")).collect())
            }
            _ => format!("[{}]", parts.join(", ")),
        })
    }
}

fn render_scalar(scalar: Scalar, value: &[u8]) -> Option<String> {
    use Scalar::*;
    let mut input = Cursor(value);
    Some(match scalar {
        Ascii | Text => str::from_utf8(value).ok()?.into(),
        Blob => return None,
        Boolean => (input.u8().ok()? != 0).to_string(),
        Tinyint | Smallint | Int | Bigint | Varint if value.is_empty() => return None,
        Tinyint | Smallint | Int | Bigint | Varint => BigInt::from_signed_bytes_be(value).to_string(),
        Float => format!("{:?}", f32::from_be_bytes(value.try_into().ok()?)),
        Double => format!("{:?}", f64::from_be_bytes(value.try_into().ok()?)),
        Decimal => render_decimal(input.i32().ok()?, &BigInt::from_signed_bytes_be(input.0)),
        Date => date32_to_datetime(input.i32().ok()? ^ i32::MIN)?.date().to_string(),
        Time => time64ns_to_time(input.i64().ok()?)?.to_string(),
        Timestamp => format!("{:?}Z", timestamp_ms_to_datetime(input.i64().ok()?)?),
        Duration => {
            let parts = [input.signed_vint().ok()?, input.signed_vint().ok()?, input.signed_vint().ok()?];
            let [months, days, nanos] = parts.map(i64::unsigned_abs);
            format!("{}{months}mo{days}d{nanos}ns", if parts.iter().any(|&part| part < 0) { "-" } else { "" })
        }
        Inet => match value.len() {
            4 => IpAddr::from(input.array::<4>().ok()?).to_string(),
            _ => IpAddr::from(input.array::<16>().ok()?).to_string(),
        },
        Uuid | Timeuuid => {
            let groups = [4, 2, 2, 2, 6].into_iter().map(|size| input.slice(size).ok().map(hex::encode));
            groups.collect::<Option<Vec<_>>>()?.join("-")
        }
    })
}

fn render_decimal(scale: i32, unscaled: &BigInt) -> String {
    match usize::try_from(scale) {
        Ok(0) => unscaled.to_string(),
        Ok(places @ ..100) => {
            let digits = format!("{:0>width$}", unscaled.magnitude().to_string(), width = places + 1);
            let (whole, fraction) = digits.split_at(digits.len() - places);
            format!("{}{whole}.{fraction}", if *unscaled < BigInt::ZERO { "-" } else { "" })
        }
        _ => format!("{unscaled}E{}", -i64::from(scale)),
    }
}
