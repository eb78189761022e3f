//! Where a reader's bytes come from.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use crate::error::{Result, corrupt};

pub trait Source: Send + Sync {
    fn size(&self) -> io::Result<u64>;

    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// How much to fetch at a time while reading in order. This default stays in the processor's cache.
    fn read_ahead(&self) -> usize {
        256 << 10
    }
}

impl Source for File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.read_exact_at(buffer, offset)
    }
}

impl Source for Vec<u8> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        io::Read::read_exact(&mut self.get(offset as usize..).unwrap_or_default(), buffer)
    }
}

const FIRST_FETCH: usize = 64 << 10;

/// The part of a source that was read last. Fetches grow for as long as each follows on from the last.
pub(crate) struct Window {
    source: Box<dyn Source>,
    size: u64,
    /// Only grows, so that it is zeroed once. Holds `start..end` of the source.
    buffer: Vec<u8>,
    start: u64,
    end: u64,
    fetch: usize,
}

impl Window {
    pub fn new(source: Box<dyn Source>) -> Result<Self> {
        Ok(Self { size: source.size()?, source, buffer: Vec::new(), start: 0, end: 0, fetch: FIRST_FETCH })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn get(&mut self, offset: u64, length: usize) -> Result<&[u8]> {
        if offset > self.size || length as u64 > self.size - offset {
            return Err(corrupt(format!(
                "offset {offset} and length {length} reach past the end of the file"
            )));
        }
        if offset < self.start || offset + length as u64 > self.end {
            self.move_to(offset, length)?;
        }
        Ok(&self.buffer[(offset - self.start) as usize..][..length])
    }

    fn move_to(&mut self, offset: u64, length: usize) -> io::Result<()> {
        let mut kept = 0;
        if (self.start..=self.end).contains(&offset) {
            self.buffer.copy_within((offset - self.start) as usize..(self.end - self.start) as usize, 0);
            kept = (self.end - offset) as usize;
            self.fetch = (self.fetch * 2).min(self.source.read_ahead());
        } else {
            self.fetch = FIRST_FETCH;
        }
        let wanted = (self.size - offset).min(length.max(kept + self.fetch) as u64) as usize;
        self.buffer.resize(wanted.max(self.buffer.len()), 0);
        (self.start, self.end) = (offset, offset + kept as u64);
        self.source.fill(self.end, &mut self.buffer[kept..wanted])?;
        self.end = offset + wanted as u64;
        Ok(())
    }
}
