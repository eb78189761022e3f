//! Block compression. Snappy, LZ4 and one form of ZSTD stand in Hadoop's framing:
//!
//! ```text
//! (i32 raw length | (i32 chunk length | chunk)+)+
//! ```

use std::io;

use crate::bytes::Input;
use crate::cell::Extras;
use crate::error::{Error, Result, corrupt};
use crate::options::Compression;
use crate::snappy::Snappy;

/// A chunk must fit the reader's buffer, 256 KiB by default, both packed and unpacked.
const CHUNK: usize = 192 << 10;
const ZSTD_LEVEL: i32 = 3;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];

impl Compression {
    pub(crate) fn ordinal(self) -> u32 {
        match self {
            Self::Gz => 1,
            Self::None => 2,
            Self::Snappy => 3,
            Self::Lz4 => 4,
            Self::Zstd | Self::ZstdFramed => 6,
        }
    }

    /// The two forms of ZSTD share an ordinal, so it takes a stored body to tell them apart.
    pub(crate) fn from_ordinal(ordinal: u32, body: &[u8]) -> Result<Self> {
        let unsupported = |name| Err(Error::Unsupported(format!("the codec {name} is not supported")));
        match ordinal {
            0 => unsupported("LZO"),
            1 => Ok(Self::Gz),
            2 => Ok(Self::None),
            3 => Ok(Self::Snappy),
            4 => Ok(Self::Lz4),
            5 => unsupported("BZIP2"),
            6 if body.starts_with(&ZSTD_MAGIC) => Ok(Self::Zstd),
            6 => Ok(Self::ZstdFramed),
            7 => unsupported("LZMA"),
            8 => unsupported("BROTLI"),
            _ => Err(corrupt(format!("the trailer names the unknown codec {ordinal}"))),
        }
    }

    /// No valid input grows by more, so a block that claims to is refused before memory is spent on it.
    pub(crate) fn max_expansion(self) -> usize {
        match self {
            Self::None => 1,
            Self::Snappy => 22,
            Self::Lz4 => 256,
            Self::Gz => 1032,
            Self::Zstd | Self::ZstdFramed => 32 << 10,
        }
    }

    /// Fills all of `out`.
    pub(crate) fn decompress(self, stored: &[u8], out: &mut [u8]) -> Result<()> {
        let mut end = 0;
        if self.is_framed() {
            let mut input = Input(stored);
            while end < out.len() {
                let frame_end = end + input.u32()?;
                while end < frame_end {
                    let length = input.u32()?;
                    end += self.decompress_chunk(input.take(length)?, &mut out[end..])?;
                }
            }
        } else if !out.is_empty() {
            end = self.decompress_chunk(stored, out)?;
        }
        if end == out.len() { Ok(()) } else { Err(corrupt("a block is shorter than its header says")) }
    }

    fn decompress_chunk(self, chunk: &[u8], out: &mut [u8]) -> Result<usize> {
        match self {
            Self::None => Ok(io::Write::write(&mut &mut *out, chunk)?),
            Self::Snappy => snap::raw::Decoder::new().decompress(chunk, out).map_err(corrupt),
            Self::Gz => libdeflater::Decompressor::new().gzip_decompress(chunk, out).map_err(corrupt),
            Self::Lz4 => lz4_flex::block::decompress_into(chunk, out).map_err(corrupt),
            Self::Zstd | Self::ZstdFramed => zstd::bulk::decompress_to_buffer(chunk, out).map_err(corrupt),
        }
    }

    fn is_framed(self) -> bool {
        matches!(self, Self::Snappy | Self::Lz4 | Self::ZstdFramed)
    }
}

enum Engine {
    Snappy(Box<Snappy>),
    Gz(libdeflater::Compressor),
    Lz4,
    Zstd(zstd::bulk::Compressor<'static>),
}

impl Engine {
    fn compress(&mut self, raw: &[u8], is_cells: bool, out: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Snappy(snappy) if is_cells => snappy.compress_cells(raw, out),
            Self::Snappy(snappy) => snappy.compress(raw, out),
            Self::Gz(compressor) => compressor.gzip_compress(raw, out).map_err(io::Error::other),
            Self::Lz4 => lz4_flex::block::compress_into(raw, out).map_err(io::Error::other),
            Self::Zstd(compressor) => compressor.compress_to_buffer(raw, out),
        }
    }
}

pub(crate) struct Compressor {
    engine: Engine,
    framed: bool,
}

impl Compressor {
    pub fn new(compression: Compression, extras: Extras) -> Result<Option<Self>> {
        let engine = match compression {
            Compression::None => return Ok(None),
            Compression::Snappy => Engine::Snappy(Box::new(Snappy::new(extras))),
            Compression::Gz => Engine::Gz(libdeflater::Compressor::default()),
            Compression::Lz4 => Engine::Lz4,
            Compression::Zstd | Compression::ZstdFramed => {
                Engine::Zstd(zstd::bulk::Compressor::new(ZSTD_LEVEL)?)
            }
        };
        Ok(Some(Self { engine, framed: compression.is_framed() }))
    }

    /// Room enough for any codec's worst case.
    pub fn bound(raw_length: usize) -> usize {
        raw_length + raw_length / 4 + 1024
    }

    /// Returns how much of `out` it filled. `is_cells` says that `raw` is a plain data block.
    pub fn compress(&mut self, raw: &[u8], is_cells: bool, out: &mut [u8]) -> Result<usize> {
        if !self.framed {
            return Ok(self.engine.compress(raw, is_cells, out)?);
        }
        out[..4].copy_from_slice(&(raw.len() as u32).to_be_bytes());
        let mut end = 4;
        for chunk in raw.chunks(CHUNK) {
            let length = self.engine.compress(chunk, is_cells && raw.len() <= CHUNK, &mut out[end + 4..])?;
            out[end..end + 4].copy_from_slice(&(length as u32).to_be_bytes());
            end += 4 + length;
        }
        Ok(end)
    }
}
