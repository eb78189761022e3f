//! A row in Data.db.
//!
//! ```text
//! row:      flags [, more flags], clustering, vint size of the rest, vint size of the row before,
//!           [timestamp [, TTL, expiry]], [deletion], [which columns], columns
//! column:   a cell; or, if complex, a deletion, vint count and cells
//! cell:     flags, [timestamp], [deletion time], [TTL], [vint length + path], [[vint length +] value]
//! ```
//! Times are vints, relative to the header's bases.

use super::statistics::{Collector, NEVER};
use crate::Result;
use crate::bytes::{Cursor, Put, vint_framed};
use crate::rows::{Cell, Row, Stamp};
use crate::schema::{Bases, Column, Schema};
use crate::types::Type;

pub const END_OF_PARTITION: u8 = 0x01;
pub const IS_RANGE_MARKER: u8 = 0x02;
pub const HAS_TIMESTAMP: u8 = 0x04;
pub const HAS_TTL: u8 = 0x08;
pub const HAS_DELETION: u8 = 0x10;
pub const HAS_ALL_COLUMNS: u8 = 0x20;
pub const HAS_COMPLEX_DELETION: u8 = 0x40;
pub const HAS_MORE_FLAGS: u8 = 0x80;
pub const IS_STATIC: u8 = 0x01;

pub const CELL_IS_DELETED: u8 = 0x01;
pub const CELL_IS_EXPIRING: u8 = 0x02;
pub const CELL_IS_EMPTY: u8 = 0x04;
pub const CELL_HAS_ROW_TIMESTAMP: u8 = 0x08;
pub const CELL_HAS_ROW_TTL: u8 = 0x10;

/// From this many columns on, a row lists its columns instead of giving a bitmap.
pub const MANY_COLUMNS: usize = 64;

/// 2010-01-01 in a timeuuid's ticks. CQL gives prepended list elements earlier paths, and appended ones
/// later paths. Being constant, it also lets a repeated load overwrite elements instead of adding them.
const LIST_START: u64 = 0x01b2_1dd2_1381_4000 + 1_262_304_000 * 10_000_000;

/// Writes a clustering: for each 32 values a vint with two bits each (empty, null), then the values.
pub fn put_clustering(schema: &Schema, values: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let mut input = Cursor(values);
    for block in schema.clustering.chunks(32) {
        let (mut ahead, mut empties) = (input, 0);
        for nth in 0..block.len() {
            empties |= u64::from(ahead.vint_slice()?.is_empty()) << (2 * nth);
        }
        out.vint(empties);
        for declared in block {
            put_value(input.vint_slice()?, declared.kind.fixed_size().is_some(), out);
        }
    }
    Ok(())
}

#[inline]
fn put_value(value: &[u8], fixed_size: bool, out: &mut Vec<u8>) {
    if !fixed_size && !value.is_empty() {
        out.vint(value.len() as u64);
    }
    out.extend_from_slice(value);
}

pub struct RowEncoder<'a> {
    pub schema: &'a Schema,
    /// Its `deletion_time` is also the time of every deletion, and the start of every TTL.
    pub bases: Bases,
    pub stats: &'a mut Collector,
}

impl RowEncoder<'_> {
    /// `clustering` comes from `put_clustering`; a static row has none.
    pub fn put(
        &mut self,
        row: &Row,
        clustering: Option<&[u8]>,
        previous: u64,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let columns = self.schema.columns(clustering.is_none());
        let flag = |flag, set: bool| if set { flag } else { 0 };
        let has_all = row.cells.len() == columns.len();
        let has_complex = row.cells.last().is_some_and(|cell| columns[cell.column].declared.complex);
        out.push(
            flag(HAS_TIMESTAMP, row.liveness.is_some())
                | flag(HAS_TTL, row.liveness.is_some_and(|stamp| stamp.ttl > 0))
                | flag(HAS_DELETION, row.deletion.is_some())
                | flag(HAS_ALL_COLUMNS, has_all)
                | flag(HAS_COMPLEX_DELETION, has_complex)
                | flag(HAS_MORE_FLAGS, clustering.is_none()),
        );
        out.extend_from_slice(clustering.unwrap_or(&[IS_STATIC]));
        self.stats.rows += u64::from(!row.is_empty());
        self.stats.columns += row.cells.len() as u64;
        vint_framed(out, |out| {
            out.vint(previous);
            if let Some(stamp) = row.liveness {
                self.put_timestamp(stamp.timestamp, out);
                if stamp.ttl > 0 {
                    out.vint(stamp.ttl as u64);
                    out.vint(stamp.ttl as u64); // the expiry, relative to its base
                }
                self.count_live(stamp, 1 + row.cells.len() as u64);
            }
            if let Some(timestamp) = row.deletion {
                self.put_deletion(timestamp, out);
            }
            if !has_all {
                put_subset(&row.cells, columns.len(), out);
            }
            row.cells
                .iter()
                .try_for_each(|cell| self.put_column(cell, &columns[cell.column], row.liveness, out))
        })
    }

    #[inline]
    fn put_column(
        &mut self,
        cell: &Cell,
        column: &Column,
        row: Option<Stamp>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        if column.declared.complex {
            return self.put_complex(cell, &column.declared.kind, row, out);
        }
        if let Some(value) = cell.value {
            self.start_live_cell(cell.stamp, row, value, out);
            put_value(value, column.fixed_size.is_some(), out);
        } else {
            self.stats.cells += 1;
            out.push(CELL_IS_DELETED | CELL_IS_EMPTY);
            self.put_deletion(cell.stamp.timestamp, out);
        }
        Ok(())
    }

    /// As INSERT does, deletes whatever is older and then writes each element.
    fn put_complex(&mut self, cell: &Cell, kind: &Type, row: Option<Stamp>, out: &mut Vec<u8>) -> Result<()> {
        self.put_deletion(cell.stamp.timestamp - 1, out);
        let parts = cell.value.map(|value| kind.parts(value)).transpose()?.unwrap_or_default();
        let present = parts.iter().enumerate().filter_map(|(nth, (_, part))| Some((nth, (*part)?)));
        let cells = present.clone().count() / if matches!(kind, Type::Map(_)) { 2 } else { 1 };
        out.vint(cells as u64);
        let mut map_key: &[u8] = &[];
        for (nth, part) in present {
            let (path, value): (&[u8], &[u8]) = match kind {
                Type::Map(_) if nth % 2 == 0 => {
                    map_key = part;
                    continue;
                }
                Type::Map(_) => (map_key, part),
                Type::Set(_) => (part, &[]),
                Type::List(_) => (&list_path(nth), part),
                _ => (&(nth as u16).to_be_bytes(), part),
            };
            self.start_live_cell(cell.stamp, row, value, out);
            out.with_vint_length(path);
            put_value(value, false, out);
        }
        Ok(())
    }

    #[inline]
    fn start_live_cell(&mut self, stamp: Stamp, row: Option<Stamp>, value: &[u8], out: &mut Vec<u8>) {
        self.stats.cells += 1;
        let expiring = stamp.ttl > 0;
        let flags = (u8::from(value.is_empty()) * CELL_IS_EMPTY) | (u8::from(expiring) * CELL_IS_EXPIRING);
        if row == Some(stamp) {
            return out.push(flags | CELL_HAS_ROW_TIMESTAMP | (u8::from(expiring) * CELL_HAS_ROW_TTL));
        }
        out.push(flags);
        self.put_timestamp(stamp.timestamp, out);
        if expiring {
            out.vint(stamp.ttl as u64); // the expiry, relative to its base
            out.vint(stamp.ttl as u64);
        }
        self.count_live(stamp, 1);
    }

    #[inline]
    fn count_live(&mut self, stamp: Stamp, count: u64) {
        let expiry = if stamp.ttl > 0 { self.bases.deletion_time + stamp.ttl } else { NEVER };
        self.stats.add_times(stamp.timestamp, stamp.ttl, expiry, count);
    }

    #[inline]
    fn put_timestamp(&self, timestamp: i64, out: &mut Vec<u8>) {
        out.vint(timestamp.wrapping_sub(self.bases.timestamp) as u64);
    }

    fn put_deletion(&mut self, timestamp: i64, out: &mut Vec<u8>) {
        self.put_timestamp(timestamp, out);
        out.push(0);
        self.stats.add_times(timestamp, 0, self.bases.deletion_time, 1);
    }
}

/// A bitmap of the missing columns; or their count, then whichever are fewer, the present or the missing.
fn put_subset(cells: &[Cell], total: usize, out: &mut Vec<u8>) {
    let present = cells.iter().map(|cell| cell.column);
    if total < MANY_COLUMNS {
        return out.vint(present.fold((1 << total) - 1, |missing, column| missing ^ 1 << column));
    }
    out.vint((total - cells.len()) as u64);
    if cells.len() < total / 2 {
        return present.for_each(|column| out.vint(column as u64));
    }
    let mut present = present.peekable();
    (0..total)
        .filter(|column| present.next_if_eq(column).is_none())
        .for_each(|column| out.vint(column as u64));
}

fn list_path(nth: usize) -> [u8; 16] {
    let ticks = LIST_START + nth as u64;
    let high = ticks << 32 | (ticks >> 16 & 0xffff_0000) | 0x1000 | ticks >> 48;
    (u128::from(high) << 64 | 1 << 63).to_be_bytes()
}
