//! HBase's file format, HFile version 3. docs/hfile-format.md maps a whole file.

mod block;
mod bloom;
mod bytes;
mod cell;
mod codec;
mod digest;
mod encoding;
mod error;
mod index;
mod info;
mod layout;
mod options;
mod trailer;
mod writer;

pub use bytes::printable;
pub use cell::{Cell, KeyValue, Kind, MAX_CELL_SIZE, MAX_ROW_LENGTH, MAX_TAGS_LENGTH};
pub use digest::{RowDigest, Summary};
pub use error::{Error, Result};
pub use options::{Bloom, Compression, Encoding, Options};
pub use writer::Writer;
