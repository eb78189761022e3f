//! Cell records: an Arrow row for each cell, with the fields row, family, qualifier, timestamp, type, value, tags.

use std::mem::{replace, take};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, BinaryArray, Int64Array, RecordBatch, StringArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use hfile::{KeyValue, append, assign, same};

use crate::{Error, Result};

/// A binary column in the making.
pub(crate) struct Strings {
    bytes: Vec<u8>,
    /// They wrap past 2 GiB, which `finish` refuses.
    offsets: Vec<i32>,
}

impl Default for Strings {
    fn default() -> Self {
        Self { bytes: Vec::new(), offsets: vec![0] }
    }
}

impl Strings {
    #[inline(always)]
    pub fn push(&mut self, value: &[u8]) {
        append(&mut self.bytes, [value]);
        self.offsets.push(self.bytes.len() as i32);
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Leaves the column empty, with room for about as much again.
    pub fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<BinaryArray> {
        if i32::try_from(self.bytes.len()).is_err() {
            return Err(Error::Input("a row takes over 2 GiB; read fewer of its columns or versions".into()));
        }
        let room = |length: usize| length + length / 8 + 1;
        let mut next = Self {
            bytes: Vec::with_capacity(room(self.bytes.len())),
            offsets: Vec::with_capacity(room(self.offsets.len())),
        };
        next.offsets.push(0);
        let Self { bytes, offsets } = replace(self, next);
        Ok(BinaryArray::new(OffsetBuffer::new(offsets.into()), bytes.into(), nulls))
    }
}

/// A binary column in which most values repeat the one before.
#[derive(Default)]
struct Repeats {
    before: Strings,
    value: Vec<u8>,
    count: usize,
}

impl Repeats {
    #[inline(always)]
    fn push(&mut self, value: &[u8]) {
        if !same(value, &self.value) {
            self.spell_out();
            assign(&mut self.value, value);
        }
        self.count += 1;
    }

    #[inline]
    fn spell_out(&mut self) {
        let Strings { bytes, offsets } = &mut self.before;
        let (start, length, count) = (bytes.len(), self.value.len(), take(&mut self.count));
        offsets.extend((1..count + 1).map(|copies| (start + copies * length) as i32));
        if count > 0 {
            append(bytes, [&self.value]);
        }
        let end = start + count * length;
        while bytes.len() < end {
            bytes.extend_from_within(start..bytes.len().min(start + end - bytes.len()));
        }
    }

    fn size(&self) -> usize {
        self.before.bytes.len() + self.count * self.value.len()
    }

    fn finish(&mut self) -> Result<BinaryArray> {
        self.spell_out();
        self.before.finish(None)
    }
}

/// Builds batches of cell records. A cell without tags has empty ones.
#[derive(Default)]
pub struct CellRecords {
    rows: Strings,
    families: Repeats,
    qualifiers: Strings,
    timestamps: Vec<i64>,
    kinds: Repeats,
    values: Strings,
    tags: Repeats,
}

impl CellRecords {
    #[inline(always)]
    pub fn push(&mut self, whole: &KeyValue) {
        self.rows.push(whole.row);
        self.families.push(whole.family);
        self.qualifiers.push(whole.cell.qualifier);
        self.timestamps.push(whole.cell.timestamp);
        match whole.cell.kind {
            // A name of known length is quicker to compare.
            hfile::Kind::Put => self.kinds.push(b"Put"),
            marker => self.kinds.push(marker.name().as_bytes()),
        }
        self.values.push(whole.cell.value);
        self.tags.push(whole.cell.tags);
    }

    pub fn len(&self) -> usize {
        self.timestamps.len()
    }

    pub fn is_empty(&self) -> bool {
        self.timestamps.is_empty()
    }

    /// About how many bytes the batch would take.
    #[inline]
    pub fn size(&self) -> usize {
        let columns = [&self.rows, &self.qualifiers, &self.values];
        columns.iter().map(|column| column.bytes.len()).sum::<usize>() + self.tags.size() + 36 * self.len()
    }

    /// Leaves the builder empty.
    pub fn finish(&mut self) -> Result<RecordBatch> {
        let binary = |column: &mut Strings| column.finish(None).map(|array| Arc::new(array) as ArrayRef);
        let text = |column: &mut Repeats| -> Result<ArrayRef> {
            let text = StringArray::try_from_binary(column.finish()?);
            Ok(Arc::new(text.map_err(|_| Error::Input("a family's name is not UTF-8".into()))?))
        };
        let room = Vec::with_capacity(self.timestamps.len() * 9 / 8);
        let columns = [
            ("row", binary(&mut self.rows)?),
            ("family", text(&mut self.families)?),
            ("qualifier", binary(&mut self.qualifiers)?),
            ("timestamp", Arc::new(Int64Array::from(replace(&mut self.timestamps, room)))),
            ("type", text(&mut self.kinds)?),
            ("value", binary(&mut self.values)?),
            ("tags", Arc::new(self.tags.finish()?)),
        ];
        Ok(batch_of(columns))
    }
}

/// Every field is nullable, so that the schema does not depend on the data.
pub(crate) fn batch_of<Name: AsRef<str>>(columns: impl IntoIterator<Item = (Name, ArrayRef)>) -> RecordBatch {
    let columns = columns.into_iter().map(|(name, array)| (name, array, true));
    RecordBatch::try_from_iter_with_nullable(columns).expect("the columns have one length")
}

/// The columns of a batch that `CellRecords` made.
pub struct Columns<'a> {
    pub rows: &'a BinaryArray,
    pub families: &'a StringArray,
    pub qualifiers: &'a BinaryArray,
    pub timestamps: &'a Int64Array,
    pub kinds: &'a StringArray,
    pub values: &'a BinaryArray,
    pub tags: &'a BinaryArray,
}

impl<'a> Columns<'a> {
    pub fn of(batch: &'a RecordBatch) -> Self {
        Self {
            rows: batch.column(0).as_binary(),
            families: batch.column(1).as_string(),
            qualifiers: batch.column(2).as_binary(),
            timestamps: batch.column(3).as_primitive::<Int64Type>(),
            kinds: batch.column(4).as_string(),
            values: batch.column(5).as_binary(),
            tags: batch.column(6).as_binary(),
        }
    }

    /// Each row's key, and the indexes of its cells.
    pub fn by_row(&self) -> impl Iterator<Item = (&'a [u8], std::ops::Range<usize>)> {
        let (rows, count, mut start) = (self.rows, self.timestamps.len(), 0);
        std::iter::from_fn(move || {
            let row = (start < count).then(|| rows.value(start))?;
            let end = (start + 1..count).find(|&cell| !same(rows.value(cell), row)).unwrap_or(count);
            Some((row, replace(&mut start, end)..end))
        })
    }
}
