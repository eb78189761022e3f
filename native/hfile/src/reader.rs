//! Opens a file, and hands out its data blocks as plain cells.

use std::collections::BTreeMap;

use crate::block::{BlockKind, BlockReader, Place};
use crate::bytes::{Input, abridged};
use crate::cell::{Extras, KeyValue, Stored, row_of};
use crate::error::{Error, Result, corrupt};
use crate::index::IndexReader;
use crate::info::{self, FileInfo};
use crate::options::{Bloom, Encoding, Options};
use crate::source::{Source, Window};
use crate::trailer::{self, Trailer};

/// What a file says of itself. The family and rows are empty where it has no cells.
#[derive(Clone, Debug)]
pub struct Metadata {
    pub family: Vec<u8>,
    pub first_row: Vec<u8>,
    pub last_row: Vec<u8>,
    pub cells: u64,
    pub size: u64,
    /// Before compression.
    pub raw_size: u64,
    pub index_levels: u32,
    /// The least and greatest timestamps. A column or family marker makes the least 0.
    pub time_range: Option<(i64, i64)>,
    /// Of the flush or compaction that wrote the file.
    pub sequence_id: Option<u64>,
    pub is_bulk_load: bool,
    /// What writes a file like it. Files do not record block sizes, so those are the defaults.
    pub options: Options,
}

pub struct Reader {
    pub(crate) blocks: BlockReader,
    pub(crate) index: IndexReader,
    pub(crate) trailer: Trailer,
    pub(crate) info: FileInfo,
    pub(crate) extras: Extras,
    metadata: Metadata,
    encoded: Vec<u8>,
}

/// Whether the source ends as an HFile of any version does.
pub fn is_hfile(source: Box<dyn Source>) -> Result<bool> {
    Ok(trailer::version(&mut Window::new(source)?)?.is_some())
}

fn options_in(info: &FileInfo, blocks: &BlockReader) -> Result<Options> {
    let name = |key| info.get(key).unwrap_or(b"NONE");
    let encoding = Encoding::ALL.into_iter().find(|known| known.name().as_bytes() == name(info::ENCODING));
    let unsupported =
        || Error::Unsupported(format!("the encoding {} is not supported", abridged(name(info::ENCODING))));
    let bloom = Bloom::ALL.into_iter().find(|known| known.name().as_bytes() == name(info::BLOOM_TYPE));
    let created_at = info.array(info::BULK_LOAD_TIME).or(info.array(info::CREATED_AT));
    Ok(Options {
        compression: blocks.compression,
        encoding: encoding.ok_or_else(unsupported)?,
        bloom: bloom.unwrap_or(Bloom::None),
        bloom_prefix_length: info.array(info::BLOOM_PARAMETER).map_or(0, u32::from_be_bytes) as usize,
        tags: info.get(info::MAX_TAGS_LENGTH).is_some(),
        exclude_from_minor_compaction: info.flag(info::EXCLUDE_FROM_MINOR_COMPACTION),
        created_at: created_at.map_or(0, i64::from_be_bytes),
        source: String::from_utf8_lossy(info.get(info::BULK_LOAD_SOURCE).unwrap_or_default()).into(),
        ..Options::default()
    })
}

impl Reader {
    pub fn open(source: Box<dyn Source>) -> Result<Self> {
        let mut window = Window::new(source)?;
        let (size, trailer) = (window.size(), Trailer::read(&mut window)?);
        let mut blocks = BlockReader::new(window, trailer.codec, trailer.info_offset)?;
        let info = FileInfo::read(&blocks.read(trailer.info_offset, BlockKind::FileInfo)?)?;
        let index = IndexReader::new(&mut blocks, &trailer)?;
        let (first_row, last_row, family) = match (index.root.entries.first(), info.get(info::LAST_KEY)) {
            (None, None) if trailer.cells == 0 => Default::default(),
            (Some((first, _)), Some(last)) if trailer.cells > 0 => {
                let [first, last] = [first, last].map(|key| KeyValue::from_parts(key, b"", b""));
                let last = last?;
                (first?.row.into(), last.row.into(), last.family.into())
            }
            _ => return Err(corrupt("the trailer, index and file info disagree on whether there are cells")),
        };
        let time_range = info.array(info::TIME_RANGE).map(u128::from_be_bytes);
        let metadata = Metadata {
            family,
            first_row,
            last_row,
            cells: trailer.cells,
            size,
            raw_size: trailer.raw_bytes,
            index_levels: trailer.index_levels,
            time_range: time_range.map(|both| ((both >> 64) as i64, both as i64)),
            sequence_id: info.array(info::MAX_SEQUENCE_ID).map(u64::from_be_bytes),
            is_bulk_load: info.get(info::BULK_LOAD_TIME).is_some(),
            options: options_in(&info, &blocks)?,
        };
        let extras = Extras {
            tags: metadata.options.tags,
            tags_compressed: info.flag(info::TAGS_COMPRESSED),
            sequence_ids: info.array(info::KEY_VALUE_VERSION) == Some(1u32.to_be_bytes()),
        };
        Ok(Self { blocks, index, trailer, info, extras, metadata, encoded: Vec::new() })
    }

    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The file info block, whole.
    pub fn info(&self) -> &BTreeMap<Vec<u8>, Vec<u8>> {
        &self.info.0
    }

    /// Replaces `cells` with those of the first data block from `offset` on, and moves `offset` past it.
    pub(crate) fn next_block(&mut self, offset: &mut u64, cells: &mut Vec<u8>) -> Result<Option<Place>> {
        while *offset < self.trailer.root_offset {
            let header = self.blocks.header(*offset)?;
            *offset = header.end();
            match header.kind {
                BlockKind::Data => self.blocks.unpack(&header, cells)?,
                BlockKind::EncodedData => {
                    self.blocks.unpack(&header, &mut self.encoded)?;
                    self.metadata.options.encoding.decode(&self.encoded, self.extras, cells)?;
                }
                // Skipped unread, a data block with a damaged magic would vanish.
                _ => {
                    self.blocks.verify(&header)?;
                    continue;
                }
            }
            return Ok(Some(header.place));
        }
        Ok(None)
    }

    /// Calls `take` with up to `count` cells in order, one from each equal part of the file.
    pub fn sample(&mut self, count: usize, seed: u64, mut take: impl FnMut(&KeyValue)) -> Result<()> {
        let places = self.index.data_blocks(&mut self.blocks)?;
        // The seed sets how far into each part its cell stands.
        let phase = (seed.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as f64 / 2f64.powi(32);
        let count = count.min(self.metadata.cells as usize);
        let positions: Vec<_> =
            (0..count).map(|part| (part as f64 + phase) / count as f64 * places.len() as f64).collect();
        let mut block = Vec::new();
        for positions in positions.chunk_by(|left, right| left.trunc() == right.trunc()) {
            let Some((_, place)) = places.get(positions[0] as usize) else { break };
            self.next_block(&mut { place.offset }, &mut block)?;
            let cells = plain_cells(&block, self.extras).collect::<Result<Vec<_>>>()?;
            let mut chosen: Vec<_> =
                positions.iter().map(|at| (at.fract() * cells.len() as f64) as usize).collect();
            chosen.dedup();
            chosen.into_iter().filter_map(|at| cells.get(at)).for_each(&mut take);
        }
        Ok(())
    }

    /// Rows that cut the file into about equal parts, without reading its cells.
    pub fn split_rows(&mut self, parts: usize) -> Result<Vec<Vec<u8>>> {
        let places = self.index.data_blocks(&mut self.blocks)?;
        let keys = (1..parts).filter_map(|part| places.get(part * places.len() / parts));
        let mut rows = keys.map(|(key, _)| Ok(row_of(key)?.to_vec())).collect::<Result<Vec<_>>>()?;
        rows.dedup();
        Ok(rows)
    }
}

/// The caller must stop at the first error.
pub(crate) fn plain_cells(block: &[u8], extras: Extras) -> impl Iterator<Item = Result<KeyValue<'_>>> {
    let mut input = Input(block);
    std::iter::from_fn(move || (!input.0.is_empty()).then(|| Stored::read(&mut input, extras)?.parse()))
}
