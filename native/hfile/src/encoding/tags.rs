//! Tags as HBase compresses them in a delta-encoded block. Each is new, or names an earlier one:
//!
//! ```text
//! 0xFF | varint length | tag      or      u16 slot
//! ```

use crate::bytes::Input;
use crate::error::{Result, corrupt};

const NEW: u8 = 0xFF;
const SLOTS: usize = 127;

/// Once it is full, a new tag takes the slot that has gone unused for longest.
#[derive(Default)]
pub(super) struct TagDictionary<'a> {
    slots: Vec<(u64, &'a [u8])>,
    clock: u64,
}

impl<'a> TagDictionary<'a> {
    /// Appends `length` bytes of plain tags.
    pub fn expand(&mut self, length: usize, input: &mut Input<'a>, out: &mut Vec<u8>) -> Result<()> {
        let end = out.len() + length;
        while out.len() < end {
            let tag = self.next(input)?;
            out.extend((tag.len() as u16).to_be_bytes());
            out.extend(tag);
        }
        if out.len() == end { Ok(()) } else { Err(corrupt("a cell's tags are longer than it says")) }
    }

    fn next(&mut self, input: &mut Input<'a>) -> Result<&'a [u8]> {
        self.clock += 1;
        let first = input.u8()?;
        if first != NEW {
            let slot = usize::from(u16::from_be_bytes([first, input.u8()?]));
            let (used, tag) = self.slots.get_mut(slot).ok_or_else(|| corrupt("a tag names an empty slot"))?;
            *used = self.clock;
            return Ok(tag);
        }
        let length = input.varint()?;
        let entry = (self.clock, input.take(length)?);
        if self.slots.len() < SLOTS {
            self.slots.push(entry);
        } else if let Some(oldest) = self.slots.iter_mut().min_by_key(|(used, _)| *used) {
            *oldest = entry;
        }
        Ok(entry.1)
    }
}
