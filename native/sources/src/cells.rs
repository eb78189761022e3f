//! HBase's cells as Arrow records, one for each.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use hfile::{Cell, KeyValue, Kind};

use crate::columns::{Column, batch};

const FIELDS: [&str; 7] = ["row", "family", "qualifier", "timestamp", "type", "value", "tags"];

pub struct CellColumns {
    strings: [Column; 6],
    timestamps: Vec<i64>,
}

impl Default for CellColumns {
    fn default() -> Self {
        Self { strings: std::array::from_fn(|_| Column::with_capacity(0, 0)), timestamps: Vec::new() }
    }
}

impl CellColumns {
    #[inline]
    pub fn push(&mut self, whole: &KeyValue) -> Result<(), &'static str> {
        let Cell { qualifier, timestamp, kind, value, tags } = whole.cell;
        std::str::from_utf8(whole.family).map_err(|_| "a family's name is not UTF-8")?;
        let strings = [whole.row, whole.family, qualifier, kind.name().as_bytes(), value, tags];
        self.strings.iter_mut().zip(strings).for_each(|(column, bytes)| column.push(bytes));
        self.timestamps.push(timestamp);
        Ok(())
    }

    pub fn finish(self) -> RecordBatch {
        let rows = self.timestamps.len();
        let [row, family, qualifier, kind, value, tags] = self.strings;
        let timestamp: ArrayRef = Arc::new(Int64Array::from(self.timestamps));
        // SAFETY: `push` checked each family, and took each type from a `str`.
        let (family, kind) = unsafe { (family.into_text(), kind.into_text()) };
        let [row, qualifier, value, tags] = [row, qualifier, value, tags].map(Column::into_bytes);
        batch(rows, FIELDS.into_iter().zip([row, family, qualifier, timestamp, kind, value, tags]))
    }
}

/// The cells of a batch that `CellColumns` made. None for any other.
pub fn cells_of(batch: &RecordBatch) -> Option<impl Iterator<Item = Option<KeyValue<'_>>>> {
    let bytes = |name| batch.column_by_name(name)?.as_binary_opt::<i32>();
    let text = |name| batch.column_by_name(name)?.as_string_opt::<i32>();
    let (row, qualifier, value, tags) = (bytes("row")?, bytes("qualifier")?, bytes("value")?, bytes("tags")?);
    let (family, kind) = (text("family")?, text("type")?);
    let timestamp = batch.column_by_name("timestamp")?.as_primitive_opt::<Int64Type>()?;
    Some((0..batch.num_rows()).map(move |at| {
        let cell = Cell {
            qualifier: qualifier.value(at),
            timestamp: timestamp.value(at),
            kind: (4..=14).filter_map(Kind::from_code).find(|known| known.name() == kind.value(at))?,
            value: value.value(at),
            tags: tags.value(at),
        };
        Some(KeyValue { row: row.value(at), family: family.value(at).as_bytes(), cell, sequence_id: 0 })
    }))
}
