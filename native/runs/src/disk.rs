//! Runs in files. On Linux they pass the page cache by: each is written once and read once, long afterwards.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// Direct transfers need their address, offset and length to be multiples of the device's block.
const BLOCK: usize = 4096;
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
