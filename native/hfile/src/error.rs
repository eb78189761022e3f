#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("cells are out of order: {next} comes after {previous}")]
    Misordered { previous: String, next: String },
    /// A cell or an option that the format cannot hold.
    #[error("{0}")]
    Invalid(String),
    #[error("corrupt data: {0}")]
    Corrupt(String),
    /// A file that may be sound, but that we do not read.
    #[error("{0}")]
    Unsupported(String),
}

pub type Result<T> = std::result::Result<T, Error>;

#[cold]
pub(crate) fn corrupt(cause: impl ToString) -> Error {
    Error::Corrupt(cause.to_string())
}
