//! Cells to Arrow. `raybulk.hbase.reading` wraps these.

use hfile::{Cursor, Reader};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use scan::{CellRecords, Error};
use serde::de::DeserializeOwned;

use crate::InputError;
use crate::arrow::ArrowBatch;
use crate::buffer::Borrowed;
use crate::hfile_api::{self, AnySource};

pyo3::import_exception!(raybulk.errors, StorageError);

fn to_python(error: Error) -> PyErr {
    match error {
        Error::File { cause: hfile::Error::Io(_), .. } => StorageError::new_err(error.to_string()),
        _ => InputError::new_err(error.to_string()),
    }
}

fn from_json<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    serde_json::from_str(json).map_err(|error| PyValueError::new_err(error.to_string()))
}

#[pyfunction]
fn cell_block_records(py: Python, block: Borrowed) -> PyResult<ArrowBatch> {
    py.detach(|| {
        let mut records = CellRecords::default();
        for cell in hfile::cell_block(block.as_ref()) {
            records.push(&cell.map_err(hfile_api::to_python)?);
        }
        records.finish().map(ArrowBatch).map_err(to_python)
    })
}

#[pyfunction]
fn row_digests(py: Python, records: &ArrowBatch, with_tags: bool) -> PyResult<ArrowBatch> {
    py.detach(|| scan::row_digests(&records.0, with_tags)).map(ArrowBatch).map_err(to_python)
}

#[pyclass(module = "raybulk._native")]
struct StoredScan(scan::StoredScan);

#[pymethods]
impl StoredScan {
    #[new]
    fn new(query: &str) -> PyResult<Self> {
        Ok(Self(scan::StoredScan::new(from_json(query)?)))
    }

    fn add(
        &mut self,
        py: Python,
        name: String,
        source: AnySource,
        rows: (Vec<u8>, Vec<u8>),
        sequence_id: Option<u64>,
    ) -> PyResult<()> {
        let cursor = py.detach(|| Cursor::new(Reader::open(source.0)?, &rows.0, &rows.1));
        self.0.add(name, cursor.map_err(hfile_api::to_python)?, sequence_id);
        Ok(())
    }

    fn next_batch(&mut self, py: Python, size: usize) -> PyResult<Option<ArrowBatch>> {
        Ok(py.detach(|| self.0.next_batch(size)).map_err(to_python)?.map(ArrowBatch))
    }
}

#[pyclass(frozen, module = "raybulk._native")]
struct Pivot(scan::Pivot);

#[pymethods]
impl Pivot {
    #[new]
    fn new(plan: &str) -> PyResult<Self> {
        from_json(plan).map(Self)
    }

    fn apply(&self, py: Python, records: &ArrowBatch) -> PyResult<ArrowBatch> {
        py.detach(|| self.0.apply(&records.0)).map(ArrowBatch).map_err(to_python)
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Pivot>()?;
    module.add_class::<StoredScan>()?;
    module.add_function(wrap_pyfunction!(cell_block_records, module)?)?;
    module.add_function(wrap_pyfunction!(row_digests, module)?)
}
