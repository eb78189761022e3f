//! Stored rows as `inspect` shows them, and as CQL should return them.

use serde::Serialize;

use super::rows::{Level, StoredCell, StoredRow};
use crate::Result;
use crate::bytes::Put;
use crate::rows::Stamp;
use crate::schema::Schema;
use crate::types::Type;

#[derive(Serialize)]
pub struct ShownCell {
    pub key: Vec<String>,
    pub clustering: Vec<String>,
    pub column: Option<String>,
    /// A set's element, a map's key or a user type's field.
    pub element: Option<String>,
    pub timestamp: i64,
    pub ttl: Option<i32>,
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub value: Option<String>,
}

/// A row that a read should find, unless it has been overwritten or has expired.
pub struct Expected {
    pub described: String,
    /// The partition key's parts, then the clustering, which a static row lacks.
    pub primary_key: Vec<Vec<u8>>,
    pub expiry: u32,
    /// Name, value and timestamp.
    pub columns: Vec<(String, Vec<u8>, i64)>,
}

impl ShownCell {
    /// With no column or value yet.
    pub(crate) fn new(
        schema: &Schema,
        key: &[u8],
        clustering: &[&[u8]],
        kind: &'static str,
        stamp: Stamp,
    ) -> Self {
        let parts = schema.key.iter().zip(schema.key_parts(key).unwrap_or_default());
        Self {
            key: parts.map(|(kind, part)| kind.render(part)).collect(),
            clustering: schema
                .clustering
                .iter()
                .zip(clustering)
                .map(|(of, value)| of.kind.render(value))
                .collect(),
            column: None,
            element: None,
            timestamp: stamp.timestamp,
            ttl: (stamp.ttl > 0).then_some(stamp.ttl),
            kind,
            value: None,
        }
    }
}

impl StoredRow {
    fn clustering(&self) -> Vec<&[u8]> {
        self.clustering.iter().map(Vec::as_slice).collect()
    }

    pub(super) fn describe(&self, schema: &Schema) -> Vec<String> {
        schema.describe_row(&self.key, &self.clustering())
    }

    pub fn shown_cells(&self, schema: &Schema) -> Vec<ShownCell> {
        let shown = |kind, stamp, column: Option<&String>| ShownCell {
            column: column.cloned(),
            ..ShownCell::new(schema, &self.key, &self.clustering(), kind, stamp)
        };
        let deletion = |kind, timestamp, column| shown(kind, Stamp { timestamp, ttl: 0 }, column);
        let deletes = match self.level {
            Level::Partition => "DeletePartition",
            Level::Range => "DeleteRangeBound",
            Level::Static | Level::Row => "DeleteRow",
        };
        let mut cells = Vec::from_iter(self.deletion.map(|timestamp| deletion(deletes, timestamp, None)));
        cells
            .extend(self.liveness.filter(|_| self.columns.is_empty()).map(|stamp| shown("Row", stamp, None)));
        for stored in &self.columns {
            let column = &schema.columns(self.level == Level::Static)[stored.column];
            let name = Some(&column.name);
            cells.extend(stored.deletion.map(|timestamp| deletion("DeleteColumn", timestamp, name)));
            for cell in &stored.cells {
                let (element, kind) = match &column.declared.kind {
                    kind if !column.declared.complex => (None, Some(kind)),
                    Type::Set(element) => (Some(element.render(&cell.path)), None),
                    Type::Map(entry) => (Some(entry[0].render(&cell.path)), Some(&entry[1])),
                    Type::User { names, fields, .. } => {
                        (names.get(field(cell)).cloned(), fields.get(field(cell)))
                    }
                    Type::List(element) => (None, Some(&**element)),
                    _ => (None, None),
                };
                let value = kind.zip(cell.value.as_ref()).map(|(kind, value)| kind.render(value));
                let put = if cell.value.is_some() { "Put" } else { "Delete" };
                cells.push(ShownCell { element, value, ..shown(put, cell.stamp, name) });
            }
        }
        cells
    }

    pub fn expected(&self, schema: &Schema) -> Result<Option<Expected>> {
        let mut columns = Vec::new();
        for stored in &self.columns {
            let column = &schema.columns(self.level == Level::Static)[stored.column];
            let live: Vec<_> = stored.cells.iter().filter(|cell| cell.value.is_some()).collect();
            // Elements that were added to a collection do not tell what else it holds.
            let Some(first) = live.first().filter(|_| !column.declared.complex || stored.deletion.is_some())
            else {
                continue;
            };
            let value = if column.declared.complex {
                whole(&column.declared.kind, &live)
            } else {
                bytes(first).into()
            };
            columns.push((
                column.name.clone(),
                value,
                live.iter().map(|cell| cell.stamp.timestamp).fold(i64::MIN, i64::max),
            ));
        }
        let parts = schema.key_parts(&self.key)?.into_iter().chain(self.clustering());
        Ok((self.liveness.is_some() || !columns.is_empty()).then(|| Expected {
            described: self.describe(schema).join(", "),
            primary_key: parts.map(Vec::from).collect(),
            expiry: self.expiry,
            columns,
        }))
    }
}

fn field(cell: &StoredCell) -> usize {
    cell.path.iter().take(2).fold(0, |index, &byte| index << 8 | usize::from(byte))
}

fn bytes(cell: &StoredCell) -> &[u8] {
    cell.value.as_deref().unwrap_or_default()
}

/// A complex column's value, from its live cells.
fn whole(kind: &Type, cells: &[&StoredCell]) -> Vec<u8> {
    let mut out = Vec::new();
    if let Type::User { fields, .. } = kind {
        for position in 0..fields.len() {
            match cells.iter().find(|cell| field(cell) == position) {
                Some(cell) => out.with_i32_length(bytes(cell)),
                None => out.i32(-1),
            }
        }
        return out;
    }
    out.i32(cells.len() as i32);
    for cell in cells {
        if !matches!(kind, Type::List(_)) {
            out.with_i32_length(&cell.path);
        }
        if !matches!(kind, Type::Set(_)) {
            out.with_i32_length(bytes(cell));
        }
    }
    out
}
