//! Compares short byte strings without the call to memcmp, which costs more than comparing them does.

use std::cmp::Ordering;

/// How many bytes both start with.
#[inline(always)]
pub fn common_prefix(left: &[u8], right: &[u8]) -> usize {
    let mut length = 0;
    for (a, b) in left.as_chunks::<8>().0.iter().zip(right.as_chunks::<8>().0) {
        let difference = u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b);
        if difference != 0 {
            return length + difference.trailing_zeros() as usize / 8;
        }
        length += 8;
    }
    length + left[length..].iter().zip(&right[length..]).take_while(|(a, b)| a == b).count()
}

#[inline(always)]
pub fn compare(left: &[u8], right: &[u8]) -> Ordering {
    let shared = common_prefix(left, right);
    left.get(shared).cmp(&right.get(shared))
}

#[inline(always)]
pub fn same(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len() && common_prefix(left, right) == left.len()
}
