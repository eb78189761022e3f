//! The fields that mean something to HBase's ImportTsv, which it knows by their names.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, Int64Array};

const TIMESTAMP: &str = "HBASE_TS_KEY";
const TTL: &str = "HBASE_CELL_TTL";
const REQUIRED: [&str; 4] = ["HBASE_ROW_KEY", "HBASE_ATTRIBUTES_KEY", TIMESTAMP, TTL];

/// A line must have a separator, and reach each special field.
pub fn least_fields(names: &[String]) -> usize {
    names.iter().rposition(|name| REQUIRED.contains(&name.as_str())).map_or(0, |at| at + 1).max(2)
}

pub fn is_checked(name: &str) -> bool {
    name == TIMESTAMP || name == TTL
}

pub fn fault(name: &str, value: &[u8]) -> Option<&'static str> {
    match name {
        TIMESTAMP if !str::from_utf8(value).is_ok_and(|text| text.parse::<i64>().is_ok()) => {
            Some("is not a whole number of milliseconds")
        }
        TTL if value.len() != 8 => {
            Some("is not the 8 bytes of a long, as ImportTsv wants; for digits, use `raybulk load --ttl`")
        }
        _ => None,
    }
}

/// A TTL becomes a number, or null where it is not positive.
pub fn decoded(name: &str, column: ArrayRef) -> ArrayRef {
    if name != TTL {
        return column;
    }
    let millis = |bytes: Option<&[u8]>| Some(i64::from_be_bytes(bytes?.try_into().ok()?)).filter(|&n| n > 0);
    Arc::new(column.as_binary::<i32>().iter().map(millis).collect::<Int64Array>())
}
