//! Sorting by key, then origin.
//!
//! Records are compared seven key bytes at a time, held beside the pointer, so that a comparison seldom
//! follows it. Bytes that a whole group shares are skipped, which makes long common prefixes cheap.

use crate::Record;
use crate::record::Records;

const STEP: usize = 7;
const SMALL_GROUP: usize = 8;

struct Entry<'a> {
    word: u64,
    record: Record<'a>,
}

/// The key's next seven bytes, then how many it had left (8 for more), so that a prefix sorts first.
#[inline]
fn word(rest: &[u8]) -> u64 {
    if let Some(bytes) = rest.first_chunk::<8>() {
        return u64::from_be_bytes(*bytes) & !0xFF | 8;
    }
    let mut bytes = [0; 8];
    bytes[..rest.len()].copy_from_slice(rest);
    u64::from_be_bytes(bytes) | rest.len() as u64
}

/// Narrows `shared` to the part that `key` also starts with.
#[inline]
fn narrow<'a>(shared: &'a [u8], key: &[u8]) -> &'a [u8] {
    if shared.is_empty() || key.starts_with(shared) {
        return shared;
    }
    &shared[..shared.iter().zip(key).take_while(|(a, b)| a == b).count()]
}

pub(crate) fn shared_prefix<'a>(keys: impl Iterator<Item = &'a [u8]>) -> usize {
    let mut shared: Option<&[u8]> = None;
    for key in keys {
        shared = Some(shared.map_or(key, |shared| narrow(shared, key)));
        if shared == Some(&[]) {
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
        self.entries.push(Entry { word: word(&record.key()[self.depth..]), record });
    }

    /// `in_runs` says that the records came as a few sorted stretches, which the stable sort merges.
    pub fn finish(mut self, in_runs: bool) -> Vec<Record<'a>> {
        if in_runs {
            self.entries.sort_by_key(|entry| entry.word);
        } else {
            self.entries.sort_unstable_by_key(|entry| entry.word);
        }
        let mut unsettled = vec![(self.entries.as_mut_slice(), self.depth)];
        while let Some((entries, depth)) = unsettled.pop() {
            for ties in entries.chunk_by_mut(|a, b| a.word == b.word).filter(|ties| ties.len() > 1) {
                let keys_are_equal = ties[0].word & 0xFF < 8;
                if keys_are_equal || ties.len() <= SMALL_GROUP {
                    ties.sort_unstable_by_key(|entry| (&entry.record.key()[depth..], entry.record.origin()));
                    continue;
                }
                let depth = depth + STEP;
                let depth = depth + shared_prefix(ties.iter().map(|entry| &entry.record.key()[depth..]));
                for entry in ties.iter_mut() {
                    entry.word = word(&entry.record.key()[depth..]);
                }
                ties.sort_unstable_by_key(|entry| entry.word);
                unsettled.push((ties, depth));
            }
        }
        self.entries.into_iter().map(|entry| entry.record).collect()
    }
}

pub fn sorted(records: &Records) -> Vec<Record<'_>> {
    let mut sorter = Sorter::new(shared_prefix(records.iter().map(Record::key)), records.len());
    records.iter().for_each(|record| sorter.push(record));
    sorter.finish(false)
}
