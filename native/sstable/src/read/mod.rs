//! Reading SSTables: to route them, to check them, and to show them.

mod rows;
mod show;

use std::io::{BufRead, Read, Seek};

use crate::format::compression::ChunkReader;
pub use crate::format::compression::CompressionInfo;
use crate::format::filter::Filter;
use crate::format::index::{IndexReader, summary_keys};
pub use crate::format::statistics::Statistics;
use crate::schema::{Bases, Schema};
use crate::types::ordered;
use crate::{Error, Result};
pub use rows::{Level, RowReader, StoredRow};
pub use show::{Expected, ShownCell};

/// An SSTable's small components, parsed.
pub struct SSTable {
    pub schema: Schema,
    pub statistics: Statistics,
    pub compression: CompressionInfo,
    bases: Bases,
    /// From version `oa` on, a partition that is not deleted says so in one byte.
    short_deletions: bool,
}

#[derive(Default, serde::Serialize)]
pub struct Tally {
    pub partitions: u64,
    pub rows: u64,
    pub cells: u64,
    /// Of the cells, in any order and however they are spread over files.
    pub digest: u64,
}

impl SSTable {
    pub fn open(version: &str, statistics: &[u8], compression: &[u8], stored_size: u64) -> Result<Self> {
        if !matches!(version, "na" | "nb" | "oa") {
            return Err(Error::Unsupported(format!("SSTables of version {version:?}")));
        }
        let statistics = Statistics::parse(statistics)?;
        let (schema, bases) = Schema::from_header(statistics.partitioner.clone(), &statistics.header)?;
        let compression = CompressionInfo::parse(compression, stored_size)?;
        Ok(Self { schema, statistics, compression, bases, short_deletions: version == "oa" })
    }

    pub fn rows<R: Read + Seek>(&self, data: R) -> Result<RowReader<R>> {
        let input = ChunkReader::new(data, self.compression.clone())?;
        Ok(RowReader::new(input, self.schema.clone(), self.bases, self.short_deletions))
    }

    /// For each of the ascending `tokens`, the position and number of the first partition after it.
    pub fn locate(&self, index: impl BufRead, tokens: &[i128]) -> Result<Vec<(u64, u64)>> {
        let (mut index, mut found, mut count) = (IndexReader::new(index), Vec::new(), 0);
        while let Some((key, position)) = index.entry()? {
            let token = self.schema.partitioner.token(key);
            while tokens.get(found.len()).is_some_and(|&edge| edge < token) {
                found.push((position, count));
            }
            count += 1;
        }
        self.expect_partitions(count)?;
        found.resize(tokens.len(), (self.compression.data_size, count));
        Ok(found)
    }

    /// The first and last partition keys, which end Summary.db, each with its token.
    pub fn end_keys<'a>(&self, summary: &'a [u8]) -> Result<[(&'a [u8], i128); 2]> {
        Ok(summary_keys(summary)?.map(|key| (key, self.schema.partitioner.token(key))))
    }

    /// The first row or two of about `count` partitions, spread over the file.
    pub fn sample(&self, data: impl Read + Seek, index: impl BufRead, count: u64) -> Result<Vec<Expected>> {
        let (mut index, mut rows, mut sample) = (IndexReader::new(index), self.rows(data)?, Vec::new());
        let step = self.statistics.partitions.div_ceil(count.max(1)).max(1);
        for nth in 0.. {
            let Some((_, position)) = index.entry()? else { break };
            if nth % step != 0 {
                continue;
            }
            rows.seek(position)?;
            rows.next_row()?;
            while let Some(row) = rows.next_row()?.filter(|row| row.level != Level::Partition) {
                sample.extend(row.expected(&self.schema)?);
                if row.level == Level::Row {
                    break;
                }
            }
        }
        Ok(sample)
    }

    /// Reads every row, and checks the order, the index, the filter and the timestamps' bounds against it.
    pub fn check(&self, data: impl Read + Seek, index: impl BufRead, filter: Option<&[u8]>) -> Result<Tally> {
        let (mut index, mut rows, mut tally) = (IndexReader::new(index), self.rows(data)?, Tally::default());
        let filter = filter.map(Filter::parse).transpose()?;
        let (mut last_partition, mut last_order) = ((i128::MIN, Vec::new()), None);
        let times = self.statistics.min_timestamp..=self.statistics.max_timestamp;
        while let Some(row) = rows.next_row()? {
            let ensure = |holds: bool, what: &str| match holds {
                true => Ok(()),
                false => {
                    Err(Error::Corrupt(format!("{what} at ({})", row.describe(&self.schema).join(", "))))
                }
            };
            ensure(
                row.timestamps().all(|time| times.contains(&time)),
                "Statistics.db misstates the timestamps",
            )?;
            tally.cells += row.columns.iter().map(|column| column.cells.len() as u64).sum::<u64>();
            tally.digest = tally.digest.wrapping_add(row.digest(&self.schema));
            tally.rows += u64::from(matches!(row.level, Level::Static | Level::Row));
            if row.level == Level::Partition {
                let partition = (self.schema.partitioner.token(&row.key), row.key.clone());
                ensure(partition > last_partition, "the partitions are out of order")?;
                ensure(index.entry()? == Some((&row.key, row.position)), "Index.db does not match Data.db")?;
                ensure(
                    filter.as_ref().is_none_or(|filter| filter.may_contain(&row.key)),
                    "Filter.db lacks a key",
                )?;
                (last_partition, last_order) = (partition, None);
                tally.partitions += 1;
            } else if row.level == Level::Row && row.clustering.iter().all(|value| !value.is_empty()) {
                let mut order = Vec::new();
                for (declared, value) in self.schema.clustering.iter().zip(&row.clustering) {
                    ordered::put_clustering(declared, value, &mut order)?;
                }
                ensure(last_order.as_ref() < Some(&order), "the rows are out of order")?;
                last_order = Some(order);
            }
        }
        self.expect_partitions(tally.partitions + u64::from(index.entry()?.is_some()))?;
        Ok(tally)
    }

    fn expect_partitions(&self, count: u64) -> Result<()> {
        let stated = self.statistics.partitions;
        match count == stated {
            true => Ok(()),
            false => {
                Err(Error::Corrupt(format!("Index.db has {count} partitions, and Statistics.db {stated}")))
            }
        }
    }
}
