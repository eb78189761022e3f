//! A Python file object as a Rust reader, so that any storage can be read.

use std::io::{self, Read, Seek, SeekFrom};

use pyo3::prelude::*;

/// Each call takes the GIL: wrap it in a large buffer.
pub struct PyFile(pub Py<PyAny>);

impl Read for PyFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Python::attach(|py| {
            let read = self.0.bind(py).call_method1("read", (buffer.len(),))?;
            read.extract::<&[u8]>().map_err(PyErr::from)?.read(buffer)
        })
    }
}

impl Seek for PyFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let place = match to {
            SeekFrom::Start(offset) => (offset as i64, 0),
            SeekFrom::Current(offset) => (offset, 1),
            SeekFrom::End(offset) => (offset, 2),
        };
        Ok(Python::attach(|py| self.0.bind(py).call_method1("seek", place)?.extract())?)
    }
}
