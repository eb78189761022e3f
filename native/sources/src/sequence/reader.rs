//! The records of a SequenceFile as Arrow batches.

use arrow_array::RecordBatch;
use scan::CellRecords;

use super::wire::Wire;
use super::writable::{Writable, Writables};
use super::{ESCAPE, Error, Layout, Result, corrupt, result};
use crate::columns::batch;

/// A batch ends with the record or block that takes it past this many inflated bytes.
const BATCH: usize = 2 << 20;
/// A record may take a single byte in the file, and takes eight in a batch.
const MAX_BLOCK_RECORDS: i64 = 1 << 25;

#[derive(Clone, Copy)]
pub enum Content {
    Pairs(Writable, Writable),
    /// Rows as HBase's Export writes them.
    Results,
}

pub struct Records {
    pub batch: RecordBatch,
    /// The bytes up to the end of the last record or block that was read.
    pub consumed: usize,
}

enum Unit<'a> {
    Marker,
    Record { key: &'a [u8], value: &'a [u8] },
    Block { count: i64, parts: [&'a [u8]; 4] },
}

impl Layout {
    /// Reads whole records or blocks from the start of `data`. `last` says that it should end with one.
    pub fn parse(&self, content: Content, data: &[u8], last: bool) -> Result<Records> {
        match content {
            Content::Pairs(key, value) => {
                let (mut keys, mut values, mut rows) = (Writables::new(key), Writables::new(value), 0);
                let consumed = self.each_record(data, last, |key, value| {
                    rows += 1;
                    keys.push(key).and_then(|()| values.push(value))
                })?;
                let columns = [("key", keys), ("value", values)].into_iter();
                let columns = columns.filter_map(|(name, column)| Some((name, column.finish()?)));
                Ok(Records { batch: batch(rows, columns), consumed })
            }
            Content::Results => {
                let mut cells = CellRecords::default();
                let consumed = self.each_record(data, last, |key, value| {
                    result::read(Wire(key).after_int()?, value, |cell| cells.push(cell))
                })?;
                Ok(Records { batch: cells.finish().map_err(corrupt)?, consumed })
            }
        }
    }

    fn each_record(
        &self,
        data: &[u8],
        last: bool,
        mut each: impl FnMut(&[u8], &[u8]) -> Result<()>,
    ) -> Result<usize> {
        let (mut rest, mut size) = (Wire(data), 0);
        let mut buffers: [Vec<u8>; 4] = Default::default();
        while !rest.0.is_empty() && size < BATCH {
            let mut after = rest;
            let unit = match self.unit(&mut after) {
                Err(Error::Short) if !last => break,
                unit => unit?,
            };
            rest = after;
            match (unit, self.codec) {
                (Unit::Marker, _) => {}
                (Unit::Record { key, mut value }, codec) => {
                    if let Some(codec) = codec {
                        codec.inflate(value, &mut buffers[0])?;
                        value = &buffers[0];
                    }
                    size += 8 + key.len() + value.len();
                    each(key, value)?;
                }
                (Unit::Block { .. }, None) => return Err(corrupt("it has blocks but no codec")),
                (Unit::Block { count, parts }, Some(codec)) => {
                    for (part, buffer) in parts.into_iter().zip(&mut buffers) {
                        codec.inflate(part, buffer)?;
                        size += buffer.len();
                    }
                    let mut parts = buffers.each_ref().map(|buffer| Wire(buffer));
                    let [key_lengths, keys, value_lengths, values] = &mut parts;
                    for _ in 0..count {
                        each(keys.take(key_lengths.vlong()?)?, values.take(value_lengths.vlong()?)?)?;
                    }
                    parts.into_iter().try_for_each(Wire::end)?;
                }
            }
        }
        Ok(data.len() - rest.0.len())
    }

    fn unit<'a>(&self, wire: &mut Wire<'a>) -> Result<Unit<'a>> {
        let start = wire.array()?;
        if start != ESCAPE && !self.blocks {
            let key_length = wire.int()?;
            let mut record = Wire(wire.take(i32::from_be_bytes(start).into())?);
            let key = record.take(key_length).map_err(|_| corrupt("a key is longer than its record"))?;
            return Ok(Unit::Record { key, value: record.0 });
        }
        if start != ESCAPE || wire.array()? != self.marker {
            return Err(corrupt("a sync marker is missing"));
        }
        if !self.blocks {
            return Ok(Unit::Marker);
        }
        let count = wire.vlong()?;
        if count > MAX_BLOCK_RECORDS {
            return Err(Error::TooLarge);
        }
        let mut parts = [&[][..]; 4];
        for part in &mut parts {
            *part = wire.after_vlong()?;
        }
        Ok(Unit::Block { count, parts })
    }
}
