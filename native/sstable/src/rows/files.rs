//! Rows to a series of SSTables, each of which ends at a split or at the first partition past a size.

use super::{Row, RowSink};
use crate::Result;
use crate::format::partitions::{FileOptions, PartitionWriter, Totals};
use crate::schema::{Bases, Schema};

pub struct FinishedFile {
    /// The path, less a component's name.
    pub prefix: String,
    pub first_key: Vec<u8>,
    pub last_key: Vec<u8>,
    pub rows: u64,
    pub totals: Totals,
}

pub struct Files {
    pub finished: Vec<FinishedFile>,
    prefixes: Box<dyn Iterator<Item = String> + Send + Sync>,
    options: FileOptions,
    bases: Bases,
    file_size: u64,
    /// Sort keys still ahead, the next one last.
    splits: Vec<Vec<u8>>,
    open: Option<(PartitionWriter, FinishedFile)>,
}

impl Files {
    /// `prefixes` names each file in turn, without end.
    pub fn new(
        prefixes: impl Iterator<Item = String> + Send + Sync + 'static,
        options: FileOptions,
        bases: Bases,
        file_size: u64,
        mut splits: Vec<Vec<u8>>,
    ) -> Self {
        splits.reverse();
        Self {
            finished: Vec::new(),
            prefixes: Box::new(prefixes),
            options,
            bases,
            file_size,
            splits,
            open: None,
        }
    }

    /// Ends the open file. No partition may be open.
    pub fn close(&mut self, schema: &Schema) -> Result<()> {
        if let Some((writer, file)) = self.open.take() {
            self.finished.push(FinishedFile { totals: writer.finish(schema)?, ..file });
        }
        Ok(())
    }

    fn open(&mut self) -> &mut (PartitionWriter, FinishedFile) {
        self.open.as_mut().expect("a partition was started")
    }
}

impl RowSink for Files {
    #[inline]
    fn start(&mut self, schema: &Schema, sort_key: &[u8], key: &[u8], deletion: Option<i64>) -> Result<()> {
        while self.splits.pop_if(|split| &split[..] <= sort_key).is_some() {
            self.close(schema)?;
        }
        if self.open.is_none() {
            let prefix = self.prefixes.next().expect("names without end");
            let writer = PartitionWriter::create(prefix.clone(), self.options, self.bases)?;
            let (first_key, last_key, totals) = (sort_key.into(), Vec::new(), Totals::default());
            self.open = Some((writer, FinishedFile { prefix, first_key, last_key, rows: 0, totals }));
        }
        let (writer, file) = self.open();
        sort_key.clone_into(&mut file.last_key);
        writer.start(key, deletion);
        Ok(())
    }

    #[inline]
    fn row(&mut self, schema: &Schema, row: &Row, order: Option<&[u8]>) -> Result<()> {
        let (writer, file) = self.open();
        file.rows += 1;
        match order {
            Some(order) => writer.row(schema, row, order),
            None => writer.static_row(schema, row),
        }
    }

    #[inline]
    fn end(&mut self, schema: &Schema) -> Result<()> {
        let writer = &mut self.open().0;
        writer.end(schema)?;
        if writer.stored_size() >= self.file_size { self.close(schema) } else { Ok(()) }
    }
}
