//! A table's columns, and the serialization header that describes them in every SSTable.
//!
//! ```text
//! vint timestamp base, vint deletion time base, vint TTL base      (times count from 2015-09-22)
//! key type, vint count + clustering types, vint count + (name, type) of static, then of regular columns
//! ```

use serde::Deserialize;

use crate::bytes::{Cursor, Get, Put};
use crate::token::Partitioner;
use crate::types::{Declared, Type, parse_key_types};
use crate::{Error, Result};

const HEADER_EPOCH_SECONDS: i32 = 1_442_880_000;
const HEADER_EPOCH_MICROS: i64 = HEADER_EPOCH_SECONDS as i64 * 1_000_000;

/// A table as Java class names spell it.
#[derive(Clone, Debug, Deserialize)]
pub struct Classes {
    pub partitioner: String,
    pub key: String,
    pub clustering: Vec<String>,
    pub statics: Vec<(String, String)>,
    pub regulars: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    class: String,
    pub declared: Declared,
    pub fixed_size: Option<usize>,
}

impl Column {
    fn new((name, class): &(String, String)) -> Result<Self> {
        let declared = Declared::parse(class)?;
        Ok(Self {
            name: name.clone(),
            class: class.clone(),
            fixed_size: declared.kind.fixed_size(),
            declared,
        })
    }
}

/// What the times in a file's rows are relative to. They need not be true minima.
#[derive(Clone, Copy, Debug)]
pub struct Bases {
    pub timestamp: i64,
    pub deletion_time: i32,
    pub ttl: i32,
}

#[derive(Clone, Debug)]
pub struct Schema {
    pub classes: Classes,
    pub partitioner: Partitioner,
    pub key: Vec<Type>,
    pub clustering: Vec<Declared>,
    /// In the order that rows store them, as are `regulars`.
    pub statics: Vec<Column>,
    pub regulars: Vec<Column>,
}

impl Schema {
    pub fn new(classes: Classes) -> Result<Self> {
        Ok(Self {
            partitioner: Partitioner::parse(&classes.partitioner)?,
            key: parse_key_types(&classes.key)?,
            clustering: classes
                .clustering
                .iter()
                .map(|class| Declared::parse(class))
                .collect::<Result<_>>()?,
            statics: in_storage_order(&classes.statics)?,
            regulars: in_storage_order(&classes.regulars)?,
            classes,
        })
    }

    pub fn columns(&self, is_static: bool) -> &[Column] {
        if is_static { &self.statics } else { &self.regulars }
    }

    /// A composite key has a u16 length before each part and a zero after it; a single one is bare.
    pub fn key_parts<'a>(&self, key: &'a [u8]) -> Result<Vec<&'a [u8]>> {
        if self.key.len() == 1 {
            return Ok(vec![key]);
        }
        let mut input = Cursor(key);
        let part = |_| {
            let length = usize::from(input.u16()?);
            Ok(&input.slice(length + 1)?[..length])
        };
        self.key.iter().map(part).collect()
    }

    /// The key and clustering of a row, for a message.
    pub fn describe_row(&self, key: &[u8], clustering: &[&[u8]]) -> Vec<String> {
        let kinds = self.key.iter().chain(self.clustering.iter().map(|declared| &declared.kind));
        let values = self.key_parts(key).unwrap_or_default().into_iter().chain(clustering.iter().copied());
        kinds.zip(values).map(|(kind, value)| kind.quote(value)).collect()
    }

    /// The first way in which rows of this schema do not fit `table`.
    pub fn misfit(&self, table: &Self) -> Option<String> {
        if self.partitioner != table.partitioner {
            return Some("it was written for another partitioner".into());
        }
        if (&self.key, &self.clustering) != (&table.key, &table.clustering) {
            return Some("its primary key has other types, or another clustering order".into());
        }
        [true, false].into_iter().find_map(|is_static| {
            let fits = |own: &Column| {
                table
                    .columns(is_static)
                    .iter()
                    .any(|its| (&its.name, &its.declared) == (&own.name, &own.declared))
            };
            let Column { name, declared, .. } = self.columns(is_static).iter().find(|own| !fits(own))?;
            let which = if is_static { "static column" } else { "column" };
            Some(format!("the table has no {which} {name:?} of the type {}, frozen alike", declared.kind))
        })
    }

    pub fn header(&self, bases: Bases) -> Vec<u8> {
        let mut out = Vec::new();
        out.vint(bases.timestamp.wrapping_sub(HEADER_EPOCH_MICROS) as u64);
        out.vint(bases.deletion_time.wrapping_sub(HEADER_EPOCH_SECONDS) as u64);
        out.vint(bases.ttl as u64);
        out.with_vint_length(self.classes.key.as_bytes());
        out.vint(self.clustering.len() as u64);
        self.classes.clustering.iter().for_each(|class| out.with_vint_length(class.as_bytes()));
        for columns in [&self.statics, &self.regulars] {
            out.vint(columns.len() as u64);
            for column in columns {
                out.with_vint_length(column.name.as_bytes());
                out.with_vint_length(column.class.as_bytes());
            }
        }
        out
    }

    pub fn from_header(partitioner: String, header: &[u8]) -> Result<(Self, Bases)> {
        fn named_types(input: &mut Cursor) -> Result<Vec<(String, String)>> {
            (0..input.vint()?).map(|_| Ok((text(input)?, text(input)?))).collect()
        }
        fn text(input: &mut Cursor) -> Result<String> {
            String::from_utf8(input.vint_slice()?.into()).map_err(|error| Error::Corrupt(error.to_string()))
        }
        let input = &mut Cursor(header);
        let bases = Bases {
            timestamp: (input.vint()? as i64).wrapping_add(HEADER_EPOCH_MICROS),
            deletion_time: (input.vint()? as i32).wrapping_add(HEADER_EPOCH_SECONDS),
            ttl: input.vint()? as i32,
        };
        let classes = Classes {
            partitioner,
            key: text(input)?,
            clustering: (0..input.vint()?).map(|_| text(input)).collect::<Result<_>>()?,
            statics: named_types(input)?,
            regulars: named_types(input)?,
        };
        Ok((Self::new(classes)?, bases))
    }
}

/// Simple columns before complex ones, each by name, whose first byte alone is signed.
fn in_storage_order(columns: &[(String, String)]) -> Result<Vec<Column>> {
    let mut columns = columns.iter().map(Column::new).collect::<Result<Vec<_>>>()?;
    columns.sort_by_cached_key(|column| {
        (column.declared.complex, column.name.bytes().next().map(|first| first as i8), column.name.clone())
    });
    Ok(columns)
}
