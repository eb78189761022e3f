//! Files that pass the page cache by, on Linux: those of a load too large for the cache to help.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::mem::{replace, take};
use std::ops::Range;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

/// Direct transfers need their address, offset and length to be multiples of the device's block.
const BLOCK: usize = 4096;
const TRANSFER: usize = 4 << 20;
#[cfg(target_os = "linux")]
const DIRECT: i32 = libc::O_DIRECT;
#[cfg(not(target_os = "linux"))]
const DIRECT: i32 = 0;

/// Bytes that start on a block, with room up to the end of their last one.
pub struct Aligned {
    buffer: Vec<u8>,
    used: Range<usize>,
}

impl Aligned {
    fn zeroed(size: usize) -> Self {
        let buffer = vec![0; size + 2 * BLOCK];
        let start = buffer.as_ptr().align_offset(BLOCK);
        Self { buffer, used: start..start + size }
    }

    fn blocks(&mut self) -> &mut [u8] {
        &mut self.buffer[self.used.start..][..self.used.len().next_multiple_of(BLOCK)]
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.used.clone()]
    }
}

/// The file is new, for its owner alone, and padded to whole blocks.
pub fn save(bytes: &[u8], path: &Path) -> io::Result<()> {
    let mut aligned = Aligned::zeroed(bytes.len());
    aligned.blocks()[..bytes.len()].copy_from_slice(bytes);
    let mut options = OpenOptions::new();
    options.write(true).create_new(true).mode(0o600).custom_flags(DIRECT);
    options.open(path)?.write_all(aligned.blocks())
}

/// `size` is that of the bytes that were saved.
pub fn load(path: &Path, size: usize) -> io::Result<Aligned> {
    let mut aligned = Aligned::zeroed(size);
    File::options().read(true).custom_flags(DIRECT).open(path)?.read_exact(aligned.blocks())?;
    Ok(aligned)
}

/// Fills one buffer while the disk takes another. The file is whole only after `flush`.
pub struct DirectWriter {
    file: Arc<File>,
    buffer: Aligned,
    filled: usize,
    /// Where `buffer` goes.
    offset: u64,
    writing: Option<JoinHandle<io::Result<Aligned>>>,
}

impl DirectWriter {
    /// The file must be empty. Fails on a file system with no direct transfers.
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = Arc::new(File::options().write(true).custom_flags(DIRECT).open(path)?);
        Ok(Self { file, buffer: Aligned::zeroed(TRANSFER), filled: 0, offset: 0, writing: None })
    }

    fn wait(&mut self) -> io::Result<Option<Aligned>> {
        self.writing.take().map(|thread| thread.join().expect("a write does not panic")).transpose()
    }
}

impl Write for DirectWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.filled == TRANSFER {
            let spare = self.wait()?.unwrap_or_else(|| Aligned::zeroed(TRANSFER));
            let (file, offset, mut full) = (self.file.clone(), self.offset, replace(&mut self.buffer, spare));
            let transfer = move || file.write_all_at(full.blocks(), offset).map(|()| full);
            self.writing = Some(thread::Builder::new().spawn(transfer)?);
            self.offset += take(&mut self.filled) as u64;
        }
        let count = (&mut self.buffer.blocks()[self.filled..]).write(bytes)?;
        self.filled += count;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.wait()?;
        self.file.write_all_at(&self.buffer.blocks()[..self.filled.next_multiple_of(BLOCK)], self.offset)?;
        self.file.set_len(self.offset + self.filled as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_direct_writer_leaves_exactly_its_bytes() {
        let path = std::env::current_exe().unwrap().with_extension("direct");
        for size in [0, 1, BLOCK, TRANSFER, 3 * TRANSFER + 5] {
            let bytes: Vec<u8> = (0..size).map(|index| (index % 251) as u8).collect();
            File::create(&path).unwrap();
            let mut writer = DirectWriter::open(&path).unwrap();
            for half in bytes.chunks(size / 2 + 1) {
                half.chunks(70_001).for_each(|piece| writer.write_all(piece).unwrap());
                writer.flush().unwrap();
            }
            assert!(std::fs::read(&path).unwrap() == bytes, "{size} bytes");
        }
        std::fs::remove_file(path).unwrap();
    }
}
