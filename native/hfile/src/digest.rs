//! A digest of cells that does not depend on their order: the wrapping sum of a hash of each.
//!
//! Tags are left out, as scans strip them. Manifests store digests, so the hash must not change.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::cell::{Cell, KeyValue};

/// What a file, or any run of cells, holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub cells: u64,
    pub rows: u64,
    /// The size of the file.
    pub bytes: u64,
    pub first_row: Vec<u8>,
    pub last_row: Vec<u8>,
    pub digest: u64,
}

/// The fractional bits of the square roots of the first primes.
const SALT: [u64; 6] = [
    0x6A09_E667_F3BC_C908,
    0xBB67_AE85_84CA_A73B,
    0x3C6E_F372_FE94_F82B,
    0xA54F_F53A_5F1D_36F1,
    0x510E_527F_ADE6_82D1,
    0x9B05_688C_2B3E_6C1F,
];

/// Sees every byte that is hashed, in pieces that may overlap.
///
/// Branches on a field's length are most of the cost of both copying and hashing it, so the writer
/// copies through this and pays for them once.
pub(crate) trait Echo {
    fn piece(&mut self, offset: usize, bytes: &[u8]);
}

impl Echo for () {
    #[inline(always)]
    fn piece(&mut self, _offset: usize, _bytes: &[u8]) {}
}

#[inline(always)]
fn fold(left: u64, right: u64) -> u64 {
    let product = u128::from(left) * u128::from(right);
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
fn load<const N: usize>(bytes: &[u8], offset: usize, echo: &mut impl Echo) -> [u8; N] {
    let piece: [u8; N] = bytes[offset..offset + N].try_into().expect("the slice has N bytes");
    echo.piece(offset, &piece);
    piece
}

#[inline(always)]
fn absorb(state: u64, bytes: &[u8], mut echo: impl Echo) -> u64 {
    let length = bytes.len();
    let state = state.wrapping_add((length as u64).wrapping_mul(SALT[1]));
    match length {
        4..=16 => {
            let step = if length > 8 { 4 } else { 0 };
            let mut word = |offset| u64::from(u32::from_le_bytes(load(bytes, offset, &mut echo)));
            let (front, back) =
                (word(0) << 32 | word(step), word(length - 4) << 32 | word(length - 4 - step));
            fold(front ^ SALT[0], back ^ state)
        }
        0 => fold(SALT[0], state),
        1..=3 => {
            let mut byte = |offset| u64::from(load::<1>(bytes, offset, &mut echo)[0]);
            fold((byte(0) << 16 | byte(length / 2) << 8 | byte(length - 1)) ^ SALT[0], state)
        }
        17..=64 => {
            let step = if length > 32 { 16 } else { 0 };
            let mut lane = |offset, salt: u64| {
                let words = u128::from_le_bytes(load(bytes, offset, &mut echo));
                fold(words as u64 ^ salt, (words >> 64) as u64 ^ state)
            };
            (lane(0, SALT[2]).wrapping_add(lane(step, SALT[3])))
                ^ (lane(length - 16, SALT[4]).wrapping_add(lane(length - 16 - step, SALT[5])))
        }
        _ => {
            echo.piece(0, bytes);
            xxh3_64_with_seed(bytes, state)
        }
    }
}

/// Hashes the cells of one row and family.
#[derive(Clone, Copy, Default)]
pub struct RowDigest(u64);

impl RowDigest {
    #[inline]
    pub fn new(row: &[u8], family: &[u8]) -> Self {
        Self(absorb(absorb(SALT[2], family, ()), row, ()))
    }

    #[inline]
    pub fn of(self, cell: &Cell) -> u64 {
        self.echoing(cell, (), ())
    }

    #[inline(always)]
    pub(crate) fn echoing(self, cell: &Cell, qualifier: impl Echo, value: impl Echo) -> u64 {
        let state = absorb(absorb(self.0, cell.qualifier, qualifier), cell.value, value);
        fold(state ^ cell.kind as u64, cell.timestamp as u64 ^ SALT[5])
    }
}

/// Sums up cells that come row by row.
#[derive(Default)]
pub struct Tally {
    pub summary: Summary,
    family: Vec<u8>,
    row_digest: RowDigest,
}

impl Tally {
    #[inline]
    pub fn add(&mut self, cell: &KeyValue) {
        let summary = &mut self.summary;
        let is_new_row = summary.cells == 0 || cell.row != summary.last_row;
        if is_new_row {
            if summary.cells == 0 {
                summary.first_row = cell.row.into();
            }
            cell.row.clone_into(&mut summary.last_row);
            summary.rows += 1;
        }
        if is_new_row || cell.family != self.family {
            cell.family.clone_into(&mut self.family);
            self.row_digest = RowDigest::new(cell.row, cell.family);
        }
        summary.cells += 1;
        summary.digest = summary.digest.wrapping_add(self.row_digest.of(&cell.cell));
    }
}
