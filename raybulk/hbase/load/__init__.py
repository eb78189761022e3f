"""Getting HFiles into a live table, each exactly once."""
