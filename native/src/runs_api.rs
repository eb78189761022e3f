//! Records, their sorting, and the runs that Ray carries between tasks.

use std::ffi::c_int;
use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use runs::{Record, Tally};

use crate::buffer::{Borrowed, lend};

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
        self.0.sample(stride, phase).map(|key| PyBytes::new(py, key)).collect()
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

    fn pack(&self, part: &[Record]) -> Run {
        let share = self.size as f64 * part.len() as f64 / self.records.len().max(1) as f64;
        let key = |record: Option<&Record>| record.map_or(Vec::new(), |record| record.key().to_vec());
        // A little over the part's share, so that the buffer seldom has to grow.
        let packed = runs::pack(part, (share * 1.05) as usize);
        Run { packed, first_key: key(part.first()), last_key: key(part.last()) }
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

    fn cut_at(this: Py<Self>, edges: Vec<Vec<u8>>) -> Parts {
        Parts { ends: runs::cut_at(&this.get().records, &edges).into_iter(), start: 0, whole: this }
    }

    fn cut_evenly(this: Py<Self>, count: usize) -> Parts {
        let ends: Vec<_> = (1..=count).map(|part| part * this.get().records.len() / count).collect();
        Parts { ends: ends.into_iter(), start: 0, whole: this }
    }
}

/// Packs each run when it is asked for, so that one's memory serves the next.
#[pyclass(module = "raybulk._native")]
struct Parts {
    whole: Py<Sorted>,
    start: usize,
    ends: std::vec::IntoIter<usize>,
}

#[pymethods]
impl Parts {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> Option<Run> {
        let (whole, end) = (self.whole.get(), self.ends.next()?);
        let start = std::mem::replace(&mut self.start, end);
        Some(py.detach(|| whole.pack(&whole.records[start..end])))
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

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<usize> {
        py.detach(|| runs::disk::save(&self.packed.bytes, &path))?;
        Ok(self.packed.bytes.len())
    }

    unsafe fn __getbuffer__(
        this: Bound<'_, Self>,
        view: *mut pyo3::ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        // SAFETY: the object is frozen.
        unsafe { lend(this.as_any(), &this.get().packed.bytes, view, flags) }
    }
}

/// The bytes that `Run.save` wrote.
#[pyclass(frozen, module = "raybulk._native")]
struct SavedRun(runs::disk::Aligned);

#[pymethods]
impl SavedRun {
    #[new]
    fn new(py: Python<'_>, path: PathBuf, size: usize) -> PyResult<Self> {
        Ok(Self(py.detach(|| runs::disk::load(&path, size))?))
    }

    unsafe fn __getbuffer__(
        this: Bound<'_, Self>,
        view: *mut pyo3::ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        // SAFETY: the object is frozen.
        unsafe { lend(this.as_any(), this.get().0.bytes(), view, flags) }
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
    module.add_class::<SavedRun>()?;
    module.add_function(wrap_pyfunction!(run_digest, module)?)
}
