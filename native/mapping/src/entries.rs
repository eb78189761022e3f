//! The entries of a map field, or of text that holds JSON objects.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::builder::LargeStringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, MapArray};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::Cause;
use crate::text::shown;
use crate::value::{Reader, Value};

pub(crate) struct Entries {
    pub keys: ArrayRef,
    pub values: ArrayRef,
    /// Each row's part of the two arrays, in order.
    pub spans: Vec<Range<usize>>,
}

#[derive(Deserialize)]
struct JsonString<'a>(#[serde(borrow)] Cow<'a, str>);

/// Keeps the members in order, repeated names included. Strings are unquoted; other values stay as typed.
#[derive(Default)]
struct Members {
    keys: LargeStringBuilder,
    values: LargeStringBuilder,
    count: usize,
}

impl<'a> Visitor<'a> for &mut Members {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some((key, value)) = object.next_entry::<JsonString, &RawValue>()? {
            match value.get() {
                "null" => self.values.append_null(),
                quoted if quoted.starts_with('"') => {
                    let text: JsonString = serde_json::from_str(quoted).map_err(serde::de::Error::custom)?;
                    self.values.append_value(text.0);
                }
                other => self.values.append_value(other),
            }
            self.keys.append_value(key.0);
            self.count += 1;
        }
        Ok(())
    }
}

impl Entries {
    pub fn read(array: &ArrayRef, mut report: impl FnMut(usize, Cause)) -> Result<Self, Cause> {
        if let Some(map) = array.as_map_opt() {
            return Ok(Self::of_map(map));
        }
        let reader = Reader::new(array)?;
        let mut members = Members::default();
        let spans = (0..array.len()).map(|row| {
            let (start, value) = (members.count, reader.get(row));
            if let (Value::Text(text), false) = (value, value.is_blank()) {
                let mut json = serde_json::Deserializer::from_slice(text);
                if json.deserialize_map(&mut members).and_then(|()| json.end()).is_err() {
                    report(row, format!("{} is not a JSON object", shown(value)));
                }
            }
            start..members.count
        });
        let spans = spans.collect();
        Ok(Self { keys: Arc::new(members.keys.finish()), values: Arc::new(members.values.finish()), spans })
    }

    fn of_map(map: &MapArray) -> Self {
        // A slice of a batch still holds the entries of the whole.
        let offsets = map.value_offsets();
        let offset = |row: usize| (offsets[row] - offsets[0]) as usize;
        let entries = map.entries().slice(offsets[0] as usize, offset(map.len()));
        let spans = (0..map.len()).map(|row| offset(row)..offset(row + usize::from(map.is_valid(row))));
        Self { keys: entries.column(0).clone(), values: entries.column(1).clone(), spans: spans.collect() }
    }

    /// None for an entry that lies under a null.
    pub fn row_of(&self, entry: usize) -> Option<usize> {
        let row = self.spans.partition_point(|span| span.end <= entry);
        self.spans.get(row)?.contains(&entry).then_some(row)
    }
}
