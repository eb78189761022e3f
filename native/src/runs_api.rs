//! Records, their sorting, and the runs that Ray carries between tasks.

use std::ffi::c_int;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use runs::{Record, Tally};

use crate::buffer::Borrowed;

fn damaged(error: runs::Damaged) -> PyErr {
    PyValueError::new_err(error.to_string())
}

#[pyclass(module = "raybulk._native")]
pub struct Records(pub runs::Records);

#[pymethods]
impl Records {
    #[new]
    #[pyo3(signature = (block=0, capacity=0))]
    fn new(block: u32, capacity: usize) -> Self {
        Self(runs::Records::for_block(block, capacity))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    #[getter]
    fn size(&self) -> usize {
        self.0.size()
    }

    fn sample<'py>(&self, py: Python<'py>, stride: usize, phase: usize) -> Vec<Bound<'py, PyBytes>> {
        runs::sample(self.0.iter(), stride, phase).into_iter().map(|key| PyBytes::new(py, key)).collect()
    }

    fn sort(&mut self, py: Python<'_>) -> Sorted {
        let block = self.0.take();
        // SAFETY: the records point into the block's heap buffer, which `Sorted` keeps unchanged.
        let records = unsafe { unbound(py.detach(|| runs::sorted(&block))) };
        Sorted { records, size: block.size(), tally: None, _block: block, _runs: Vec::new() }
    }
}

/// # Safety
/// The bytes that the records point to must outlive the result.
unsafe fn unbound(records: Vec<Record<'_>>) -> Vec<Record<'static>> {
    unsafe { std::mem::transmute(records) }
}

/// Records in order, with the buffers that hold them.
#[pyclass(frozen, module = "raybulk._native")]
pub struct Sorted {
    records: Vec<Record<'static>>,
    size: usize,
    tally: Option<Tally>,
    _block: runs::Records,
    _runs: Vec<Borrowed>,
}

impl Sorted {
    pub fn records(&self) -> &[Record<'_>] {
        &self.records
    }

    fn pack(&self, parts: Vec<&[Record]>) -> Vec<Run> {
        let pack = |part: &[Record]| {
            let share = self.size as f64 * part.len() as f64 / self.records.len().max(1) as f64;
            let key = |record: Option<&Record>| record.map_or(Vec::new(), |record| record.key().to_vec());
            // A little over the part's share, so that the buffer seldom has to grow.
            let packed = runs::pack(part, (share * 1.05) as usize);
            Run { packed, first_key: key(part.first()), last_key: key(part.last()) }
        };
        parts.into_iter().map(pack).collect()
    }
}

#[pymethods]
impl Sorted {
    #[staticmethod]
    #[pyo3(signature = (buffers, low=Vec::new(), high=None))]
    fn merge(py: Python<'_>, buffers: Vec<Borrowed>, low: Vec<u8>, high: Option<Vec<u8>>) -> PyResult<Self> {
        let opened: Result<Vec<_>, _> = buffers.iter().map(|run| runs::Run::open(run.as_ref())).collect();
        let opened = opened.map_err(damaged)?;
        let (records, tally) = py.detach(|| runs::merge(&opened, &low, high.as_deref())).map_err(damaged)?;
        // SAFETY: the records point into the buffers, which `Sorted` keeps.
        let records = unsafe { unbound(records) };
        let size = tally.bytes as usize;
        Ok(Self { records, size, tally: Some(tally), _block: runs::Records::default(), _runs: buffers })
    }

    fn __len__(&self) -> usize {
        self.records.len()
    }

    #[getter]
    fn digest(&self) -> Option<u64> {
        self.tally.map(|tally| tally.digest)
    }

    fn cut_at(&self, py: Python<'_>, edges: Vec<Vec<u8>>) -> Vec<Run> {
        py.detach(|| self.pack(runs::cut_at(&self.records, &edges)))
    }

    fn cut_evenly(&self, py: Python<'_>, count: usize) -> Vec<Run> {
        py.detach(|| self.pack(runs::cut_evenly(&self.records, count)))
    }
}

/// A packed run. It lends its bytes through the buffer protocol.
#[pyclass(frozen, module = "raybulk._native")]
struct Run {
    packed: runs::Packed,
    #[pyo3(get)]
    first_key: Vec<u8>,
    #[pyo3(get)]
    last_key: Vec<u8>,
}

#[pymethods]
impl Run {
    #[getter]
    fn records(&self) -> u64 {
        self.packed.tally.records
    }

    #[getter]
    fn size(&self) -> u64 {
        self.packed.tally.bytes
    }

    #[getter]
    fn digest(&self) -> u64 {
        self.packed.tally.digest
    }

    unsafe fn __getbuffer__(
        this: Bound<'_, Self>,
        view: *mut pyo3::ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let bytes = &this.get().packed.bytes;
        let (start, length) = (bytes.as_ptr().cast_mut().cast(), bytes.len() as isize);
        // SAFETY: the view is read-only and holds a reference to this frozen object.
        match unsafe { pyo3::ffi::PyBuffer_FillInfo(view, this.as_ptr(), start, length, 1, flags) } {
            0 => Ok(()),
            _ => Err(PyErr::fetch(this.py())),
        }
    }
}

#[pyfunction]
fn run_digest(run: Borrowed) -> PyResult<u64> {
    Ok(runs::Run::open(run.as_ref()).map_err(damaged)?.digest)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Records>()?;
    module.add_class::<Sorted>()?;
    module.add_class::<Run>()?;
    module.add_function(wrap_pyfunction!(run_digest, module)?)
}
