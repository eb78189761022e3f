//! Cell records to one record for each row, with a typed field for each column: a load's mapping, reversed.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::builder::NullBufferBuilder;
use arrow_array::{ArrayRef, BinaryArray, MapArray, RecordBatch, StructArray, TimestampMillisecondArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field};
use hfile::abridged;
use mapping::encoding::Encoding;
use serde::Deserialize;

use crate::decode::decode;
use crate::key::{KeyField, KeyPart, KeySplitter};
use crate::records::{Columns, Strings, batch_of};
use crate::{Error, Result};

const MAX_FIELDS: usize = 4096;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Column {
    /// None for a column that is known, but not wanted.
    field: Option<String>,
    family: String,
    /// Of a map, what its qualifiers start with.
    qualifier: Vec<u8>,
    is_map: bool,
    encoding: Encoding,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pivot {
    key: Vec<KeyPart>,
    columns: Vec<Column>,
    /// Each column of this family that `columns` does not list becomes a field named as its qualifier.
    family: Option<String>,
    encoding: Encoding,
    /// The field for the time of each row's newest cell.
    timestamp: Option<String>,
}

struct Values {
    column: Column,
    values: Strings,
    nulls: NullBufferBuilder,
    /// Of a map: each entry's key, and the row that it belongs to.
    keys: Strings,
    rows: Vec<usize>,
}

impl Values {
    fn new(column: Column) -> Self {
        let (values, keys) = Default::default();
        Self { column, values, nulls: NullBufferBuilder::new(0), keys, rows: Vec::new() }
    }

    #[inline]
    fn fill_up_to(&mut self, row: usize) {
        while self.values.len() < row {
            self.values.push(&[]);
            self.nulls.append_null();
        }
    }

    #[inline]
    fn push(&mut self, row: usize, qualifier: &[u8], value: &[u8]) {
        if self.column.is_map {
            self.keys.push(&qualifier[self.column.qualifier.len()..]);
            self.rows.push(row);
        } else {
            self.fill_up_to(row);
            self.nulls.append_non_null();
        }
        self.values.push(value);
    }

    fn finish(mut self, keys: &[&[u8]]) -> Result<ArrayRef> {
        let Column { family, qualifier, is_map, encoding, .. } = self.column.clone();
        let name = format!("column {family}:{}{}", abridged(&qualifier), if is_map { "*" } else { "" });
        if !is_map {
            self.fill_up_to(keys.len());
            return typed(encoding, &self.values.finish(self.nulls.finish())?, &name, |row| keys[row]);
        }
        let key_of = |entry: usize| keys[self.rows[entry]];
        let names =
            typed(Encoding::Text, &self.keys.finish(None)?, &format!("a qualifier of {name}"), key_of)?;
        let values = typed(encoding, &self.values.finish(None)?, &name, key_of)?;
        let fields = vec![
            Field::new("key", DataType::Utf8, false),
            Field::new("value", values.data_type().clone(), true),
        ];
        let entries = StructArray::new(fields.clone().into(), vec![names, values], None);
        let offsets = (0..=keys.len()).map(|row| self.rows.partition_point(|&owner| owner < row) as i32);
        let field = Field::new_struct("entries", fields, false);
        Ok(Arc::new(MapArray::new(field.into(), OffsetBuffer::new(offsets.collect()), entries, None, false)))
    }
}

fn typed<'a>(
    encoding: Encoding,
    stored: &BinaryArray,
    name: &str,
    key_of: impl Fn(usize) -> &'a [u8],
) -> Result<ArrayRef> {
    decode(encoding, stored).map_err(|index| {
        let (key, value) = (abridged(key_of(index)), abridged(stored.value(index)));
        Error::Input(format!(
            "row {key}, {name}: '{value}' is not {encoding:?}; state its encoding with `as`, such as binary"
        ))
    })
}

/// Finds the column that takes a cell.
struct Slots<'a> {
    pivot: &'a Pivot,
    all: Vec<Values>,
    by_name: BTreeMap<(&'a str, &'a [u8]), usize>,
    /// Rows tend to have the same columns, so the one that followed a slot last time is tried first.
    followers: Vec<usize>,
    last: usize,
}

impl<'a> Slots<'a> {
    fn new(pivot: &'a Pivot) -> Self {
        let plain = pivot.columns.iter().enumerate().filter(|(_, column)| !column.is_map);
        Self {
            pivot,
            all: pivot.columns.iter().cloned().map(Values::new).collect(),
            by_name: plain
                .map(|(slot, column)| ((&column.family[..], &column.qualifier[..]), slot))
                .collect(),
            followers: vec![0; pivot.columns.len().max(MAX_FIELDS) + 1],
            last: 0,
        }
    }

    #[inline]
    fn find(&mut self, family: &'a str, qualifier: &'a [u8]) -> Result<Option<&mut Values>> {
        let guess = self.followers[self.last];
        let is_right = self.all.get(guess).is_some_and(|Values { column, .. }| {
            !column.is_map
                && hfile::same(&column.qualifier, qualifier)
                && hfile::same(column.family.as_bytes(), family.as_bytes())
        });
        let Some(slot) = (if is_right { Some(guess) } else { self.search(family, qualifier)? }) else {
            return Ok(None);
        };
        self.followers[self.last] = slot;
        self.last = slot;
        Ok(Some(&mut self.all[slot]))
    }

    fn search(&mut self, family: &'a str, qualifier: &'a [u8]) -> Result<Option<usize>> {
        let maps = self.pivot.columns.iter().enumerate().filter(|(_, column)| {
            column.is_map && column.family == family && qualifier.starts_with(&column.qualifier)
        });
        let narrowest_map = || maps.max_by_key(|(_, column)| column.qualifier.len()).map(|(slot, _)| slot);
        let known = self.by_name.get(&(family, qualifier)).copied().or_else(narrowest_map);
        if known.is_some() || self.pivot.family.as_deref() != Some(family) {
            return Ok(known);
        }
        let refuse = |cause: &str| {
            let advice = "name the columns that you want, or read them as a map or as cells";
            Error::Input(format!("family {family} has {cause}: {advice}"))
        };
        if self.all.len() >= MAX_FIELDS {
            return Err(refuse(&format!("over {MAX_FIELDS} columns")));
        }
        let field = str::from_utf8(qualifier).ok().filter(|name| !name.contains('\0'));
        let field = field.ok_or_else(|| refuse(&format!("the binary qualifier {}", abridged(qualifier))))?;
        self.by_name.insert((family, qualifier), self.all.len());
        self.all.push(Values::new(Column {
            field: Some(field.into()),
            family: family.into(),
            qualifier: qualifier.into(),
            is_map: false,
            encoding: self.pivot.encoding,
        }));
        Ok(Some(self.all.len() - 1))
    }
}

impl Pivot {
    /// `records` holds whole rows, and one put for each column. Fields of the key come first, then `columns`.
    pub fn apply(&self, records: &RecordBatch) -> Result<RecordBatch> {
        let cells = Columns::of(records);
        let (mut slots, mut keys, mut times) = (Slots::new(self), Vec::new(), Vec::<i64>::new());
        for (key, indexes) in cells.by_row() {
            times.extend(cells.timestamps.values()[indexes.clone()].iter().max());
            for cell in indexes {
                let qualifier = cells.qualifiers.value(cell);
                if let Some(values) = slots.find(cells.families.value(cell), qualifier)? {
                    values.push(keys.len(), qualifier, cells.values.value(cell));
                }
            }
            keys.push(key);
        }
        let mut fields = self.key_fields(&keys)?;
        if let Some(name) = &self.timestamp {
            fields
                .push((name.clone(), Arc::new(TimestampMillisecondArray::from(times).with_timezone("UTC"))));
        }
        for values in slots.all {
            let Some(name) = values.column.field.clone() else { continue };
            if fields.iter().any(|(taken, _)| *taken == name) {
                let family = &values.column.family;
                return Err(Error::Input(format!(
                    "column {family}:{name} has the name of another field: give it its own in `columns`"
                )));
            }
            fields.push((name, values.finish(&keys)?));
        }
        Ok(batch_of(fields))
    }

    fn key_fields(&self, keys: &[&[u8]]) -> Result<Vec<(String, ArrayRef)>> {
        let mut fields: Vec<(&KeyField, Strings)> = (self.key.iter())
            .filter_map(|part| {
                if let KeyPart::Field(field) = part { Some((field, Strings::default())) } else { None }
            })
            .collect();
        let (mut splitter, mut places, mut value) = (KeySplitter::new(&self.key), Vec::new(), Vec::new());
        for key in keys {
            let refuse = |cause: &str| Error::Input(format!("row key {} {cause}", abridged(key)));
            splitter.split(key, &mut places).map_err(refuse)?;
            for ((field, values), place) in fields.iter_mut().zip(places.drain(..)) {
                let restored = field.restore(&key[place], &mut value);
                restored.ok_or_else(|| refuse(&format!("does not hold {} as `key` says", field.name)))?;
                values.push(&value);
            }
        }
        let finish = |(field, mut values): (&KeyField, Strings)| {
            let name = format!("key field {}", field.name);
            Ok((field.name.clone(), typed(field.encoding, &values.finish(None)?, &name, |row| keys[row])?))
        };
        fields.into_iter().filter(|(field, _)| field.is_wanted).map(finish).collect()
    }
}
