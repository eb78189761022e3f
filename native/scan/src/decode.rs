//! Stored bytes back to the values that an encoding made them from.

use std::sync::Arc;

use arrow_array::types::{
    Date32Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
    TimestampMicrosecondType, TimestampMillisecondType, TimestampNanosecondType, TimestampSecondType,
};
use arrow_array::{ArrayRef, ArrowPrimitiveType, BinaryArray, BooleanArray, PrimitiveArray, StringArray};
use mapping::Dialect;
use mapping::encoding::Encoding;
use mapping::number::Decimal;
use mapping::value::Value;

/// The index of the first value that the encoding cannot have written.
type Decoded<T> = Result<T, usize>;

/// The length of every value, where the encoding has one.
pub(crate) fn width(encoding: Encoding) -> Option<usize> {
    use Encoding as E;
    match encoding {
        E::Text | E::Binary | E::Hex | E::Base64 | E::Escaped | E::Json | E::Iso | E::Decimal => None,
        E::Byte | E::Boolean => Some(1),
        E::Short => Some(2),
        E::Int | E::Float | E::OrderedInt | E::OrderedFloat => Some(4),
        _ => Some(8),
    }
}

fn each<T, Array: FromIterator<Option<T>>>(
    stored: &BinaryArray,
    read: impl Fn(&[u8]) -> Option<T>,
) -> Decoded<Array> {
    let values = stored.iter().enumerate();
    values.map(|(index, bytes)| bytes.map(|bytes| read(bytes).ok_or(index)).transpose()).collect()
}

fn fixed<T: ArrowPrimitiveType, const N: usize>(
    stored: &BinaryArray,
    read: impl Fn([u8; N]) -> T::Native,
) -> Decoded<PrimitiveArray<T>> {
    each(stored, |bytes| bytes.try_into().ok().map(&read))
}

fn spelled(encoding: Encoding, bytes: &[u8]) -> Option<String> {
    let mut text = Vec::new();
    encoding.write(Value::Bytes(bytes), &Dialect::default(), &mut text).ok()?;
    String::from_utf8(text).ok()
}

/// Decimals become text: each stored one has its own scale, and an Arrow column has one for all.
pub(crate) fn decode(encoding: Encoding, stored: &BinaryArray) -> Decoded<ArrayRef> {
    use Encoding as E;
    let long = i64::from_be_bytes;
    Ok(match encoding {
        E::Binary => Arc::new(stored.clone()),
        E::Text | E::Json | E::Iso => {
            Arc::new(StringArray::try_from_binary(stored.clone()).map_err(|_| {
                stored
                    .iter()
                    .position(|bytes| str::from_utf8(bytes.unwrap_or_default()).is_err())
                    .unwrap_or(0)
            })?)
        }
        E::Hex | E::Base64 | E::Escaped => {
            Arc::new(each::<_, StringArray>(stored, |bytes| spelled(encoding, bytes))?)
        }
        E::Decimal => Arc::new(each::<_, StringArray>(stored, |bytes| {
            let is_printable = |number: &Decimal| number.scale.unsigned_abs() <= 10_000;
            Decimal::read(bytes).filter(is_printable).map(|number| number.to_string())
        })?),
        E::Boolean => Arc::new(each::<_, BooleanArray>(stored, |bytes| {
            bytes.try_into().ok().map(|[byte]: [u8; 1]| byte != 0)
        })?),
        E::Long => Arc::new(fixed::<Int64Type, _>(stored, long)?),
        E::Int => Arc::new(fixed::<Int32Type, _>(stored, i32::from_be_bytes)?),
        E::Short => Arc::new(fixed::<Int16Type, _>(stored, i16::from_be_bytes)?),
        E::Byte => Arc::new(fixed::<Int8Type, _>(stored, i8::from_be_bytes)?),
        E::Float => Arc::new(fixed::<Float32Type, _>(stored, f32::from_be_bytes)?),
        E::Double => Arc::new(fixed::<Float64Type, _>(stored, f64::from_be_bytes)?),
        E::OrderedLong => Arc::new(fixed::<Int64Type, _>(stored, |bytes| long(bytes) ^ i64::MIN)?),
        E::OrderedInt => {
            Arc::new(fixed::<Int32Type, _>(stored, |bytes| i32::from_be_bytes(bytes) ^ i32::MIN)?)
        }
        E::OrderedFloat => Arc::new(fixed::<Float32Type, _>(stored, |bytes| {
            let bits = i32::from_be_bytes(bytes);
            f32::from_bits((bits ^ (!bits >> 31 | i32::MIN)) as u32)
        })?),
        E::OrderedDouble => Arc::new(fixed::<Float64Type, _>(stored, |bytes| {
            let bits = long(bytes);
            f64::from_bits((bits ^ (!bits >> 63 | i64::MIN)) as u64)
        })?),
        E::EpochDays => Arc::new(each::<_, PrimitiveArray<Date32Type>>(stored, |bytes| {
            i32::try_from(long(bytes.try_into().ok()?)).ok()
        })?),
        E::EpochSeconds => Arc::new(fixed::<TimestampSecondType, _>(stored, long)?.with_timezone("UTC")),
        E::EpochMillis => Arc::new(fixed::<TimestampMillisecondType, _>(stored, long)?.with_timezone("UTC")),
        E::EpochMicros => Arc::new(fixed::<TimestampMicrosecondType, _>(stored, long)?.with_timezone("UTC")),
        E::EpochNanos => Arc::new(fixed::<TimestampNanosecondType, _>(stored, long)?.with_timezone("UTC")),
    })
}
