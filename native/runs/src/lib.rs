//! Sorted runs of records: what moves through the shuffle. Keys and payloads are opaque bytes here.

pub mod compare;
pub mod copy;
pub mod disk;
mod record;
mod run;
mod sort;

pub use record::{Record, Records, groups};
pub use run::{Packed, Run, Tally, cut_at, merge, pack};
pub use sort::sorted;

#[derive(Debug, thiserror::Error)]
#[error("a shuffled run is damaged")]
pub struct Damaged;
