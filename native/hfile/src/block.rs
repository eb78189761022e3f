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

use crate::bytes::Input;
use crate::cell::Extras;
use crate::codec::Compressor;
use crate::error::{Error, Result, corrupt};
use crate::options::Compression;
use crate::source::Window;

pub(crate) const HEADER_SIZE: usize = 33;
const BYTES_PER_CHECKSUM: usize = 16 << 10;
/// Before and after decompression. It holds a full block and one more cell of the largest size.
pub(crate) const MAX_BODY_SIZE: usize = 512 << 20;
const NO_CHECKSUM: u8 = 0;
const CRC32: u8 = 1;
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
    pub fn read(input: &mut Input) -> Result<Self> {
        Ok(Self { offset: input.u64()?, size: input.u32()? as u32 })
    }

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
    pub fn new(sink: W, compression: Compression, extras: Extras) -> Result<Self> {
        let compressor = Compressor::new(compression, extras)?;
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
            let (body, out) = (&block[HEADER_SIZE..], &mut self.packed[HEADER_SIZE..]);
            let stored = HEADER_SIZE + compressor.compress(body, kind == BlockKind::Data, out)?;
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

#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub kind: BlockKind,
    pub place: Place,
    raw: usize,
    checksum_type: u8,
    bytes_per_checksum: usize,
    stored: usize,
}

impl Header {
    pub fn end(&self) -> u64 {
        self.place.offset + u64::from(self.place.size)
    }

    fn fault(&self, what: &str) -> Error {
        corrupt(format!("the block at offset {} {what}", self.place.offset))
    }

    fn read(window: &mut Window, offset: u64) -> Result<Self> {
        let mut input = Input(window.get(offset, HEADER_SIZE)?);
        let magic = input.array()?;
        let Some(&(kind, _)) = KINDS.iter().find(|(_, known)| **known == magic) else {
            return Err(corrupt(format!("no block starts at offset {offset}")));
        };
        let (size, raw, _previous) = (HEADER_SIZE + input.u32()?, input.u32()?, input.u64()?);
        let (checksum_type, bytes_per_checksum, stored) = (input.u8()?, input.u32()?, input.u32()?);
        let header = Self {
            kind,
            place: Place { offset, size: size as u32 },
            raw,
            checksum_type,
            bytes_per_checksum,
            stored,
        };
        if stored < HEADER_SIZE
            || bytes_per_checksum == 0
            || size != stored + checksums_size(stored, bytes_per_checksum)
        {
            return Err(header.fault("has sizes that do not agree"));
        }
        if size.max(raw) > MAX_BODY_SIZE {
            return Err(
                header.fault(&format!("claims {} bytes; the limit is {MAX_BODY_SIZE}", size.max(raw)))
            );
        }
        Ok(header)
    }

    /// The block's stored body, once its checksums hold.
    fn body<'a>(&self, window: &'a mut Window) -> Result<&'a [u8]> {
        let (covered, checksums) =
            window.get(self.place.offset, self.place.size as usize)?.split_at(self.stored);
        let checksum = match self.checksum_type {
            NO_CHECKSUM => return Ok(&covered[HEADER_SIZE..]),
            CRC32 => crc_fast::crc32_iso_hdlc,
            CRC32C => crc_fast::crc32_iscsi,
            _ => return Err(self.fault("has an unknown kind of checksum")),
        };
        let mut stretches = covered.chunks(self.bytes_per_checksum).zip(checksums.as_chunks().0);
        if stretches.all(|(stretch, expected)| checksum(stretch).to_be_bytes() == *expected) {
            Ok(&covered[HEADER_SIZE..])
        } else {
            Err(self.fault("fails its checksum"))
        }
    }
}

pub(crate) struct BlockReader {
    pub compression: Compression,
    window: Window,
    checksum_type: u8,
}

impl BlockReader {
    /// The file info block, at `info_offset`, shows how all blocks are stored.
    pub fn new(mut window: Window, codec: u32, info_offset: u64) -> Result<Self> {
        let header = Header::read(&mut window, info_offset)?;
        let compression = Compression::from_ordinal(codec, header.body(&mut window)?)?;
        Ok(Self { compression, window, checksum_type: header.checksum_type })
    }

    pub fn header(&mut self, offset: u64) -> Result<Header> {
        let header = Header::read(&mut self.window, offset)?;
        // Otherwise one flipped bit would turn a block's checksums off.
        if header.checksum_type == self.checksum_type {
            Ok(header)
        } else {
            Err(header.fault("fails its checksum"))
        }
    }

    pub fn verify(&mut self, header: &Header) -> Result<()> {
        header.body(&mut self.window).map(drop)
    }

    /// Replaces `out` with the block's decompressed body.
    pub fn unpack(&mut self, header: &Header, out: &mut Vec<u8>) -> Result<()> {
        let body = header.body(&mut self.window)?;
        if header.raw > body.len() * self.compression.max_expansion() {
            return Err(header.fault("claims more bytes than it can hold"));
        }
        out.resize(header.raw, 0);
        self.compression.decompress(body, out)
    }

    pub fn read(&mut self, offset: u64, kind: BlockKind) -> Result<Vec<u8>> {
        let (header, mut body) = (self.header(offset)?, Vec::new());
        if header.kind != kind {
            return Err(header.fault(&format!("is {:?} where {kind:?} belongs", header.kind)));
        }
        self.unpack(&header, &mut body)?;
        Ok(body)
    }
}
