//! Data.db's chunks, and CompressionInfo.db, which locates them.
//!
//! ```text
//! chunk:  little-endian i32 length, an LZ4 block, CRC32 of both
//! info:   compressor, i32 count + options, i32 chunk size, i32 longest compressed chunk,
//!         i64 length of the data, i32 count + i64 offset of each chunk
//! ```

use std::io::{Read, Seek, SeekFrom, Write};

use lz4_flex::block::{compress_into, decompress_into, get_maximum_output_size};

use crate::bytes::{Cursor, Get, Put, cut_short};
use crate::{Error, Result};

const COMPRESSOR: &str = "LZ4Compressor";
const WRITE_SIZE: usize = 256 << 10;
const LARGEST_CHUNK: usize = 64 << 20;

pub struct ChunkWriter<W> {
    /// Data to be compressed. Append to it, then call `drain`.
    pub pending: Vec<u8>,
    sink: W,
    chunk_size: usize,
    stored: Vec<u8>,
    offsets: Vec<u64>,
    stored_size: u64,
    digest: crc32fast::Hasher,
}

pub struct WrittenData {
    pub info: Vec<u8>,
    pub data_size: u64,
    pub stored_size: u64,
    pub digest: u32,
}

impl<W: Write> ChunkWriter<W> {
    pub fn new(sink: W, chunk_size: usize) -> Self {
        let chunks = WRITE_SIZE / chunk_size + 1;
        Self {
            pending: Vec::new(),
            sink,
            chunk_size,
            stored: vec![0; chunks * (get_maximum_output_size(chunk_size) + 8)],
            offsets: Vec::new(),
            stored_size: 0,
            digest: crc32fast::Hasher::new(),
        }
    }

    /// Where the next byte goes, before compression.
    pub fn position(&self) -> u64 {
        (self.offsets.len() * self.chunk_size + self.pending.len()) as u64
    }

    pub fn stored_size(&self) -> u64 {
        self.stored_size
    }

    #[inline]
    pub fn drain(&mut self) -> Result<()> {
        if self.pending.len() < WRITE_SIZE {
            return Ok(());
        }
        self.store(self.pending.len() - self.pending.len() % self.chunk_size)
    }

    fn store(&mut self, size: usize) -> Result<()> {
        for batch in self.pending[..size].chunks((WRITE_SIZE / self.chunk_size + 1) * self.chunk_size) {
            let mut used = 0;
            for chunk in batch.chunks(self.chunk_size) {
                self.offsets.push(self.stored_size + used as u64);
                let room = &mut self.stored[used..];
                room[..4].copy_from_slice(&(chunk.len() as u32).to_le_bytes());
                let end = 4 + compress_into(chunk, &mut room[4..]).expect("there is room for the worst case");
                let checksum = crc32fast::hash(&room[..end]);
                room[end..end + 4].copy_from_slice(&checksum.to_be_bytes());
                used += end + 4;
            }
            self.digest.update(&self.stored[..used]);
            self.sink.write_all(&self.stored[..used])?;
            self.stored_size += used as u64;
        }
        self.pending.drain(..size);
        Ok(())
    }

    pub fn finish(mut self) -> Result<WrittenData> {
        let data_size = self.position();
        self.store(self.pending.len())?;
        let mut info = Vec::new();
        info.with_u16_length(COMPRESSOR.as_bytes());
        info.i32(0);
        info.i32(self.chunk_size as i32);
        info.i32(i32::MAX);
        info.i64(data_size as i64);
        info.i32(self.offsets.len() as i32);
        self.offsets.iter().for_each(|&offset| info.i64(offset as i64));
        Ok(WrittenData { info, data_size, stored_size: self.stored_size, digest: self.digest.finalize() })
    }
}

#[derive(Clone)]
pub struct CompressionInfo {
    pub compressor: String,
    /// Everything before the data's length, which is also how a stream describes its compression.
    pub parameters: Vec<u8>,
    pub chunk_size: usize,
    longest_compressed: usize,
    pub data_size: u64,
    /// Where each chunk starts, and where the last one ends.
    pub edges: Vec<u64>,
}

impl CompressionInfo {
    pub fn parse(bytes: &[u8], stored_size: u64) -> Result<Self> {
        let mut input = Cursor(bytes);
        let compressor = String::from_utf8_lossy(input.after_u16_length()?).into_owned();
        for _ in 0..i64::from(input.i32()?) * 2 {
            input.after_u16_length()?;
        }
        let (chunk_size, longest_compressed) = (input.i32()? as usize, input.i32()? as usize);
        let parameters = bytes[..bytes.len() - input.0.len()].to_vec();
        let data_size = input.i64()? as u64;
        let mut edges = (0..input.i32()?).map(|_| Ok(input.i64()? as u64)).collect::<Result<Vec<_>>>()?;
        edges.push(stored_size);
        let sound = (1..=LARGEST_CHUNK).contains(&chunk_size)
            && data_size.div_ceil(chunk_size as u64) < edges.len() as u64
            && edges.is_sorted_by(|start, end| start.saturating_add(4) < *end);
        if !sound {
            return Err(Error::Corrupt("CompressionInfo.db does not match Data.db".into()));
        }
        Ok(Self { compressor, parameters, chunk_size, longest_compressed, data_size, edges })
    }
}

/// Reads the data from its start, checking each chunk.
pub struct ChunkReader<R> {
    source: R,
    info: CompressionInfo,
    next_chunk: usize,
    stored: Vec<u8>,
    data: Vec<u8>,
    used: usize,
    position: u64,
}

impl<R: Read + Seek> ChunkReader<R> {
    pub fn new(source: R, info: CompressionInfo) -> Result<Self> {
        if !info.compressor.ends_with(COMPRESSOR) {
            return Err(Error::Unsupported(format!("reading rows compressed by {:?}", info.compressor)));
        }
        let mut reader =
            Self { source, info, next_chunk: 0, stored: Vec::new(), data: Vec::new(), used: 0, position: 0 };
        reader.source.seek(SeekFrom::Start(reader.info.edges[0]))?;
        Ok(reader)
    }

    pub fn seek(&mut self, position: u64) -> Result<()> {
        let within = position % self.info.chunk_size as u64;
        self.next_chunk = (position / self.info.chunk_size as u64) as usize;
        self.source.seek(SeekFrom::Start(*self.info.edges.get(self.next_chunk).ok_or_else(cut_short)?))?;
        self.data.clear();
        (self.used, self.position) = (0, position - within);
        self.take(within as usize).map(drop)
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn at_end(&self) -> bool {
        self.position == self.info.data_size
    }

    fn load_chunk(&mut self) -> Result<()> {
        let (info, chunk) = (&self.info, self.next_chunk);
        let corrupt = |what| Error::Corrupt(format!("chunk {chunk} of Data.db {what}"));
        self.stored.resize((info.edges[chunk + 1] - info.edges[chunk]) as usize, 0);
        self.source.read_exact(&mut self.stored)?;
        let (body, checksum) = self.stored.split_at(self.stored.len() - 4);
        if crc32fast::hash(body).to_be_bytes() != checksum {
            return Err(corrupt("fails its checksum"));
        }
        let size = (info.data_size - (chunk * info.chunk_size) as u64).min(info.chunk_size as u64) as usize;
        let start = self.data.len();
        if body.len() >= info.longest_compressed {
            self.data.extend_from_slice(body.get(..size).ok_or_else(cut_short)?);
        } else {
            self.data.resize(start + size, 0);
            let block = body.get(4..).unwrap_or_default();
            if decompress_into(block, &mut self.data[start..]).ok() != Some(size) {
                return Err(corrupt("does not decompress"));
            }
        }
        self.next_chunk += 1;
        Ok(())
    }
}

impl<R: Read + Seek> Get for ChunkReader<R> {
    #[inline]
    fn take(&mut self, count: usize) -> Result<&[u8]> {
        if count > self.data.len() - self.used {
            if count as u64 > self.info.data_size.saturating_sub(self.position) {
                return Err(cut_short());
            }
            self.data.drain(..std::mem::take(&mut self.used));
            while self.data.len() < count {
                self.load_chunk()?;
            }
        }
        self.used += count;
        self.position += count as u64;
        Ok(&self.data[self.used - count..self.used])
    }
}
