//! Data.db's partitions and rows, whoever wrote them. `format::row` has the layout.

use std::io::{Read, Seek};

use crate::bytes::{Get, Put};
use crate::format::compression::ChunkReader;
use crate::format::row::*;
use crate::rows::Stamp;
use crate::schema::{Bases, Schema};
use crate::token::murmur3;
use crate::{Error, Result};

const NOT_DELETED: i64 = i64::MIN;
/// The kinds of marker that end one range deletion and start the next.
const BOUNDARIES: [u8; 2] = [2, 5];

#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Partition,
    Static,
    Row,
    /// Where a range deletion starts or ends.
    Range,
}

pub struct StoredCell {
    pub stamp: Stamp,
    pub path: Vec<u8>,
    /// None for a deletion.
    pub value: Option<Vec<u8>>,
}

pub struct StoredColumn {
    pub column: usize,
    pub deletion: Option<i64>,
    pub cells: Vec<StoredCell>,
}

pub struct StoredRow {
    pub level: Level,
    pub position: u64,
    pub key: Vec<u8>,
    pub clustering: Vec<Vec<u8>>,
    pub liveness: Option<Stamp>,
    pub deletion: Option<i64>,
    pub columns: Vec<StoredColumn>,
    /// The second at which the first of its cells expires.
    pub expiry: u32,
}

impl StoredRow {
    pub(super) fn digest(&self, schema: &Schema) -> u64 {
        let mut bytes = Vec::new();
        std::iter::once(&self.key).chain(&self.clustering).for_each(|part| bytes.with_vint_length(part));
        let (row_end, columns) = (bytes.len(), schema.columns(self.level == Level::Static));
        let cells =
            self.columns.iter().flat_map(|stored| stored.cells.iter().map(|cell| (stored.column, cell)));
        cells.fold(0, |sum, (column, cell)| {
            bytes.truncate(row_end);
            bytes.with_vint_length(columns[column].name.as_bytes());
            bytes.with_vint_length(&cell.path);
            bytes.i64(cell.stamp.timestamp);
            bytes.i32(cell.stamp.ttl);
            cell.value.iter().for_each(|value| bytes.with_vint_length(value));
            sum.wrapping_add(murmur3(&bytes).0 as u64)
        })
    }

    pub fn timestamps(&self) -> impl Iterator<Item = i64> {
        let of_columns = self
            .columns
            .iter()
            .flat_map(|column| column.cells.iter().map(|cell| cell.stamp.timestamp).chain(column.deletion));
        of_columns.chain(self.deletion).chain(self.liveness.map(|stamp| stamp.timestamp))
    }
}

pub struct RowReader<R> {
    pub schema: Schema,
    input: Input<R>,
    short_deletions: bool,
    /// Of the partition being read.
    key: Option<Vec<u8>>,
}

impl<R: Read + Seek> RowReader<R> {
    pub(super) fn new(data: ChunkReader<R>, schema: Schema, bases: Bases, short_deletions: bool) -> Self {
        Self { schema, input: Input { data, bases }, short_deletions, key: None }
    }

    /// `position` must be the start of a partition.
    pub(super) fn seek(&mut self, position: u64) -> Result<()> {
        self.key = None;
        self.input.data.seek(position)
    }

    /// Each partition gives its header, then its rows. An empty static row is left out.
    pub fn next_row(&mut self) -> Result<Option<StoredRow>> {
        loop {
            let data = &mut self.input.data;
            let mut row = StoredRow {
                level: Level::Partition,
                position: data.position(),
                key: self.key.clone().unwrap_or_default(),
                clustering: Vec::new(),
                liveness: None,
                deletion: None,
                columns: Vec::new(),
                expiry: u32::MAX,
            };
            if self.key.is_none() {
                if data.at_end() {
                    return Ok(None);
                }
                row.key = data.after_u16_length()?.into();
                row.deletion = self.input.partition_deletion(self.short_deletions)?;
                self.key = Some(row.key.clone());
                return Ok(Some(row));
            }
            match data.u8()? {
                END_OF_PARTITION => self.key = None,
                IS_RANGE_MARKER => return self.input.marker(&self.schema, row).map(Some),
                flags => {
                    self.input.row(&self.schema, flags, &mut row)?;
                    if row.level == Level::Row || row.timestamps().next().is_some() {
                        return Ok(Some(row));
                    }
                }
            }
        }
    }
}

struct Input<R> {
    data: ChunkReader<R>,
    bases: Bases,
}

impl<R: Read + Seek> Input<R> {
    fn partition_deletion(&mut self, short: bool) -> Result<Option<i64>> {
        let first = self.data.u8()?;
        if short && first == 0x80 {
            return Ok(None);
        }
        let bytes = [&[first], self.data.take(11)?].concat();
        let timestamp =
            i64::from_be_bytes(bytes[if short { 0..8 } else { 4..12 }].try_into().expect("8 bytes"));
        Ok((timestamp != NOT_DELETED).then_some(timestamp))
    }

    fn timestamp(&mut self) -> Result<i64> {
        Ok((self.data.vint()? as i64).wrapping_add(self.bases.timestamp))
    }

    fn ttl(&mut self) -> Result<i32> {
        Ok((self.data.vint()? as i32).wrapping_add(self.bases.ttl))
    }

    fn deletion_time(&mut self) -> Result<u32> {
        Ok((self.data.vint()? as u32).wrapping_add_signed(self.bases.deletion_time))
    }

    fn deletion(&mut self) -> Result<Option<i64>> {
        let timestamp = self.timestamp()?;
        self.data.vint()?;
        Ok((timestamp != NOT_DELETED).then_some(timestamp))
    }

    fn value(&mut self, fixed_size: Option<usize>) -> Result<Vec<u8>> {
        match fixed_size {
            Some(size) => self.data.take(size).map(Vec::from),
            None => self.data.after_vint_length().map(Vec::from),
        }
    }

    fn clustering(&mut self, schema: &Schema, count: usize) -> Result<Vec<Vec<u8>>> {
        let mut values = Vec::new();
        for block in schema.clustering[..count.min(schema.clustering.len())].chunks(32) {
            let absent = self.data.vint()?;
            for (nth, declared) in block.iter().enumerate() {
                let is_there = absent >> (2 * nth) & 3 == 0;
                values.push(if is_there { self.value(declared.kind.fixed_size())? } else { Vec::new() });
            }
        }
        Ok(values)
    }

    /// Reads the two sizes that follow a clustering, and returns where the row must end.
    fn row_end(&mut self) -> Result<u64> {
        let end = self.data.vint()?.saturating_add(self.data.position());
        self.data.vint().map(|_| end)
    }

    fn marker(&mut self, schema: &Schema, row: StoredRow) -> Result<StoredRow> {
        let (kind, count) = (self.data.u8()?, self.data.u16()?);
        let clustering = self.clustering(schema, count.into())?;
        self.row_end()?;
        if BOUNDARIES.contains(&kind) {
            self.deletion()?;
        }
        Ok(StoredRow { level: Level::Range, clustering, deletion: self.deletion()?, ..row })
    }

    fn row(&mut self, schema: &Schema, flags: u8, row: &mut StoredRow) -> Result<()> {
        let has = |flag| flags & flag != 0;
        let is_static = has(HAS_MORE_FLAGS) && self.data.u8()? & IS_STATIC != 0;
        row.level = if is_static { Level::Static } else { Level::Row };
        row.clustering = self.clustering(schema, if is_static { 0 } else { usize::MAX })?;
        let end = self.row_end()?;
        if has(HAS_TIMESTAMP) {
            row.liveness =
                Some(Stamp { timestamp: self.timestamp()?, ttl: if has(HAS_TTL) { self.ttl()? } else { 0 } });
        }
        if has(HAS_TTL) {
            row.expiry = self.deletion_time()?;
        }
        if has(HAS_DELETION) {
            row.deletion = self.deletion()?;
        }
        let columns = schema.columns(is_static);
        let present =
            if has(HAS_ALL_COLUMNS) { vec![true; columns.len()] } else { self.subset(columns.len())? };
        for (position, column) in columns.iter().enumerate().filter(|(position, _)| present[*position]) {
            let complex = column.declared.complex;
            let deletion = if complex && has(HAS_COMPLEX_DELETION) { self.deletion()? } else { None };
            let count = if complex { self.data.vint()? } else { 1 };
            let cells =
                (0..count).map(|_| self.cell(row, complex, column.fixed_size)).collect::<Result<_>>()?;
            row.columns.push(StoredColumn { column: position, deletion, cells });
        }
        match self.data.position() == end {
            true => Ok(()),
            false => {
                Err(Error::Corrupt(format!("the row at {} is not the size that it states", row.position)))
            }
        }
    }

    fn subset(&mut self, total: usize) -> Result<Vec<bool>> {
        let missing = self.data.vint()?;
        if total < MANY_COLUMNS {
            return Ok((0..total).map(|column| missing >> column & 1 == 0).collect());
        }
        let present = total.saturating_sub(missing as usize);
        let lists_present = present < total / 2;
        let mut columns = vec![!lists_present; total];
        for _ in 0..if lists_present { present } else { total - present } {
            let listed = columns.get_mut(self.data.vint()? as usize);
            *listed.ok_or_else(|| Error::Corrupt("a row names a column that the header lacks".into()))? =
                lists_present;
        }
        Ok(columns)
    }

    fn cell(&mut self, row: &mut StoredRow, has_path: bool, fixed_size: Option<usize>) -> Result<StoredCell> {
        let flags = self.data.u8()?;
        let has = |flag| flags & flag != 0;
        let mut stamp = row.liveness.unwrap_or(Stamp { timestamp: NOT_DELETED, ttl: 0 });
        if !has(CELL_HAS_ROW_TIMESTAMP) {
            stamp.timestamp = self.timestamp()?;
        }
        if !has(CELL_HAS_ROW_TTL) {
            if has(CELL_IS_EXPIRING) {
                row.expiry = row.expiry.min(self.deletion_time()?);
            } else if has(CELL_IS_DELETED) {
                self.deletion_time()?;
            }
            stamp.ttl = if has(CELL_IS_EXPIRING) { self.ttl()? } else { 0 };
        }
        let path = if has_path { self.value(None)? } else { Vec::new() };
        let value = if has(CELL_IS_EMPTY) { Vec::new() } else { self.value(fixed_size)? };
        Ok(StoredCell { stamp, path, value: (!has(CELL_IS_DELETED)).then_some(value) })
    }
}
