//! A file's data blocks in order. A thread can fetch and unpack them ahead of a long read.

use std::collections::VecDeque;
use std::io;
use std::mem::replace;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

use crate::error::Result;
use crate::reader::Reader;

/// Blocks change threads in groups of this size, as waking a thread costs as much as unpacking one.
const GROUP_BYTES: usize = 512 << 10;
const BYTES_BEFORE_THREAD: usize = 4 << 20;

/// None is the end of the file.
type Group = VecDeque<Result<Option<Vec<u8>>>>;

pub(crate) enum Blocks {
    Here {
        reader: Box<Reader>,
        offset: u64,
        bytes_until_thread: usize,
    },
    /// The lock only makes this `Sync`.
    Ahead {
        groups: Mutex<Receiver<Group>>,
        group: Group,
    },
}

impl Blocks {
    pub fn new(reader: Reader, offset: u64) -> Self {
        Self::Here { reader: Box::new(reader), offset, bytes_until_thread: usize::MAX }
    }

    pub fn read_ahead(&mut self) {
        if let Self::Here { bytes_until_thread, .. } = self {
            *bytes_until_thread = BYTES_BEFORE_THREAD;
        }
    }

    /// Replaces `cells` with those of the next block. False at the end.
    #[inline(never)]
    pub fn next(&mut self, cells: &mut Vec<u8>) -> Result<bool> {
        match self {
            Self::Here { reader, offset, bytes_until_thread } => {
                let has_more = reader.next_block(offset, cells)?.is_some();
                *bytes_until_thread = bytes_until_thread.saturating_sub(cells.len());
                if has_more && *bytes_until_thread == 0 {
                    self.start_thread()?;
                }
                Ok(has_more)
            }
            Self::Ahead { groups, group } => {
                if group.is_empty() {
                    *group = groups.get_mut().expect("nobody locks it").recv().unwrap_or_default();
                }
                let next =
                    group.pop_front().ok_or_else(|| io::Error::other("the reading thread has ended"))??;
                Ok(next.map(|block| *cells = block).is_some())
            }
        }
    }

    /// The thread ends with the file, at an error, or once this is dropped.
    fn start_thread(&mut self) -> Result<()> {
        let (sender, groups) = sync_channel(1);
        let ahead = Self::Ahead { groups: Mutex::new(groups), group: Group::new() };
        let Self::Here { mut reader, mut offset, .. } = replace(self, ahead) else { return Ok(()) };
        thread::Builder::new().name("hfile-ahead".into()).spawn(move || {
            while let (group, has_more) = read_group(&mut reader, &mut offset)
                && sender.send(group).is_ok()
                && has_more
            {}
        })?;
        Ok(())
    }
}

/// Also whether more may follow.
fn read_group(reader: &mut Reader, offset: &mut u64) -> (Group, bool) {
    let (mut group, mut bytes) = (Group::new(), 0);
    while bytes < GROUP_BYTES {
        let mut cells = Vec::new();
        let found = reader.next_block(offset, &mut cells);
        let has_more = matches!(found, Ok(Some(_)));
        bytes += 1 + cells.len();
        group.push_back(found.map(|place| place.and(Some(cells))));
        if !has_more {
            return (group, false);
        }
    }
    (group, true)
}
