//! The cells that one column of a plan takes from a batch.

use std::ops::Range;

use arrow_array::{Array, RecordBatch};

use crate::column::{Encoded, Faults};
use crate::encoding::Encoding;
use crate::entries::Entries;
use crate::plan::{Column, Plan};
use crate::{Cause, Error, key};

/// The lengths, timestamp and type of a KeyValue.
const CELL_OVERHEAD: usize = 20;

#[inline]
pub(crate) fn check_size(lengths: usize, plan: &Plan) -> Result<(), Cause> {
    match CELL_OVERHEAD + lengths {
        size if size <= plan.max_cell_size => Ok(()),
        size => Err(format!(
            "the cell takes {size} bytes, and the limit (max_cell_size) is {}",
            plan.max_cell_size
        )),
    }
}

/// Faults that count only in rows whose operation needs the value, or the qualifier.
#[derive(Default)]
pub(crate) struct CellFaults {
    pub values: Faults,
    pub qualifiers: Faults,
}

pub(crate) struct Cells {
    pub values: Encoded,
    /// None when the column has one fixed qualifier.
    pub qualifiers: Option<Encoded>,
    /// For a map, each row's entries. Otherwise a row's one entry has the row's index.
    spans: Option<Vec<Range<usize>>>,
}

impl Cells {
    pub fn read(column: &Column, batch: &RecordBatch, faults: &mut CellFaults) -> Result<Self, Error> {
        if let Some(prefix) = &column.map_prefix {
            return Self::read_map(column, prefix, batch, &mut faults.values);
        }
        let qualifiers = match &column.qualifier[..] {
            [] => None,
            parts => Some(key::qualifiers(parts, batch, &mut faults.qualifiers)?),
        };
        Ok(Self { values: column.source.encode(batch, &mut faults.values)?, qualifiers, spans: None })
    }

    fn read_map(
        column: &Column,
        prefix: &[u8],
        batch: &RecordBatch,
        faults: &mut Faults,
    ) -> Result<Self, Error> {
        let source = &column.source;
        let report = |row, cause| faults.add(row, &source.name, cause);
        let entries = Entries::read(&source.array(batch)?, report).map_err(|cause| source.error(cause))?;
        let mut encode = |array, encoding| {
            let report = |entry, cause| {
                if let Some(row) = entries.row_of(entry) {
                    faults.add(row, &source.name, cause);
                }
            };
            Encoded::of_array(array, encoding, &source.dialect, report).map_err(|cause| source.error(cause))
        };
        let binary_keys = Encoding::conventional(entries.keys.data_type()) == Some(Encoding::Binary);
        let keys = encode(&entries.keys, if binary_keys { Encoding::Binary } else { Encoding::Text })?;
        let values = encode(&entries.values, source.encoding)?;
        let qualifiers = Encoded::build(entries.keys.len(), |entry, out| {
            out.extend_from_slice(prefix);
            out.extend_from_slice(keys.get(entry).unwrap_or_default());
            true
        });
        Ok(Self { values, qualifiers: Some(qualifiers), spans: Some(entries.spans) })
    }

    #[inline(always)]
    pub fn entries(&self, row: usize) -> Range<usize> {
        self.spans.as_ref().map_or(row..row + 1, |spans| spans[row].clone())
    }

    #[inline(always)]
    pub fn qualifier(&self, entry: usize) -> Option<&[u8]> {
        self.qualifiers.as_ref()?.get(entry)
    }

    /// Its qualifiers, if each row has one cell and a qualifier of its own.
    pub fn long_form(&self) -> Option<&Encoded> {
        self.qualifiers.as_ref().filter(|_| self.spans.is_none())
    }

    pub fn check_sizes(&self, column: &Column, plan: &Plan, keys: &RowKeys, faults: &mut Faults) {
        let names = column.slot.family.len() + column.slot.qualifier.as_ref().map_or(0, Vec::len);
        let qualifier_bound = self.qualifiers.as_ref().map_or(0, Encoded::length_bound);
        if check_size(names + keys.length_bound + qualifier_bound + self.values.length_bound(), plan).is_ok()
        {
            return;
        }
        for row in 0..keys.rows {
            for entry in self.entries(row) {
                let Some(value) = self.values.get(entry) else { continue };
                let others =
                    [keys.keys.get(row), self.qualifier(entry)].map(|bytes| bytes.map_or(0, <[u8]>::len));
                if let Err(cause) = check_size(names + others[0] + others[1] + value.len(), plan) {
                    faults.add(row, &column.source.name, cause);
                }
            }
        }
    }
}

pub(crate) struct RowKeys {
    pub keys: Encoded,
    pub rows: usize,
    pub length_bound: usize,
}

impl RowKeys {
    pub fn read(plan: &Plan, batch: &RecordBatch, faults: &mut Faults) -> Result<Self, Error> {
        let keys = key::row_keys(&plan.key, batch, faults)?;
        Ok(Self { length_bound: keys.length_bound(), rows: batch.num_rows(), keys })
    }
}
