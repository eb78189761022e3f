//! Sorting by key, then origin.
//!
//! Records are compared seven key bytes at a time, held beside the pointer, so that a comparison seldom
//! follows it. Bytes that a whole group shares are skipped, which makes long common prefixes cheap.

use crate::Record;
use crate::compare::common_prefix;
use crate::record::{PREFETCH_AHEAD, Records};

const STEP: usize = 7;

struct Entry<'a> {
    word: u64,
    record: Record<'a>,
}

pub(crate) fn shared_prefix<'a>(keys: impl Iterator<Item = &'a [u8]>) -> usize {
    let mut shared: Option<&[u8]> = None;
    for key in keys {
        shared = Some(shared.map_or(key, |shared| &shared[..common_prefix(shared, key)]));
        if shared.is_some_and(<[u8]>::is_empty) {
            break;
        }
    }
    shared.map_or(0, <[u8]>::len)
}

pub(crate) struct Sorter<'a> {
    entries: Vec<Entry<'a>>,
    depth: usize,
}

impl<'a> Sorter<'a> {
    /// Every key to come must share its first `depth` bytes with the others.
    pub fn new(depth: usize, capacity: usize) -> Self {
        Self { entries: Vec::with_capacity(capacity), depth }
    }

    #[inline]
    pub fn push(&mut self, record: Record<'a>) {
        self.entries.push(Entry { word: record.word(self.depth), record });
    }

    /// `in_runs` says that the records came as a few sorted stretches, which the stable sort merges.
    pub fn finish(mut self, in_runs: bool) -> Vec<Record<'a>> {
        if in_runs {
            self.entries.sort_by_key(|entry| entry.word);
        } else {
            self.entries.sort_unstable_by_key(|entry| entry.word);
        }
        let mut unsettled = vec![(self.entries.as_mut_slice(), self.depth)];
        while let Some((mut entries, depth)) = unsettled.pop() {
            while let Some(ties) = next_ties(&mut entries) {
                let keys_are_equal = ties[0].word & 0xFF < 8;
                if keys_are_equal {
                    ties.sort_unstable_by_key(|entry| entry.record.origin());
                    continue;
                }
                let depth = depth + STEP;
                let depth = depth + shared_prefix(ties.iter().map(|entry| &entry.record.key()[depth..]));
                for entry in ties.iter_mut() {
                    entry.word = entry.record.word(depth);
                }
                ties.sort_unstable_by_key(|entry| entry.word);
                if ties.windows(2).any(|pair| pair[0].word == pair[1].word) {
                    unsettled.push((ties, depth));
                }
            }
        }
        self.entries.into_iter().map(|entry| entry.record).collect()
    }
}

/// Takes `entries` past its next stretch of equal words, and fetches the records of those that follow.
#[inline]
fn next_ties<'s, 'a>(entries: &mut &'s mut [Entry<'a>]) -> Option<&'s mut [Entry<'a>]> {
    let is_tied = |index: usize| {
        if let Some([one, other]) = entries.get(index + PREFETCH_AHEAD..index + PREFETCH_AHEAD + 2)
            && one.word == other.word
        {
            one.record.prefetch(2);
            other.record.prefetch(2);
        }
        entries[index - 1].word == entries[index].word
    };
    let second = (1..entries.len()).find(|index| is_tied(*index))?;
    let end = (second + 1..entries.len()).find(|index| !is_tied(*index)).unwrap_or(entries.len());
    Some(&mut entries.split_off_mut(..end)?[second - 1..])
}

pub fn sorted(records: &Records) -> Vec<Record<'_>> {
    let mut sorter = Sorter::new(shared_prefix(records.iter().map(Record::key)), records.len());
    records.iter().for_each(|record| sorter.push(record));
    sorter.finish(false)
}
