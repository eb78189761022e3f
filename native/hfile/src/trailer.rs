//! The last 4096 bytes of a file: magic, a delimited protobuf message, padding, and the version.

use prost::Message;

use crate::error::{Error, Result, corrupt};
use crate::source::Window;

pub(crate) const TRAILER_SIZE: usize = 4096;
const MAGIC: &[u8; 8] = b"TRABLK\"$";
/// Of versions 1, 2 and 3.
const SIZES: [usize; 3] = [60, 212, TRAILER_SIZE];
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

/// The major version, if the file ends as any HFile does.
pub(crate) fn version(window: &mut Window) -> Result<Option<u8>> {
    let length = window.size().min(TRAILER_SIZE as u64);
    let tail = window.get(window.size() - length, length as usize)?;
    let Some(&[_, 0, 0, major @ 1..=3]) = tail.last_chunk() else { return Ok(None) };
    let start = tail.len().checked_sub(SIZES[usize::from(major) - 1]);
    Ok(start.is_some_and(|start| tail[start..].starts_with(MAGIC)).then_some(major))
}

impl Trailer {
    pub fn read(window: &mut Window) -> Result<Self> {
        let unsupported = |cause: &str| Err(Error::Unsupported(cause.into()));
        match version(window)? {
            Some(3) => {}
            Some(old) => {
                return unsupported(&format!(
                    "HFile version {old} is not supported; a major compaction in HBase 1.0 or later makes it version 3"
                ));
            }
            None => return unsupported("not an HFile, or a truncated one: it does not end with a trailer"),
        }
        let bytes = window.get(window.size() - TRAILER_SIZE as u64, TRAILER_SIZE)?;
        let trailer = Self::decode_length_delimited(&bytes[MAGIC.len()..])
            .map_err(|_| corrupt("the trailer cannot be parsed"))?;
        if trailer.encryption_key.is_some() {
            return unsupported("the file is encrypted");
        }
        Ok(trailer)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [MAGIC, &self.encode_length_delimited_to_vec()[..]].concat();
        bytes.resize(TRAILER_SIZE - VERSION.len(), 0);
        bytes.extend(VERSION);
        bytes
    }
}
