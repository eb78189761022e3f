//! `raybulk._native`: argument conversion and GIL release around the pure Rust crates.

use pyo3::prelude::*;

mod arrow;
mod buffer;
mod hfile_api;
mod sources_api;

pyo3::import_exception!(raybulk.errors, InputError);

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<arrow::ArrowBatch>()?;
    hfile_api::register(module)?;
    sources_api::register(module)
}
