//! Values as times.

use arrow_schema::TimeUnit;
use chrono::format::{Item, Parsed};
use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use serde::Deserialize;

use crate::number::{self, simple_integer};
use crate::text::shown;
use crate::value::Value;
use crate::{Cause, Dialect};

pub const NANOS_PER_SECOND: i128 = 1_000_000_000;
pub const NANOS_PER_DAY: i128 = 86_400 * NANOS_PER_SECOND;

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Unit {
    #[serde(rename = "d")]
    Days,
    #[serde(rename = "s")]
    Seconds,
    #[serde(rename = "ms")]
    Millis,
    #[serde(rename = "us")]
    Micros,
    #[serde(rename = "ns")]
    Nanos,
}

impl Unit {
    pub const fn nanos(self) -> i128 {
        match self {
            Unit::Days => NANOS_PER_DAY,
            Unit::Seconds => NANOS_PER_SECOND,
            Unit::Millis => 1_000_000,
            Unit::Micros => 1_000,
            Unit::Nanos => 1,
        }
    }
}

impl From<TimeUnit> for Unit {
    fn from(unit: TimeUnit) -> Self {
        match unit {
            TimeUnit::Second => Unit::Seconds,
            TimeUnit::Millisecond => Unit::Millis,
            TimeUnit::Microsecond => Unit::Micros,
            TimeUnit::Nanosecond => Unit::Nanos,
        }
    }
}

fn date_value(date: NaiveDate) -> Value<'static> {
    Value::Date((date - DateTime::UNIX_EPOCH.date_naive()).num_days())
}

fn time_value(clock: NaiveDateTime, offset_seconds: Option<i32>) -> Value<'static> {
    let seconds = clock.and_utc().timestamp() - i64::from(offset_seconds.unwrap_or(0));
    let nanos = i128::from(seconds) * NANOS_PER_SECOND + i128::from(clock.nanosecond());
    Value::Time { nanos, zoned: offset_seconds.is_some() }
}

/// The calendar's reading of nanoseconds since 1970.
pub fn calendar(nanos: i128) -> Option<NaiveDateTime> {
    let seconds = i64::try_from(nanos.div_euclid(NANOS_PER_SECOND)).ok()?;
    Some(DateTime::from_timestamp(seconds, nanos.rem_euclid(NANOS_PER_SECOND) as u32)?.naive_utc())
}

/// Takes `prefix` and then `count` digits off the front of `text`.
fn take(text: &mut &[u8], prefix: &[u8], count: usize) -> Option<u32> {
    let (digits, rest) = text.strip_prefix(prefix)?.split_at_checked(count)?;
    let number = simple_integer(digits).filter(|_| digits[0] != b'-')?;
    *text = rest;
    Some(number as u32)
}

/// Takes `HH:MM[:SS[.fraction]]` off the front of `text`.
fn take_clock(text: &mut &[u8]) -> Option<NaiveTime> {
    let (hour, minute) = (take(text, b"", 2)?, take(text, b":", 2)?);
    let (mut second, mut nanos) = (0, 0);
    if let Some(found) = take(text, b":", 2) {
        second = found;
        if let [mark @ (b'.' | b','), rest @ ..] = *text {
            let count = rest.iter().take(9).take_while(|digit| digit.is_ascii_digit()).count();
            nanos = take(text, &[*mark], count)? * 10u32.pow(9 - count as u32);
        }
    }
    NaiveTime::from_hms_nano_opt(hour, minute, second, nanos)
}

/// ISO 8601, with the spaces that SQL exports put in it.
fn parse_iso(mut text: &[u8]) -> Option<Value<'static>> {
    let text = &mut text;
    if text.get(2) == Some(&b':') {
        let clock = take_clock(text).filter(|_| text.is_empty())?;
        return Some(Value::TimeOfDay((clock - NaiveTime::MIN).num_nanoseconds()?.into()));
    }
    let date =
        NaiveDate::from_ymd_opt(take(text, b"", 4)? as i32, take(text, b"-", 2)?, take(text, b"-", 2)?)?;
    *text = match *text {
        [] => return Some(date_value(date)),
        [b'T' | b't' | b' ', rest @ ..] => rest,
        _ => return None,
    };
    let clock = date.and_time(take_clock(text)?);
    let offset = match text.trim_ascii_start() {
        [] => None,
        b"Z" | b"z" | b"UTC" => Some(0),
        [sign @ (b'+' | b'-'), rest @ ..] => {
            *text = rest;
            let hours = take(text, b"", 2)?;
            let minutes = take(text, b":", 2).or_else(|| take(text, b"", 2)).unwrap_or(0);
            if !text.is_empty() || hours > 23 || minutes > 59 {
                return None;
            }
            Some((hours * 3600 + minutes * 60) as i32 * if *sign == b'-' { -1 } else { 1 })
        }
        _ => return None,
    };
    Some(time_value(clock, offset))
}

fn parse_formatted(text: &[u8], items: &[Item]) -> Option<Value<'static>> {
    let mut parsed = Parsed::new();
    chrono::format::parse(&mut parsed, str::from_utf8(text).ok()?, items.iter()).ok()?;
    if parsed.timestamp().is_some() {
        return Some(time_value(parsed.to_naive_datetime_with_offset(0).ok()?, Some(0)));
    }
    // %Y would take the 27 of 03/04/27 for the first century.
    let date = parsed.to_naive_date().ok().filter(|date| date.year() >= 100)?;
    if parsed.hour_mod_12().is_none() && parsed.minute().is_none() {
        let midnight = date.and_time(NaiveTime::MIN);
        return Some(parsed.offset().map_or(date_value(date), |offset| time_value(midnight, Some(offset))));
    }
    if parsed.minute().is_none() {
        parsed.set_minute(0).ok()?;
    }
    Some(time_value(date.and_time(parsed.to_naive_time().ok()?), parsed.offset()))
}

fn unreadable(text: &[u8]) -> Cause {
    let mut numbers = text.split(|byte| b"/.- ".contains(byte)).map(simple_integer);
    let day_or_month = |number: Option<Option<i64>>| matches!(number, Some(Some(1..=31)));
    let text = shown(Value::Text(text));
    if day_or_month(numbers.next()) && day_or_month(numbers.next()) {
        format!(
            "{text} may have the day or the month first: set date_format, as \"%d/%m/%Y\" or \"%m/%d/%Y\""
        )
    } else {
        format!("{text} is not a valid ISO 8601 time: set date_format if it is spelled another way")
    }
}

/// Whether `value` is a number that only a unit makes a time of.
pub fn is_bare_number(value: Value, dialect: &Dialect) -> bool {
    let spelled = dialect.format.is_some() && dialect.unit.is_none();
    match value {
        Value::Text(text) => {
            let text = text.trim_ascii();
            let digits = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
            !spelled
                && digits.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b','))
                && digits.iter().filter(|byte| **byte == b'.').count() < 2
        }
        Value::Int(_) => !spelled,
        Value::Float(_) | Value::Double(_) | Value::Decimal(_) => true,
        _ => false,
    }
}

/// `value` as a `Date`, `Time`, `TimeOfDay` or `Duration`. A bare number counts the dialect's unit, or else
/// `bare`, since 1970.
pub fn parse(value: Value, dialect: &Dialect, bare: Option<Unit>) -> Result<Value<'static>, Cause> {
    if is_bare_number(value, dialect) {
        let unit =
            dialect.unit.or(bare).ok_or_else(|| format!("{} needs a unit to be a time", shown(value)))?;
        let nanos = match value {
            Value::Int(count) => count.checked_mul(unit.nanos()),
            Value::Text(text) if let Some(count) = simple_integer(text) => {
                Some(i128::from(count) * unit.nanos())
            }
            _ => number::decimal(value, dialect)?
                .at_scale(9)
                .and_then(|billionths| billionths.to_i128()?.checked_mul(unit.nanos()))
                .filter(|product| product % NANOS_PER_SECOND == 0)
                .map(|product| product / NANOS_PER_SECOND),
        };
        let nanos = nanos.ok_or_else(|| format!("{} is out of range for a time", shown(value)))?;
        return Ok(Value::Time { nanos, zoned: true });
    }
    match (value, &dialect.format) {
        (Value::Text(text), None) => parse_iso(text.trim_ascii()).ok_or_else(|| unreadable(text)),
        (Value::Text(text), Some((format, items))) => parse_formatted(text.trim_ascii(), items)
            .ok_or_else(|| format!("{} is not a time in the format {format:?}", shown(value))),
        (Value::Int(digits), _) => parse(Value::Text(digits.to_string().as_bytes()), dialect, bare),
        (Value::Date(days), _) => Ok(Value::Date(days)),
        (Value::Time { nanos, zoned }, _) => Ok(Value::Time { nanos, zoned }),
        (Value::TimeOfDay(nanos), _) => Ok(Value::TimeOfDay(nanos)),
        (Value::Duration(nanos), _) => Ok(Value::Duration(nanos)),
        _ => Err(format!("{} is not a time", shown(value))),
    }
}

fn to_utc(nanos: i128, dialect: &Dialect) -> Result<i128, Cause> {
    let Some(zone) = &dialect.zone else { return Ok(nanos) };
    let found = calendar(nanos).and_then(|at| {
        let [month, day, hour, minute, second] =
            [at.month(), at.day(), at.hour(), at.minute(), at.second()].map(|part| part as u8);
        tz::DateTime::find(at.year(), month, day, hour, minute, second, 0, zone.as_ref()).ok()?.unique()
    });
    match found {
        Some(at) => Ok(nanos - i128::from(at.local_time_type().ut_offset()) * NANOS_PER_SECOND),
        None => Err(format!(
            "{} is skipped or repeated by a clock change in this timezone: give its offset",
            shown(Value::Time { nanos, zoned: false })
        )),
    }
}

/// Nanoseconds since 1970 in UTC; of a time of day or a duration, its length.
pub fn nanos(value: Value, dialect: &Dialect, bare: Option<Unit>) -> Result<i128, Cause> {
    match parse(value, dialect, bare)? {
        Value::Date(days) => to_utc(i128::from(days) * NANOS_PER_DAY, dialect),
        Value::Time { nanos, zoned: false } => to_utc(nanos, dialect),
        Value::Time { nanos, .. } | Value::TimeOfDay(nanos) | Value::Duration(nanos) => Ok(nanos),
        _ => unreachable!("parse returns only times"),
    }
}

/// Whole `unit`s since 1970. A bare number counts the dialect's unit, or else `unit` itself.
pub fn count(value: Value, dialect: &Dialect, unit: Unit) -> Result<i64, Cause> {
    let nanos = match (unit, parse(value, dialect, Some(unit))?) {
        // A day is the calendar's, in any zone.
        (Unit::Days, Value::Date(days)) => return Ok(days),
        (Unit::Days, Value::Time { nanos, .. }) => nanos,
        (_, time) => nanos(time, dialect, None)?,
    };
    let count = nanos / unit.nanos();
    if count * unit.nanos() != nanos {
        return Err(format!("{} would lose precision", shown(value)));
    }
    count.try_into().map_err(|_| format!("{} overflows a long", shown(value)))
}
