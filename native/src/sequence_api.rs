use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::de::value::{Error, StrDeserializer};
use sources::sequence::{Content, Exporter, Layout, MAX_UNIT, Records};

use crate::arrow::{AnyBatch, ArrowBatch};

fn value_error(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

fn named<T: serde::de::DeserializeOwned>(name: &str) -> PyResult<T> {
    T::deserialize(StrDeserializer::<Error>::new(name)).map_err(value_error)
}

fn layout(marker: [u8; 16], codec: Option<&str>, blocks: bool) -> PyResult<Layout> {
    Ok(Layout { marker, codec: codec.map(named).transpose()?, blocks })
}

#[pyclass(frozen, module = "raybulk._native")]
struct SequenceChunk(Records);

#[pymethods]
impl SequenceChunk {
    #[getter]
    fn data(&self) -> ArrowBatch {
        ArrowBatch(self.0.batch.clone())
    }

    #[getter]
    fn consumed(&self) -> usize {
        self.0.consumed
    }
}

#[pyclass(frozen, module = "raybulk._native")]
struct SequenceParser(Layout, Content);

#[pymethods]
impl SequenceParser {
    #[classattr]
    const MAX_UNIT: usize = MAX_UNIT;

    #[new]
    fn new(
        marker: [u8; 16],
        codec: Option<&str>,
        blocks: bool,
        writables: Option<(String, String)>,
    ) -> PyResult<Self> {
        let content = match writables {
            Some((key, value)) => Content::Pairs(named(&key)?, named(&value)?),
            None => Content::Results,
        };
        Ok(Self(layout(marker, codec, blocks)?, content))
    }

    fn parse(&self, py: Python, data: &[u8], last: bool) -> PyResult<SequenceChunk> {
        py.detach(|| self.0.parse(self.1, data, last)).map(SequenceChunk).map_err(value_error)
    }
}

#[pyclass(module = "raybulk._native")]
struct SequenceExporter(Exporter);

#[pymethods]
impl SequenceExporter {
    #[new]
    fn new(marker: [u8; 16], codec: Option<&str>, blocks: bool) -> PyResult<Self> {
        Ok(Self(Exporter::new(layout(marker, codec, blocks)?)))
    }

    fn add(&mut self, py: Python, cells: AnyBatch) -> PyResult<&[u8]> {
        py.detach(|| self.0.add(&cells.0)).map_err(value_error)
    }

    fn finish(&mut self, py: Python) -> PyResult<&[u8]> {
        py.detach(|| self.0.finish()).map_err(value_error)
    }
}

#[pyfunction]
fn count_rows(cells: AnyBatch) -> usize {
    scan::Columns::of(&cells.0).by_row().count()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(count_rows, module)?)?;
    module.add_class::<SequenceChunk>()?;
    module.add_class::<SequenceParser>()?;
    module.add_class::<SequenceExporter>()
}
