//! Inputs whose every record is one cell or marker, as table copies and imports are.

use std::collections::BTreeSet;

use arrow_array::RecordBatch;
use hfile::{Kind, Tag, same};
use runs::Records;

use crate::bundle::Bundler;
use crate::cells::check_size;
use crate::column::Faults;
use crate::mapper::{Mapped, Rows};
use crate::plan::{CellFields, Plan};
use crate::record::{write_bytes, write_number};
use crate::row_settings::each_row;
use crate::text::{shown, utf8};
use crate::value::Value;
use crate::{Cause, Error};

fn kind(value: Value) -> Result<Option<Kind>, Cause> {
    let found = Kind::ALL.into_iter().find(|kind| match value {
        Value::Int(code) => code == *kind as i128,
        Value::Text(name) => name.eq_ignore_ascii_case(kind.name().as_bytes()),
        _ => false,
    });
    found
        .map(Some)
        .ok_or_else(|| format!("{} is none of {}", shown(value), Kind::ALL.map(Kind::name).join(", ")))
}

fn check_tags(tags: &[u8]) -> Result<(), Cause> {
    if tags.len() > hfile::MAX_TAGS_LENGTH {
        return Err(format!(
            "the tags take {} bytes, and HBase's limit is {}",
            tags.len(),
            hfile::MAX_TAGS_LENGTH
        ));
    }
    hfile::tags(tags).try_for_each(|tag| match tag {
        Ok(Tag::Visibility) => {
            Err("a visibility label means something only in the cluster that made it".into())
        }
        Ok(Tag::MobReference) => Err("the cell is a MOB reference, not a value".into()),
        Ok(_) => Ok(()),
        Err(_) => Err("these are not HBase's tags: a two-byte length, a type and a payload each".into()),
    })
}

impl CellFields {
    pub(crate) fn map(
        &self,
        plan: &Plan,
        batch: &RecordBatch,
        rows: &Rows,
        faults: &mut Faults,
        records: &mut Records,
    ) -> Result<Mapped, Error> {
        let families = self.family.encode(batch, faults)?;
        let qualifiers = self.qualifier.encode(batch, faults)?;
        let values = self.value.encode(batch, faults)?;
        let all_tags = self.tags.as_ref().map(|source| source.encode(batch, faults)).transpose()?;
        let kinds = self.kind.as_ref().map(|source| each_row(source, batch, faults, kind)).transpose()?;

        let mut mapped = Mapped::default();
        let mut bundler = Bundler::new(records);
        // A family goes by the row that first gave it, which is quicker to compare than its name.
        let (mut given_family, mut family, mut family_row) = (None, "", 0);
        let (mut named, mut noted) = (BTreeSet::new(), None);
        let mut changes = rows.changes(faults);
        changes.compare(kinds.as_deref().unwrap_or_default());
        families.mark_changes(&mut changes);
        all_tags.iter().for_each(|tags| tags.mark_changes(&mut changes));
        qualifiers.mark_nulls(&mut changes);
        values.mark_nulls(&mut changes);
        let bound = rows.keys.length_bound + qualifiers.length_bound() + values.length_bound();
        let mut rest = 0..batch.num_rows();
        while let Some(row) = rest.next() {
            let kind = kinds.as_ref().and_then(|kinds| kinds[row]).unwrap_or(Kind::Put);
            let qualifier = qualifiers.get(row).unwrap_or_default();
            let tags = all_tags.as_ref().and_then(|tags| tags.get(row)).unwrap_or_default();
            let value = values.get(row);
            if !given_family.zip(families.get(row)).is_some_and(|(last, next)| same(last, next)) {
                match families.get(row).ok_or_else(|| "the family is null".into()).and_then(utf8) {
                    Ok(name) => {
                        (given_family, family_row) = (Some(name.as_bytes()), row);
                        family = self.rename_families.get(name).map_or(name, String::as_str);
                    }
                    Err(cause) => faults.add(row, &self.family.name, cause),
                }
            }
            if matches!(kind, Kind::DeleteFamily | Kind::DeleteFamilyVersion) && !qualifier.is_empty() {
                faults.add(row, &self.qualifier.name, format!("a {} has no qualifier", kind.name()));
            }
            if !tags.is_empty()
                && let Err(cause) = check_tags(tags)
            {
                faults.add(row, "tags", cause);
            }
            let lengths = rows.keys.keys.get(row).map_or(0, <[u8]>::len) + value.map_or(0, <[u8]>::len);
            if let Err(cause) = check_size(lengths + family.len() + qualifier.len(), plan) {
                faults.add(row, &self.value.name, cause);
            }
            if faults.has(row) {
                continue;
            }
            let head = rows.settings.head(plan, row);
            let cell = match kind {
                Kind::Put => mapped.cell_for(value, plan.nulls),
                _ => Some(Some(value.unwrap_or_default())),
            };
            if let Some(value) = cell {
                let place @ (table, _) = rows.place(row);
                if noted.replace((table, family_row)) != Some((table, family_row)) {
                    named.insert((table, family));
                }
                let tags = Some(tags).filter(|tags| !tags.is_empty());
                mapped.tags |= tags.is_some();
                bundler.enter(place);
                bundler.push(qualifier, value, (head, kind, family_row, tags), |_, out| {
                    head.write(out);
                    write_number(kind as usize, out);
                    write_bytes(Some(family.as_bytes()), out);
                    write_bytes(tags, out);
                });
                if kind == Kind::Put && check_size(bound + family.len(), plan).is_ok() {
                    rest.start =
                        bundler.push_alike(changes.after(row), &rows.keys.keys, &qualifiers, &values);
                }
            }
            mapped.count_row(cell.is_some(), head.timestamp.unwrap_or(plan.timestamp));
        }
        bundler.flush();
        mapped.families.extend(named.into_iter().map(|(table, family)| (table, family.into())));
        Ok(mapped)
    }
}
