//! One view of the values of every Arrow type.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, OffsetSizeTrait};
use arrow_buffer::{ArrowNativeType, NullBuffer, i256};
use arrow_schema::{DataType, TimeUnit};

use crate::Cause;
use crate::number::Decimal;
use crate::time::{NANOS_PER_DAY, Unit};

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Null,
    /// UTF-8.
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    Bool(bool),
    Int(i128),
    Float(f32),
    Double(f64),
    Decimal(Decimal),
    /// Days since 1970.
    Date(i64),
    /// Nanoseconds since 1970: in UTC if `zoned`, else on a clock whose zone is unknown.
    Time {
        nanos: i128,
        zoned: bool,
    },
    /// Nanoseconds since midnight.
    TimeOfDay(i128),
    /// Nanoseconds.
    Duration(i128),
    /// Rows `start..end` of `items`.
    List {
        items: &'a Reader,
        start: usize,
        end: usize,
    },
    /// Rows `start..end` of `keys` and `values`.
    Map {
        keys: &'a Reader,
        values: &'a Reader,
        start: usize,
        end: usize,
    },
    Struct {
        fields: &'a [(String, Reader)],
        row: usize,
    },
}

impl Value<'_> {
    /// Null, or text with nothing in it: how a text file leaves out a number or a time.
    pub fn is_blank(&self) -> bool {
        match self {
            Value::Null => true,
            Value::Text(text) => text.trim_ascii().is_empty(),
            _ => false,
        }
    }
}

trait Values: Send + Sync {
    fn get(&self, row: usize) -> Value<'_>;
}

/// An array and the function that reads it.
struct Typed<A, F>(A, F);

impl<A, F> Values for Typed<A, F>
where
    A: Send + Sync,
    F: for<'a> Fn(&'a A, usize) -> Value<'a> + Send + Sync,
{
    fn get(&self, row: usize) -> Value<'_> {
        self.1(&self.0, row)
    }
}

fn typed<A, F>(array: A, get: F) -> Box<dyn Values>
where
    A: Send + Sync + 'static,
    F: for<'a> Fn(&'a A, usize) -> Value<'a> + Send + Sync + 'static,
{
    Box::new(Typed(array, get))
}

fn primitive<T: ArrowPrimitiveType>(
    array: &ArrayRef,
    wrap: impl Fn(T::Native) -> Value<'static> + Send + Sync + 'static,
) -> Box<dyn Values> {
    typed(array.as_primitive::<T>().values().clone(), move |values, row| wrap(values[row]))
}

fn integer<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &ArrayRef) -> Box<dyn Values> {
    primitive::<T>(array, |number| Value::Int(number.into()))
}

fn decimal<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &ArrayRef, scale: i8) -> Box<dyn Values> {
    primitive::<T>(array, move |number| {
        Value::Decimal(Decimal { unscaled: i256::from_i128(number.into()), scale: scale.into() })
    })
}

/// Times, which Arrow stores as integers that count `unit`.
fn counted<N: ArrowNativeType + Into<i128>>(
    array: &ArrayRef,
    unit: &TimeUnit,
    wrap: impl Fn(i128) -> Value<'static> + Send + Sync + 'static,
) -> Box<dyn Values> {
    let data = array.to_data();
    let counts = arrow_buffer::ScalarBuffer::<N>::new(data.buffers()[0].clone(), data.offset(), data.len());
    let nanos = Unit::from(*unit).nanos();
    typed(counts, move |counts, row| wrap(counts[row].into() * nanos))
}

fn list(
    items: &ArrayRef,
    span: impl Fn(usize) -> Range<usize> + Send + Sync + 'static,
) -> Result<Box<dyn Values>, Cause> {
    Ok(typed(Reader::new(items)?, move |items, row| {
        let Range { start, end } = span(row);
        Value::List { items, start, end }
    }))
}

fn offset_list<O: OffsetSizeTrait>(array: &ArrayRef) -> Result<Box<dyn Values>, Cause> {
    let offsets = array.as_list::<O>().offsets().clone();
    list(array.as_list::<O>().values(), move |row| offsets[row].as_usize()..offsets[row + 1].as_usize())
}

/// Reads one array, whose type is looked at once.
pub struct Reader {
    values: Box<dyn Values>,
    nulls: Option<NullBuffer>,
}

impl Reader {
    pub fn new(array: &ArrayRef) -> Result<Self, Cause> {
        Ok(Self { values: values_of(array)?, nulls: array.logical_nulls() })
    }

    #[inline]
    pub fn get(&self, row: usize) -> Value<'_> {
        match &self.nulls {
            Some(nulls) if nulls.is_null(row) => Value::Null,
            _ => self.values.get(row),
        }
    }
}

fn values_of(array: &ArrayRef) -> Result<Box<dyn Values>, Cause> {
    use DataType as T;
    Ok(match array.data_type() {
        T::Null => typed((), |(), _| Value::Null),
        T::Boolean => typed(array.as_boolean().clone(), |a, row| Value::Bool(a.value(row))),
        T::Utf8 => typed(array.as_string::<i32>().clone(), |a, row| Value::Text(a.value(row).as_bytes())),
        T::LargeUtf8 => {
            typed(array.as_string::<i64>().clone(), |a, row| Value::Text(a.value(row).as_bytes()))
        }
        T::Utf8View => typed(array.as_string_view().clone(), |a, row| Value::Text(a.value(row).as_bytes())),
        T::Binary => typed(array.as_binary::<i32>().clone(), |a, row| Value::Bytes(a.value(row))),
        T::LargeBinary => typed(array.as_binary::<i64>().clone(), |a, row| Value::Bytes(a.value(row))),
        T::BinaryView => typed(array.as_binary_view().clone(), |a, row| Value::Bytes(a.value(row))),
        T::FixedSizeBinary(_) => {
            typed(array.as_fixed_size_binary().clone(), |a, row| Value::Bytes(a.value(row)))
        }
        T::Int8 => integer::<Int8Type>(array),
        T::Int16 => integer::<Int16Type>(array),
        T::Int32 => integer::<Int32Type>(array),
        T::Int64 => integer::<Int64Type>(array),
        T::UInt8 => integer::<UInt8Type>(array),
        T::UInt16 => integer::<UInt16Type>(array),
        T::UInt32 => integer::<UInt32Type>(array),
        T::UInt64 => integer::<UInt64Type>(array),
        T::Float16 => primitive::<Float16Type>(array, |number| Value::Float(number.to_f32())),
        T::Float32 => primitive::<Float32Type>(array, Value::Float),
        T::Float64 => primitive::<Float64Type>(array, Value::Double),
        T::Decimal32(_, scale) => decimal::<Decimal32Type>(array, *scale),
        T::Decimal64(_, scale) => decimal::<Decimal64Type>(array, *scale),
        T::Decimal128(_, scale) => decimal::<Decimal128Type>(array, *scale),
        &T::Decimal256(_, scale) => primitive::<Decimal256Type>(array, move |unscaled| {
            Value::Decimal(Decimal { unscaled, scale: scale.into() })
        }),
        T::Date32 => primitive::<Date32Type>(array, |days| Value::Date(days.into())),
        T::Date64 => counted::<i64>(array, &TimeUnit::Millisecond, |nanos| match nanos % NANOS_PER_DAY {
            0 => Value::Date((nanos / NANOS_PER_DAY) as i64),
            _ => Value::Time { nanos, zoned: false },
        }),
        T::Timestamp(unit, zone) => {
            let zoned = zone.is_some();
            counted::<i64>(array, unit, move |nanos| Value::Time { nanos, zoned })
        }
        T::Time32(unit) => counted::<i32>(array, unit, Value::TimeOfDay),
        T::Time64(unit) => counted::<i64>(array, unit, Value::TimeOfDay),
        T::Duration(unit) => counted::<i64>(array, unit, Value::Duration),
        T::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            if dictionary.values().is_empty() {
                return Ok(typed((), |(), _| Value::Null));
            }
            let parts = (Reader::new(dictionary.values())?, dictionary.normalized_keys());
            typed(parts, |(values, keys), row| values.get(keys[row]))
        }
        T::List(_) => offset_list::<i32>(array)?,
        T::LargeList(_) => offset_list::<i64>(array)?,
        &T::FixedSizeList(_, size) => {
            let size = size as usize;
            list(array.as_fixed_size_list().values(), move |row| row * size..(row + 1) * size)?
        }
        T::Map(..) => {
            let map = array.as_map();
            let parts = (Reader::new(map.keys())?, Reader::new(map.values())?, map.offsets().clone());
            typed(parts, |(keys, values, offsets), row| Value::Map {
                keys,
                values,
                start: offsets[row] as usize,
                end: offsets[row + 1] as usize,
            })
        }
        T::Struct(fields) => {
            let children = fields.iter().zip(array.as_struct().columns());
            let fields = children.map(|(field, child)| Ok((field.name().clone(), Reader::new(child)?)));
            typed(fields.collect::<Result<Vec<_>, Cause>>()?, |fields, row| Value::Struct { fields, row })
        }
        other => return Err(format!("the Arrow type {other} is not supported; convert it in a map hook")),
    })
}
