//! A row as the shuffle carries it.
//!
//! ```text
//! key:      token, escaped partition key, level, the clustering as bytes that sort as it does
//! payload:  flags, [i64 timestamp, i32 TTL], [vint length + rank], vint length + clustering, cells
//! cell:     vint (2 * column + is null), [vint length + value]
//! ```

use serde::Deserialize;

use super::{Cell, Stamp};
use crate::Result;
use crate::bytes::{Cursor, Get, Put, cut_short};
use crate::token::Partitioner;
use crate::types::ordered;

/// What part of its partition a record is, in the order that Data.db needs them.
pub const PARTITION_LEVEL: u8 = 0;
pub const STATIC_LEVEL: u8 = 1;
pub const ROW_LEVEL: u8 = 2;

const HAS_STAMP: u8 = 0x10;
const HAS_RANK: u8 = 0x20;
const IS_EXTRA: u8 = 0x40;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Put,
    ReplaceRow,
    DeleteRow,
    DeletePartition,
}

impl Operation {
    const ALL: [Self; 4] = [Self::Put, Self::ReplaceRow, Self::DeleteRow, Self::DeletePartition];

    pub fn deletes(self) -> bool {
        matches!(self, Self::DeleteRow | Self::DeletePartition)
    }
}

pub fn put_partition(partitioner: Partitioner, key: &[u8], out: &mut Vec<u8>) {
    partitioner.put_token(key, out);
    ordered::put_escaped(key, out);
}

/// Splits a sort key after its partition, and puts the partition key in `key`.
#[inline]
pub fn split_key<'a>(
    partitioner: Partitioner,
    sort_key: &'a [u8],
    key: &mut Vec<u8>,
) -> Result<(&'a [u8], &'a [u8])> {
    key.clear();
    let rest = sort_key.get(partitioner.width()..).and_then(|rest| ordered::unescape(rest, key));
    Ok(sort_key.split_at(sort_key.len() - rest.ok_or_else(cut_short)?.len()))
}

/// The least sort key of the partition that `sort_key` is in.
pub fn partition_start(partitioner: Partitioner, sort_key: &[u8]) -> &[u8] {
    split_key(partitioner, sort_key, &mut Vec::new()).map_or(sort_key, |(partition, _)| partition)
}

#[derive(Clone, Copy)]
pub struct Head<'a> {
    pub operation: Operation,
    pub stamp: Stamp,
    /// What orders duplicates; empty unless a field does.
    pub rank: &'a [u8],
    /// The static columns of an input row that has a record of its own too.
    pub extra: bool,
    pub clustering: &'a [u8],
}

impl<'a> Head<'a> {
    /// `usual` is the job's own stamp, which takes no room.
    #[inline]
    pub fn write(&self, usual: Stamp, out: &mut Vec<u8>) {
        let (stamped, ranked) = (self.stamp != usual, !self.rank.is_empty());
        let flags = [(HAS_STAMP, stamped), (HAS_RANK, ranked), (IS_EXTRA, self.extra)];
        out.push(flags.iter().fold(self.operation as u8, |all, &(flag, set)| all | (flag * u8::from(set))));
        if stamped {
            out.i64(self.stamp.timestamp);
            out.i32(self.stamp.ttl);
        }
        if ranked {
            out.with_vint_length(self.rank);
        }
        out.with_vint_length(self.clustering);
    }

    #[inline]
    pub fn read(input: &mut Cursor<'a>, usual: Stamp) -> Result<Self> {
        let flags = input.u8()?;
        Ok(Self {
            operation: Operation::ALL[usize::from(flags & 3)],
            stamp: if flags & HAS_STAMP == 0 {
                usual
            } else {
                Stamp { timestamp: input.i64()?, ttl: input.i32()? }
            },
            rank: if flags & HAS_RANK == 0 { &[] } else { input.vint_slice()? },
            extra: flags & IS_EXTRA != 0,
            clustering: input.vint_slice()?,
        })
    }
}

#[inline]
pub fn put_column(column: usize, is_null: bool, out: &mut Vec<u8>) {
    out.vint(2 * column as u64 + u64::from(is_null));
}

#[inline]
pub fn read_cell<'a>(input: &mut Cursor<'a>, stamp: Stamp) -> Result<Cell<'a>> {
    let tag = input.vint()? as usize;
    Ok(Cell { column: tag / 2, stamp, value: if tag % 2 == 1 { None } else { Some(input.vint_slice()?) } })
}
