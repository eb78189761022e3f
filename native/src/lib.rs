//! `raybulk._native`: argument conversion and GIL release around the pure Rust crates.

use pyo3::prelude::*;

mod arrow;
mod buffer;
mod file;
mod groups_api;
mod hfile_api;
mod mapping_api;
mod runs_api;
mod scan_api;
mod sequence_api;
mod sources_api;
mod sstable_api;

// With the system's allocator, page faults on each task's fresh buffers cost nearly as much as the sort.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::import_exception!(raybulk.errors, InputError);

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<arrow::ArrowBatch>()?;
    groups_api::register(module)?;
    hfile_api::register(module)?;
    mapping_api::register(module)?;
    runs_api::register(module)?;
    scan_api::register(module)?;
    sequence_api::register(module)?;
    sources_api::register(module)?;
    sstable_api::register(module)
}
