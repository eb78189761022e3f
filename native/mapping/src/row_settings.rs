//! What a row says of all of its cells: their table, operation, timestamp, time to live and rank.

use arrow_array::RecordBatch;

use crate::changes::Changes;
use crate::column::{Encoded, Faults};
use crate::encoding::{ordered_double, signed};
use crate::plan::{Choice, Operation, Plan, Rank, Source};
use crate::record::Head;
use crate::text::{self, shown};
use crate::time::{self, Unit};
use crate::value::Value;
use crate::{Cause, Dialect, Error, number};

/// As seconds, the years 2001 to 2286.
const LIKELY_SECONDS: std::ops::Range<i128> = 1_000_000_000..10_000_000_000;

/// One item a row: None where `read` gave a fault.
pub(crate) fn each_row<T>(
    source: &Source,
    batch: &RecordBatch,
    faults: &mut Faults,
    mut read: impl FnMut(Value) -> Result<Option<T>, Cause>,
) -> Result<Vec<Option<T>>, Error> {
    let reader = source.reader(batch)?;
    let item =
        |row| read(reader.get(row)).map_err(|cause| faults.add(row, &source.name, cause)).ok().flatten();
    Ok((0..batch.num_rows()).map(item).collect())
}

/// In `unit`s since 1970, rounded down. A number with no stated unit counts them, up to `latest_bare`.
pub fn timestamp(value: Value, dialect: &Dialect, unit: Unit, latest_bare: i64) -> Result<i64, Cause> {
    // Text that was read with no charset comes as bytes.
    let value = if let Value::Bytes(digits) = value
        && digits.is_ascii()
    {
        Value::Text(digits)
    } else {
        value
    };
    let counts_unit = dialect.format.is_none() && dialect.unit.unwrap_or(unit) == unit;
    let count = match value {
        Value::Text(text) if counts_unit && let Some(count) = number::simple_integer(text) => count.into(),
        _ if value.is_blank() => return Err("the timestamp is null or empty".into()),
        Value::Int(count) if counts_unit => count,
        Value::TimeOfDay(_) | Value::Duration(_) => return Err(format!("{} has no date", shown(value))),
        _ => time::nanos(value, dialect, Some(unit))?.div_euclid(unit.nanos()),
    };
    if count > latest_bare.into() && dialect.unit.is_none() && time::is_bare_number(value, dialect) {
        return Err(format!(
            "{} would be far in the future: state the timestamp's unit (s, ms, us or ns)",
            shown(value)
        ));
    }
    if unit == Unit::Millis
        && LIKELY_SECONDS.contains(&count)
        && dialect.unit.is_none()
        && time::is_bare_number(value, dialect)
    {
        return Err(format!(
            "{} would be in 1970, and may count seconds: state the timestamp's unit (s or ms)",
            shown(value)
        ));
    }
    // To HBase, the greatest long means "now".
    match i64::try_from(count) {
        Ok(count) if (0..i64::MAX).contains(&count) => Ok(count),
        _ => Err(format!("{} is before 1970, or too late for a timestamp", shown(value))),
    }
}

/// In milliseconds. A number with no stated unit counts seconds.
pub fn ttl(value: Value, dialect: &Dialect) -> Result<Option<i64>, Cause> {
    let nanos = match value {
        _ if value.is_blank() => return Ok(None),
        Value::Duration(nanos) => nanos,
        Value::Bytes(long) if long.len() == 8 => {
            i128::from(signed(long)) * dialect.unit.unwrap_or(Unit::Seconds).nanos()
        }
        _ if time::is_bare_number(value, dialect) => time::nanos(value, dialect, Some(Unit::Seconds))?,
        _ => 0,
    };
    match i64::try_from(nanos / Unit::Millis.nanos()) {
        Ok(millis @ 1..) => Ok(Some(millis)),
        _ => Err(format!("{} is not a time to live: a number or a duration, of 1 ms or more", shown(value))),
    }
}

impl<T: Copy> Choice<T> {
    /// Case matters only between options that differ in nothing else.
    pub fn pick(&self, value: Value) -> Result<T, Cause> {
        let mut spelled = Vec::new();
        let given = match value {
            Value::Text(text) => text.trim_ascii(),
            _ => {
                text::write(value, &mut spelled)?;
                &spelled
            }
        };
        let exact = self.options.iter().find(|(name, _)| name.as_bytes() == given);
        match exact
            .or_else(|| self.options.iter().find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(given)))
        {
            Some((_, chosen)) => Ok(*chosen),
            None => {
                let names: Vec<_> =
                    self.options.iter().map(|(name, _)| name.escape_debug().to_string()).collect();
                Err(format!("{} is none of {}", shown(value), names.join(", ")))
            }
        }
    }

    fn read(&self, batch: &RecordBatch, faults: &mut Faults) -> Result<Vec<Option<T>>, Error> {
        each_row(&self.source, batch, faults, |value| self.pick(value).map(Some))
    }
}

impl Rank {
    /// Numbers of every type, and times, sort among themselves: by the nearest double, then exactly.
    pub fn write(&self, value: Value, out: &mut Vec<u8>) -> Result<(), Cause> {
        let dialect = &self.source.dialect;
        let whole = |number: i128| (number as f64, number);
        let (near, exact) = match value {
            Value::Null => return Err("the field that orders duplicates is null".into()),
            Value::Bytes(bytes) => {
                out.extend_from_slice(bytes);
                return Ok(());
            }
            _ if self.bytewise => return text::write(value, out),
            Value::Int(number) => whole(number),
            Value::Bool(flag) => whole(flag.into()),
            Value::Float(_) | Value::Double(_) => match number::double(value, dialect)? {
                number if number.is_nan() => return Err("NaN cannot order duplicates".into()),
                number => (number + 0.0, number as i128),
            },
            Value::Text(text) if let Some(number) = number::simple_integer(text) => whole(number.into()),
            _ if !value.is_blank() && time::is_bare_number(value, dialect) => {
                let number = number::decimal(value, dialect)?;
                let near: f64 = number.to_string().parse().expect("digits");
                (near, number.at_scale(0).and_then(|number| number.to_i128()).unwrap_or(near as i128))
            }
            _ => whole(time::nanos(value, dialect, None).map_err(|cause| {
                format!("{cause}; to order duplicates by plain text, give them as = \"text\"")
            })?),
        };
        out.extend(ordered_double(near).to_be_bytes());
        out.extend((exact ^ i128::MIN).to_be_bytes());
        Ok(())
    }

    fn read(&self, batch: &RecordBatch, faults: &mut Faults) -> Result<Encoded, Error> {
        let reader = self.source.reader(batch)?;
        Ok(Encoded::build(batch.num_rows(), |row, out| {
            self.write(reader.get(row), out)
                .map_err(|cause| faults.add(row, &self.source.name, cause))
                .is_ok()
        }))
    }
}

/// Each list is empty unless a field fills it.
#[derive(Default)]
pub(crate) struct RowSettings {
    tables: Vec<Option<u8>>,
    operations: Vec<Option<Operation>>,
    timestamps: Vec<Option<i64>>,
    ttls: Vec<Option<i64>>,
    ranks: Option<Encoded>,
}

impl RowSettings {
    pub fn read(plan: &Plan, batch: &RecordBatch, faults: &mut Faults) -> Result<Self, Error> {
        let mut settings = Self::default();
        if let Some(choice) = &plan.table_field {
            settings.tables = choice.read(batch, faults)?;
        }
        if let Some(choice) = &plan.operation_field {
            settings.operations = choice.read(batch, faults)?;
        }
        if let Some(source) = &plan.timestamp_field {
            let read = |value: Value| {
                timestamp(value, &source.dialect, Unit::Millis, plan.latest_bare_timestamp).map(Some)
            };
            settings.timestamps = each_row(source, batch, faults, read)?;
        }
        if let Some(source) = &plan.ttl_field {
            settings.ttls = each_row(source, batch, faults, |value| ttl(value, &source.dialect))?;
        }
        settings.ranks = plan.rank.as_ref().map(|rank| rank.read(batch, faults)).transpose()?;
        Ok(settings)
    }

    pub fn mark_changes(&self, changes: &mut Changes) {
        changes.compare(&self.tables);
        changes.compare(&self.operations);
        changes.compare(&self.timestamps);
        changes.compare(&self.ttls);
        self.ranks.iter().for_each(|ranks| ranks.mark_changes(changes));
    }

    #[inline(always)]
    pub fn table(&self, row: usize) -> Option<u8> {
        self.tables.get(row).copied().flatten()
    }

    #[inline(always)]
    pub fn head(&self, plan: &Plan, row: usize) -> Head<'_> {
        Head {
            operation: self.operations.get(row).copied().flatten().unwrap_or(plan.operation),
            shape: plan.shape,
            timestamp: self.timestamps.get(row).copied().flatten(),
            ttl: self.ttls.get(row).copied().flatten(),
            rank: self.ranks.as_ref().and_then(|ranks| ranks.get(row)),
            extra: false,
        }
    }
}
