//! One SSTable being written: partitions go to Data.db, and the other components follow from them.
//!
//! ```text
//! partition: u16 length + key, i32 deletion time, i64 deletion timestamp, [static row], rows, 01
//! ```

use std::fs::File;
use std::io::Write;

use serde::Deserialize;

use super::compression::ChunkWriter;
use super::filter::FilterBuilder;
use super::index::{IndexWriter, IndexedPartition};
use super::row::{END_OF_PARTITION, RowEncoder, put_clustering};
use super::statistics::{Collector, NEVER};
use crate::Result;
use crate::bytes::Put;
use crate::rows::Row;
use crate::schema::{Bases, Schema};

const COMPONENTS: [&str; 8] = [
    "Data.db",
    "Index.db",
    "CompressionInfo.db",
    "Filter.db",
    "Summary.db",
    "Statistics.db",
    "Digest.crc32",
    "TOC.txt",
];

/// The table's options that shape a file.
#[derive(Clone, Copy, Deserialize)]
pub struct FileOptions {
    pub chunk_size: usize,
    pub index_interval: usize,
    pub filter_chance: f64,
}

#[derive(Default)]
pub struct Totals {
    pub cells: u64,
    pub size: u64,
    pub digest: u32,
}

#[derive(Default)]
struct Partition {
    key: Vec<u8>,
    deletion: [u8; 12],
    position: u64,
    /// Unknown until the static row, if the table has one, is written.
    header_size: Option<u64>,
    previous_row: u64,
}

/// Takes `start`, then `static_row` and `row` in order, then `end`, for each partition in token order.
pub struct PartitionWriter {
    prefix: String,
    options: FileOptions,
    bases: Bases,
    data: ChunkWriter<File>,
    index: IndexWriter<File>,
    filter: FilterBuilder,
    stats: Collector,
    first_key: Option<Vec<u8>>,
    partition: Partition,
    clustering: Vec<u8>,
}

impl PartitionWriter {
    /// `prefix` is a path that lacks only a component's name.
    pub fn create(prefix: String, options: FileOptions, bases: Bases) -> Result<Self> {
        let create = |component| File::create_new(format!("{prefix}{component}"));
        Ok(Self {
            data: ChunkWriter::new(create(COMPONENTS[0])?, options.chunk_size),
            index: IndexWriter::new(create(COMPONENTS[1])?, options.index_interval),
            prefix,
            options,
            bases,
            filter: FilterBuilder::default(),
            stats: Collector::default(),
            first_key: None,
            partition: Partition::default(),
            clustering: Vec::new(),
        })
    }

    pub fn stored_size(&self) -> u64 {
        self.data.stored_size()
    }

    pub fn start(&mut self, key: &[u8], deletion: Option<i64>) {
        self.first_key.get_or_insert_with(|| key.into());
        self.filter.add(key);
        let (time, timestamp) = deletion.map_or((NEVER, i64::MIN), |at| (self.bases.deletion_time, at));
        if deletion.is_some() {
            self.stats.add_times(timestamp, 0, time, 1);
        }
        let partition = &mut self.partition;
        key.clone_into(&mut partition.key);
        partition.deletion[..4].copy_from_slice(&time.to_be_bytes());
        partition.deletion[4..].copy_from_slice(&timestamp.to_be_bytes());
        partition.position = self.data.position();
        (partition.header_size, partition.previous_row) = (None, 0);
        self.data.pending.with_u16_length(key);
        self.data.pending.extend_from_slice(&partition.deletion);
    }

    pub fn static_row(&mut self, schema: &Schema, row: &Row) -> Result<()> {
        if !schema.statics.is_empty() {
            let mut encoder = RowEncoder { schema, bases: self.bases, stats: &mut self.stats };
            encoder.put(row, None, 0, &mut self.data.pending)?;
        }
        self.partition.header_size = Some(self.offset());
        Ok(())
    }

    /// `order` is what the row's clustering sorts by.
    pub fn row(&mut self, schema: &Schema, row: &Row, order: &[u8]) -> Result<()> {
        self.end_header(schema)?;
        let start = self.offset();
        self.clustering.clear();
        put_clustering(schema, row.clustering, &mut self.clustering)?;
        let previous = start - std::mem::replace(&mut self.partition.previous_row, start);
        let mut encoder = RowEncoder { schema, bases: self.bases, stats: &mut self.stats };
        encoder.put(row, Some(&self.clustering), previous, &mut self.data.pending)?;
        if !schema.clustering.is_empty() {
            let end = self.offset();
            self.index.rows.add_row(&self.clustering, start, end);
            self.stats.add_clustering(order, row.clustering);
        }
        self.data.drain()
    }

    pub fn end(&mut self, schema: &Schema) -> Result<()> {
        self.end_header(schema)?;
        self.data.pending.push(END_OF_PARTITION);
        let (Partition { key, deletion, position, header_size, .. }, size) = (&self.partition, self.offset());
        let header_size = header_size.unwrap_or_default();
        self.index.add(&IndexedPartition { key, position: *position, size, header_size, deletion })?;
        self.stats.end_partition(key, size);
        self.data.drain()
    }

    fn end_header(&mut self, schema: &Schema) -> Result<()> {
        if self.partition.header_size.is_some() { Ok(()) } else { self.static_row(schema, &Row::default()) }
    }

    fn offset(&self) -> u64 {
        self.data.position() - self.partition.position
    }

    pub fn finish(self, schema: &Schema) -> Result<Totals> {
        let (data, cells) = (self.data.finish()?, self.stats.cells);
        let (chance, ratio) = (self.options.filter_chance, data.stored_size as f64 / data.data_size as f64);
        let contents = [
            data.info,
            self.filter.finish(chance),
            self.index.finish(&self.first_key.unwrap_or_default(), &self.partition.key)?,
            self.stats.finish(schema.partitioner, chance, ratio, &schema.header(self.bases))?,
            data.digest.to_string().into(),
            COMPONENTS.map(|component| format!("{component}\n")).concat().into(),
        ];
        for (component, bytes) in COMPONENTS[2..].iter().zip(contents) {
            File::create_new(format!("{}{component}", self.prefix))?.write_all(&bytes)?;
        }
        Ok(Totals { cells, size: data.stored_size, digest: data.digest })
    }
}
