//! Input files to Arrow batches: delimited text and JSON Lines.

pub mod chunk;
pub mod columns;
pub mod delimited;
pub mod json;
mod marks;
pub mod quoted;
