//! A field's values, encoded all at once so that its type is looked at once.

use arrow_array::cast::AsArray;
use arrow_array::types::ByteArrayType;
use arrow_array::{Array, ArrayRef, GenericByteArray, RecordBatch, make_array};
use arrow_buffer::{ArrowNativeType, Buffer, NullBuffer, NullBufferBuilder};
use arrow_schema::DataType;

use crate::changes::Changes;
use crate::encoding::Encoding;
use crate::plan::Source;
use crate::record::write_bytes;
use crate::value::{Reader, Value};
use crate::{Cause, Dialect, Error};

const SHORT: usize = 64;

/// A bad row's index, the field at fault, and the cause.
pub type Fault = (usize, Option<String>, Cause);

/// The first fault of each row of a batch.
#[derive(Default)]
pub(crate) struct Faults(Vec<Option<Box<(String, Cause)>>>);

impl Faults {
    #[cold]
    pub fn add(&mut self, row: usize, field: &str, cause: Cause) {
        if self.0.len() <= row {
            self.0.resize(row + 1, None);
        }
        self.0[row].get_or_insert_with(|| Box::new((field.into(), cause)));
    }

    #[inline]
    pub fn has(&self, row: usize) -> bool {
        self.0.get(row).is_some_and(Option::is_some)
    }

    /// Takes over `other`'s fault in `row`, if it has one.
    #[inline]
    pub fn adopt(&mut self, other: &mut Faults, row: usize) {
        if let Some(fault) = other.0.get_mut(row).and_then(Option::take) {
            self.add(row, &fault.0, fault.1);
        }
    }

    pub fn mark(&self, changes: &mut Changes) {
        if !self.0.is_empty() {
            changes.mark(|row| self.has(row));
        }
    }

    pub fn into_list(self) -> Vec<Fault> {
        let rows = self.0.into_iter().enumerate();
        rows.filter_map(|(row, fault)| fault.map(|fault| (row, Some(fault.0), fault.1))).collect()
    }
}

/// The bytes of each row's value.
pub(crate) struct Encoded {
    offsets: Vec<usize>,
    data: Buffer,
    nulls: Option<NullBuffer>,
    /// Zero for a constant, which stores one value for all rows.
    row_mask: usize,
}

impl Encoded {
    fn constant(bytes: &[u8]) -> Self {
        Self { offsets: vec![0, bytes.len()], data: bytes.into(), nulls: None, row_mask: 0 }
    }

    fn borrowed<T: ByteArrayType>(array: &GenericByteArray<T>) -> Self {
        Self {
            offsets: array.value_offsets().iter().map(|offset| offset.as_usize()).collect(),
            data: array.values().clone(),
            nulls: array.nulls().filter(|nulls| nulls.null_count() > 0).cloned(),
            row_mask: usize::MAX,
        }
    }

    /// `write` appends a row's value, or returns false for a null.
    pub fn build(rows: usize, mut write: impl FnMut(usize, &mut Vec<u8>) -> bool) -> Self {
        let mut data = Vec::with_capacity(rows * 8);
        let mut offsets = Vec::with_capacity(rows + 1);
        let mut nulls = NullBufferBuilder::new(rows);
        offsets.push(0);
        for row in 0..rows {
            nulls.append(write(row, &mut data));
            offsets.push(data.len());
        }
        Self { offsets, data: Buffer::from_vec(data), nulls: nulls.finish(), row_mask: usize::MAX }
    }

    /// A value that cannot be encoded is reported, and left null.
    pub fn of_array(
        array: &ArrayRef,
        encoding: Encoding,
        dialect: &Dialect,
        mut report: impl FnMut(usize, Cause),
    ) -> Result<Self, Cause> {
        match (array.data_type(), encoding) {
            (DataType::Utf8, Encoding::Text | Encoding::Binary) => {
                return Ok(Self::borrowed(array.as_string::<i32>()));
            }
            (DataType::LargeUtf8, Encoding::Text | Encoding::Binary) => {
                return Ok(Self::borrowed(array.as_string::<i64>()));
            }
            (DataType::Binary, Encoding::Binary) => return Ok(Self::borrowed(array.as_binary::<i32>())),
            (DataType::LargeBinary, Encoding::Binary) => return Ok(Self::borrowed(array.as_binary::<i64>())),
            _ => {}
        }
        let reader = Reader::new(array)?;
        let takes_empty_text = encoding.takes_empty_text();
        Ok(Self::build(array.len(), |row, out| match reader.get(row) {
            Value::Null => false,
            value if !takes_empty_text && value.is_blank() => false,
            value => encoding.write(value, dialect, out).map_err(|cause| report(row, cause)).is_ok(),
        }))
    }

    /// Whether no value is null or empty.
    pub fn is_filled(&self) -> bool {
        // An empty value's length less one has its top bit set. In this form the loop is vectorized.
        let bits = self.lengths().fold(0, |bits, length| bits | length.wrapping_sub(1));
        self.nulls.is_none() && bits <= usize::MAX / 2
    }

    /// The longest value's length or more, but under twice that.
    pub fn length_bound(&self) -> usize {
        self.lengths().fold(0, |bits, length| bits | length)
    }

    #[inline(always)]
    fn lengths(&self) -> impl Iterator<Item = usize> {
        self.offsets[1..].iter().zip(&self.offsets).map(|(end, start)| end - start)
    }

    pub fn mark_nulls(&self, changes: &mut Changes) {
        if let Some(nulls) = &self.nulls {
            changes.mark(|row| nulls.is_null(row));
        }
    }

    pub fn mark_changes(&self, changes: &mut Changes) {
        changes.mark(|row| match (self.get(row - 1), self.get(row)) {
            (Some(before), Some(bytes)) => !hfile::same(before, bytes),
            (before, bytes) => before.is_some() != bytes.is_some(),
        });
    }

    /// Of a row that is not null.
    #[inline(always)]
    pub fn bytes(&self, row: usize) -> &[u8] {
        let row = row & self.row_mask;
        &self.data[self.offsets[row]..self.offsets[row + 1]]
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Option<&[u8]> {
        (!self.is_null(row)).then(|| self.bytes(row))
    }

    #[inline(always)]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// `write_bytes` of a value that is not null. Moving a fixed size and then cutting it back spares a call,
    /// and a branch on the length that no processor can predict.
    #[inline(always)]
    pub fn write(&self, row: usize, out: &mut Vec<u8>) {
        let row = row & self.row_mask;
        let (start, end) = (self.offsets[row], self.offsets[row + 1]);
        let Some(window) = self.data[start..].first_chunk::<SHORT>().filter(|_| end - start <= SHORT) else {
            return write_bytes(Some(&self.data[start..end]), out);
        };
        out.push((end - start + 1) as u8);
        let length = out.len() + end - start;
        out.extend_from_slice(window);
        out.truncate(length);
    }
}

impl Source {
    pub(crate) fn is_constant(&self) -> bool {
        self.path.is_empty()
    }

    pub(crate) fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::Input(format!("field {:?}: {cause}", self.name))
    }

    pub(crate) fn array(&self, batch: &RecordBatch) -> Result<ArrayRef, Error> {
        let mut array = batch.column(self.path[0]).clone();
        for &index in &self.path[1..] {
            let child = array.as_struct().column(index);
            if child.data_type() == &DataType::Null {
                return Ok(child.clone());
            }
            // A struct's children may hold anything where the struct itself is null.
            let nulls = NullBuffer::union(array.nulls(), child.nulls());
            let data = child.to_data().into_builder().nulls(nulls).build();
            array = make_array(data.map_err(|error| self.error(error))?);
        }
        Ok(array)
    }

    pub fn reader(&self, batch: &RecordBatch) -> Result<Reader, Error> {
        Reader::new(&self.array(batch)?).map_err(|cause| self.error(cause))
    }

    pub(crate) fn encode(&self, batch: &RecordBatch, faults: &mut Faults) -> Result<Encoded, Error> {
        if self.is_constant() {
            return Ok(Encoded::constant(&self.constant));
        }
        let report = |row, cause| faults.add(row, &self.name, cause);
        Encoded::of_array(&self.array(batch)?, self.encoding, &self.dialect, report)
            .map_err(|cause| self.error(cause))
    }
}
