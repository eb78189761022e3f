//! Finds the stretches of a batch whose rows differ only in key, qualifier and value. They take a short loop.

use std::ops::Range;

/// For each row, whether it is unusual or differs from the one before.
pub(crate) struct Changes(Vec<bool>);

impl Changes {
    pub fn new(rows: usize) -> Self {
        Self(vec![false; rows])
    }

    #[inline]
    pub fn mark(&mut self, is_change: impl Fn(usize) -> bool) {
        self.0.iter_mut().enumerate().skip(1).for_each(|(row, mark)| *mark |= is_change(row));
    }

    /// `items` has one for each row, or none.
    pub fn compare<T: PartialEq>(&mut self, items: &[T]) {
        if !items.is_empty() {
            self.mark(|row| items[row - 1] != items[row]);
        }
    }

    /// The rows that follow this one with no change.
    #[inline]
    pub fn after(&self, row: usize) -> Range<usize> {
        row + 1..row + 1 + self.0[row + 1..].iter().take_while(|mark| !**mark).count()
    }
}
