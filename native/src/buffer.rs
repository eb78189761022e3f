//! Python buffers, borrowed and lent without a copy.

use std::ffi::c_int;

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// Any contiguous bytes-like object. The caller must not change it while Rust reads it.
pub struct Borrowed(PyBuffer<u8>);

impl AsRef<[u8]> for Borrowed {
    fn as_ref(&self) -> &[u8] {
        if self.0.len_bytes() == 0 {
            return &[];
        }
        // SAFETY: the buffer is contiguous, and its exporter keeps it alive until `self.0` drops.
        unsafe { std::slice::from_raw_parts(self.0.buf_ptr().cast(), self.0.len_bytes()) }
    }
}

/// The body of a `__getbuffer__`.
///
/// # Safety
/// `bytes` must stay unchanged while `owner` lives, and `view` must be the interpreter's.
pub unsafe fn lend(
    owner: &Bound<'_, PyAny>,
    bytes: &[u8],
    view: *mut pyo3::ffi::Py_buffer,
    flags: c_int,
) -> PyResult<()> {
    let (start, length) = (bytes.as_ptr().cast_mut().cast(), bytes.len() as isize);
    // SAFETY: the view is read-only and holds a reference to the owner.
    match unsafe { pyo3::ffi::PyBuffer_FillInfo(view, owner.as_ptr(), start, length, 1, flags) } {
        0 => Ok(()),
        _ => Err(PyErr::fetch(owner.py())),
    }
}

/// Calls a file's `readinto`, which saves a copy and the pages to hold it.
pub fn read_into(file: &Bound<'_, PyAny>, buffer: &mut [u8]) -> PyResult<usize> {
    const WRITABLE: c_int = pyo3::ffi::PyBUF_WRITE;
    // SAFETY: the view is released below, and a file keeps no part of what it reads into.
    let view = unsafe {
        let view =
            pyo3::ffi::PyMemoryView_FromMemory(buffer.as_mut_ptr().cast(), buffer.len() as isize, WRITABLE);
        Bound::from_owned_ptr_or_err(file.py(), view)?
    };
    let count = file.call_method1("readinto", (&view,));
    view.call_method0("release")?;
    count?.extract()
}

impl FromPyObject<'_, '_> for Borrowed {
    type Error = PyErr;

    fn extract(object: pyo3::Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        // Exporters differ in calling a byte signed or unsigned; the cast accepts both.
        let view = pyo3::types::PyMemoryView::from(&object)?;
        if view.len()? == 0 {
            return Ok(Self(PyBuffer::get(&pyo3::types::PyBytes::new(object.py(), b""))?));
        }
        let buffer = PyBuffer::get(&view.call_method1("cast", ("B",))?)?;
        if !buffer.is_c_contiguous() {
            return Err(PyValueError::new_err("the buffer is not contiguous"));
        }
        Ok(Self(buffer))
    }
}
