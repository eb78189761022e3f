//! The bytes that HBase stores for a value.

use std::cmp::Ordering;

use arrow_schema::{DataType, TimeUnit};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::number::{self, Decimal};
use crate::text::{self, shown};
use crate::time::{self, Unit};
use crate::value::Value;
use crate::{Cause, Dialect};

#[derive(Clone, Copy, PartialEq, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    Text,
    #[default]
    Binary,
    Hex,
    Base64,
    Escaped,
    Json,
    Iso,
    Long,
    Int,
    Short,
    Byte,
    Float,
    Double,
    Boolean,
    Decimal,
    OrderedLong,
    OrderedInt,
    OrderedFloat,
    OrderedDouble,
    EpochDays,
    EpochSeconds,
    EpochMillis,
    EpochMicros,
    EpochNanos,
}

/// Bits that sort as the floats do, with every NaN last.
pub fn ordered_double(number: f64) -> u64 {
    let bits = if number.is_nan() { f64::NAN } else { number }.to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

fn ordered_float(number: f32) -> u32 {
    let bits = if number.is_nan() { f32::NAN } else { number }.to_bits();
    bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)
}

/// A big-endian two's complement integer of 1 to 8 bytes.
pub(crate) fn signed(bytes: &[u8]) -> i64 {
    bytes[1..].iter().fold(i64::from(bytes[0] as i8), |sum, byte| sum << 8 | i64::from(*byte))
}

impl Encoding {
    /// The encoding of a type that Java has a convention for.
    pub fn conventional(data_type: &DataType) -> Option<Self> {
        use DataType as T;
        Some(match data_type {
            T::Utf8 | T::LargeUtf8 | T::Utf8View => Self::Text,
            T::Binary | T::LargeBinary | T::BinaryView | T::FixedSizeBinary(_) => Self::Binary,
            T::Int64 => Self::Long,
            T::Int32 => Self::Int,
            T::Int16 => Self::Short,
            T::Float32 => Self::Float,
            T::Float64 => Self::Double,
            T::Boolean => Self::Boolean,
            T::Decimal32(..) | T::Decimal64(..) | T::Decimal128(..) | T::Decimal256(..) => Self::Decimal,
            T::Date32 | T::Date64 | T::Timestamp(..) => Self::EpochMillis,
            T::Dictionary(_, values) => return Self::conventional(values),
            _ => return None,
        })
    }

    /// An encoding that holds every value of a type that has no convention.
    pub fn suggested(data_type: &DataType) -> Self {
        use DataType as T;
        match data_type {
            T::Int8 => Self::Byte,
            T::UInt8 => Self::Short,
            T::UInt16 => Self::Int,
            T::UInt32 | T::UInt64 => Self::Long,
            T::Float16 => Self::Float,
            T::Time32(_) | T::Time64(_) => Self::Iso,
            T::Duration(TimeUnit::Second | TimeUnit::Millisecond) => Self::EpochMillis,
            T::Duration(_) => Self::EpochNanos,
            T::Dictionary(_, values) => Self::suggested(values),
            _ => Self::Json,
        }
    }

    /// Whether empty text is a value of this encoding, and not the lack of one.
    pub(crate) fn takes_empty_text(self) -> bool {
        matches!(self, Self::Text | Self::Binary | Self::Hex | Self::Base64 | Self::Escaped)
    }

    fn unit(self) -> Option<Unit> {
        Some(match self {
            Self::EpochDays => Unit::Days,
            Self::EpochSeconds => Unit::Seconds,
            Self::EpochMillis => Unit::Millis,
            Self::EpochMicros => Unit::Micros,
            Self::EpochNanos => Unit::Nanos,
            _ => return None,
        })
    }

    /// Whether the bytes are a two's complement integer.
    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::Long | Self::Int | Self::Short | Self::Byte) || self.unit().is_some()
    }

    /// Appends the bytes of a value that is not null.
    #[inline]
    pub fn write(self, value: Value, dialect: &Dialect, out: &mut Vec<u8>) -> Result<(), Cause> {
        let long = || number::integer::<i64>(value, dialect, "a long");
        let int = || number::integer::<i32>(value, dialect, "an int");
        match self {
            Self::Text => text::write(value, out)?,
            Self::Json if let Value::Text(json) = value => {
                serde_json::from_slice::<IgnoredAny>(json)
                    .map_err(|_| format!("{} is not JSON", shown(value)))?;
                out.extend_from_slice(json);
            }
            Self::Json => text::write_json(value, out)?,
            Self::Iso => text::write(time::parse(value, dialect, None)?, out)?,
            Self::Binary | Self::Hex | Self::Base64 | Self::Escaped => self.write_binary(value, out)?,
            Self::Long => out.extend(long()?.to_be_bytes()),
            Self::Int => out.extend(int()?.to_be_bytes()),
            Self::Short => out.extend(number::integer::<i16>(value, dialect, "a short")?.to_be_bytes()),
            Self::Byte => out.extend(number::integer::<i8>(value, dialect, "a byte")?.to_be_bytes()),
            Self::Float => out.extend(number::float(value, dialect)?.to_be_bytes()),
            Self::Double => out.extend(number::double(value, dialect)?.to_be_bytes()),
            Self::Boolean => out.push(if number::boolean(value)? { 0xFF } else { 0 }),
            Self::Decimal => number::decimal(value, dialect)?.write(out),
            Self::OrderedLong => out.extend((long()? ^ i64::MIN).to_be_bytes()),
            Self::OrderedInt => out.extend((int()? ^ i32::MIN).to_be_bytes()),
            Self::OrderedFloat => out.extend(ordered_float(number::float(value, dialect)?).to_be_bytes()),
            Self::OrderedDouble => out.extend(ordered_double(number::double(value, dialect)?).to_be_bytes()),
            Self::EpochDays
            | Self::EpochSeconds
            | Self::EpochMillis
            | Self::EpochMicros
            | Self::EpochNanos => {
                let unit = self.unit().expect("an epoch encoding");
                let count = time::count(value, dialect, unit).map_err(|cause| {
                    match cause.ends_with("precision") {
                        true => format!(
                            "{cause}: state a finer unit, such as as = \"epoch_micros\" or \"epoch_nanos\""
                        ),
                        false => cause,
                    }
                })?;
                out.extend(count.to_be_bytes());
            }
        }
        Ok(())
    }

    /// Text is decoded to the bytes that it spells; bytes and integers are spelled as text.
    fn write_binary(self, value: Value, out: &mut Vec<u8>) -> Result<(), Cause> {
        let not = |what: &str| format!("{} is not {what}", shown(value));
        match (self, value) {
            (Self::Binary, Value::Text(bytes) | Value::Bytes(bytes)) => out.extend_from_slice(bytes),
            (Self::Hex, Value::Text(text)) => {
                let digits = text.strip_prefix(b"0x").or(text.strip_prefix(b"\\x")).unwrap_or(text);
                let start = out.len();
                out.resize(start + digits.len() / 2, 0);
                hex::decode_to_slice(digits, &mut out[start..]).map_err(|_| not("pairs of hex digits"))?;
            }
            (Self::Hex, Value::Bytes(bytes)) => write_hex(bytes, out),
            (Self::Hex, Value::Int(number)) => {
                out.extend_from_slice(format!("{:x}", number as u64).as_bytes())
            }
            (Self::Base64, Value::Text(text)) => {
                let url_safe = memchr::memchr2(b'-', b'_', text).is_some();
                let alphabet = if url_safe { &BASE64_URL_SAFE } else { &BASE64_STANDARD };
                alphabet.decode_vec(text, out).map_err(|_| not("base64"))?;
            }
            (Self::Base64, Value::Bytes(bytes)) => {
                out.extend_from_slice(BASE64_STANDARD.encode(bytes).as_bytes())
            }
            (Self::Escaped, Value::Text(text)) => unescape(text, out),
            (Self::Escaped, Value::Bytes(bytes)) => out.extend_from_slice(hfile::printable(bytes).as_bytes()),
            _ => return Err(not("text or bytes")),
        }
        Ok(())
    }

    /// Orders two values of this encoding by what they mean.
    pub(crate) fn compare(self, left: &[u8], right: &[u8]) -> Ordering {
        let meaning = match self {
            Self::Float | Self::Double => {
                ordered_double(floating(left)).cmp(&ordered_double(floating(right)))
            }
            Self::Decimal => stored_decimal(left).compare(stored_decimal(right)),
            _ if self.is_signed() => signed(left).cmp(&signed(right)),
            _ => Ordering::Equal,
        };
        meaning.then_with(|| left.cmp(right))
    }

    /// Appends the sum of values of this encoding. None if it overflows.
    pub(crate) fn sum<'a>(self, values: impl Iterator<Item = &'a [u8]>, out: &mut Vec<u8>) -> Option<()> {
        let total = match self {
            Self::Float | Self::Double => {
                let mut finite = true;
                let total = values.map(floating).inspect(|term| finite &= term.is_finite()).sum::<f64>();
                let rounded = if self == Self::Float { f64::from(total as f32) } else { total };
                Value::Double((rounded.is_finite() || !finite).then_some(rounded)?)
            }
            Self::Decimal => {
                let mut terms = values.map(stored_decimal);
                let first = terms.next()?;
                Value::Decimal(terms.try_fold(first, Decimal::checked_add)?)
            }
            _ => Value::Int(values.map(|bytes| i128::from(signed(bytes))).sum()),
        };
        self.write(total, &Dialect::default(), out).ok()
    }
}

fn floating(bytes: &[u8]) -> f64 {
    match bytes.len() {
        4 => f32::from_bits(signed(bytes) as u32).into(),
        _ => f64::from_bits(signed(bytes) as u64),
    }
}

fn stored_decimal(bytes: &[u8]) -> Decimal {
    Decimal::read(bytes).expect("the mapper wrote a decimal")
}

pub fn write_hex(bytes: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + 2 * bytes.len(), 0);
    hex::encode_to_slice(bytes, &mut out[start..]).expect("two digits a byte");
}

/// HBase's `\xNN` notation.
fn unescape(mut text: &[u8], out: &mut Vec<u8>) {
    let mut byte = [0];
    while let [first, rest @ ..] = text {
        text = match text {
            [b'\\', b'x', high, low, rest @ ..] if hex::decode_to_slice([*high, *low], &mut byte).is_ok() => {
                rest
            }
            _ => {
                byte = [*first];
                rest
            }
        };
        out.push(byte[0]);
    }
}
