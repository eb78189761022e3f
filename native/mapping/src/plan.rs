//! What to do with batches of one schema. Python works it out from the job and sends it as JSON.

use std::collections::HashMap;

use serde::Deserialize;

use crate::Dialect;
use crate::encoding::Encoding;

/// A field of the batch, or a constant, and its encoding.
#[derive(Deserialize)]
pub struct Source {
    /// For messages.
    pub name: String,
    /// The field's index, then the index in each struct on the way down. Empty for a constant.
    #[serde(default)]
    pub path: Vec<usize>,
    #[serde(default)]
    pub constant: Vec<u8>,
    #[serde(default)]
    pub encoding: Encoding,
    #[serde(default)]
    pub dialect: Dialect,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Value(Box<ValuePart>),
    Salt(Salt),
}

#[derive(Deserialize)]
pub struct ValuePart {
    pub source: Source,
    pub descending: bool,
    /// Write an integer encoding as decimal digits.
    pub decimal: bool,
    pub reverse: bool,
    pub padding: Option<Padding>,
}

#[derive(Deserialize)]
pub struct Padding {
    pub width: usize,
    pub byte: u8,
    pub after: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hash {
    Md5,
    Murmur3,
    Crc32,
    JavaHash,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Modulo {
    Abs,
    Mask,
    Floor,
}

#[derive(Deserialize)]
pub struct Salt {
    pub hash: Hash,
    pub of: Vec<Part>,
    pub buckets: Option<u32>,
    pub modulo: Modulo,
    /// In digits if `text`, else in bytes.
    pub length: usize,
    pub text: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Put,
    ReplaceRow,
    ReplaceFamily,
    DeleteRow,
    DeleteFamily,
    DeleteColumn,
    DeleteVersion,
    /// A cell or marker given in full, and written as it is.
    Verbatim,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Nulls {
    Skip,
    Delete,
    Empty,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Keep {
    Error,
    First,
    Last,
    Greatest,
    Least,
    Sum,
    Min,
    Max,
}

/// What a writer must know of a column. Records name it by its index in their shape, a list of slots.
#[derive(Deserialize)]
pub struct Slot {
    pub family: String,
    /// None when each cell brings its own.
    pub qualifier: Option<Vec<u8>>,
    pub encoding: Encoding,
    pub ttl: Option<i64>,
    pub keep: Keep,
}

#[derive(Deserialize)]
pub struct Column {
    pub slot: Slot,
    pub source: Source,
    /// The parts of a computed qualifier.
    pub qualifier: Vec<Part>,
    /// For a map field, what goes before each of its keys.
    pub map_prefix: Option<Vec<u8>>,
}

/// The fields of an input whose every record is one cell.
#[derive(Deserialize)]
pub struct CellFields {
    pub family: Source,
    pub qualifier: Source,
    pub value: Source,
    pub kind: Option<Source>,
    pub tags: Option<Source>,
    pub rename_families: HashMap<String, String>,
}

/// A field whose text picks one of a few things.
#[derive(Deserialize)]
pub struct Choice<T> {
    pub source: Source,
    pub options: Vec<(String, T)>,
}

#[derive(Deserialize)]
pub struct Rank {
    pub source: Source,
    /// Compare the bytes of text, and not the number or time that it spells.
    pub bytewise: bool,
}

#[derive(Deserialize)]
pub struct Plan {
    pub shape: u32,
    pub key: Vec<Part>,
    /// In the order of their families and qualifiers.
    pub columns: Vec<Column>,
    pub cell_fields: Option<CellFields>,
    /// Each cell is a record of its own, so that a row need not fit in memory.
    pub by_cell: bool,
    /// The number of each row's table, which leads its sort key.
    pub table_field: Option<Choice<u8>>,
    pub timestamp: i64,
    pub timestamp_field: Option<Source>,
    /// A later timestamp that comes with no unit is taken for a mistake.
    pub latest_bare_timestamp: i64,
    pub ttl_field: Option<Source>,
    pub operation: Operation,
    pub operation_field: Option<Choice<Operation>>,
    pub rank: Option<Rank>,
    pub nulls: Nulls,
    pub max_cell_size: usize,
}
