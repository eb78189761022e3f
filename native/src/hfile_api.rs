//! HFiles. `raybulk.hbase.hfile` wraps these, and adds the file's name to their errors.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::PathBuf;

use hfile::{Cell, Cursor, Error, KeyValue, Kind, Options, Reader, Source, Summary, Tally, Writer};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict};

use crate::InputError;
use crate::buffer::{Borrowed, read_into};

/// Each call on a remote file costs a round trip.
const REMOTE_CHUNK: usize = 4 << 20;

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::Io(error) => error.into(),
        _ => InputError::new_err(error.to_string()),
    }
}

/// A Python file object.
struct Stream(Py<PyAny>);

impl Source for Stream {
    fn size(&self) -> io::Result<u64> {
        Ok(Python::attach(|py| self.0.call_method1(py, "seek", (0, 2))?.extract(py))?)
    }

    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        // A thread that reads ahead may outlast the interpreter.
        let filled = Python::try_attach(|py| {
            self.0.call_method1(py, "seek", (offset,))?;
            let mut filled = 0;
            while filled < buffer.len() {
                match read_into(self.0.bind(py), &mut buffer[filled..])? {
                    0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                    count => filled += count,
                }
            }
            Ok(())
        });
        filled.unwrap_or_else(|| Err(io::ErrorKind::Interrupted.into()))
    }

    fn read_ahead(&self) -> usize {
        REMOTE_CHUNK
    }
}

impl io::Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Python::attach(|py| self.0.call_method1(py, "write", (PyBytes::new(py, bytes),)))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A local path, which is read without the GIL, or a seekable file object.
pub struct AnySource(pub Box<dyn Source>);

impl FromPyObject<'_, '_> for AnySource {
    type Error = PyErr;

    fn extract(object: pyo3::Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(match object.extract::<PathBuf>() {
            Ok(path) => Box::new(File::open(path)?),
            Err(_) => Box::new(Stream(object.to_owned().unbind())),
        }))
    }
}

fn with_reader<T: Send>(
    py: Python,
    source: AnySource,
    work: impl FnOnce(Reader) -> hfile::Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| work(Reader::open(source.0)?)).map_err(to_python)
}

fn open_writer(sink: Py<PyAny>, family: &[u8], options: &str) -> PyResult<Writer<BufWriter<Stream>>> {
    let options: Options =
        serde_json::from_str(options).map_err(|error| PyValueError::new_err(error.to_string()))?;
    Writer::new(BufWriter::with_capacity(REMOTE_CHUNK, Stream(sink)), family, &options).map_err(to_python)
}

/// The fields of `raybulk.hbase.hfile.Summary`.
type SummaryFields = (u64, u64, u64, Vec<u8>, Vec<u8>, u64);

fn summary_fields(summary: Summary) -> SummaryFields {
    (summary.cells, summary.rows, summary.bytes, summary.first_row, summary.last_row, summary.digest)
}

/// The fields of `raybulk.hbase.hfile.Cell`.
type CellFields<Bytes> = (Bytes, Bytes, Bytes, i64, u8, Bytes, Bytes);

fn cell_fields(whole: &KeyValue) -> CellFields<Vec<u8>> {
    let Cell { qualifier, timestamp, kind, value, tags } = whole.cell;
    (
        whole.row.into(),
        whole.family.into(),
        qualifier.into(),
        timestamp,
        kind as u8,
        value.into(),
        tags.into(),
    )
}

#[pyfunction]
fn is_hfile(py: Python, source: AnySource) -> PyResult<bool> {
    py.detach(|| hfile::is_hfile(source.0)).map_err(to_python)
}

#[pyfunction]
fn hfile_metadata(py: Python<'_>, source: AnySource) -> PyResult<Bound<'_, PyDict>> {
    let reader = with_reader(py, source, Ok)?;
    let (metadata, fields) = (reader.metadata(), PyDict::new(py));
    fields.set_item("family", &metadata.family)?;
    fields.set_item("first_row", &metadata.first_row)?;
    fields.set_item("last_row", &metadata.last_row)?;
    fields.set_item("cells", metadata.cells)?;
    fields.set_item("size", metadata.size)?;
    fields.set_item("raw_size", metadata.raw_size)?;
    fields.set_item("index_levels", metadata.index_levels)?;
    fields.set_item("time_range", metadata.time_range)?;
    fields.set_item("options", serde_json::to_string(&metadata.options).expect("options are plain data"))?;
    fields.set_item("info", reader.info())?;
    Ok(fields)
}

#[pyfunction]
fn check_hfile_checksums(py: Python, source: AnySource) -> PyResult<()> {
    with_reader(py, source, |mut reader| reader.check_checksums())
}

#[pyfunction]
fn check_hfile(py: Python, source: AnySource) -> PyResult<SummaryFields> {
    with_reader(py, source, |mut reader| reader.check()).map(summary_fields)
}

#[pyfunction]
fn sample_hfile(
    py: Python,
    source: AnySource,
    count: usize,
    seed: u64,
) -> PyResult<Vec<CellFields<Vec<u8>>>> {
    let mut cells = Vec::new();
    with_reader(py, source, |mut reader| reader.sample(count, seed, |cell| cells.push(cell_fields(cell))))?;
    Ok(cells)
}

#[pyfunction]
fn hfile_split_rows(py: Python, source: AnySource, parts: usize) -> PyResult<Vec<Vec<u8>>> {
    with_reader(py, source, |mut reader| reader.split_rows(parts))
}

#[pyclass(module = "raybulk._native")]
struct HFileCells(Cursor);

#[pymethods]
impl HFileCells {
    #[new]
    fn new(py: Python, source: AnySource, start: &[u8], stop: &[u8]) -> PyResult<Self> {
        with_reader(py, source, |reader| Cursor::new(reader, start, stop)).map(Self)
    }

    fn __iter__(this: PyRef<Self>) -> PyRef<Self> {
        this
    }

    fn __next__(&mut self) -> PyResult<Option<CellFields<Vec<u8>>>> {
        let Some(cell) = self.0.current().as_ref().map(cell_fields) else { return Ok(None) };
        self.0.advance().map_err(to_python)?;
        Ok(Some(cell))
    }

    fn copy_to(
        &mut self,
        py: Python,
        sink: Py<PyAny>,
        family: &[u8],
        options: &str,
    ) -> PyResult<SummaryFields> {
        let writer = open_writer(sink, family, options)?;
        py.detach(|| self.0.copy_to(writer)).map(summary_fields).map_err(to_python)
    }

    fn __bool__(&self) -> bool {
        self.0.current().is_some()
    }
}

#[pyfunction]
fn write_hfile(
    sink: Py<PyAny>,
    family: &[u8],
    cells: Bound<PyAny>,
    options: &str,
) -> PyResult<SummaryFields> {
    let mut writer = open_writer(sink, family, options)?;
    for cell in cells.try_iter()? {
        let (row, cell_family, qualifier, timestamp, code, value, tags): CellFields<PyBackedBytes> =
            cell?.extract()?;
        if *cell_family != *family {
            return Err(PyValueError::new_err("an HFile holds one family"));
        }
        let kind =
            Kind::from_code(code).ok_or_else(|| PyValueError::new_err(format!("no cell type is {code}")))?;
        let cell = Cell { qualifier: &qualifier, timestamp, kind, value: &value, tags: &tags };
        writer.start_row(&row).and_then(|()| writer.append(&cell)).map_err(to_python)?;
    }
    writer.finish().map(summary_fields).map_err(to_python)
}

#[pyfunction]
fn summarize_cell_block(py: Python, block: Borrowed) -> PyResult<SummaryFields> {
    let mut tally = Tally::default();
    py.detach(|| hfile::cell_block(block.as_ref()).try_for_each(|cell| cell.map(|cell| tally.add(&cell))))
        .map_err(to_python)?;
    Ok(summary_fields(Summary { bytes: block.as_ref().len() as u64, ..tally.summary }))
}

#[pyfunction]
fn printable(data: &[u8]) -> String {
    hfile::printable(data)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<HFileCells>()?;
    module.add_function(wrap_pyfunction!(check_hfile, module)?)?;
    module.add_function(wrap_pyfunction!(check_hfile_checksums, module)?)?;
    module.add_function(wrap_pyfunction!(hfile_metadata, module)?)?;
    module.add_function(wrap_pyfunction!(hfile_split_rows, module)?)?;
    module.add_function(wrap_pyfunction!(is_hfile, module)?)?;
    module.add_function(wrap_pyfunction!(printable, module)?)?;
    module.add_function(wrap_pyfunction!(sample_hfile, module)?)?;
    module.add_function(wrap_pyfunction!(summarize_cell_block, module)?)?;
    module.add_function(wrap_pyfunction!(write_hfile, module)?)
}
