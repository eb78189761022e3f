//! `raybulk._native`: argument conversion and GIL release around the pure Rust crates.

use pyo3::prelude::*;

mod arrow;
mod batches_api;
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

/// The library names this option in C alone.
const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;
/// By default, pages go back to the system after a second, just before the next task needs them again.
const PURGE_DELAY_MS: std::ffi::c_long = 10_000;

pyo3::import_exception!(raybulk.errors, InputError);

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // SAFETY: no other thread runs this library's code yet.
    unsafe { libmimalloc_sys::mi_option_set(PURGE_DELAY, PURGE_DELAY_MS) };
    module.add_class::<arrow::ArrowBatch>()?;
    batches_api::register(module)?;
    groups_api::register(module)?;
    hfile_api::register(module)?;
    mapping_api::register(module)?;
    runs_api::register(module)?;
    scan_api::register(module)?;
    sequence_api::register(module)?;
    sources_api::register(module)?;
    sstable_api::register(module)
}
