//! Block compression. Snappy, LZ4 and one form of ZSTD stand in Hadoop's framing:
//!
//! ```text
//! (i32 raw length | (i32 chunk length | chunk)+)+
//! ```

use std::io;

use crate::error::Result;
use crate::options::Compression;

/// A chunk must fit the reader's buffer, 256 KiB by default, both packed and unpacked.
const CHUNK: usize = 192 << 10;
const ZSTD_LEVEL: i32 = 3;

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

    fn is_framed(self) -> bool {
        matches!(self, Self::Snappy | Self::Lz4 | Self::ZstdFramed)
    }
}

enum Engine {
    Snappy(Box<snap::raw::Encoder>),
    Gz(libdeflater::Compressor),
    Lz4,
    Zstd(zstd::bulk::Compressor<'static>),
}

impl Engine {
    fn compress(&mut self, raw: &[u8], out: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Snappy(encoder) => Ok(encoder.compress(raw, out)?),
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
    pub fn new(compression: Compression) -> Result<Option<Self>> {
        let engine = match compression {
            Compression::None => return Ok(None),
            Compression::Snappy => Engine::Snappy(Box::new(snap::raw::Encoder::new())),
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

    /// Returns how much of `out` it filled.
    pub fn compress(&mut self, raw: &[u8], out: &mut [u8]) -> Result<usize> {
        if !self.framed {
            return Ok(self.engine.compress(raw, out)?);
        }
        out[..4].copy_from_slice(&(raw.len() as u32).to_be_bytes());
        let mut end = 4;
        for chunk in raw.chunks(CHUNK) {
            let length = self.engine.compress(chunk, &mut out[end + 4..])?;
            out[end..end + 4].copy_from_slice(&(length as u32).to_be_bytes());
            end += 4 + length;
        }
        Ok(end)
    }
}
