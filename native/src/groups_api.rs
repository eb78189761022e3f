//! Whole Arrow rows as records, for the sort that a reduce hook needs.
//!
//! A payload is an eight-byte tag that names the row's schema, then the row in Arrow's row format.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, UInt64Array};
use arrow_row::{RowConverter, SortField};
use arrow_schema::ArrowError;
use pyo3::prelude::*;

use crate::arrow::{AnyBatch, ArrowBatch, type_error};
use crate::runs_api::{Records, Sorted};

fn converter(columns: &[ArrayRef]) -> Result<RowConverter, ArrowError> {
    RowConverter::new(columns.iter().map(|column| SortField::new(column.data_type().clone())).collect())
}

#[pyfunction]
fn add_whole_rows(records: &mut Records, keys: AnyBatch, rows: AnyBatch, tag: u64) -> PyResult<()> {
    let encode = |columns| converter(columns)?.convert_columns(columns);
    let rows = encode(rows.0.columns()).map_err(type_error)?;
    let parts = keys.0.columns().chunks(1).map(|column| Ok((column[0].logical_nulls(), encode(column)?)));
    let parts = parts.collect::<Result<Vec<_>, _>>().map_err(type_error)?;
    let mut key = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        key.clear();
        for (nulls, part) in &parts {
            // A null is one byte whatever the type, since a field with only nulls may have no type.
            let is_null = nulls.as_ref().is_some_and(|nulls| nulls.is_null(index));
            key.extend_from_slice(if is_null { &[0] } else { part.row(index).data() });
        }
        records.0.push_with(&key, |payload| {
            payload.extend_from_slice(&tag.to_le_bytes());
            payload.extend_from_slice(row.data());
            PyResult::Ok(())
        })?;
    }
    Ok(())
}

#[pyfunction]
fn whole_rows(records: &Sorted, like: AnyBatch, tag: u64) -> PyResult<(ArrowBatch, ArrowBatch)> {
    let decode = || {
        let converter = converter(like.0.columns())?;
        let parser = converter.parser();
        let tagged = records.records().iter().zip(0u64..).filter_map(|(record, place)| {
            Some((parser.parse(record.payload().strip_prefix(&tag.to_le_bytes())?), place))
        });
        let (rows, places): (Vec<_>, Vec<_>) = tagged.unzip();
        let names = like.0.schema_ref().fields().iter().map(|field| field.name());
        let rows = RecordBatch::try_from_iter(names.zip(converter.convert_rows(rows)?))?;
        let places =
            RecordBatch::try_from_iter([("place", Arc::new(UInt64Array::from(places)) as ArrayRef)])?;
        Ok((ArrowBatch(rows), ArrowBatch(places)))
    };
    decode().map_err(type_error)
}

#[pyfunction]
fn group_starts(records: &Sorted) -> Vec<usize> {
    let starts = runs::groups(records.records())
        .scan(0, |next, group| Some(std::mem::replace(next, *next + group.len())));
    starts.collect()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(add_whole_rows, module)?)?;
    module.add_function(wrap_pyfunction!(whole_rows, module)?)?;
    module.add_function(wrap_pyfunction!(group_starts, module)?)
}
