//! Values as text and as JSON.

use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::Cause;
use crate::number::{Decimal, write_float};
use crate::time::{NANOS_PER_DAY, calendar};
use crate::value::Value;

const SHOWN_CHARS: usize = 60;

pub(crate) fn put(out: &mut Vec<u8>, text: std::fmt::Arguments) {
    out.write_fmt(text).expect("a Vec takes any write");
}

/// Appends a scalar as text (times in ISO 8601), and a nested value as JSON.
pub fn write(value: Value, out: &mut Vec<u8>) -> Result<(), Cause> {
    let on_calendar = |nanos| calendar(nanos).ok_or("the time is too far from the present to be written");
    match value {
        Value::Null => out.extend_from_slice(b"null"),
        Value::Text(text) => out.extend_from_slice(text),
        Value::Bytes(bytes) => out.extend_from_slice(utf8(bytes)?.as_bytes()),
        Value::Bool(flag) => put(out, format_args!("{flag}")),
        Value::Int(number) => out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
        Value::Float(number) => write_float(number, out),
        Value::Double(number) => write_float(number, out),
        Value::Decimal(number) => put(out, format_args!("{number}")),
        Value::Date(days) => {
            put(out, format_args!("{}", on_calendar(i128::from(days) * NANOS_PER_DAY)?.date()))
        }
        Value::Time { nanos, zoned } => {
            put(out, format_args!("{:?}{}", on_calendar(nanos)?, if zoned { "Z" } else { "" }));
        }
        Value::TimeOfDay(nanos) => put(out, format_args!("{}", on_calendar(nanos)?.time())),
        Value::Duration(nanos) => {
            let seconds = Decimal { unscaled: arrow_buffer::i256::from_i128(nanos), scale: 9 }.to_string();
            put(out, format_args!("PT{}S", seconds.trim_end_matches('0').trim_end_matches('.')));
        }
        Value::List { .. } | Value::Map { .. } | Value::Struct { .. } => write_json(value, out)?,
    }
    Ok(())
}

pub fn utf8(bytes: &[u8]) -> Result<&str, Cause> {
    str::from_utf8(bytes).map_err(|_| format!("{} is not UTF-8 text", shown(Value::Bytes(bytes))))
}

fn write_json_string(value: Value, out: &mut Vec<u8>) -> Result<(), Cause> {
    let mut spelled = Vec::new();
    let text = match value {
        Value::Text(text) => text,
        Value::Bytes(bytes) => {
            spelled = BASE64_STANDARD.encode(bytes).into_bytes();
            &spelled
        }
        _ => {
            write(value, &mut spelled)?;
            &spelled
        }
    };
    serde_json::to_writer(out, utf8(text)?).map_err(|error| error.to_string())
}

/// Appends the entries, each with its key if it has one, between `brackets`.
fn write_entries<'a>(
    brackets: &[u8; 2],
    entries: impl Iterator<Item = (Option<Value<'a>>, Value<'a>)>,
    out: &mut Vec<u8>,
) -> Result<(), Cause> {
    out.push(brackets[0]);
    for (index, (key, value)) in entries.enumerate() {
        if index > 0 {
            out.push(b',');
        }
        if let Some(key) = key {
            write_json_string(key, out)?;
            out.push(b':');
        }
        write_json(value, out)?;
    }
    out.push(brackets[1]);
    Ok(())
}

/// Compact JSON. Bytes become base64 strings, and times ISO 8601 strings.
pub fn write_json(value: Value, out: &mut Vec<u8>) -> Result<(), Cause> {
    match value {
        Value::Float(number) if !number.is_finite() => Err(format!("JSON cannot hold {number}")),
        Value::Double(number) if !number.is_finite() => Err(format!("JSON cannot hold {number}")),
        Value::Null
        | Value::Bool(_)
        | Value::Int(_)
        | Value::Float(_)
        | Value::Double(_)
        | Value::Decimal(_) => write(value, out),
        Value::List { items, start, end } => {
            write_entries(b"[]", (start..end).map(|i| (None, items.get(i))), out)
        }
        Value::Map { keys, values, start, end } => {
            write_entries(b"{}", (start..end).map(|i| (Some(keys.get(i)), values.get(i))), out)
        }
        Value::Struct { fields, row } => {
            let entries =
                fields.iter().map(|(name, field)| (Some(Value::Text(name.as_bytes())), field.get(row)));
            write_entries(b"{}", entries, out)
        }
        _ => write_json_string(value, out),
    }
}

/// A value for a message: short, on one line, and with no control characters.
pub fn shown(value: Value) -> String {
    let mut spelled = Vec::new();
    let (bytes, quote) = match value {
        Value::Text(bytes) | Value::Bytes(bytes) => (bytes, "'"),
        _ if write(value, &mut spelled).is_ok() => (&spelled[..], ""),
        _ => return "the value".into(),
    };
    let head = &bytes[..bytes.len().min(SHOWN_CHARS)];
    let text = match value {
        Value::Bytes(_) => hfile::printable(head),
        _ => String::from_utf8_lossy(head).escape_debug().to_string(),
    };
    format!("{quote}{text}{}{quote}", if head.len() < bytes.len() { "..." } else { "" })
}
