//! JSON Lines. Every value is kept as the text that was typed, so a column's type never depends on which rows
//! share a batch, and no number is rounded.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt;

use memchr::memchr;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::chunk::{Cause, Chunk, NOT_UTF8, whole_lines, without_mark};
use crate::columns::{Column, batch};

pub const MAX_DEPTH: usize = 100;
pub const MAX_FIELDS: usize = 100_000;
/// A batch ends at this many rows times columns, which rows with keys of their own reach early.
const MAX_SLOTS: usize = 1 << 20;

pub struct JsonLines {
    named: Vec<String>,
    /// The objects that dotted names lead through.
    parents: HashSet<String>,
    others: bool,
    pub newline: u8,
}

type Field<'a> = (Cow<'a, str>, Option<Cow<'a, str>>);

impl JsonLines {
    pub fn new(named: Vec<String>, others: bool, newline: u8) -> Self {
        let parents = named.iter().flat_map(|name| name.match_indices('.').map(|(at, _)| name[..at].into()));
        Self { parents: parents.collect(), named, others, newline }
    }

    /// Parses whole lines from the start of `data`. `last` says that the file ends with it.
    pub fn parse(&self, data: &[u8], last: bool) -> Chunk {
        let data = whole_lines(data, self.newline, last);
        let mut table = Table::default();
        for name in &self.named {
            table.position(name, 0);
        }
        let (mut rows, mut unparsed, mut fields) = (Vec::new(), Vec::new(), Vec::new());
        let mut start = 0;
        while start < data.len() && rows.len() * table.columns.len() < MAX_SLOTS {
            let end = memchr(self.newline, &data[start..]).map_or(data.len(), |at| start + at + 1);
            let (line, span) = (without_mark(&data[start..end]).trim_ascii(), start as u32..end as u32);
            start = end;
            if line.is_empty() {
                continue;
            }
            fields.clear();
            match self.read(line, &mut fields) {
                // Its new columns would each need a null for every row so far.
                Ok(()) if rows.len() * fields.len() > MAX_SLOTS => {
                    start = span.start as usize;
                    break;
                }
                outcome => match outcome.and_then(|()| table.add(&fields, rows.len(), self.others)) {
                    Ok(()) => rows.push(span),
                    Err(cause) => unparsed.push((span, cause)),
                },
            }
        }
        let columns = table.names.iter().zip(table.columns).map(|(name, mut column)| {
            column.pad_to(rows.len());
            // SAFETY: every value came from a `str`.
            (name.as_str(), unsafe { column.into_text() })
        });
        Chunk { batch: batch(rows.len(), columns), consumed: start, rows, unparsed }
    }

    fn read<'a>(&self, line: &'a [u8], fields: &mut Vec<Field<'a>>) -> Result<(), Cause> {
        let text = simdutf8::basic::from_utf8(line).map_err(|_| (None, NOT_UTF8.into()))?;
        if !text.starts_with('{') {
            return Err((None, "is not a JSON object; JSON Lines has one on each line".into()));
        }
        self.flatten(text, None, fields)
    }

    fn flatten<'a>(
        &self,
        object: &'a str,
        path: Option<&str>,
        fields: &mut Vec<Field<'a>>,
    ) -> Result<(), Cause> {
        let Members(members) =
            serde_json::from_str(object).map_err(|error| (None, invalid(&error, object)))?;
        for (Text(key), value) in members {
            let name = path.map_or(key.clone(), |path| format!("{path}.{key}").into());
            let value = value.get();
            let is_parent = !self.parents.is_empty() && self.parents.contains(name.as_ref());
            if is_parent && (value.starts_with('{') || value == "null") {
                if value != "null" {
                    self.flatten(value, Some(&name), fields)?;
                }
                if !self.named.iter().any(|named| *named == name) {
                    continue;
                }
            }
            let value = as_typed(value).map_err(|cause| (Some(name.to_string()), cause))?;
            fields.push((name, value));
        }
        Ok(())
    }
}

fn invalid(error: &serde_json::Error, text: &str) -> String {
    let message = error.to_string().replace(" at line 1 column ", " at column ");
    let rest = text.get(error.column().saturating_sub(1)..).unwrap_or_default();
    let hint = if error.is_eof() {
        "; JSON Lines has a whole object on each line"
    } else if rest.starts_with("NaN") || rest.starts_with("Infinity") {
        "; JSON has no NaN or Infinity, so write null or put it in quotes"
    } else {
        ""
    };
    format!("is not valid JSON: {message}{hint}")
}

fn as_typed(value: &str) -> Result<Option<Cow<'_, str>>, String> {
    match value.as_bytes() {
        b"null" => Ok(None),
        [b'"', inner @ .., _] if !inner.contains(&b'\\') => Ok(Some(value[1..value.len() - 1].into())),
        [b'"', ..] => {
            serde_json::from_str(value).map(|Text(text)| Some(text)).map_err(|error| invalid(&error, value))
        }
        nested @ [b'{' | b'[', ..] if is_too_deep(nested) => {
            Err(format!("is nested deeper than the limit of {MAX_DEPTH} levels"))
        }
        _ => Ok(Some(value.into())),
    }
}

fn is_too_deep(valid_json: &[u8]) -> bool {
    let (mut depth, mut in_string, mut escaped) = (0, false, false);
    valid_json.len() > 2 * MAX_DEPTH
        && valid_json.iter().any(|byte| {
            match byte {
                _ if escaped => escaped = false,
                b'\\' => escaped = true,
                b'"' => in_string = !in_string,
                b'{' | b'[' if !in_string => depth += 1,
                b'}' | b']' if !in_string => depth -= 1,
                _ => {}
            }
            depth > MAX_DEPTH
        })
}

#[derive(Default)]
struct Table {
    names: Vec<String>,
    columns: Vec<Column>,
    positions: HashMap<String, usize>,
    /// For each column, the last call of `add` that named it.
    seen_in: Vec<usize>,
    calls: usize,
    /// The column of each field of the row at hand. The next row's are most often the same.
    targets: Vec<Option<usize>>,
}

impl Table {
    fn position(&mut self, name: &str, likely: usize) -> usize {
        if self.names.get(likely).is_some_and(|known| known == name) {
            return likely;
        }
        self.positions.get(name).copied().unwrap_or_else(|| {
            self.positions.insert(name.into(), self.names.len());
            self.names.push(name.into());
            self.columns.push(Column::with_capacity(0, 0));
            self.seen_in.push(0);
            self.names.len() - 1
        })
    }

    fn add(&mut self, fields: &[Field], row: usize, others: bool) -> Result<(), Cause> {
        self.calls += 1;
        self.targets.resize(fields.len(), None);
        for (index, (name, _)) in fields.iter().enumerate() {
            self.targets[index] = if others {
                Some(self.position(name, self.targets[index].unwrap_or(0)))
            } else {
                self.positions.get(name.as_ref()).copied()
            };
            if let Some(position) = self.targets[index]
                && std::mem::replace(&mut self.seen_in[position], self.calls) == self.calls
            {
                return Err((Some(name.to_string()), "appears twice in the object".into()));
            }
        }
        for ((_, value), target) in fields.iter().zip(&self.targets) {
            if let (Some(value), Some(position)) = (value, target) {
                self.columns[*position].pad_to(row);
                self.columns[*position].push(value.as_bytes());
            }
        }
        Ok(())
    }
}

/// A string that is borrowed unless it holds escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's members in order, repeated keys included, with values unparsed.
struct Members<'a>(Vec<(Text<'a>, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::with_capacity(16)))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            if self.0.len() == MAX_FIELDS {
                return Err(serde::de::Error::custom(format!("more keys than the limit of {MAX_FIELDS}")));
            }
            self.0.push(member);
        }
        Ok(self)
    }
}
