//! Cassandra's SSTables: Arrow rows to shuffle records, sorted records to files, and files read back.

mod bytes;
mod format;
pub mod read;
pub mod rows;
pub mod schema;
mod token;
mod types;

pub use format::partitions::FileOptions;
pub use token::Partitioner;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The data or the settings are at fault.
    #[error("{0}")]
    Input(String),
    #[error("{0}")]
    Corrupt(String),
    #[error("raybulk does not support {0}")]
    Unsupported(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

impl From<mapping::Error> for Error {
    fn from(error: mapping::Error) -> Self {
        match error {
            mapping::Error::Io(error) => Self::Io(error),
            other => Self::Input(other.to_string()),
        }
    }
}
