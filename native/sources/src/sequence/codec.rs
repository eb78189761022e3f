//! Hadoop's codecs. Snappy and LZ4 stand in its framing: `(i32 raw length | (i32 length | piece)*)*`.

use std::io::{self, Read};

use serde::Deserialize;

use super::wire::{Wire, put_int};
use super::{Error, MAX_UNIT, Result, corrupt};

/// Hadoop's reader has 256 KiB for a piece, packed or unpacked.
const PIECE: usize = 192 << 10;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Codec {
    Zlib,
    Gzip,
    Bzip2,
    Zstd,
    Snappy,
    Lz4,
}

impl Codec {
    pub(super) fn inflate(self, packed: &[u8], out: &mut Vec<u8>) -> Result<()> {
        out.clear();
        let stream: Box<dyn Read> = match self {
            Self::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(packed)),
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(packed)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(packed)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(packed).map_err(corrupt)?),
            Self::Snappy => return unframe(packed, out, |a, b| snap::raw::Decoder::new().decompress(a, b)),
            Self::Lz4 => return unframe(packed, out, lz4_flex::block::decompress_into),
        };
        match stream.take(MAX_UNIT as u64 + 1).read_to_end(out).map_err(corrupt)? {
            ..=MAX_UNIT => Ok(()),
            _ => Err(Error::TooLarge),
        }
    }

    pub(super) fn deflate(self, raw: &[u8]) -> io::Result<Vec<u8>> {
        let mut stream: Box<dyn Read> = match self {
            Self::Zlib => Box::new(flate2::bufread::ZlibEncoder::new(raw, Default::default())),
            Self::Gzip => Box::new(flate2::bufread::GzEncoder::new(raw, Default::default())),
            Self::Bzip2 => Box::new(bzip2::bufread::BzEncoder::new(raw, Default::default())),
            Self::Zstd => return zstd::encode_all(raw, 0),
            Self::Snappy => return frame(raw, |piece| Ok(snap::raw::Encoder::new().compress_vec(piece)?)),
            Self::Lz4 => return frame(raw, |piece| Ok(lz4_flex::block::compress(piece))),
        };
        let mut out = Vec::new();
        stream.read_to_end(&mut out)?;
        Ok(out)
    }
}

fn unframe<E: ToString>(
    packed: &[u8],
    out: &mut Vec<u8>,
    inflate: impl Fn(&[u8], &mut [u8]) -> std::result::Result<usize, E>,
) -> Result<()> {
    let mut packed = Wire(packed);
    while !packed.0.is_empty() {
        let mut filled = out.len();
        let end = filled + packed.int()? as u32 as usize;
        if end > MAX_UNIT {
            return Err(Error::TooLarge);
        }
        out.resize(end, 0);
        while filled < end {
            filled += inflate(packed.after_int()?, &mut out[filled..]).map_err(corrupt)?;
        }
    }
    Ok(())
}

fn frame(raw: &[u8], deflate: impl Fn(&[u8]) -> io::Result<Vec<u8>>) -> io::Result<Vec<u8>> {
    let mut out = Vec::new();
    put_int(&mut out, raw.len());
    for piece in raw.chunks(PIECE) {
        let packed = deflate(piece)?;
        put_int(&mut out, packed.len());
        out.extend(packed);
    }
    Ok(out)
}
