use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Compression {
    #[default]
    None,
    Snappy,
    Gz,
    Lz4,
    /// A plain stream, which Hadoop's ZStandardCodec reads.
    Zstd,
    /// In Hadoop's block framing, which HBase's own ZstdCodec reads.
    ZstdFramed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    #[default]
    None,
    Prefix,
    Diff,
    FastDiff,
    RowIndexV1,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Bloom {
    None,
    #[default]
    Row,
    Rowcol,
    RowprefixFixedLength,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    pub compression: Compression,
    pub encoding: Encoding,
    pub bloom: Bloom,
    pub bloom_prefix_length: usize,
    /// Bytes of cells in a block, before encoding and compression.
    pub block_size: usize,
    pub index_block_size: usize,
    /// Whether cells may carry tags. It costs two bytes a cell.
    pub tags: bool,
    pub exclude_from_minor_compaction: bool,
    /// Epoch milliseconds.
    pub created_at: i64,
    /// What made the file, for operators.
    pub source: String,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            compression: Compression::default(),
            encoding: Encoding::default(),
            bloom: Bloom::default(),
            bloom_prefix_length: 0,
            block_size: 64 << 10,
            index_block_size: 128 << 10,
            tags: false,
            exclude_from_minor_compaction: false,
            created_at: 0,
            source: "raybulk".into(),
        }
    }
}
