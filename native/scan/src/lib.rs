//! HBase's cells to Arrow: from replies to scans, and from store files as a region server would read them.

mod decode;
mod digest;
mod key;
mod matcher;
mod merge;
mod pivot;
mod records;

pub use digest::row_digests;
pub use matcher::Query;
pub use merge::StoredScan;
pub use pivot::Pivot;
pub use records::{CellRecords, Columns};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{name}: {cause}")]
    File { name: String, cause: hfile::Error },
    /// Cells that cannot be given in the form asked for.
    #[error("{0}")]
    Input(String),
}

pub type Result<T> = std::result::Result<T, Error>;
