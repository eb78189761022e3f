//! Sort keys for jobs that shuffle single cells: the row, a terminator, the qualifier.
//!
//! A zero byte in the row is followed by 0xFF and the terminator is two zeros, so keys sort by row first.

/// Appends the least sort key of `row`.
pub fn write_row(row: &[u8], out: &mut Vec<u8>) {
    let mut start = 0;
    for zero in memchr::memchr_iter(0, row) {
        out.extend_from_slice(&row[start..=zero]);
        out.push(0xFF);
        start = zero + 1;
    }
    out.extend_from_slice(&row[start..]);
    out.extend_from_slice(&[0, 0]);
}

/// Appends the row of `key`, and returns where its qualifier starts.
pub fn read_row(key: &[u8], out: &mut Vec<u8>) -> usize {
    let mut start = 0;
    while let Some(found) = memchr::memchr(0, &key[start..]) {
        let zero = start + found;
        if key.get(zero + 1) != Some(&0xFF) {
            out.extend_from_slice(&key[start..zero]);
            return key.len().min(zero + 2);
        }
        out.extend_from_slice(&key[start..=zero]);
        start = zero + 2;
    }
    out.extend_from_slice(&key[start..]);
    key.len()
}
