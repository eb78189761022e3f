//! The frame around every block:
//!
//! ```text
//! 8 bytes  magic
//! i32      size on disk, without this header
//! i32      size of the body once decompressed
//! i64      offset of the previous block of the same kind, or -1
//! u8       checksum type
//! i32      bytes per checksum
//! i32      size of header and stored body
//! body, compressed
//! i32...   a checksum for each stretch of header and stored body
//! ```

use std::io::Write;

use crate::codec::Compressor;
use crate::error::Result;
use crate::options::Compression;

pub(crate) const HEADER_SIZE: usize = 33;
const BYTES_PER_CHECKSUM: usize = 16 << 10;
const CRC32C: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BlockKind {
    Data,
    EncodedData,
    LeafIndex,
    IntermediateIndex,
    RootIndex,
    BloomChunk,
    BloomMeta,
    DeleteBloomMeta,
    FileInfo,
    Meta,
}

const KINDS: [(BlockKind, &[u8; 8]); 10] = [
    (BlockKind::Data, b"DATABLK*"),
    (BlockKind::EncodedData, b"DATABLKE"),
    (BlockKind::LeafIndex, b"IDXLEAF2"),
    (BlockKind::IntermediateIndex, b"IDXINTE2"),
    (BlockKind::RootIndex, b"IDXROOT2"),
    (BlockKind::BloomChunk, b"BLMFBLK2"),
    (BlockKind::BloomMeta, b"BLMFMET2"),
    (BlockKind::DeleteBloomMeta, b"DFBLMET2"),
    (BlockKind::FileInfo, b"FILEINF2"),
    (BlockKind::Meta, b"METABLKc"),
];

/// Where a block lies, header and checksums included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Place {
    pub offset: u64,
    pub size: u32,
}

impl Place {
    pub fn put(self, out: &mut Vec<u8>) {
        out.extend(self.offset.to_be_bytes());
        out.extend(self.size.to_be_bytes());
    }
}

/// Room for a header, to which a body is appended. An uncompressed block is then written with no copy.
pub(crate) fn blank_block() -> Vec<u8> {
    vec![0; HEADER_SIZE]
}

fn checksums_size(stored: usize, bytes_per_checksum: usize) -> usize {
    stored.div_ceil(bytes_per_checksum) * 4
}

/// Fills in the header and the checksums around the `stored` bytes at the front of `frame`.
fn seal(frame: &mut [u8], kind: BlockKind, stored: usize, raw: usize, previous: u64) {
    let on_disk = frame.len() - HEADER_SIZE;
    frame[..8].copy_from_slice(KINDS[kind as usize].1);
    frame[8..12].copy_from_slice(&(on_disk as u32).to_be_bytes());
    frame[12..16].copy_from_slice(&(raw as u32).to_be_bytes());
    frame[16..24].copy_from_slice(&previous.to_be_bytes());
    frame[24] = CRC32C;
    frame[25..29].copy_from_slice(&(BYTES_PER_CHECKSUM as u32).to_be_bytes());
    frame[29..33].copy_from_slice(&(stored as u32).to_be_bytes());
    let (covered, checksums) = frame.split_at_mut(stored);
    for (stretch, checksum) in covered.chunks(BYTES_PER_CHECKSUM).zip(checksums.as_chunks_mut().0) {
        *checksum = crc_fast::crc32_iscsi(stretch).to_be_bytes();
    }
}

pub(crate) struct BlockWriter<W> {
    pub sink: W,
    pub offset: u64,
    /// Headers and bodies so far, as if there were no codec.
    pub raw_bytes: u64,
    compressor: Option<Compressor>,
    /// Only grows, so that it is zeroed once.
    packed: Vec<u8>,
    previous: [u64; KINDS.len()],
}

impl<W: Write> BlockWriter<W> {
    pub fn new(sink: W, compression: Compression) -> Result<Self> {
        let compressor = Compressor::new(compression)?;
        Ok(Self {
            sink,
            offset: 0,
            raw_bytes: 0,
            compressor,
            packed: Vec::new(),
            previous: [u64::MAX; KINDS.len()],
        })
    }

    /// Writes what was appended to a `blank_block`, and leaves it blank again.
    pub fn write(&mut self, kind: BlockKind, block: &mut Vec<u8>) -> Result<Place> {
        let raw = block.len() - HEADER_SIZE;
        let framed = |stored| stored + checksums_size(stored, BYTES_PER_CHECKSUM);
        let (frame, stored) = if let Some(compressor) = &mut self.compressor {
            let room = framed(HEADER_SIZE + Compressor::bound(raw));
            self.packed.resize(room.max(self.packed.len()), 0);
            let stored =
                HEADER_SIZE + compressor.compress(&block[HEADER_SIZE..], &mut self.packed[HEADER_SIZE..])?;
            (&mut self.packed[..framed(stored)], stored)
        } else {
            block.resize(framed(HEADER_SIZE + raw), 0);
            (&mut block[..], HEADER_SIZE + raw)
        };
        seal(frame, kind, stored, raw, self.previous[kind as usize]);
        self.sink.write_all(frame)?;
        let place = Place { offset: self.offset, size: frame.len() as u32 };
        self.previous[kind as usize] = self.offset;
        self.offset += u64::from(place.size);
        self.raw_bytes += (HEADER_SIZE + raw) as u64;
        block.truncate(HEADER_SIZE);
        Ok(place)
    }
}
