//! The file info block: `PBUF`, then a delimited protobuf message of names and values.

use std::collections::BTreeMap;

use prost::Message;

use crate::error::{Result, corrupt};

pub(crate) const LAST_KEY: &str = "hfile.LASTKEY";
pub(crate) const AVERAGE_KEY_LENGTH: &str = "hfile.AVG_KEY_LEN";
pub(crate) const AVERAGE_VALUE_LENGTH: &str = "hfile.AVG_VALUE_LEN";
pub(crate) const CREATED_AT: &str = "hfile.CREATE_TIME_TS";
pub(crate) const MAX_TAGS_LENGTH: &str = "hfile.MAX_TAGS_LEN";
pub(crate) const TAGS_COMPRESSED: &str = "hfile.TAGS_COMPRESSED";
pub(crate) const KEY_VALUE_VERSION: &str = "KEY_VALUE_VERSION";
pub(crate) const MAX_SEQUENCE_ID: &str = "MAX_SEQ_ID_KEY";
pub(crate) const ENCODING: &str = "DATA_BLOCK_ENCODING";
pub(crate) const BLOOM_TYPE: &str = "BLOOM_FILTER_TYPE";
pub(crate) const BLOOM_PARAMETER: &str = "BLOOM_FILTER_PARAM";
pub(crate) const LAST_BLOOM_KEY: &str = "LAST_BLOOM_KEY";
pub(crate) const TIME_RANGE: &str = "TIMERANGE";
pub(crate) const EARLIEST_PUT: &str = "EARLIEST_PUT_TS";
pub(crate) const FAMILY_DELETES: &str = "DELETE_FAMILY_COUNT";
pub(crate) const BULK_LOAD_TIME: &str = "BULKLOAD_TIMESTAMP";
pub(crate) const BULK_LOAD_SOURCE: &str = "BULKLOAD_SOURCE_TASK";
pub(crate) const MAJOR_COMPACTED: &str = "MAJOR_COMPACTION_KEY";
pub(crate) const EXCLUDE_FROM_MINOR_COMPACTION: &str = "EXCLUDE_FROM_MINOR_COMPACTION";

const MAGIC: &[u8; 4] = b"PBUF";

#[derive(Message)]
struct Pair {
    #[prost(bytes, required, tag = 1)]
    name: Vec<u8>,
    #[prost(bytes, required, tag = 2)]
    value: Vec<u8>,
}

#[derive(Message)]
struct Pairs {
    #[prost(message, repeated, tag = 1)]
    pairs: Vec<Pair>,
}

#[derive(Default)]
pub(crate) struct FileInfo(pub BTreeMap<Vec<u8>, Vec<u8>>);

impl FileInfo {
    pub fn read(body: &[u8]) -> Result<Self> {
        let pairs = body.strip_prefix(MAGIC).and_then(|message| Pairs::decode_length_delimited(message).ok());
        let pairs = pairs.ok_or_else(|| corrupt("the file info cannot be parsed"))?.pairs;
        Ok(Self(pairs.into_iter().map(|pair| (pair.name, pair.value)).collect()))
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.0.get(name.as_bytes()).map(Vec::as_slice)
    }

    /// None too where the value has another size.
    pub fn array<const N: usize>(&self, name: &str) -> Option<[u8; N]> {
        self.get(name)?.try_into().ok()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.array(name).is_some_and(|[byte]| byte != 0)
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<[u8]>) {
        self.0.insert(name.into(), value.as_ref().into());
    }

    pub fn set_flag(&mut self, name: &str, value: bool) {
        self.set(name, [if value { 0xFF } else { 0 }]);
    }

    pub fn put(self, out: &mut Vec<u8>) {
        let pairs = self.0.into_iter().map(|(name, value)| Pair { name, value }).collect();
        out.extend(MAGIC);
        out.extend(Pairs { pairs }.encode_length_delimited_to_vec());
    }
}
