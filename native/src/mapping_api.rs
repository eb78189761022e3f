//! Rows to records, and records to cells. Plans and layouts come as JSON from `raybulk.mapping`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use arrow_schema::{DataType, Field};
use hfile::{Cell, Options};
use mapping::encoding::Encoding;
use mapping::plan::Plan;
use mapping::value::Value;
use mapping::{CellSink, Error, Expander, FamilyFiles, Fault, sort_key};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::InputError;
use crate::arrow::AnyBatch;
use crate::runs_api::{Records, Sorted};

pub(crate) fn raise(error: Error) -> PyErr {
    match error {
        Error::Input(message) => InputError::new_err(message),
        Error::Io(error) => match error.raw_os_error() {
            Some(errno) => PyOSError::new_err((errno, error.to_string())),
            None => error.into(),
        },
    }
}

pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    // By way of a value, so that a message does not end in a place in the JSON.
    let parsed = serde_json::from_str(json).and_then(serde_json::from_value);
    parsed.map_err(|error| PyValueError::new_err(error.to_string()))
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data")
}

#[derive(Serialize)]
struct FieldInfo {
    name: String,
    r#type: String,
    kind: &'static str,
    conventional: Option<Encoding>,
    suggested: Encoding,
    children: Vec<FieldInfo>,
}

fn describe(field: &Field) -> FieldInfo {
    let data_type = field.data_type();
    let (kind, children) = match data_type {
        DataType::Null => ("null", Vec::new()),
        DataType::Struct(fields) => ("struct", fields.iter().map(|field| describe(field)).collect()),
        DataType::Map(entries, _) => ("map", describe(entries).children),
        _ => ("value", Vec::new()),
    };
    FieldInfo {
        name: field.name().clone(),
        r#type: data_type.to_string(),
        kind,
        conventional: Encoding::conventional(data_type),
        suggested: Encoding::suggested(data_type),
        children,
    }
}

#[pyfunction]
fn describe_fields(data: AnyBatch) -> String {
    json(&data.0.schema_ref().fields().iter().map(|field| describe(field)).collect::<Vec<_>>())
}

#[pyfunction]
fn encode_text(text: &str, encoding: &str, dialect: &str) -> PyResult<Vec<u8>> {
    let encoding: Encoding = parse(&json(&encoding))?;
    let mut out = Vec::new();
    encoding
        .write(Value::Text(text.as_bytes()), &parse(dialect)?, &mut out)
        .map_err(PyValueError::new_err)?;
    Ok(out)
}

#[pyfunction]
fn cell_sort_key(row: &[u8]) -> Vec<u8> {
    let mut key = Vec::new();
    sort_key::write_row(row, &mut key);
    key
}

#[pyfunction]
fn row_of_cell_sort_key(key: &[u8]) -> Vec<u8> {
    let mut row = Vec::new();
    sort_key::read_row(key, &mut row);
    row
}

#[pyclass(frozen, get_all, module = "raybulk._native")]
struct MappedBatch {
    faults: Vec<Fault>,
    rows_without_cells: u64,
    nulls: u64,
    time_range: Option<(i64, i64)>,
    families: BTreeSet<(Option<u8>, String)>,
    tags: bool,
}

#[pyclass(frozen, module = "raybulk._native")]
struct CellPlan(Plan);

#[pymethods]
impl CellPlan {
    #[new]
    fn new(plan: &str) -> PyResult<Self> {
        parse(plan).map(Self)
    }

    fn map(&self, py: Python, data: AnyBatch, records: &mut Records) -> PyResult<MappedBatch> {
        let mapping::Mapped { faults, rows_without_cells, nulls, time_range, families, tags } =
            py.detach(|| self.0.map(&data.0, &mut records.0)).map_err(raise)?;
        Ok(MappedBatch { faults, rows_without_cells, nulls, time_range, families, tags })
    }
}

/// The fields of a `DataFile`, in order.
type Finished = (String, String, Vec<u8>, Vec<u8>, u64, u64, u64, u64);

#[pyclass(module = "raybulk._native")]
struct CellFiles {
    expander: Expander,
    files: FamilyFiles,
}

impl CellFiles {
    fn finished(&mut self) -> Vec<Finished> {
        let files = self.files.take_finished().into_iter();
        files
            .map(|mapping::FinishedFile { path, family, summary: s }| {
                (path, family, s.first_row, s.last_row, s.rows, s.cells, s.bytes, s.digest)
            })
            .collect()
    }
}

#[pymethods]
impl CellFiles {
    #[new]
    fn new(
        layout: &str,
        options: &str,
        folder: PathBuf,
        name: String,
        splits: Vec<Vec<u8>>,
        file_size: u64,
        is_uncached: bool,
    ) -> PyResult<Self> {
        let expander = Expander::new(parse(layout)?);
        let families = expander.layout().families.iter().cloned().zip(parse::<Vec<Options>>(options)?);
        Ok(Self { files: FamilyFiles::new(folder, name, families, splits, file_size, is_uncached), expander })
    }

    fn write(&mut self, py: Python, records: &Sorted) -> PyResult<Vec<Finished>> {
        py.detach(|| self.expander.expand(records.records(), &mut self.files)).map_err(raise)?;
        Ok(self.finished())
    }

    fn close(&mut self, py: Python) -> PyResult<Vec<Finished>> {
        py.detach(|| self.expander.finish(&mut self.files).and_then(|()| self.files.roll()))
            .map_err(raise)?;
        Ok(self.finished())
    }

    fn counts(&self) -> String {
        json(self.expander.counts())
    }
}

/// Row, index of the family, qualifier, timestamp, type, value and tags.
type ShownCell = (Vec<u8>, usize, Vec<u8>, i64, &'static str, Vec<u8>, Vec<u8>);

struct Preview {
    cells: Vec<ShownCell>,
    limit: usize,
}

impl CellSink for Preview {
    fn start_row(&mut self, _row: &[u8]) -> Result<(), Error> {
        Ok(())
    }

    fn append(&mut self, row: &[u8], family: usize, cell: &Cell) -> Result<(), Error> {
        if self.cells.len() < self.limit {
            let Cell { qualifier, timestamp, kind, value, tags } = *cell;
            self.cells.push((
                row.into(),
                family,
                qualifier.into(),
                timestamp,
                kind.name(),
                value.into(),
                tags.into(),
            ));
        }
        Ok(())
    }
}

#[pyfunction]
fn preview_cells(py: Python, layout: &str, records: &Sorted, limit: usize) -> PyResult<Vec<ShownCell>> {
    let mut expander = Expander::new(parse(layout)?);
    let mut preview = Preview { cells: Vec::new(), limit };
    py.detach(|| {
        expander.expand(records.records(), &mut preview).and_then(|()| expander.finish(&mut preview))
    })
    .map_err(raise)?;
    Ok(preview.cells)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<CellFiles>()?;
    module.add_class::<CellPlan>()?;
    module.add_class::<MappedBatch>()?;
    module.add_function(wrap_pyfunction!(cell_sort_key, module)?)?;
    module.add_function(wrap_pyfunction!(describe_fields, module)?)?;
    module.add_function(wrap_pyfunction!(encode_text, module)?)?;
    module.add_function(wrap_pyfunction!(preview_cells, module)?)?;
    module.add_function(wrap_pyfunction!(row_of_cell_sort_key, module)?)
}
