//! Input values as values of a CQL type: exactly, or not at all.

use std::net::IpAddr;
use std::sync::LazyLock;

use mapping::text::{self, shown};
use mapping::time::{self, NANOS_PER_DAY, Unit};
use mapping::value::Value;
use mapping::{Cause, Dialect, number};
use num_bigint::BigInt;

use super::spelled::{self, Item};
use super::{Scalar, Type, ordered};
use crate::bytes::{Put, i32_framed, vint_framed};

const LONGEST_VARINT: usize = 10_000;

/// For what the job's decimal mark and date format do not apply to.
static PLAIN: LazyLock<Dialect> = LazyLock::new(Dialect::default);

type Written = Result<(), Cause>;

fn not_a(what: impl std::fmt::Display, value: Value) -> Cause {
    format!("{} is not {what}", shown(value))
}

impl Type {
    /// Whether empty text is a value of this type, and not the lack of one.
    pub fn takes_empty_text(&self) -> bool {
        matches!(self, Self::Scalar(Scalar::Text | Scalar::Ascii | Scalar::Blob))
    }

    /// Appends a value that is not null.
    #[inline]
    pub fn convert(&self, value: Value, dialect: &Dialect, out: &mut Vec<u8>) -> Written {
        match (self, value) {
            (Self::Scalar(Scalar::Text), Value::Text(text)) => out.extend_from_slice(text),
            (Self::Scalar(scalar), _) => convert_scalar(*scalar, value, dialect, out)?,
            _ => self.convert_nested(value, dialect, out)?,
        }
        Ok(())
    }

    fn convert_nested(&self, value: Value, dialect: &Dialect, out: &mut Vec<u8>) -> Written {
        let keyed = matches!(self, Self::Map(_) | Self::User { .. });
        let spelled;
        let parts: Vec<Part> = match value {
            Value::Text(text) => {
                spelled = if keyed { spelled::entries(text) } else { spelled::items(text) };
                let items = spelled
                    .as_ref()
                    .ok_or_else(|| not_a(format!("JSON or a CQL literal for {self}"), value))?;
                items.iter().map(Part::from).collect()
            }
            Value::List { items, start, end } if !keyed => {
                (start..end).map(|at| items.get(at).into()).collect()
            }
            Value::Map { keys, values, start, end } if keyed => {
                (start..end).flat_map(|at| [keys.get(at).into(), values.get(at).into()]).collect()
            }
            Value::Struct { fields, row } if keyed => {
                let entries =
                    fields.iter().map(|(name, field)| [Value::Text(name.as_bytes()), field.get(row)]);
                entries.filter(|[_, field]| !matches!(field, Value::Null)).flatten().map(Part::from).collect()
            }
            Value::Struct { fields, row } if matches!(self, Self::Tuple(_)) => {
                fields.iter().map(|(_, field)| field.get(row).into()).collect()
            }
            _ => return Err(not_a(format!("a {self}"), value)),
        };
        let need = |count: usize| match parts.len() == count {
            true => Ok(()),
            false => Err(format!("{} has {} elements, not {count}", shown(value), parts.len())),
        };
        match self {
            Self::List(element) => {
                out.i32(parts.len() as i32);
                parts.iter().try_for_each(|part| i32_framed(out, |out| part.element(element, dialect, out)))
            }
            Self::Set(element) => put_sorted(std::slice::from_ref(element), &parts, dialect, out),
            Self::Map(entry) => put_sorted(&entry[..], &parts, dialect, out),
            Self::Tuple(fields) => {
                need(fields.len())?;
                fields.iter().zip(&parts).try_for_each(|(kind, part)| part.field(kind, dialect, out))
            }
            Self::User { names, fields, .. } => {
                let parts = by_name(names, &parts)?;
                fields.iter().zip(parts).try_for_each(|(kind, part)| part.field(kind, dialect, out))
            }
            Self::Vector(element, count) => {
                need(*count)?;
                parts.iter().try_for_each(|part| match element.fixed_size() {
                    Some(_) => part.element(element, dialect, out),
                    None => vint_framed(out, |out| part.element(element, dialect, out)),
                })
            }
            Self::Scalar(_) => unreachable!("convert takes scalars"),
        }
    }
}

/// An element, key, value or field.
#[derive(Clone, Copy)]
struct Part<'a> {
    value: Value<'a>,
    /// Unquoted in a literal, where a number's decimal mark is always a dot.
    bare: bool,
}

impl<'a> From<Value<'a>> for Part<'a> {
    fn from(value: Value<'a>) -> Self {
        Self { value, bare: false }
    }
}

impl<'a> From<&'a Item<'_>> for Part<'a> {
    fn from(item: &'a Item) -> Self {
        match item {
            Item::Null => Value::Null.into(),
            Item::Quoted(text) => Value::Text(text.as_bytes()).into(),
            Item::Bare(text) => Self { value: Value::Text(text), bare: true },
        }
    }
}

impl Part<'_> {
    fn element(self, kind: &Type, dialect: &Dialect, out: &mut Vec<u8>) -> Written {
        use Scalar::*;
        let numeric = matches!(
            kind,
            Type::Scalar(Tinyint | Smallint | Int | Bigint | Varint | Float | Double | Decimal)
        );
        match self.value {
            Value::Null => Err("it holds a null, which no collection or vector can".into()),
            value => kind.convert(value, if self.bare && numeric { &PLAIN } else { dialect }, out),
        }
    }

    fn field(self, kind: &Type, dialect: &Dialect, out: &mut Vec<u8>) -> Written {
        if matches!(self.value, Value::Null) {
            out.i32(-1);
            return Ok(());
        }
        i32_framed(out, |out| self.element(kind, dialect, out))
    }
}

/// A user type's fields in their order, from names and values in turn.
fn by_name<'a>(names: &[String], entries: &[Part<'a>]) -> Result<Vec<Part<'a>>, Cause> {
    let mut fields = vec![None; names.len()];
    for [name, field] in entries.as_chunks().0 {
        let position = match name.value {
            Value::Text(text) => names.iter().position(|name| name.as_bytes() == text),
            _ => None,
        };
        let position = position.ok_or_else(|| format!("the type has no field {}", shown(name.value)))?;
        if fields[position].replace(*field).is_some() {
            return Err(format!("it gives the field {} twice", shown(name.value)));
        }
    }
    Ok(fields.into_iter().map(|field| field.unwrap_or(Value::Null.into())).collect())
}

/// Writes a set's elements or a map's entries in the order of their keys, each key once.
fn put_sorted(kinds: &[Type], parts: &[Part], dialect: &Dialect, out: &mut Vec<u8>) -> Written {
    let (mut bytes, mut orders, mut entries) = (Vec::new(), Vec::new(), Vec::new());
    for entry in parts.chunks(kinds.len()) {
        let (start, order_start) = (bytes.len(), orders.len());
        i32_framed(&mut bytes, |out| entry[0].element(&kinds[0], dialect, out))?;
        ordered::put(&kinds[0], &bytes[start + 4..], &mut orders).map_err(|error| error.to_string())?;
        let key_end = bytes.len();
        if let [_, kind] = kinds {
            i32_framed(&mut bytes, |out| entry[1].element(kind, dialect, out))?;
        }
        entries.push((order_start..orders.len(), start..key_end, key_end..bytes.len(), entry[0].value));
    }
    entries.sort_by_key(|(order, ..)| &orders[order.clone()]);
    let same_keys = entries.chunk_by(|left, right| orders[left.0.clone()] == orders[right.0.clone()]);
    out.i32(same_keys.clone().count() as i32);
    for copies in same_keys {
        let (_, key, value, given) = &copies[0];
        if copies.iter().any(|copy| bytes[copy.2.clone()] != bytes[value.clone()]) {
            return Err(format!("it gives the key {} two different values", shown(*given)));
        }
        out.extend_from_slice(&bytes[key.start..value.end]);
    }
    Ok(())
}

fn convert_scalar(scalar: Scalar, value: Value, dialect: &Dialect, out: &mut Vec<u8>) -> Written {
    use Scalar::*;
    let start = out.len();
    match scalar {
        Text | Ascii => {
            text::write(value, out)?;
            if scalar == Ascii && !out[start..].is_ascii() {
                return Err(not_a("ASCII", value));
            }
        }
        Blob => match value {
            Value::Bytes(bytes) | Value::Text(bytes @ []) => out.extend_from_slice(bytes),
            Value::Text([b'0', b'x' | b'X', digits @ ..]) => {
                out.resize(start + digits.len() / 2, 0);
                hex::decode_to_slice(digits, &mut out[start..])
                    .map_err(|_| not_a("pairs of hex digits", value))?;
            }
            _ => {
                return Err(not_a(
                    "bytes or 0x hex: give the column an encoding, such as as = \"base64\"",
                    value,
                ));
            }
        },
        Boolean => out.push(number::boolean(value)?.into()),
        Tinyint => out.extend(number::integer::<i8>(value, dialect, "a tinyint")?.to_be_bytes()),
        Smallint => out.extend(number::integer::<i16>(value, dialect, "a smallint")?.to_be_bytes()),
        Int => out.i32(number::integer(value, dialect, "an int")?),
        Bigint => out.i64(number::integer(value, dialect, "a bigint")?),
        Varint => out.extend(varint(value, dialect)?.to_signed_bytes_be()),
        // Java has one NaN, which sorts last.
        Float => out.extend(
            Some(number::float(value, dialect)?).filter(|n| !n.is_nan()).unwrap_or(f32::NAN).to_be_bytes(),
        ),
        Double => out.f64(Some(number::double(value, dialect)?).filter(|n| !n.is_nan()).unwrap_or(f64::NAN)),
        Decimal => number::decimal(value, dialect)?.write(out),
        Timestamp => {
            out.i64(time::count(on_calendar(value, dialect, Some(Unit::Millis))?, dialect, Unit::Millis)?)
        }
        Date => {
            let days = time::count(on_calendar(value, dialect, None)?, dialect, Unit::Days)?;
            out.i32(i32::try_from(days).map_err(|_| not_a("in the range of dates", value))? ^ i32::MIN);
        }
        Time => match time::parse(value, &PLAIN, None) {
            Ok(Value::TimeOfDay(nanos @ 0..NANOS_PER_DAY)) => out.i64(nanos as i64),
            _ => return Err(not_a("a time of day, such as 08:12:54.123", value)),
        },
        Duration => duration(value)?.into_iter().for_each(|part| out.signed_vint(part)),
        Inet => match value {
            Value::Bytes(bytes) if matches!(bytes.len(), 4 | 16) => out.extend_from_slice(bytes),
            Value::Text(text) => match text::utf8(text.trim_ascii())?.parse() {
                Ok(IpAddr::V4(address)) => out.extend(address.octets()),
                Ok(IpAddr::V6(address)) => out.extend(address.octets()),
                Err(_) => return Err(not_a("an IP address", value)),
            },
            _ => return Err(not_a("an IP address", value)),
        },
        Uuid | Timeuuid => {
            let bytes = match value {
                Value::Bytes(bytes) => bytes.try_into().ok(),
                Value::Text(text) => spelled::uuid(text),
                _ => None,
            };
            let bytes = bytes.ok_or_else(|| not_a("a UUID", value))?;
            if scalar == Timeuuid && bytes[6] >> 4 != 1 {
                return Err(not_a("a version 1 UUID", value));
            }
            out.extend(bytes);
        }
    }
    Ok(())
}

/// A date, or a date with a time.
fn on_calendar(value: Value, dialect: &Dialect, bare: Option<Unit>) -> Result<Value<'static>, Cause> {
    match time::parse(value, dialect, bare)? {
        Value::TimeOfDay(_) | Value::Duration(_) => Err(format!("{} has no date", shown(value))),
        dated => Ok(dated),
    }
}

fn varint(value: Value, dialect: &Dialect) -> Result<BigInt, Cause> {
    if let Value::Text(text) = value {
        let digits = text.strip_prefix(b"-").unwrap_or(text);
        if digits.len() > LONGEST_VARINT {
            return Err(not_a(format!("a number of at most {LONGEST_VARINT} digits"), value));
        }
        if let Some(number) = BigInt::parse_bytes(text, 10).filter(|_| digits.iter().all(u8::is_ascii_digit))
        {
            return Ok(number);
        }
    }
    match value {
        Value::Decimal(_) | Value::Text(_) => {
            let whole =
                number::decimal(value, dialect)?.at_scale(0).ok_or_else(|| not_a("a whole number", value))?;
            Ok(BigInt::from_signed_bytes_be(&whole.to_be_bytes()))
        }
        _ => number::integer::<i128>(value, dialect, "128 bits").map(BigInt::from),
    }
}

fn duration(value: Value) -> Result<[i64; 3], Cause> {
    let parts = match value {
        Value::Duration(nanos) => nanos.try_into().ok().map(|nanos| [0, 0, nanos]),
        Value::Text(text) => spelled::duration(text),
        _ => None,
    };
    parts
        .filter(|parts| parts[..2].iter().all(|&part| i32::try_from(part).is_ok()))
        .ok_or_else(|| not_a("a duration, such as 1h30m or P1DT2H", value))
}
