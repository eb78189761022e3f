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
    let length = left.len();
    if length != right.len() {
        return false;
    }
    match length {
        0 => true,
        1..4 => {
            (left[0] == right[0])
                & (left[length / 2] == right[length / 2])
                & (left[length - 1] == right[length - 1])
        }
        4..8 => same_ends::<4>(left, right),
        8..16 => same_ends::<8>(left, right),
        16..=32 => same_ends::<16>(left, right),
        _ => common_prefix(left, right) == length,
    }
}

#[inline(always)]
fn same_ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
    (left.first_chunk::<N>() == right.first_chunk()) & (left.last_chunk::<N>() == right.last_chunk())
}

#[test]
fn one_byte_in_any_place_makes_a_difference() {
    for length in 0..70 {
        let bytes: Vec<u8> = (0..length as u8).collect();
        assert!(same(&bytes, &bytes.clone()) && !same(&bytes, &[&bytes[..], &[0]].concat()));
        for place in 0..length {
            let mut other = bytes.clone();
            other[place] ^= 0x80;
            assert!(!same(&bytes, &other), "{place} of {length}");
        }
    }
}
