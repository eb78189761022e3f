//! Sorted runs of records: what moves through the shuffle. Keys and payloads are opaque bytes here.

mod record;
mod run;
mod sort;

pub use record::{Record, Records, groups};
pub use run::{Packed, Run, Tally, cut_at, cut_evenly, merge, pack, sample};
pub use sort::sorted;

#[derive(Debug, thiserror::Error)]
#[error("a shuffled run is damaged")]
pub struct Damaged;
