//! Arrow rows to shuffle records, and sorted records to HBase cells.
//!
//! `value`, `number`, `time` and `text` know nothing of HBase. Their failures are a `Cause`: the end of a
//! sentence about one bad row.

mod batches;
mod bundle;
mod cell_records;
mod cells;
mod changes;
mod column;
mod dialect;
pub mod encoding;
mod entries;
mod expand;
mod files;
mod key;
mod layout;
mod mapper;
pub mod number;
pub mod plan;
mod record;
mod resolve;
pub mod row_settings;
mod salt;
pub mod sort_key;
pub mod text;
pub mod time;
pub mod value;

pub use batches::{MutationBatch, MutationBatches};
pub use column::Fault;
pub use dialect::{Dialect, DialectSettings};
pub use expand::Expander;
pub use files::{FamilyFiles, FinishedFile};
pub use layout::{CellSink, Layout, WriteCounts};
pub use mapper::Mapped;

/// Why a value cannot be written.
pub type Cause = String;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The data or the settings are at fault.
    #[error("{0}")]
    Input(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl From<hfile::Error> for Error {
    fn from(error: hfile::Error) -> Self {
        match error {
            hfile::Error::Io(error) => Self::Io(error),
            other => Self::Input(other.to_string()),
        }
    }
}
