//! Cells read from tables and HFile folders, as Arrow.
