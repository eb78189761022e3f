//! Cassandra SSTables: mapping, writing and reading.
