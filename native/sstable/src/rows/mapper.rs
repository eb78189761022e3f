//! Arrow rows to records.

use std::collections::HashMap;

use arrow_array::RecordBatch;
use mapping::encoding::Encoding;
use mapping::plan::{Choice, Nulls, Rank, Source};
use mapping::text::{self, shown};
use mapping::time::{self, NANOS_PER_SECOND, Unit};
use mapping::value::{Reader, Value};
use mapping::{Cause, Dialect, Fault, row_settings};
use runs::Records;
use serde::Deserialize;

use super::Stamp;
use super::record::{self, Head, Operation, PARTITION_LEVEL, ROW_LEVEL, STATIC_LEVEL};
use crate::Result;
use crate::bytes::{Put, vint_framed};
use crate::schema::{Column, Schema};
use crate::types::{Scalar, Type, ordered};

const LONGEST_KEY: usize = 65_535;
const LARGEST_ROW: usize = 1 << 30;
const LONGEST_TTL: i32 = 20 * 365 * 86_400;
/// As seconds or milliseconds these are recent times; as microseconds, the early 1970s.
const LIKELY_COARSER: std::ops::Range<i64> = 1_000_000_000..100_000_000_000_000;

#[derive(Deserialize)]
pub struct Input {
    pub column: String,
    pub source: Source,
    /// How to make a blob's or a text's bytes, where the user says.
    pub encoding: Option<Encoding>,
}

/// What to do with batches of one schema.
#[derive(Deserialize)]
pub struct Plan {
    pub key: Vec<Input>,
    pub clustering: Vec<Input>,
    pub columns: Vec<Input>,
    pub usual: Stamp,
    /// The second from which TTLs count.
    pub now: i32,
    pub timestamp_field: Option<Source>,
    /// A later timestamp that comes with no unit is taken for a mistake.
    pub latest_bare_timestamp: i64,
    pub ttl_field: Option<Source>,
    pub operation: Operation,
    pub operation_field: Option<Choice<Operation>>,
    pub rank: Option<Rank>,
    pub nulls: Nulls,
    pub max_cell_size: usize,
}

/// The field at fault, and the cause.
type Flaw = Box<(Option<String>, Cause)>;
type Checked<T> = std::result::Result<T, Flaw>;

struct Field<'a> {
    source: &'a Source,
    reader: Option<Reader>,
}

impl<'a> Field<'a> {
    fn open(source: &'a Source, batch: &RecordBatch) -> Result<Self> {
        Ok(Self { source, reader: (!source.path.is_empty()).then(|| source.reader(batch)).transpose()? })
    }

    #[inline]
    fn get(&self, row: usize) -> Value<'_> {
        self.reader.as_ref().map_or(Value::Text(&self.source.constant), |reader| reader.get(row))
    }

    #[cold]
    fn flaw(&self, cause: Cause) -> Flaw {
        Box::new((Some(self.source.name.clone()), cause))
    }
}

/// A field, and the column that it fills.
struct Feed<'a> {
    field: Field<'a>,
    input: &'a Input,
    kind: &'a Type,
    position: usize,
}

impl<'a> Feed<'a> {
    fn open(position: usize, kind: &'a Type, input: &'a Input, batch: &RecordBatch) -> Result<Self> {
        Ok(Self { field: Field::open(&input.source, batch)?, input, kind, position })
    }

    #[inline]
    fn get(&self, row: usize) -> Option<Value<'_>> {
        match self.field.get(row) {
            Value::Null => None,
            value if !self.kind.takes_empty_text() && value.is_blank() => None,
            value => Some(value),
        }
    }

    /// Returns the value's size.
    #[inline]
    fn put(&self, value: Value, out: &mut Vec<u8>) -> Checked<usize> {
        let (dialect, start) = (&self.field.source.dialect, out.len());
        let written = match self.input.encoding {
            None => self.kind.convert(value, dialect, out),
            Some(encoding) => encoding.write(value, dialect, out).and_then(|()| match self.kind {
                Type::Scalar(Scalar::Blob) => Ok(()),
                _ => text::utf8(&out[start..]).map(drop),
            }),
        };
        written.map(|()| out.len() - start).map_err(|cause| self.flaw(&cause))
    }

    fn put_key_part(&self, row: usize, out: &mut Vec<u8>) -> Checked<usize> {
        self.put(self.get(row).ok_or_else(|| self.flaw("a part of the primary key cannot be null"))?, out)
    }

    #[cold]
    fn flaw(&self, cause: &str) -> Flaw {
        self.field.flaw(format!("column {:?} ({}): {cause}", self.input.column, self.kind))
    }
}

#[derive(Default)]
struct Scratch {
    partition: Vec<u8>,
    key: Vec<u8>,
    clustering: Vec<u8>,
    rank: Vec<u8>,
    statics: Vec<u8>,
    /// The last static record, key and payload: a partition's rows mostly repeat it.
    last_static: (Vec<u8>, Vec<u8>),
    nulls: u64,
}

struct Mapper<'a> {
    schema: &'a Schema,
    plan: &'a Plan,
    key: Vec<Feed<'a>>,
    clustering: Vec<Feed<'a>>,
    statics: Vec<Feed<'a>>,
    regulars: Vec<Feed<'a>>,
    timestamp: Option<Field<'a>>,
    ttl: Option<Field<'a>>,
    operation: Option<(&'a Choice<Operation>, Field<'a>)>,
    rank: Option<(&'a Rank, Field<'a>)>,
}

/// Adds the good rows. Returns the bad ones, and the number of nulls in the good.
pub fn map(
    schema: &Schema,
    plan: &Plan,
    batch: &RecordBatch,
    records: &mut Records,
) -> Result<(Vec<Fault>, u64)> {
    let mapper = Mapper::new(schema, plan, batch)?;
    let (mut scratch, mut faults) = (Scratch::default(), Vec::new());
    for row in 0..batch.num_rows() {
        let nulls = scratch.nulls;
        if let Err(flaw) = mapper.add(row, &mut scratch, records) {
            scratch.nulls = nulls;
            faults.push((row, flaw.0, flaw.1));
        }
    }
    Ok((faults, scratch.nulls))
}

impl<'a> Mapper<'a> {
    fn new(schema: &'a Schema, plan: &'a Plan, batch: &RecordBatch) -> Result<Self> {
        let in_key = |kinds: Vec<&'a Type>, inputs: &'a [Input]| -> Result<Vec<_>> {
            let pairs = kinds.into_iter().zip(inputs).enumerate();
            pairs.map(|(position, (kind, input))| Feed::open(position, kind, input, batch)).collect()
        };
        let inputs: HashMap<_, _> = plan.columns.iter().map(|input| (&input.column, input)).collect();
        let in_row = |columns: &'a [Column]| -> Result<Vec<_>> {
            let fed = columns
                .iter()
                .enumerate()
                .filter_map(|(at, column)| Some((at, column, *inputs.get(&column.name)?)));
            fed.map(|(position, column, input)| Feed::open(position, &column.declared.kind, input, batch))
                .collect()
        };
        let open = |source: Option<&'a Source>| source.map(|source| Field::open(source, batch)).transpose();
        let (operation, rank) = (plan.operation_field.as_ref(), plan.rank.as_ref());
        Ok(Self {
            schema,
            plan,
            key: in_key(schema.key.iter().collect(), &plan.key)?,
            clustering: in_key(
                schema.clustering.iter().map(|declared| &declared.kind).collect(),
                &plan.clustering,
            )?,
            statics: in_row(&schema.statics)?,
            regulars: in_row(&schema.regulars)?,
            timestamp: open(plan.timestamp_field.as_ref())?,
            ttl: open(plan.ttl_field.as_ref())?,
            operation: operation.zip(open(operation.map(|choice| &choice.source))?),
            rank: rank.zip(open(rank.map(|rank| &rank.source))?),
        })
    }

    #[inline]
    fn add(&self, row: usize, scratch: &mut Scratch, records: &mut Records) -> Checked<()> {
        let Scratch { partition, key, clustering, rank, statics, last_static, nulls } = scratch;
        let mut head = self.head(row, rank)?;
        key.clear();
        record::put_partition(self.schema.partitioner, self.partition_key(row, partition)?, key);
        let level_at = key.len();
        key.push(PARTITION_LEVEL);
        if head.operation == Operation::DeletePartition {
            return records.push_with(key, |out| self.payload(&head, &[], row, nulls, out).map(drop));
        }

        statics.clear();
        let only_static = !self.statics.is_empty() && !head.operation.deletes() && self.is_only_static(row);
        let has_static = !self.statics.is_empty() && !head.operation.deletes() && {
            let head = Head { operation: Operation::Put, extra: !only_static, ..head };
            self.payload(&head, &self.statics, row, nulls, statics)?
        };
        if !(only_static && has_static) {
            key[level_at] = ROW_LEVEL;
            head.clustering = self.clustering(row, clustering, key)?;
            let feeds = if head.operation.deletes() { &[][..] } else { &self.regulars };
            records.push_with(key, |out| self.payload(&head, feeds, row, nulls, out).map(drop))?;
        }
        if has_static {
            key.truncate(level_at);
            key.push(STATIC_LEVEL);
            if only_static || (&*key, &*statics) != (&last_static.0, &last_static.1) {
                records.push(key, statics);
                std::mem::swap(key, &mut last_static.0);
                std::mem::swap(statics, &mut last_static.1);
            }
        }
        Ok(())
    }

    /// As in CQL, a row that gives only static columns needs no clustering.
    fn is_only_static(&self, row: usize) -> bool {
        self.clustering.iter().chain(&self.regulars).all(|feed| feed.get(row).is_none())
    }

    #[inline]
    fn head<'h>(&self, row: usize, rank: &'h mut Vec<u8>) -> Checked<Head<'h>> {
        let (mut operation, mut stamp) = (self.plan.operation, self.plan.usual);
        if let Some((choice, field)) = &self.operation {
            operation = choice.pick(field.get(row)).map_err(|cause| field.flaw(cause))?;
        }
        if let Some(field) = &self.timestamp {
            let read = timestamp(field.get(row), &field.source.dialect, self.plan.latest_bare_timestamp);
            stamp.timestamp = read.map_err(|cause| field.flaw(cause))?;
        }
        if let Some(field) = self.ttl.as_ref().filter(|field| !field.get(row).is_blank()) {
            stamp.ttl = ttl(field.get(row), &field.source.dialect, self.plan.now)
                .map_err(|cause| field.flaw(cause))?;
        }
        rank.clear();
        if let Some((order, field)) = &self.rank {
            order.write(field.get(row), rank).map_err(|cause| field.flaw(cause))?;
        }
        Ok(Head { operation, stamp, rank, extra: false, clustering: &[] })
    }

    #[inline]
    fn partition_key<'k>(&self, row: usize, out: &'k mut Vec<u8>) -> Checked<&'k [u8]> {
        out.clear();
        if let [feed] = &self.key[..] {
            if feed.put_key_part(row, out)? == 0 {
                return Err(feed.flaw("a partition key cannot be empty"));
            }
        } else {
            for feed in &self.key {
                let at = out.len();
                out.u16(0);
                let size = feed.put_key_part(row, out)? as u16;
                out[at..at + 2].copy_from_slice(&size.to_be_bytes());
                out.push(0);
            }
        }
        within(LONGEST_KEY, "the partition key", out.len()).map_err(|cause| self.key[0].flaw(&cause))?;
        Ok(out)
    }

    /// Returns the values, and appends what they sort by to `key`.
    #[inline]
    fn clustering<'c>(&self, row: usize, out: &'c mut Vec<u8>, key: &mut Vec<u8>) -> Checked<&'c [u8]> {
        if self.clustering.len() < self.schema.clustering.len() {
            return Err(Box::new((None, "the input lacks a clustering column, which this row needs".into())));
        }
        out.clear();
        let mut total = 0;
        for (feed, declared) in self.clustering.iter().zip(&self.schema.clustering) {
            let size = vint_framed(out, |out| feed.put_key_part(row, out))?;
            total += size;
            within(LONGEST_KEY, "the clustering", total).map_err(|cause| feed.flaw(&cause))?;
            ordered::put_clustering(declared, &out[out.len() - size..], key)
                .map_err(|error| feed.flaw(&error.to_string()))?;
        }
        Ok(out)
    }

    /// Returns whether it holds any cell.
    #[inline]
    fn payload(
        &self,
        head: &Head,
        feeds: &[Feed],
        row: usize,
        nulls: &mut u64,
        out: &mut Vec<u8>,
    ) -> Checked<bool> {
        head.write(self.plan.usual, out);
        let start = out.len();
        for feed in feeds {
            if let Some(value) = feed.get(row) {
                record::put_column(feed.position, false, out);
                let size = vint_framed(out, |out| feed.put(value, out))?;
                within(self.plan.max_cell_size, "the value", size)
                    .and_then(|()| within(LARGEST_ROW, "the row", out.len() - start))
                    .map_err(|cause| feed.flaw(&cause))?;
                continue;
            }
            *nulls += 1;
            match self.plan.nulls {
                Nulls::Skip => {}
                Nulls::Delete => record::put_column(feed.position, true, out),
                Nulls::Empty => {
                    record::put_column(feed.position, false, out);
                    out.with_vint_length(
                        empty(feed.kind).ok_or_else(|| feed.flaw("this type has no empty value"))?,
                    );
                }
            }
        }
        Ok(out.len() > start)
    }
}

#[inline]
fn within(limit: usize, what: &str, size: usize) -> std::result::Result<(), Cause> {
    if size <= limit { Ok(()) } else { Err(format!("{what} takes {size} bytes, and the limit is {limit}")) }
}

fn empty(kind: &Type) -> Option<&'static [u8]> {
    match kind {
        Type::List(_) | Type::Set(_) | Type::Map(_) => Some(&[0; 4]),
        _ => kind.takes_empty_text().then_some(&[]),
    }
}

/// Microseconds. So is a bare number, up to `latest_bare`, unless the dialect has a unit.
pub fn timestamp(value: Value, dialect: &Dialect, latest_bare: i64) -> std::result::Result<i64, Cause> {
    let micros = row_settings::timestamp(value, dialect, Unit::Micros, latest_bare)?;
    if LIKELY_COARSER.contains(&micros) && dialect.unit().is_none() && time::is_bare_number(value, dialect) {
        return Err(format!(
            "Cassandra counts microseconds, and {} looks like seconds or milliseconds: state the timestamp's unit",
            shown(value)
        ));
    }
    Ok(micros)
}

/// Seconds. So is a bare number, unless the dialect has a unit.
pub fn ttl(value: Value, dialect: &Dialect, now: i32) -> std::result::Result<i32, Cause> {
    let nanos = match value {
        Value::Duration(nanos) => nanos,
        _ if time::is_bare_number(value, dialect) => time::nanos(value, dialect, Some(Unit::Seconds))?,
        _ => -1,
    };
    if nanos < 0 || nanos % NANOS_PER_SECOND != 0 {
        return Err(format!("{} is not a time to live: whole seconds, or 0 for none", shown(value)));
    }
    let longest = LONGEST_TTL.min(i32::MAX - 1 - now);
    i32::try_from(nanos / NANOS_PER_SECOND).ok().filter(|&ttl| ttl <= longest).ok_or_else(|| {
        format!(
            "the time to live {} ends after 2038-01-19, the last day that these SSTables can hold",
            shown(value)
        )
    })
}
