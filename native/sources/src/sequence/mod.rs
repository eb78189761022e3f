//! Hadoop's SequenceFile, version 6. Python reads and writes its header; the rest is one of:
//!
//! ```text
//! records = ([i32 -1 | marker] | i32 length | i32 key length | key | value, perhaps compressed)*
//! blocks  = (i32 -1 | marker | vint count | key lengths | keys | value lengths | values)*
//! ```
//!
//! The marker is 16 random bytes from the header. Each of a block's four parts is compressed by itself, and
//! stands after its vint size.

mod codec;
mod export;
mod reader;
mod result;
mod wire;
mod writable;

pub use codec::Codec;
pub use export::Exporter;
pub use reader::{Content, Records};
pub use writable::Writable;

/// The largest record or block, stored or inflated.
pub const MAX_UNIT: usize = 256 << 20;
const ESCAPE: [u8; 4] = (-1i32).to_be_bytes();

pub struct Layout {
    pub marker: [u8; 16],
    pub codec: Option<Codec>,
    pub blocks: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("is truncated or corrupt")]
    Short,
    #[error("is corrupt: {0}")]
    Corrupt(String),
    #[error("has a record or block larger than the limit of {} MiB", MAX_UNIT >> 20)]
    TooLarge,
    #[error("has a Text that is not UTF-8; use --encoding bytes to take it as it is")]
    NotUtf8,
    #[error(
        "was exported by HBase 0.94 or older, before protobuf, and cannot be read; load it with HBase's own \
         Import and -Dhbase.import.version=0.94"
    )]
    BeforeProtobuf,
    #[error("cannot be written: {0}")]
    Unwritable(String),
}

type Result<T> = std::result::Result<T, Error>;

#[cold]
fn corrupt(cause: impl ToString) -> Error {
    Error::Corrupt(cause.to_string())
}
