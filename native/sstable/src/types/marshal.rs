//! Types as an SSTable's header spells them: Java class names, with arguments in brackets.

use super::{Scalar, Type};
use crate::{Error, Result};

const PACKAGE: &str = "org.apache.cassandra.db.marshal.";
const DEEPEST: usize = 64;

/// A column's type, with what its declaration adds.
#[derive(Clone, Debug, PartialEq)]
pub struct Declared {
    pub kind: Type,
    /// A collection or user type that is not frozen: each element is a cell.
    pub complex: bool,
    pub descending: bool,
}

impl Declared {
    pub fn parse(class: &str) -> Result<Self> {
        Self::nested(class, 0).ok_or_else(|| Error::Unsupported(format!("the type {class:?}")))
    }

    fn nested(class: &str, depth: usize) -> Option<Self> {
        let (name, arguments) = split(class).filter(|_| depth < DEEPEST)?;
        let declared = |class| Self::nested(class, depth + 1);
        let inner = |class| Some(declared(class)?.kind);
        let kind = match (name, &arguments[..]) {
            ("FrozenType", [of]) => return Some(Self { complex: false, ..declared(of)? }),
            ("ReversedType", [of]) => return Some(Self { descending: true, ..declared(of)? }),
            ("ListType", [of]) => Type::List(Box::new(inner(of)?)),
            ("SetType", [of]) => Type::Set(Box::new(inner(of)?)),
            ("MapType", [key, value]) => Type::Map(Box::new([inner(key)?, inner(value)?])),
            ("TupleType", fields) => Type::Tuple(fields.iter().copied().map(inner).collect::<Option<_>>()?),
            ("VectorType", [of, count]) => {
                Type::Vector(Box::new(inner(of)?), count.parse().ok().filter(|&count| count > 0)?)
            }
            ("UserType", [_keyspace, name, members @ ..]) => {
                let member = |text| str::split_once(text, ':').and_then(|(n, t)| unhex(n).zip(inner(t)));
                let (names, fields) = members.iter().copied().map(member).collect::<Option<_>>()?;
                Type::User { name: unhex(name)?, names, fields }
            }
            (name, []) => Type::Scalar(scalar(name)?),
            _ => return None,
        };
        let complex = matches!(kind, Type::List(_) | Type::Set(_) | Type::Map(_) | Type::User { .. });
        Some(Self { kind, complex, descending: false })
    }
}

/// The types of a partition key's parts.
pub fn parse_key_types(class: &str) -> Result<Vec<Type>> {
    let parts = match split(class) {
        Some(("CompositeType", parts)) => parts,
        _ => vec![class],
    };
    parts.into_iter().map(|part| Ok(Declared::parse(part)?.kind)).collect()
}

fn unhex(digits: &str) -> Option<String> {
    String::from_utf8(hex::decode(digits).ok()?).ok()
}

fn split(class: &str) -> Option<(&str, Vec<&str>)> {
    let class = class.strip_prefix(PACKAGE).unwrap_or(class);
    let Some((name, rest)) = class.split_once('(') else {
        return Some((class, Vec::new()));
    };
    let mut depth = 0;
    let at_top_comma = |letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == ',' && depth == 0
    };
    Some((name, rest.strip_suffix(')')?.split(at_top_comma).map(str::trim).collect()))
}

fn scalar(name: &str) -> Option<Scalar> {
    Some(match name.strip_suffix("Type")? {
        "Ascii" => Scalar::Ascii,
        "Boolean" => Scalar::Boolean,
        "Byte" => Scalar::Tinyint,
        "Bytes" => Scalar::Blob,
        "Decimal" => Scalar::Decimal,
        "Double" => Scalar::Double,
        "Duration" => Scalar::Duration,
        "Float" => Scalar::Float,
        "InetAddress" => Scalar::Inet,
        "Int32" => Scalar::Int,
        "Integer" => Scalar::Varint,
        "Long" => Scalar::Bigint,
        "Short" => Scalar::Smallint,
        "SimpleDate" => Scalar::Date,
        "Time" => Scalar::Time,
        "TimeUUID" => Scalar::Timeuuid,
        "Timestamp" => Scalar::Timestamp,
        "UTF8" => Scalar::Text,
        "UUID" => Scalar::Uuid,
        _ => return None,
    })
}
