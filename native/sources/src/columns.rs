//! Columns of text or bytes, built a value at a time.

use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, RecordBatch, RecordBatchOptions, StringArray};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer, OffsetBuffer};
use arrow_schema::{Field, Schema};

const SHORT: usize = 32;

/// Holds under 2 GiB, which the limits on a chunk ensure.
pub(crate) struct Column {
    values: Vec<u8>,
    offsets: Vec<i32>,
    nulls: Vec<usize>,
}

impl Column {
    pub fn with_capacity(rows: usize, bytes: usize) -> Self {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        Self { values: Vec::with_capacity(bytes), offsets, nulls: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn push(&mut self, value: &[u8]) {
        self.values.extend_from_slice(value);
        self.offsets.push(self.values.len() as i32);
    }

    /// Pushes `data[start..end]`. A copy of fixed size is two instructions; one of any size is a call.
    #[inline(always)]
    pub fn push_from(&mut self, data: &[u8], start: usize, end: usize) {
        let length = self.values.len() + (end - start);
        match data[start..].first_chunk::<SHORT>() {
            Some(padded) if end - start <= SHORT => {
                self.values.extend_from_slice(padded);
                self.values.truncate(length);
            }
            _ => self.values.extend_from_slice(&data[start..end]),
        }
        self.offsets.push(length as i32);
    }

    pub fn push_null(&mut self) {
        self.nulls.push(self.len());
        self.offsets.push(self.values.len() as i32);
    }

    pub fn pad_to(&mut self, rows: usize) {
        while self.len() < rows {
            self.push_null();
        }
    }

    fn validity(&self) -> Option<NullBuffer> {
        (!self.nulls.is_empty()).then(|| {
            let mut valid = BooleanBufferBuilder::new(self.len());
            valid.append_n(self.len(), true);
            self.nulls.iter().for_each(|&row| valid.set_bit(row, false));
            valid.finish().into()
        })
    }

    pub fn into_bytes(self) -> ArrayRef {
        let nulls = self.validity();
        Arc::new(BinaryArray::new(OffsetBuffer::new(self.offsets.into()), self.values.into(), nulls))
    }

    /// # Safety
    /// Every value pushed must be UTF-8.
    pub unsafe fn into_text(self) -> ArrayRef {
        let nulls = self.validity();
        // SAFETY: each offset is the length of `values` after a whole value, which the caller vouches for.
        unsafe {
            let offsets = OffsetBuffer::new_unchecked(self.offsets.into());
            Arc::new(StringArray::new_unchecked(offsets, self.values.into(), nulls))
        }
    }
}

pub(crate) fn batch<'a>(rows: usize, columns: impl Iterator<Item = (&'a str, ArrayRef)>) -> RecordBatch {
    let (fields, arrays): (Vec<_>, Vec<_>) =
        columns.map(|(name, array)| (Field::new(name, array.data_type().clone(), true), array)).unzip();
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options)
        .expect("every column has a value for every row")
}

/// The batch with text columns added that hold one value throughout. A column that it has already stays.
pub fn with_constants(data: &RecordBatch, constants: &[(String, Option<String>)]) -> RecordBatch {
    let rows = data.num_rows();
    let names = data.schema_ref().fields().iter().map(|field| field.name().as_str());
    let added =
        constants.iter().filter(|(name, _)| data.column_by_name(name).is_none()).map(|(name, value)| {
            let array: StringArray = std::iter::repeat_n(value.as_deref(), rows).collect();
            (name.as_str(), Arc::new(array) as ArrayRef)
        });
    batch(rows, names.zip(data.columns().iter().cloned()).chain(added))
}
