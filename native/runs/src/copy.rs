//! Copies short byte strings without the call to memcpy, which costs more than copying them does.

use std::ptr::copy_nonoverlapping;

/// # Safety
/// `to` must have room for `bytes`, whose length is from `N` to twice that.
#[inline(always)]
unsafe fn copy_both_ends<const N: usize>(bytes: &[u8], to: *mut u8) {
    let last = bytes.len() - N;
    // SAFETY: both pieces lie within `bytes`.
    unsafe {
        copy_nonoverlapping(bytes.as_ptr(), to, N);
        copy_nonoverlapping(bytes.as_ptr().add(last), to.add(last), N);
    }
}

/// Adds the pieces to `out`, with one check of its room.
#[inline(always)]
pub fn append<const N: usize>(out: &mut Vec<u8>, pieces: [&[u8]; N]) {
    // It saturates so that `reserve` refuses a sum that would wrap.
    out.reserve(pieces.iter().fold(0, |sum, piece| piece.len().saturating_add(sum)));
    let (base, mut end) = (out.as_mut_ptr(), out.len());
    // As a loop, this would not be unrolled, and every piece would share the branches.
    pieces.into_iter().for_each(
        #[inline(always)]
        |piece| {
            // SAFETY: the room for all pieces was just reserved.
            unsafe {
                let to = base.add(end);
                match piece.len() {
                    0 => {}
                    1 => to.write(piece[0]),
                    2..4 => copy_both_ends::<2>(piece, to),
                    4..8 => copy_both_ends::<4>(piece, to),
                    8..16 => copy_both_ends::<8>(piece, to),
                    16..=32 => copy_both_ends::<16>(piece, to),
                    length => copy_nonoverlapping(piece.as_ptr(), to, length),
                }
            }
            end += piece.len();
        },
    );
    // SAFETY: the pieces fill the bytes up to `end`.
    unsafe { out.set_len(end) }
}

/// Makes `out` hold `bytes` alone.
#[inline(always)]
pub fn assign(out: &mut Vec<u8>, bytes: &[u8]) {
    out.clear();
    append(out, [bytes]);
}

#[test]
fn pieces_of_every_length_follow_each_other() {
    let bytes: Vec<u8> = (1..=200).collect();
    for (left, right) in (0..70).flat_map(|left| (0..70).map(move |right| (left, right))) {
        let (pieces, mut out) = ([&bytes[..left], &bytes[100..][..right]], vec![0]);
        append(&mut out, pieces);
        assert_eq!(out, [&[0], pieces[0], pieces[1]].concat());
    }
}
