//! The last 4096 bytes of a file: magic, a delimited protobuf message, padding, and the version.

use prost::Message;

pub(crate) const TRAILER_SIZE: usize = 4096;
const MAGIC: &[u8; 8] = b"TRABLK\"$";
/// The minor version in the top byte, then the major one.
const VERSION: [u8; 4] = [3, 0, 0, 3];
/// Every HBase since 0.96 maps this name to its own comparator.
pub(crate) const COMPARATOR: &str = "org.apache.hadoop.hbase.KeyValue$KVComparator";

/// `required` has zeros written too, which HBase tells apart from absent fields.
#[derive(Clone, Message)]
pub(crate) struct Trailer {
    #[prost(uint64, required, tag = 1)]
    pub info_offset: u64,
    #[prost(uint64, required, tag = 2)]
    pub root_offset: u64,
    #[prost(uint64, required, tag = 3)]
    pub index_raw_bytes: u64,
    #[prost(uint64, required, tag = 4)]
    pub raw_bytes: u64,
    #[prost(uint32, required, tag = 5)]
    pub root_entries: u32,
    #[prost(uint32, required, tag = 6)]
    pub meta_entries: u32,
    #[prost(uint64, required, tag = 7)]
    pub cells: u64,
    #[prost(uint32, required, tag = 8)]
    pub index_levels: u32,
    /// -1 in a file with no cells, as is the next.
    #[prost(int64, required, tag = 9)]
    pub first_data_offset: i64,
    #[prost(int64, required, tag = 10)]
    pub last_data_offset: i64,
    #[prost(string, required, tag = 11)]
    pub comparator: String,
    #[prost(uint32, required, tag = 12)]
    pub codec: u32,
    #[prost(bytes, optional, tag = 13)]
    pub encryption_key: Option<Vec<u8>>,
}

impl Trailer {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [MAGIC, &self.encode_length_delimited_to_vec()[..]].concat();
        bytes.resize(TRAILER_SIZE - VERSION.len(), 0);
        bytes.extend(VERSION);
        bytes
    }
}
