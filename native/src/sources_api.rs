use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use sources::chunk::{self, Chunk, MAX_CHUNK};
use sources::delimited::{self, Dialect, Style};
use sources::json::JsonLines;

use crate::arrow::{AnyBatch, ArrowBatch};

/// A row or a line, the field at fault, and the cause.
type Fault = (usize, Option<String>, String);

#[pyclass(frozen, module = "raybulk._native")]
struct TextChunk(Chunk);

impl TextChunk {
    fn parse(py: Python, data: &[u8], parse: impl FnOnce() -> Chunk + Send) -> PyResult<Self> {
        if data.len() > MAX_CHUNK {
            return Err(PyValueError::new_err("too much text for one batch"));
        }
        Ok(Self(py.detach(parse)))
    }
}

#[pymethods]
impl TextChunk {
    #[getter]
    fn data(&self) -> ArrowBatch {
        ArrowBatch(self.0.batch.clone())
    }

    #[getter]
    fn consumed(&self) -> usize {
        self.0.consumed
    }

    #[getter]
    fn unparsed(&self) -> usize {
        self.0.unparsed.len()
    }

    fn rejects(&self, text: &[u8], newline: u8, faults: Vec<Fault>) -> PyResult<(Vec<u8>, Vec<Fault>)> {
        let faults = faults.into_iter().map(|(row, field, cause)| (row, (field, cause))).collect();
        let (rows, causes) =
            self.0.rejects(text, newline, faults).ok_or_else(|| PyIndexError::new_err("no such row"))?;
        Ok((rows, causes.into_iter().map(|(line, (field, cause))| (line, field, cause)).collect()))
    }
}

#[pyclass(frozen, module = "raybulk._native")]
struct DelimitedParser(Dialect);

#[pymethods]
impl DelimitedParser {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "Python passes them by keyword")]
    fn new(
        separator: String,
        padded: bool,
        newline: u8,
        style: &str,
        names: Vec<String>,
        taken: Vec<usize>,
        null_markers: Vec<Vec<u8>>,
        header: Vec<u8>,
        binary: bool,
    ) -> PyResult<Self> {
        let style = match style {
            "quoted" if !separator.is_empty() => Style::Quoted,
            "unquoted" => Style::Unquoted,
            "presumed_unquoted" => Style::PresumedUnquoted,
            "importtsv" => Style::ImportTsv,
            _ => return Err(PyValueError::new_err(format!("no style {style:?} with this separator"))),
        };
        if padded && separator.contains(' ') {
            return Err(PyValueError::new_err("a separator with a space cannot be padded"));
        }
        if names.is_empty() || taken.iter().any(|&position| position >= names.len()) {
            return Err(PyValueError::new_err("a field has no name"));
        }
        Ok(Self(Dialect { separator, padded, newline, style, names, taken, null_markers, header, binary }))
    }

    fn parse(&self, py: Python, text: &[u8], last: bool) -> PyResult<TextChunk> {
        TextChunk::parse(py, text, || self.0.parse(text, last))
    }

    fn sure_start(&self, py: Python, text: &[u8], last: bool) -> Option<usize> {
        py.detach(|| self.0.sure_start(text, last))
    }
}

#[pyclass(frozen, module = "raybulk._native")]
struct JsonLinesParser(JsonLines);

#[pymethods]
impl JsonLinesParser {
    #[new]
    fn new(named: Vec<String>, others: bool, newline: u8) -> Self {
        Self(JsonLines::new(named, others, newline))
    }

    fn parse(&self, py: Python, text: &[u8], last: bool) -> PyResult<TextChunk> {
        TextChunk::parse(py, text, || self.0.parse(text, last))
    }

    fn sure_start(&self, text: &[u8], last: bool) -> Option<usize> {
        chunk::next_line(text, self.0.newline, last)
    }
}

#[pyfunction]
fn first_record(text: &[u8], separator: &str, newline: u8, width: usize) -> Option<(Vec<Vec<u8>>, usize)> {
    delimited::first_record(text, separator, newline, width)
}

#[pyfunction]
fn count_lines(text: &[u8], newline: u8, end: usize) -> usize {
    chunk::count_lines(&text[..end.min(text.len())], newline)
}

#[pyfunction]
fn with_constants(data: AnyBatch, constants: Vec<(String, Option<String>)>) -> ArrowBatch {
    ArrowBatch(sources::columns::with_constants(&data.0, &constants))
}

#[pyfunction]
fn field_names(data: AnyBatch) -> Vec<String> {
    data.0.schema_ref().fields().iter().map(|field| field.name().clone()).collect()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<TextChunk>()?;
    module.add_class::<DelimitedParser>()?;
    module.add_class::<JsonLinesParser>()?;
    module.add_function(wrap_pyfunction!(first_record, module)?)?;
    module.add_function(wrap_pyfunction!(count_lines, module)?)?;
    module.add_function(wrap_pyfunction!(with_constants, module)?)?;
    module.add_function(wrap_pyfunction!(field_names, module)?)
}
