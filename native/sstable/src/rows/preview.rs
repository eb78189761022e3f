//! The first cells of sorted records, for a dry run.

use super::{Row, RowSink, Stamp, clustering_values};
use crate::Result;
use crate::read::ShownCell;
use crate::schema::Schema;

#[derive(Default)]
pub struct Preview {
    pub cells: Vec<ShownCell>,
    key: Vec<u8>,
}

impl RowSink for Preview {
    fn start(&mut self, schema: &Schema, _: &[u8], key: &[u8], deletion: Option<i64>) -> Result<()> {
        key.clone_into(&mut self.key);
        let shown =
            |timestamp| ShownCell::new(schema, key, &[], "DeletePartition", Stamp { timestamp, ttl: 0 });
        self.cells.extend(deletion.map(shown));
        Ok(())
    }

    fn row(&mut self, schema: &Schema, row: &Row, order: Option<&[u8]>) -> Result<()> {
        let clustering = clustering_values(row.clustering)?;
        let shown = |kind, stamp| ShownCell::new(schema, &self.key, &clustering, kind, stamp);
        self.cells.extend(row.deletion.map(|timestamp| shown("DeleteRow", Stamp { timestamp, ttl: 0 })));
        self.cells.extend(row.liveness.filter(|_| row.cells.is_empty()).map(|stamp| shown("Row", stamp)));
        for cell in &row.cells {
            let column = &schema.columns(order.is_none())[cell.column];
            self.cells.push(ShownCell {
                column: Some(column.name.clone()),
                value: cell.value.map(|value| column.declared.kind.render(value)),
                ..shown(if cell.value.is_some() { "Put" } else { "Delete" }, cell.stamp)
            });
        }
        Ok(())
    }

    fn end(&mut self, _: &Schema) -> Result<()> {
        Ok(())
    }
}
