//! Checks of a whole file. HBase makes almost none of them when it loads one.

use std::cmp::Ordering;

use crate::block::Place;
use crate::bytes::Input;
use crate::cell::{KEY_TAIL, KeyValue, Kind};
use crate::digest::{Summary, Tally};
use crate::error::{Error, Result, corrupt};
use crate::info;
use crate::reader::{Reader, plain_cells};
use crate::trailer::TRAILER_SIZE;

fn ensure(holds: bool, cause: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(corrupt(cause)) }
}

/// How an index key sorts beside a cell. Its type may be one that no cell has.
fn index_order(key: &[u8], cell: &KeyValue) -> Result<Ordering> {
    let mut names = Input(key);
    let length = names.u16()?;
    let (row, family) = (names.take(length)?, &names.family()?[1..]);
    let qualifier = names.take(names.0.len().wrapping_sub(KEY_TAIL))?;
    let (timestamp, code) = (names.u64()? as i64, names.u8()?);
    Ok((row, family, qualifier, cell.cell.timestamp, cell.cell.kind as u8).cmp(&(
        cell.row,
        cell.family,
        cell.cell.qualifier,
        timestamp,
        code,
    )))
}

impl Reader {
    /// Every block's checksums, with nothing decompressed.
    pub fn check_checksums(&mut self) -> Result<()> {
        self.check_checksums_from(0)
    }

    fn check_checksums_from(&mut self, mut offset: u64) -> Result<()> {
        let end = self.metadata().size - TRAILER_SIZE as u64;
        while offset < end {
            let header = self.blocks.header(offset)?;
            self.blocks.verify(&header)?;
            offset = header.end();
        }
        ensure(offset == end, "the last block runs into the trailer")
    }

    /// Checksums, the order of cells, and that the index, trailer and file info agree with the cells.
    pub fn check(&mut self) -> Result<Summary> {
        let metadata = self.metadata().clone();
        let (earliest, latest) = metadata.time_range.unwrap_or((i64::MIN, i64::MAX));
        let denies_family_deletes = self.info.array(info::FAMILY_DELETES) == Some([0; 8]);
        let mut index = self.index.data_blocks(&mut self.blocks)?.into_iter();
        let (mut offset, mut block, mut last_key, mut tally) = (0, Vec::new(), Vec::new(), Tally::default());
        let mut last_place = None;
        while let Some(place) = self.next_block(&mut offset, &mut block)? {
            let entry = index.next().filter(|(_, indexed)| *indexed == place);
            let (index_key, _) = entry.ok_or_else(|| corrupt("the index misses a block"))?;
            let mut previous = last_place.map(|_| KeyValue::from_parts(&last_key, b"", b"")).transpose()?;
            let first =
                plain_cells(&block, self.extras).next().ok_or_else(|| corrupt("a data block is empty"))??;
            let after_previous =
                previous.map_or(Ok(Ordering::Greater), |cell| index_order(&index_key, &cell))?;
            let is_between = after_previous.is_ge() && index_order(&index_key, &first)?.is_le();
            for cell in plain_cells(&block, self.extras) {
                let cell = cell?;
                if let Some(previous) = previous.filter(|previous| previous.order(&cell).is_gt()) {
                    return Err(Error::Misordered { previous: previous.to_string(), next: cell.to_string() });
                }
                ensure(cell.family == metadata.family, "the cells are of several families")?;
                ensure((earliest..=latest).contains(&cell.cell.timestamp), "the time range hides a cell")?;
                let is_family_delete =
                    matches!(cell.cell.kind, Kind::DeleteFamily | Kind::DeleteFamilyVersion);
                ensure(
                    !(is_family_delete && denies_family_deletes),
                    "the file info hides a family's delete marker",
                )?;
                tally.add(&cell);
                previous = Some(cell);
            }
            ensure(is_between, "an index key does not lie between its blocks")?;
            let mut key = Vec::new();
            previous.unwrap_or(first).put_key(&mut key);
            (last_key, last_place) = (key, Some(place));
        }
        ensure(index.next().is_none(), "the index names a block that is not there")?;
        self.check_ends(&tally.summary, &last_key, last_place)?;
        Ok(Summary { bytes: metadata.size, ..tally.summary })
    }

    fn check_ends(&mut self, found: &Summary, last_key: &[u8], last_place: Option<Place>) -> Result<()> {
        ensure(found.cells == self.metadata().cells, "the trailer's count of cells is wrong")?;
        ensure(found.first_row == self.metadata().first_row, "the index has the wrong first row")?;
        ensure(
            self.info.get(info::LAST_KEY).unwrap_or_default() == last_key,
            "the file info has the wrong last key",
        )?;
        let data = (self.trailer.first_data_offset, self.trailer.last_data_offset);
        ensure(
            last_place.is_none_or(|last| data == (0, last.offset as i64)),
            "the trailer hides data blocks",
        )?;
        self.check_checksums_from(self.trailer.root_offset)
    }
}
