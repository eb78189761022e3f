//! CQL types. A value is always held as the bytes that CQL's wire protocol gives it.

mod convert;
mod marshal;
pub mod ordered;
mod render;
mod spelled;

use std::fmt;

use crate::bytes::{Cursor, Get};
use crate::{Error, Result};
pub use marshal::{Declared, parse_key_types};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Ascii,
    Bigint,
    Blob,
    Boolean,
    Date,
    Decimal,
    Double,
    Duration,
    Float,
    Inet,
    Int,
    Smallint,
    Text,
    Time,
    Timestamp,
    Timeuuid,
    Tinyint,
    Uuid,
    Varint,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Scalar(Scalar),
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<[Type; 2]>),
    Tuple(Vec<Type>),
    User { name: String, names: Vec<String>, fields: Vec<Type> },
    Vector(Box<Type>, usize),
}

/// One element, key, value or field of a value. Only fields can be null.
pub type Part<'t, 'v> = (&'t Type, Option<&'v [u8]>);

impl Type {
    /// The size of values that are stored with no length before them.
    pub fn fixed_size(&self) -> Option<usize> {
        use Scalar::*;
        match self {
            Self::Scalar(Boolean) => Some(1),
            Self::Scalar(Int | Float) => Some(4),
            Self::Scalar(Bigint | Double | Timestamp) => Some(8),
            Self::Scalar(Uuid | Timeuuid) => Some(16),
            Self::Vector(element, count) => element.fixed_size()?.checked_mul(*count),
            _ => None,
        }
    }

    /// Takes a value apart. A map gives its keys and values in turn.
    pub fn parts<'t, 'v>(&'t self, value: &'v [u8]) -> Result<Vec<Part<'t, 'v>>> {
        let mut input = Cursor(value);
        let mut parts = Vec::new();
        let mut collection = |types: &'t [Type]| {
            for _ in 0..input.i32()? {
                for kind in types {
                    parts.push((kind, input.nullable_slice()?));
                }
            }
            Ok::<_, Error>(())
        };
        match self {
            Self::Scalar(_) => {}
            Self::List(element) | Self::Set(element) => collection(std::slice::from_ref(element))?,
            Self::Map(entry) => collection(&entry[..])?,
            Self::Tuple(fields) | Self::User { fields, .. } => {
                for field in fields {
                    parts.push((field, if input.is_empty() { None } else { input.nullable_slice()? }));
                }
            }
            Self::Vector(element, count) => {
                for _ in 0..*count {
                    let bytes = match element.fixed_size() {
                        Some(size) => input.slice(size)?,
                        None => input.vint_slice()?,
                    };
                    parts.push((element, Some(bytes)));
                }
            }
        }
        Ok(parts)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => out.write_str(&format!("{scalar:?}").to_lowercase()),
            Self::List(element) => write!(out, "list<{element}>"),
            Self::Set(element) => write!(out, "set<{element}>"),
            Self::Map(entry) => write!(out, "map<{}, {}>", entry[0], entry[1]),
            Self::Tuple(fields) => {
                write!(out, "tuple<{}>", fields.iter().map(Type::to_string).collect::<Vec<_>>().join(", "))
            }
            Self::User { name, .. } => write!(out, "{}", name.escape_debug()),
            Self::Vector(element, count) => write!(out, "vector<{element}, {count}>"),
        }
    }
}
