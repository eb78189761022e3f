//! Input files to Arrow batches: delimited text, JSON Lines and SequenceFiles.

pub mod chunk;
pub mod columns;
pub mod delimited;
mod importtsv;
pub mod json;
mod marks;
pub mod quoted;
pub mod sequence;
