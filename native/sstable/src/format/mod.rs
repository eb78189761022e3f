//! The components of an `nb` SSTable, one module each.

pub mod compression;
pub mod filter;
pub mod index;
pub mod partitions;
pub mod row;
pub mod statistics;
