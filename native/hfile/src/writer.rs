//! Writes one file: `start_row` and `append` in HBase's order, then `finish`.

use std::cmp::Ordering;
use std::io::Write;
use std::mem::take;

use crate::block::{BlockKind, BlockWriter, HEADER_SIZE, blank_block};
use crate::bloom::BloomWriter;
use crate::bytes::{abridged, compare};
use crate::cell::{Cell, Extras, Kind, MAX_CELL_SIZE, MAX_ROW_LENGTH, MAX_TAGS_LENGTH};
use crate::digest::Summary;
use crate::error::{Error, Result};
use crate::index::{IndexWriter, separator};
use crate::info::{self, FileInfo};
use crate::layout::PlainBlock;
use crate::options::{Bloom, Encoding, Options};
use crate::trailer::{COMPARATOR, TRAILER_SIZE, Trailer};

const MAX_FAMILY_LENGTH: usize = i8::MAX as usize;
const MAX_BLOCK_SIZE: usize = 128 << 20;

/// What HBase reads from the file info in place of the cells. If it is wrong, scans miss data.
struct Statistics {
    earliest_put: i64,
    earliest_marker: i64,
    latest: i64,
    family_deletes: u64,
    value_bytes: u64,
    /// Of the data blocks so far, before encoding.
    plain_bytes: u64,
    tag_bytes: u64,
    max_tags_length: usize,
}

/// After an I/O error the file is lost. A row or cell that is refused leaves it as it was.
pub struct Writer<W: Write> {
    options: Options,
    blocks: BlockWriter<W>,
    block: PlainBlock,
    encoded: Vec<u8>,
    /// What the index will hold for `block`.
    block_key: Vec<u8>,
    last_data_offset: i64,
    index: IndexWriter,
    bloom: BloomWriter,
    row_is_new: bool,
    statistics: Statistics,
    summary: Summary,
}

fn within(what: &str, size: usize, least: usize, most: usize) -> Result<()> {
    if (least..=most).contains(&size) {
        return Ok(());
    }
    Err(Error::Invalid(format!("{what} is {size} bytes; it must be {least} to {most}")))
}

impl<W: Write> Writer<W> {
    /// `sink` gets whole blocks.
    pub fn new(sink: W, family: &[u8], options: &Options) -> Result<Self> {
        within("the family's name", family.len(), 1, MAX_FAMILY_LENGTH)?;
        within("the block size", options.block_size, 1, MAX_BLOCK_SIZE)?;
        within("the index block size", options.index_block_size, 1, MAX_BLOCK_SIZE)?;
        if options.bloom == Bloom::RowprefixFixedLength {
            within("the bloom filter's prefix", options.bloom_prefix_length, 1, MAX_ROW_LENGTH)?;
        }
        let extras = Extras { tags: options.tags, ..Extras::default() };
        Ok(Self {
            options: options.clone(),
            blocks: BlockWriter::new(sink, options.compression, extras)?,
            block: PlainBlock::new(family, extras),
            encoded: blank_block(),
            block_key: Vec::new(),
            last_data_offset: -1,
            index: IndexWriter::new(options.index_block_size),
            bloom: BloomWriter::new(options),
            row_is_new: true,
            statistics: Statistics {
                earliest_put: i64::MAX,
                earliest_marker: i64::MAX,
                latest: 0,
                family_deletes: 0,
                value_bytes: 0,
                plain_bytes: 0,
                tag_bytes: 0,
                max_tags_length: 0,
            },
            summary: Summary::default(),
        })
    }

    /// Naming the current row again continues it. A row that gets no cell leaves no trace.
    #[inline]
    pub fn start_row(&mut self, row: &[u8]) -> Result<()> {
        if row.is_empty() || row.len() > MAX_ROW_LENGTH {
            return within("a row key", row.len(), 1, MAX_ROW_LENGTH);
        }
        let order =
            if self.summary.cells == 0 { Ordering::Greater } else { compare(row, self.block.last_row()) };
        if order.is_lt() {
            return Err(Error::Misordered { previous: self.block.last().to_string(), next: abridged(row) });
        }
        self.row_is_new = order.is_gt();
        self.block.set_row(row);
        Ok(())
    }

    /// Cells come in the order of `Cell::order`. Of two with equal keys, HBase returns the first.
    #[inline(always)]
    pub fn append(&mut self, cell: &Cell) -> Result<()> {
        if cell.timestamp < 0
            || cell.qualifier.len() + cell.value.len() > MAX_CELL_SIZE
            || !cell.tags.is_empty()
        {
            self.check_unusual(cell)?;
        }
        let is_new_column = self.row_is_new || self.block.order_after_last(cell.qualifier).is_gt();
        let is_new_key = is_new_column || self.check_version(cell)?;
        // A seek that lands between two cells with equal keys would miss the first.
        if (self.block.cells().len() >= self.options.block_size && is_new_key) || self.summary.cells == 0 {
            self.start_block(cell)?;
        }
        if take(&mut self.row_is_new) {
            self.summary.rows += 1;
            self.bloom.add_row(self.block.row());
        }
        if is_new_column && self.bloom.takes_columns() {
            self.bloom.add_column(self.block.row(), cell.qualifier);
        }
        self.summary.digest = self.summary.digest.wrapping_add(self.block.push(cell));
        self.summary.cells += 1;
        self.statistics.add(cell);
        Ok(())
    }

    #[inline(never)]
    fn check_unusual(&self, cell: &Cell) -> Result<()> {
        let refuse = |cause| Err(Error::Invalid(format!("{} {cause}", self.block.in_row(cell))));
        if cell.timestamp < 0 {
            return refuse("has a negative timestamp");
        }
        if !cell.tags.is_empty() && !self.options.tags {
            return refuse("has tags, but the file was opened without them");
        }
        within("a cell", cell.qualifier.len() + cell.value.len(), 0, MAX_CELL_SIZE)?;
        within("a cell's list of tags", cell.tags.len(), 0, MAX_TAGS_LENGTH)
    }

    /// For a cell that starts no later column: whether its key differs from the last one.
    #[inline(never)]
    fn check_version(&self, cell: &Cell) -> Result<bool> {
        let last = self.block.last();
        match cell.order(&last.cell) {
            Ordering::Less => Err(Error::Misordered {
                previous: last.to_string(),
                next: self.block.in_row(cell).to_string(),
            }),
            order => Ok(order.is_gt()),
        }
    }

    #[cold]
    fn start_block(&mut self, first: &Cell) -> Result<()> {
        let first = self.block.in_row(first);
        if self.summary.cells == 0 {
            within("a row key", first.row.len(), 1, MAX_ROW_LENGTH)?;
            // Readers take the file's first key from the index, so this one is not shortened.
            first.put_key(&mut self.block_key);
            self.summary.first_row = first.row.into();
        } else {
            let key = separator(&self.block.last(), &first);
            self.write_block(false)?;
            self.block_key = key;
        }
        Ok(())
    }

    fn write_block(&mut self, is_last: bool) -> Result<()> {
        self.statistics.plain_bytes += self.block.cells().len() as u64;
        let place = if self.options.encoding == Encoding::None {
            self.blocks.write(BlockKind::Data, &mut self.block.bytes)?
        } else {
            self.options.encoding.encode(self.block.cells(), self.block.extras, &mut self.encoded)?;
            self.block.bytes.truncate(HEADER_SIZE);
            self.blocks.write(BlockKind::EncodedData, &mut self.encoded)?
        };
        self.last_data_offset = place.offset as i64;
        self.index.add(take(&mut self.block_key), place, &mut self.blocks)?;
        self.bloom.write_chunks(&mut self.blocks, is_last)
    }

    /// About how large the file would be if it ended here. The open block counts as uncompressed.
    #[inline]
    pub fn size(&self) -> u64 {
        self.blocks.offset + self.block.cells().len() as u64
    }

    pub fn finish(mut self) -> Result<Summary> {
        let mut info = FileInfo::default();
        if self.summary.cells > 0 {
            let (last, mut key) = (self.block.last(), Vec::new());
            last.put_key(&mut key);
            info.set(info::LAST_KEY, key);
            self.summary.last_row = last.row.into();
            self.write_block(true)?;
        }
        self.statistics.describe(self.summary.cells, self.options.tags, &mut info);
        describe_options(&self.options, &mut info);
        let bloom_meta = self.bloom.finish(&mut info);

        let mut trailer = Trailer {
            cells: self.summary.cells,
            first_data_offset: self.last_data_offset.min(0),
            last_data_offset: self.last_data_offset,
            comparator: COMPARATOR.into(),
            codec: self.options.compression.ordinal(),
            ..Trailer::default()
        };
        self.index.finish(&mut self.blocks, &mut trailer)?;
        let mut block = blank_block();
        // The index of meta blocks, of which there are none.
        self.blocks.write(BlockKind::RootIndex, &mut block)?;
        info.put(&mut block);
        trailer.info_offset = self.blocks.write(BlockKind::FileInfo, &mut block)?.offset;
        if let Some(mut block) = bloom_meta {
            self.blocks.write(BlockKind::BloomMeta, &mut block)?;
        }
        trailer.raw_bytes = self.blocks.raw_bytes + TRAILER_SIZE as u64;
        self.blocks.sink.write_all(&trailer.to_bytes())?;
        self.blocks.sink.flush()?;
        Ok(Summary { bytes: self.blocks.offset + TRAILER_SIZE as u64, ..self.summary })
    }
}

impl Statistics {
    #[inline(always)]
    fn add(&mut self, cell: &Cell) {
        self.value_bytes += cell.value.len() as u64;
        self.latest = self.latest.max(cell.timestamp);
        if cell.kind == Kind::Put {
            self.earliest_put = self.earliest_put.min(cell.timestamp);
        } else {
            // These two reach back over every older timestamp.
            let reaches_back = matches!(cell.kind, Kind::DeleteColumn | Kind::DeleteFamily);
            self.earliest_marker = self.earliest_marker.min(if reaches_back { 0 } else { cell.timestamp });
            self.family_deletes +=
                u64::from(matches!(cell.kind, Kind::DeleteFamily | Kind::DeleteFamilyVersion));
        }
        if !cell.tags.is_empty() {
            self.tag_bytes += cell.tags.len() as u64;
            self.max_tags_length = self.max_tags_length.max(cell.tags.len());
        }
    }

    fn describe(&self, cells: u64, has_tags: bool, info: &mut FileInfo) {
        let lengths = cells * if has_tags { 10 } else { 8 };
        let average = |total: u64| (total.checked_div(cells).unwrap_or(0) as u32).to_be_bytes();
        info.set(
            info::AVERAGE_KEY_LENGTH,
            average(self.plain_bytes - lengths - self.value_bytes - self.tag_bytes),
        );
        info.set(info::AVERAGE_VALUE_LENGTH, average(self.value_bytes));
        let earliest = self.earliest_put.min(self.earliest_marker).min(self.latest);
        info.set(info::TIME_RANGE, [earliest.to_be_bytes(), self.latest.to_be_bytes()].concat());
        info.set(info::EARLIEST_PUT, self.earliest_put.to_be_bytes());
        info.set(info::FAMILY_DELETES, self.family_deletes.to_be_bytes());
        if has_tags {
            info.set(info::MAX_TAGS_LENGTH, (self.max_tags_length as u32).to_be_bytes());
            info.set_flag(info::TAGS_COMPRESSED, false);
        }
    }
}

fn describe_options(options: &Options, info: &mut FileInfo) {
    info.set(info::CREATED_AT, options.created_at.to_be_bytes());
    info.set(info::BULK_LOAD_TIME, options.created_at.to_be_bytes());
    info.set(info::BULK_LOAD_SOURCE, &options.source);
    info.set_flag(info::MAJOR_COMPACTED, true);
    info.set_flag(info::EXCLUDE_FROM_MINOR_COMPACTION, options.exclude_from_minor_compaction);
    if options.encoding != Encoding::None {
        info.set(info::ENCODING, options.encoding.name());
    }
}
