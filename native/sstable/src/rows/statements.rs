//! Rows to the values of CQL statements, for direct writes.

use super::{Row, RowSink, Stamp, clustering_values};
use crate::Result;
use crate::schema::Schema;

/// Cassandra logs a warning for a batch of more partitions than this, or of more than 5 KiB.
const MOST_PARTITIONS: usize = 10;
const LARGEST_BATCH: usize = 4096;
/// About what Cassandra adds to each value when it measures a batch.
const VALUE_OVERHEAD: usize = 24;

/// What a statement does. Each lists what it binds; columns come in the schema's storage order.
#[derive(Clone, Copy)]
pub enum Verb {
    /// Key, clustering, regular columns, timestamp, TTL.
    Insert,
    /// Key, static columns, timestamp, TTL.
    InsertStatic,
    /// Timestamp, key, clustering.
    DeleteRow,
    /// Timestamp, key.
    DeletePartition,
}

#[derive(Clone)]
pub enum Bound {
    Unset,
    Null,
    Value(Vec<u8>),
}

/// Neighbours on the ring, so they nearly always have the same replicas.
#[derive(Default)]
pub struct Batch {
    pub routing_key: Vec<u8>,
    pub statements: Vec<(Verb, Vec<Bound>)>,
    last_key: Vec<u8>,
    partitions: usize,
    size: usize,
}

#[derive(Default)]
pub struct Statements {
    pub batches: Vec<Batch>,
    pub cells: u64,
    key: Vec<u8>,
}

impl Statements {
    fn push(&mut self, verb: Verb, values: Vec<Bound>) {
        let length = |bound: &Bound| if let Bound::Value(bytes) = bound { bytes.len() } else { 0 };
        let size = values.iter().map(|bound| length(bound) + VALUE_OVERHEAD).sum::<usize>();
        let has_room = |batch: &Batch| {
            batch.size + size <= LARGEST_BATCH
                && (batch.partitions < MOST_PARTITIONS || batch.last_key == self.key)
        };
        if !self.batches.last().is_some_and(has_room) {
            self.batches.push(Batch { routing_key: self.key.clone(), ..Batch::default() });
        }
        let batch = self.batches.last_mut().expect("a batch with room");
        batch.partitions += usize::from(batch.last_key != self.key);
        batch.last_key.clone_from(&self.key);
        batch.size += size;
        batch.statements.push((verb, values));
    }

    fn primary_key(&self, schema: &Schema, clustering: &[u8]) -> Result<Vec<Bound>> {
        let parts = schema.key_parts(&self.key)?.into_iter().chain(clustering_values(clustering)?);
        Ok(parts.map(|part| Bound::Value(part.into())).collect())
    }

    fn delete(&mut self, verb: Verb, timestamp: i64, primary_key: &[Bound]) {
        self.push(verb, [&[Bound::Value(timestamp.to_be_bytes().into())], primary_key].concat());
    }
}

impl RowSink for Statements {
    fn start(&mut self, schema: &Schema, _: &[u8], key: &[u8], deletion: Option<i64>) -> Result<()> {
        key.clone_into(&mut self.key);
        if let Some(timestamp) = deletion {
            self.delete(Verb::DeletePartition, timestamp, &self.primary_key(schema, &[])?);
        }
        Ok(())
    }

    /// A statement has one timestamp and TTL, so a row merged from several takes several.
    fn row(&mut self, schema: &Schema, row: &Row, order: Option<&[u8]>) -> Result<()> {
        let primary_key = self.primary_key(schema, row.clustering)?;
        if let Some(timestamp) = row.deletion {
            self.delete(Verb::DeleteRow, timestamp, &primary_key);
        }
        let mut stamps: Vec<Stamp> = row.cells.iter().map(|cell| cell.stamp).chain(row.liveness).collect();
        stamps.sort_by_key(|stamp| (stamp.timestamp, stamp.ttl));
        stamps.dedup();
        for stamp in stamps {
            let mut values = primary_key.clone();
            values.resize(values.len() + schema.columns(order.is_none()).len(), Bound::Unset);
            for cell in row.cells.iter().filter(|cell| cell.stamp == stamp) {
                values[primary_key.len() + cell.column] =
                    cell.value.map_or(Bound::Null, |v| Bound::Value(v.into()));
            }
            values.push(Bound::Value(stamp.timestamp.to_be_bytes().into()));
            values.push(Bound::Value(stamp.ttl.to_be_bytes().into()));
            self.push(if order.is_some() { Verb::Insert } else { Verb::InsertStatic }, values);
        }
        self.cells += row.cells.len() as u64;
        Ok(())
    }

    fn end(&mut self, _: &Schema) -> Result<()> {
        Ok(())
    }
}
