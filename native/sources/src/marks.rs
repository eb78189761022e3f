//! The positions of three bytes, found 64 at a time. Fields are too short for a `memchr` call each.

use wide::u8x16;

const BLOCK: usize = 64;

pub(crate) struct Marks<'a> {
    data: &'a [u8],
    wanted: [u8x16; 3],
    base: usize,
    found: u64,
}

impl<'a> Marks<'a> {
    pub fn new(data: &'a [u8], wanted: [u8; 3]) -> Self {
        let mut marks = Self { data, wanted: wanted.map(u8x16::splat), base: 0, found: 0 };
        marks.seek(0);
        marks
    }

    #[inline(always)]
    pub fn seek(&mut self, position: usize) {
        self.base = position;
        let rest = self.data.get(position..).unwrap_or_default();
        self.found = match rest.first_chunk() {
            Some(block) => self.search(block),
            None => {
                let mut block = [0; BLOCK];
                block[..rest.len()].copy_from_slice(rest);
                self.search(&block) & ((1 << rest.len()) - 1)
            }
        };
    }

    #[inline(always)]
    fn search(&self, block: &[u8; BLOCK]) -> u64 {
        let [a, b, c] = self.wanted;
        block.as_chunks::<16>().0.iter().enumerate().fold(0, |found, (index, &lane)| {
            let lane = u8x16::new(lane);
            let equal = lane.cmp_eq(a) | lane.cmp_eq(b) | lane.cmp_eq(c);
            found | u64::from(equal.move_mask() as u16) << (16 * index)
        })
    }
}

impl Iterator for Marks<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.found == 0 {
            if self.base + BLOCK >= self.data.len() {
                return None;
            }
            self.seek(self.base + BLOCK);
        }
        let position = self.base + self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        Some(position)
    }
}
