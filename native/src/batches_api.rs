//! Records to batches of Puts and Deletes. `raybulk.hbase.senders` wraps these.

use std::ffi::c_int;

use hfile::Cell;
use mapping::{CellSink, Error, Expander, MutationBatches};
use pyo3::prelude::*;

use crate::buffer::lend;
use crate::mapping_api::{json, parse, raise};
use crate::runs_api::Sorted;

/// It lends its cell block through the buffer protocol.
#[pyclass(frozen, module = "raybulk._native")]
struct MutationBatch(mapping::MutationBatch);

#[pymethods]
impl MutationBatch {
    #[getter]
    fn rows(&self) -> usize {
        self.0.rows
    }

    #[getter]
    fn cells(&self) -> usize {
        self.0.cells
    }

    #[getter]
    fn deletes_versions(&self) -> bool {
        self.0.deletes_versions
    }

    fn row(&self, index: usize) -> Option<&[u8]> {
        self.0.row(index)
    }

    fn call(&self, start: usize, end_key: &[u8], durability: usize) -> (usize, Vec<u8>, (usize, usize)) {
        let (count, actions, cells) = self.0.call(start, end_key, durability);
        (count, actions, (cells.start, cells.end))
    }

    unsafe fn __getbuffer__(
        this: Bound<'_, Self>,
        view: *mut pyo3::ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        // SAFETY: the object is frozen.
        unsafe { lend(this.as_any(), &this.get().0.cell_block, view, flags) }
    }
}

/// Hands each batch on as soon as it ends, while it is in the processor's cache.
struct Submitting<'a> {
    batches: &'a mut MutationBatches,
    submit: &'a Py<PyAny>,
}

impl Submitting<'_> {
    #[inline]
    fn submit_finished(&mut self) -> Result<(), Error> {
        for batch in self.batches.take_finished() {
            let submitted = Python::attach(|py| self.submit.call1(py, (MutationBatch(batch),)).map(drop));
            submitted.map_err(|error| Error::Io(error.into()))?;
        }
        Ok(())
    }
}

impl CellSink for Submitting<'_> {
    #[inline(always)]
    fn is_rehearsal(&self) -> bool {
        self.batches.is_rehearsal()
    }

    #[inline]
    fn start_row(&mut self, row: &[u8]) -> Result<(), Error> {
        self.batches.start_row(row)?;
        self.submit_finished()
    }

    #[inline(always)]
    fn append(&mut self, row: &[u8], family: usize, cell: &Cell) -> Result<(), Error> {
        self.batches.append(row, family, cell)
    }
}

#[pyclass(module = "raybulk._native")]
struct CellBatches {
    expander: Expander,
    batches: MutationBatches,
}

#[pymethods]
impl CellBatches {
    #[new]
    fn new(layout: &str, most_rows: usize, most_bytes: Option<usize>) -> PyResult<Self> {
        let expander = Expander::new(parse(layout)?);
        let batches = MutationBatches::new(expander.layout().families.clone(), most_rows, most_bytes);
        Ok(Self { expander, batches })
    }

    fn write(&mut self, py: Python, records: &Sorted, submit: Py<PyAny>) -> PyResult<()> {
        let mut sink = Submitting { batches: &mut self.batches, submit: &submit };
        py.detach(|| self.expander.expand(records.records(), &mut sink).and_then(|()| sink.submit_finished()))
            .map_err(raise)
    }

    fn close(&mut self, submit: Py<PyAny>) -> PyResult<()> {
        self.expander.finish(&mut self.batches).map_err(raise)?;
        self.batches.end_batch();
        Submitting { batches: &mut self.batches, submit: &submit }.submit_finished().map_err(raise)
    }

    fn counts(&self) -> String {
        json(self.expander.counts())
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<CellBatches>()?;
    module.add_class::<MutationBatch>()
}
