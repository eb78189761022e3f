//! How an input spells its numbers and times.

use chrono::format::{Item, StrftimeItems};
use serde::Deserialize;
use tz::TimeZone;

use crate::Cause;
use crate::time::Unit;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct DialectSettings {
    /// A strftime pattern. None, or `iso`, is ISO 8601.
    pub format: Option<String>,
    /// The zone of times that name none. None is UTC.
    pub timezone: Option<String>,
    pub decimal_mark: Option<char>,
    /// What a bare number counts, where a time is wanted.
    pub unit: Option<Unit>,
}

#[derive(Default, Deserialize)]
#[serde(try_from = "DialectSettings")]
pub struct Dialect {
    pub(crate) format: Option<(String, Vec<Item<'static>>)>,
    pub(crate) zone: Option<TimeZone>,
    pub(crate) decimal_mark: Option<u8>,
    pub(crate) unit: Option<Unit>,
}

impl Dialect {
    pub fn unit(&self) -> Option<Unit> {
        self.unit
    }
}

impl TryFrom<DialectSettings> for Dialect {
    type Error = Cause;

    fn try_from(settings: DialectSettings) -> Result<Self, Cause> {
        let zone = settings.timezone.filter(|name| name != "UTC").map(|name| {
            TimeZone::from_posix_tz(&format!(":{name}")).map_err(|_| format!("unknown timezone {name:?}"))
        });
        Ok(Self {
            format: settings.format.filter(|format| format != "iso").map(compile).transpose()?,
            zone: zone.transpose()?,
            decimal_mark: settings.decimal_mark.map(|mark| mark as u8),
            unit: settings.unit,
        })
    }
}

fn compile(format: String) -> Result<(String, Vec<Item<'static>>), Cause> {
    if format.contains("%Z") {
        return Err("a zone's abbreviation (%Z) is ambiguous: use %z, or set timezone".into());
    }
    // Python's `.%f` is a decimal fraction; chrono's would read `.5` as five nanoseconds.
    let pattern = format.replace(".%f", "%.f");
    if pattern.contains("%f") {
        return Err("%f must follow a dot; for other fractions of a second, use %3f, %6f or %9f".into());
    }
    match StrftimeItems::new(&pattern).parse_to_owned() {
        Ok(items) if pattern.contains('%') => Ok((format, items)),
        _ => Err(format!("{format:?} is not a date format such as \"%d/%m/%Y %H:%M:%S\"")),
    }
}
