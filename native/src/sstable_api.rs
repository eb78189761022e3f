//! Rows to SSTables or CQL statements, and SSTables read back. Settings come as JSON from `raybulk.cassandra`.

use std::io::BufReader;

use mapping::Fault;
use mapping::plan::Keep;
use mapping::value::Value;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde::Deserialize;
use sstable::read::{Expected, RowReader, SSTable};
use sstable::rows::files::{Files, FinishedFile};
use sstable::rows::mapper::{self, Plan};
use sstable::rows::preview::Preview;
use sstable::rows::statements::{Batch, Bound as BoundValue, Statements};
use sstable::rows::{Resolver, Stamp};
use sstable::schema::{Bases, Classes, Schema};
use sstable::{Error, FileOptions, Partitioner};

use crate::InputError;
use crate::arrow::AnyBatch;
use crate::file::PyFile;
use crate::mapping_api::{self, json, parse};
use crate::runs_api::{Records, Sorted};

const READ_SIZE: usize = 256 << 10;
/// Statements take many times the memory of their records, so few are made at once.
const RECORDS_PER_STEP: usize = 2048;

fn raise(error: Error) -> PyErr {
    match error {
        Error::Io(error) => mapping_api::raise(error.into()),
        other => InputError::new_err(other.to_string()),
    }
}

fn schema(classes: &str) -> PyResult<Schema> {
    Schema::new(parse(classes)?).map_err(raise)
}

fn buffered(file: Py<PyAny>) -> BufReader<PyFile> {
    BufReader::with_capacity(READ_SIZE, PyFile(file))
}

#[pyfunction]
fn cql_timestamp(text: &str, dialect: &str, latest_bare: i64) -> PyResult<i64> {
    mapper::timestamp(Value::Text(text.as_bytes()), &parse(dialect)?, latest_bare)
        .map_err(PyValueError::new_err)
}

#[pyfunction]
fn cql_ttl(seconds: &str, now: i32) -> PyResult<i32> {
    mapper::ttl(Value::Text(seconds.as_bytes()), &Default::default(), now).map_err(PyValueError::new_err)
}

#[pyfunction]
fn partition_start<'a>(partitioner: &str, sort_key: &'a [u8]) -> PyResult<&'a [u8]> {
    Ok(sstable::rows::partition_start(Partitioner::parse(partitioner).map_err(raise)?, sort_key))
}

#[pyclass(frozen, module = "raybulk._native")]
struct CqlPlan(Schema, Plan);

#[pymethods]
impl CqlPlan {
    #[new]
    fn new(classes: &str, plan: &str) -> PyResult<Self> {
        Ok(Self(schema(classes)?, parse(plan)?))
    }

    fn map(&self, py: Python, data: AnyBatch, records: &mut Records) -> PyResult<(Vec<Fault>, u64)> {
        py.detach(|| mapper::map(&self.0, &self.1, &data.0, &mut records.0)).map_err(raise)
    }
}

#[derive(Deserialize)]
struct Layout {
    classes: Classes,
    options: FileOptions,
    usual: Stamp,
    now: i32,
    keep: Keep,
}

impl Layout {
    fn resolver(self) -> PyResult<Resolver> {
        Ok(Resolver::new(Schema::new(self.classes).map_err(raise)?, self.usual, self.keep))
    }
}

/// Path less the component, first and last sort key, rows, cells, and the size and CRC32 of Data.db.
type Finished = (String, Vec<u8>, Vec<u8>, u64, u64, u64, u32);

#[pyclass(module = "raybulk._native")]
struct SSTableFiles(Resolver, Files);

impl SSTableFiles {
    fn finished(&mut self) -> Vec<Finished> {
        let fields = |FinishedFile { prefix, first_key, last_key, rows, totals }| {
            (prefix, first_key, last_key, rows, totals.cells, totals.size, totals.digest)
        };
        self.1.finished.drain(..).map(fields).collect()
    }
}

#[pymethods]
impl SSTableFiles {
    #[new]
    fn new(
        layout: &str,
        folder: String,
        first: u64,
        step: usize,
        size: u64,
        splits: Vec<Vec<u8>>,
    ) -> PyResult<Self> {
        let layout: Layout = parse(layout)?;
        let prefixes = (first..).step_by(step).map(move |number| format!("{folder}/nb-{number}-big-"));
        let bases = Bases { timestamp: layout.usual.timestamp, deletion_time: layout.now, ttl: 0 };
        let files = Files::new(prefixes, layout.options, bases, size, splits);
        Ok(Self(layout.resolver()?, files))
    }

    fn write(&mut self, py: Python, records: &Sorted) -> PyResult<Vec<Finished>> {
        py.detach(|| self.0.feed(records.records(), &mut self.1)).map_err(raise)?;
        Ok(self.finished())
    }

    fn close(&mut self, py: Python) -> PyResult<Vec<Finished>> {
        py.detach(|| self.0.finish(&mut self.1).and_then(|()| self.1.close(&self.0.schema)))
            .map_err(raise)?;
        Ok(self.finished())
    }

    fn counts(&self) -> String {
        json(&self.0.counts)
    }
}

/// `records` in short stretches, none of which parts equal keys.
fn steps<'s, 'a>(mut records: &'s [runs::Record<'a>]) -> impl Iterator<Item = &'s [runs::Record<'a>]> {
    std::iter::from_fn(move || {
        let length = runs::groups(records).take(RECORDS_PER_STEP).map(<[_]>::len).sum();
        records.split_off(..length).filter(|step| !step.is_empty())
    })
}

#[pyclass(module = "raybulk._native")]
struct CqlStatements(Resolver, Statements);

#[pymethods]
impl CqlStatements {
    #[new]
    fn new(layout: &str) -> PyResult<Self> {
        Ok(Self(parse::<Layout>(layout)?.resolver()?, Statements::default()))
    }

    fn columns(&self, is_static: bool) -> Vec<String> {
        self.0.schema.columns(is_static).iter().map(|column| column.name.clone()).collect()
    }

    fn write(
        &mut self,
        py: Python,
        records: &Sorted,
        send: Option<Bound<PyAny>>,
        unset: Py<PyAny>,
    ) -> PyResult<()> {
        let bound = |value: &BoundValue| match value {
            BoundValue::Unset => unset.clone_ref(py),
            BoundValue::Null => py.None(),
            BoundValue::Value(bytes) => PyBytes::new(py, bytes).into_any().unbind(),
        };
        for step in steps(records.records()) {
            py.detach(|| self.0.feed(step, &mut self.1)).map_err(raise)?;
            for Batch { routing_key, statements, .. } in self.1.batches.drain(..) {
                let Some(send) = &send else { break };
                let converted = statements
                    .iter()
                    .map(|(verb, values)| (*verb as u8, Vec::from_iter(values.iter().map(bound))));
                send.call1((routing_key, Vec::from_iter(converted)))?;
            }
        }
        Ok(())
    }

    fn counts(&self) -> (String, u64) {
        (json(&self.0.counts), self.1.cells)
    }
}

#[pyfunction]
fn preview_rows(layout: &str, records: &Sorted, limit: usize) -> PyResult<String> {
    let (mut resolver, mut preview) = (parse::<Layout>(layout)?.resolver()?, Preview::default());
    for group in runs::groups(records.records()).take(limit) {
        resolver.feed(group, &mut preview).map_err(raise)?;
    }
    preview.cells.truncate(limit);
    Ok(json(&preview.cells))
}

/// A description, the primary key, the first expiry, and each column's name, value and timestamp.
type SampledRow = (String, Vec<Vec<u8>>, u32, Vec<(String, Vec<u8>, i64)>);

fn fields(Expected { described, primary_key, expiry, columns }: Expected) -> SampledRow {
    (described, primary_key, expiry, columns)
}

#[pyclass(frozen, module = "raybulk._native")]
struct SSTableReader(SSTable);

#[pymethods]
impl SSTableReader {
    #[new]
    fn new(version: &str, statistics: &[u8], compression: &[u8], data_size: u64) -> PyResult<Self> {
        SSTable::open(version, statistics, compression, data_size).map(Self).map_err(raise)
    }

    #[getter]
    fn header(&self) -> &[u8] {
        &self.0.statistics.header
    }

    #[getter]
    fn compression(&self) -> (&[u8], usize, Vec<u64>) {
        let info = &self.0.compression;
        (&info.parameters, info.chunk_size, info.edges.clone())
    }

    fn describe(&self) -> String {
        let SSTable { schema, statistics, compression, .. } = &self.0;
        let columns = schema.statics.iter().chain(&schema.regulars);
        let columns = columns.map(|column| (column.name.clone(), column.declared.kind.to_string().into()));
        json(&serde_json::json!({
            "partitioner": statistics.partitioner,
            "partitions": statistics.partitions,
            "time_range": [statistics.min_timestamp, statistics.max_timestamp],
            "has_deletions": statistics.has_deletions,
            "compression": compression.compressor,
            "raw_size": compression.data_size,
            "key": Vec::from_iter(schema.key.iter().map(ToString::to_string)),
            "clustering": Vec::from_iter(schema.clustering.iter().map(|declared| declared.kind.to_string())),
            "columns": serde_json::Map::from_iter(columns),
        }))
    }

    fn misfit(&self, classes: &str) -> PyResult<Option<String>> {
        Ok(self.0.schema.misfit(&schema(classes)?))
    }

    fn end_keys<'a>(&self, summary: &'a [u8]) -> PyResult<[(&'a [u8], i128); 2]> {
        self.0.end_keys(summary).map_err(raise)
    }

    fn locate(&self, py: Python, index: Py<PyAny>, tokens: Vec<i128>) -> PyResult<Vec<(u64, u64)>> {
        py.detach(|| self.0.locate(buffered(index), &tokens)).map_err(raise)
    }

    fn sample(&self, py: Python, data: Py<PyAny>, index: Py<PyAny>, count: u64) -> PyResult<Vec<SampledRow>> {
        let rows = py.detach(|| self.0.sample(PyFile(data), buffered(index), count)).map_err(raise)?;
        Ok(rows.into_iter().map(fields).collect())
    }

    fn check(
        &self,
        py: Python,
        data: Py<PyAny>,
        index: Py<PyAny>,
        filter: Option<&[u8]>,
    ) -> PyResult<String> {
        Ok(json(&py.detach(|| self.0.check(buffered(data), buffered(index), filter)).map_err(raise)?))
    }

    fn rows(&self, data: Py<PyAny>) -> PyResult<SSTableRows> {
        self.0.rows(buffered(data)).map(SSTableRows).map_err(raise)
    }
}

#[pyclass(module = "raybulk._native")]
struct SSTableRows(RowReader<BufReader<PyFile>>);

#[pymethods]
impl SSTableRows {
    fn next_expected(&mut self) -> PyResult<Option<SampledRow>> {
        while let Some(row) = self.0.next_row().map_err(raise)? {
            if let Some(expected) = row.expected(&self.0.schema).map_err(raise)? {
                return Ok(Some(fields(expected)));
            }
        }
        Ok(None)
    }

    fn next_cells(&mut self) -> PyResult<Option<String>> {
        Ok(self.0.next_row().map_err(raise)?.map(|row| json(&row.shown_cells(&self.0.schema))))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<CqlPlan>()?;
    module.add_class::<CqlStatements>()?;
    module.add_class::<SSTableFiles>()?;
    module.add_class::<SSTableReader>()?;
    module.add_class::<SSTableRows>()?;
    module.add_function(wrap_pyfunction!(cql_timestamp, module)?)?;
    module.add_function(wrap_pyfunction!(cql_ttl, module)?)?;
    module.add_function(wrap_pyfunction!(partition_start, module)?)?;
    module.add_function(wrap_pyfunction!(preview_rows, module)?)
}
