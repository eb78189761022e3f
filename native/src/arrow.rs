//! Record batches in and out through Arrow's PyCapsule interface, so that pyarrow need not be imported.

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi, to_ffi};
use arrow_array::{Array, RecordBatch, StructArray};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

pub fn type_error(error: arrow_schema::ArrowError) -> PyErr {
    PyTypeError::new_err(error.to_string())
}

/// A batch made in Rust. `pyarrow.record_batch(batch)` takes it without a copy.
#[pyclass(frozen, module = "raybulk._native")]
pub struct ArrowBatch(pub RecordBatch);

#[pymethods]
impl ArrowBatch {
    #[getter]
    fn num_rows(&self) -> usize {
        self.0.num_rows()
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<(Bound<'py, PyCapsule>, Bound<'py, PyCapsule>)> {
        // The protocol lets a producer ignore the request.
        drop(requested_schema);
        let (array, schema) = to_ffi(&StructArray::from(self.0.clone()).into_data()).map_err(type_error)?;
        Ok((
            PyCapsule::new_with_value(py, schema, c"arrow_schema")?,
            PyCapsule::new_with_value(py, array, c"arrow_array")?,
        ))
    }
}

/// An argument that is any object with `__arrow_c_array__` holding a record batch.
pub struct AnyBatch(pub RecordBatch);

impl FromPyObject<'_, '_> for AnyBatch {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(ours) = object.cast::<ArrowBatch>() {
            return Ok(Self(ours.get().0.clone()));
        }
        let (schema, array): (Bound<PyCapsule>, Bound<PyCapsule>) =
            object.call_method0("__arrow_c_array__")?.extract()?;
        let schema = schema.pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>();
        let array = array.pointer_checked(Some(c"arrow_array"))?.cast::<FFI_ArrowArray>();
        // SAFETY: the capsules' names promise these structs; `from_raw` takes over the array's release.
        let data = unsafe { from_ffi(FFI_ArrowArray::from_raw(array.as_ptr()), schema.as_ref()) };
        let mut data = data.map_err(type_error)?;
        data.align_buffers();
        Ok(Self(StructArray::from(data).into()))
    }
}
