//! From input rows to records, and from sorted records to a table's rows.

pub mod files;
pub mod mapper;
pub mod preview;
mod record;
mod resolve;
pub mod statements;

use serde::Deserialize;

use crate::Result;
use crate::bytes::Cursor;
pub use record::partition_start;
pub use resolve::{Counts, Resolver, RowSink};

/// When something was written, in microseconds, and for how many seconds it lives (0: for ever).
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Stamp {
    pub timestamp: i64,
    pub ttl: i32,
}

/// The whole of one column. A collection is always replaced, never added to.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub column: usize,
    pub stamp: Stamp,
    /// None deletes the column.
    pub value: Option<&'a [u8]>,
}

#[derive(Default)]
pub struct Row<'a> {
    /// Each value after a vint length.
    pub clustering: &'a [u8],
    /// What keeps a row in being even when all of its columns are null.
    pub liveness: Option<Stamp>,
    pub deletion: Option<i64>,
    /// In the order of their columns.
    pub cells: Vec<Cell<'a>>,
}

impl Row<'_> {
    pub fn is_empty(&self) -> bool {
        self.liveness.is_none() && self.deletion.is_none() && self.cells.is_empty()
    }
}

pub fn clustering_values(packed: &[u8]) -> Result<Vec<&[u8]>> {
    let mut input = Cursor(packed);
    std::iter::from_fn(|| (!input.is_empty()).then(|| input.vint_slice())).collect()
}
