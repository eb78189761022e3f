//! Which of a region's stored cells a scan returns: markers, versions, times to live, and what was asked for.

use std::collections::BTreeMap;

use hfile::{Cell, KeyValue, Kind, Tag, tags};
use serde::Deserialize;

use crate::{Error, Result};

/// A family's settings, together with what the scan asks of it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Family {
    versions: u32,
    min_versions: u32,
    /// Earlier cells have outlived the family's TTL.
    oldest: i64,
    keeps_deleted: bool,
    /// Sorted. None are all.
    qualifiers: Vec<Vec<u8>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Query {
    families: BTreeMap<String, Family>,
    /// The end is left out, unless it is the greatest timestamp.
    time_range: (i64, i64),
    /// Markers are returned, and hide nothing.
    raw: bool,
    /// Of each row, only the first cell that the scan returns.
    pub(crate) first_cells: bool,
    now: i64,
}

/// What the markers seen so far hide.
#[derive(Default)]
struct Deleted {
    family_up_to: Option<i64>,
    family_versions: Vec<i64>,
    column: bool,
    version: Option<i64>,
}

impl Deleted {
    /// Cells come newest first, and a marker before the put with its timestamp.
    fn add(&mut self, marker: &Cell) {
        match marker.kind {
            Kind::DeleteFamily => self.family_up_to = self.family_up_to.max(Some(marker.timestamp)),
            Kind::DeleteFamilyVersion => self.family_versions.push(marker.timestamp),
            Kind::DeleteColumn => self.column = true,
            Kind::Delete | Kind::Put => self.version = Some(marker.timestamp),
        }
    }

    #[inline(always)]
    fn hides(&self, timestamp: i64) -> bool {
        self.column
            || self.version == Some(timestamp)
            || self.family_up_to >= Some(timestamp)
            || self.family_versions.binary_search_by(|marked| timestamp.cmp(marked)).is_ok()
    }
}

pub(crate) struct Matcher {
    families: Vec<(String, Family)>,
    time_range: (i64, i64),
    raw: bool,
    now: i64,
    /// Of `families`. None at the start of a row.
    family: Option<usize>,
    qualifier: Vec<u8>,
    is_wanted: bool,
    versions: u32,
    last: Option<(i64, Kind)>,
    deleted: Deleted,
}

impl Matcher {
    pub fn new(query: Query) -> Self {
        let (start, end) = query.time_range;
        Self {
            families: query.families.into_iter().collect(),
            time_range: (start, if end == i64::MAX { end } else { end - 1 }),
            raw: query.raw,
            now: query.now,
            family: None,
            qualifier: Vec::new(),
            is_wanted: false,
            versions: 0,
            last: None,
            deleted: Deleted::default(),
        }
    }

    pub fn start_row(&mut self) {
        self.family = None;
    }

    /// Cells come in order, and of two with one key, the one that wins comes first.
    #[inline(always)]
    pub fn takes(&mut self, whole: &KeyValue) -> Result<bool> {
        let cell = &whole.cell;
        let index = match self.family {
            Some(index) if hfile::same(self.families[index].0.as_bytes(), whole.family) => {
                if !hfile::same(&self.qualifier, cell.qualifier) {
                    self.start_column(index, cell.qualifier);
                }
                index
            }
            _ => self.start_family(whole)?,
        };
        let family = &self.families[index].1;
        let has_expired = cell.timestamp < family.oldest;
        if (has_expired && family.min_versions == 0) || (!cell.tags.is_empty() && !self.check_tags(whole)?) {
            return Ok(false);
        }
        let (earliest, latest) = self.time_range;
        if !self.raw {
            if cell.kind != Kind::Put {
                // A family that keeps deleted cells shows them to a scan that ends before the marker.
                if cell.timestamp <= latest || !family.keeps_deleted {
                    self.deleted.add(cell);
                }
                return Ok(false);
            }
            if self.deleted.hides(cell.timestamp) {
                return Ok(false);
            }
        }
        let key = Some((cell.timestamp, cell.kind));
        if !self.is_wanted || !(earliest..=latest).contains(&cell.timestamp) || self.last == key {
            return Ok(false);
        }
        self.last = key;
        self.versions += u32::from(cell.kind == Kind::Put);
        Ok(self.versions <= family.versions && (self.versions <= family.min_versions || !has_expired))
    }

    #[inline]
    fn start_family(&mut self, whole: &KeyValue) -> Result<usize> {
        let index = self.families.iter().position(|(name, _)| hfile::same(name.as_bytes(), whole.family));
        let index = index.ok_or_else(|| Error::Input(format!("{whole} lies in a file of another family")))?;
        self.family = Some(index);
        self.deleted.family_up_to = None;
        self.deleted.family_versions.clear();
        self.start_column(index, whole.cell.qualifier);
        Ok(index)
    }

    #[inline(always)]
    fn start_column(&mut self, family: usize, qualifier: &[u8]) {
        let wanted = &self.families[family].1.qualifiers;
        self.is_wanted = wanted.is_empty() || wanted.binary_search_by(|name| name[..].cmp(qualifier)).is_ok();
        hfile::assign(&mut self.qualifier, qualifier);
        (self.versions, self.last, self.deleted.column, self.deleted.version) = (0, None, false, None);
    }

    /// Whether the cell is within its own TTL.
    #[inline(never)]
    fn check_tags(&self, whole: &KeyValue) -> Result<bool> {
        let refuse = |cause: &str| Err(Error::Input(format!("{whole} {cause}")));
        for tag in tags(whole.cell.tags) {
            match tag {
                Ok(Tag::Ttl(ttl)) if whole.cell.timestamp.wrapping_add(ttl) < self.now => return Ok(false),
                Ok(Tag::MobReference) if self.is_wanted => {
                    return refuse("refers to a MOB file, which only a scan of the live table resolves");
                }
                // Such a cell is hidden only by markers with the same label.
                Ok(Tag::Visibility) if !self.raw => {
                    return refuse("has a visibility label, which only a scan of the live table applies");
                }
                Ok(_) => {}
                Err(_) => return refuse("has damaged tags"),
            }
        }
        Ok(true)
    }
}
