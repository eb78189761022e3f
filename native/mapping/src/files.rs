//! Cells into HFiles: one a family, ended together at each split key and when one is full.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use hfile::{Cell, Compression, Options, Summary, Writer};
use runs::disk::DirectWriter;

use crate::Error;
use crate::layout::CellSink;

/// The kernel takes compressed blocks, which are small, at twice the speed when many come at once.
const WRITE_BYTES: usize = 512 << 10;

pub struct FinishedFile {
    /// Relative to the folder.
    pub path: String,
    pub family: String,
    pub summary: Summary,
}

struct OpenFile {
    path: String,
    writer: Writer<Box<dyn Write + Send + Sync>>,
}

struct Family {
    name: String,
    options: Options,
    file: Option<OpenFile>,
    in_row: bool,
}

pub struct FamilyFiles {
    folder: PathBuf,
    name: String,
    families: Vec<Family>,
    /// Those not yet passed, the next one last.
    splits: Vec<Vec<u8>>,
    file_size: u64,
    is_uncached: bool,
    opened: u32,
    finished: Vec<FinishedFile>,
}

impl FamilyFiles {
    /// Files are named `FAMILY/` + `name` + eight hex digits.
    pub fn new(
        folder: PathBuf,
        name: String,
        families: impl Iterator<Item = (String, Options)>,
        mut splits: Vec<Vec<u8>>,
        file_size: u64,
        is_uncached: bool,
    ) -> Self {
        splits.sort_by(|left, right| right.cmp(left));
        let families =
            families.map(|(name, options)| Family { name, options, file: None, in_row: false }).collect();
        Self { folder, name, families, splits, file_size, is_uncached, opened: 0, finished: Vec::new() }
    }

    #[cold]
    fn open(&mut self, family: usize) -> Result<(), Error> {
        let family = &mut self.families[family];
        let path = format!("{}/{}{:08x}", family.name, self.name, self.opened);
        self.opened += 1;
        fs::create_dir_all(self.folder.join(&family.name))?;
        let place = self.folder.join(&path);
        let file = File::create_new(&place)?;
        let file: Box<dyn Write + Send + Sync> = if self.is_uncached
            && let Ok(direct) = DirectWriter::open(&place)
        {
            Box::new(direct)
        } else if family.options.compression == Compression::None {
            Box::new(file)
        } else {
            Box::new(BufWriter::with_capacity(WRITE_BYTES, file))
        };
        family.file =
            Some(OpenFile { path, writer: Writer::new(file, family.name.as_bytes(), &family.options)? });
        Ok(())
    }

    /// Ends the open files.
    pub fn roll(&mut self) -> Result<(), Error> {
        for family in &mut self.families {
            if let Some(OpenFile { path, writer }) = family.file.take() {
                self.finished.push(FinishedFile {
                    path,
                    family: family.name.clone(),
                    summary: writer.finish()?,
                });
            }
        }
        Ok(())
    }

    pub fn take_finished(&mut self) -> Vec<FinishedFile> {
        std::mem::take(&mut self.finished)
    }
}

impl CellSink for FamilyFiles {
    #[inline]
    fn start_row(&mut self, row: &[u8]) -> Result<(), Error> {
        let mut ends = false;
        while self.splits.pop_if(|split| row >= &split[..]).is_some() {
            ends = true;
        }
        for family in &mut self.families {
            family.in_row = false;
            ends |= family.file.as_ref().is_some_and(|file| file.writer.size() >= self.file_size);
        }
        if ends { self.roll() } else { Ok(()) }
    }

    #[inline(always)]
    fn append(&mut self, row: &[u8], family: usize, cell: &Cell) -> Result<(), Error> {
        if self.families[family].file.is_none() {
            self.open(family)?;
        }
        let Family { file: Some(file), in_row, .. } = &mut self.families[family] else {
            unreachable!("just opened")
        };
        if !std::mem::replace(in_row, true) {
            file.writer.start_row(row)?;
        }
        Ok(file.writer.append(cell)?)
    }
}
