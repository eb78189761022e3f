//! Hadoop's Writables as Arrow columns.

use std::sync::Arc;

use arrow_array::types::{Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type};
use arrow_array::{ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray};
use serde::Deserialize;

use super::wire::Wire;
use super::{Error, Result};
use crate::columns::Column;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Writable {
    Null,
    Text,
    /// A Text whose bytes are taken as they are.
    RawText,
    Bytes,
    /// Any class, as it was serialized.
    Raw,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    VInt,
    VLong,
    Float,
    Double,
}

pub(super) struct Writables {
    kind: Writable,
    strings: Column,
    /// Floats too, by their bits.
    numbers: Vec<i64>,
}

impl Writables {
    pub fn new(kind: Writable) -> Self {
        Self { kind, strings: Column::with_capacity(0, 0), numbers: Vec::new() }
    }

    pub fn push(&mut self, serialized: &[u8]) -> Result<()> {
        let mut wire = Wire(serialized);
        match self.kind {
            Writable::Null => {}
            Writable::Text => {
                let text = simdutf8::basic::from_utf8(wire.after_vlong()?).map_err(|_| Error::NotUtf8)?;
                self.strings.push(text.as_bytes());
            }
            Writable::RawText => self.strings.push(wire.after_vlong()?),
            Writable::Bytes => self.strings.push(wire.after_int()?),
            Writable::Raw => self.strings.push(std::mem::take(&mut wire.0)),
            Writable::Boolean | Writable::Byte => self.numbers.push(i8::from_be_bytes(wire.array()?).into()),
            Writable::Short => self.numbers.push(i16::from_be_bytes(wire.array()?).into()),
            Writable::Int | Writable::Float => self.numbers.push(wire.int()?),
            Writable::Long | Writable::Double => self.numbers.push(i64::from_be_bytes(wire.array()?)),
            Writable::VInt | Writable::VLong => self.numbers.push(wire.vlong()?),
        }
        wire.end()
    }

    /// None for a NullWritable, which holds nothing.
    pub fn finish(self) -> Option<ArrayRef> {
        fn array<T: ArrowPrimitiveType>(numbers: Vec<i64>, convert: impl Fn(i64) -> T::Native) -> ArrayRef {
            Arc::new(PrimitiveArray::<T>::from_iter_values(numbers.into_iter().map(convert)))
        }
        let numbers = self.numbers;
        Some(match self.kind {
            Writable::Null => return None,
            // SAFETY: `push` checked each value.
            Writable::Text => unsafe { self.strings.into_text() },
            Writable::RawText | Writable::Bytes | Writable::Raw => self.strings.into_bytes(),
            Writable::Boolean => Arc::new(numbers.iter().map(|&n| Some(n != 0)).collect::<BooleanArray>()),
            Writable::Byte => array::<Int8Type>(numbers, |n| n as i8),
            Writable::Short => array::<Int16Type>(numbers, |n| n as i16),
            Writable::Int | Writable::VInt => array::<Int32Type>(numbers, |n| n as i32),
            Writable::Long | Writable::VLong => array::<Int64Type>(numbers, |n| n),
            Writable::Float => array::<Float32Type>(numbers, |n| f32::from_bits(n as u32)),
            Writable::Double => array::<Float64Type>(numbers, |n| f64::from_bits(n as u64)),
        })
    }
}
