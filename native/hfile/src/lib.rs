//! HBase's file format, HFile version 3. docs/hfiles.md maps a whole file.

mod ahead;
mod block;
mod bloom;
mod bytes;
mod cell;
mod cell_block;
mod check;
mod codec;
mod cursor;
mod digest;
mod encoding;
mod error;
mod index;
mod info;
mod layout;
mod options;
mod reader;
mod snappy;
mod source;
mod tag;
mod trailer;
mod writer;

pub use bytes::{abridged, append, assign, compare, printable, same};
pub use cell::{Cell, KeyValue, Kind, MAX_CELL_SIZE, MAX_ROW_LENGTH, MAX_TAGS_LENGTH};
pub use cell_block::{cell_block, put_in_cell_block};
pub use cursor::Cursor;
pub use digest::{RowDigest, Summary, Tally};
pub use error::{Error, Result};
pub use options::{Bloom, Compression, Encoding, Options};
pub use reader::{Metadata, Reader, is_hfile};
pub use source::Source;
pub use tag::{Tag, tags};
pub use writer::Writer;
