//! A digest of each row, for comparing tables. Unlike a file's digest, it covers tags.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, UInt64Array};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Result;
use crate::records::{Columns, Strings, batch_of};

/// From cell records of whole rows, a batch with the fields row and digest.
pub fn row_digests(records: &RecordBatch, with_tags: bool) -> Result<RecordBatch> {
    let cells = Columns::of(records);
    let (mut rows, mut digests) = (Strings::default(), Vec::new());
    for (row, indexes) in cells.by_row() {
        rows.push(row);
        digests.push(indexes.fold(xxh3_64_with_seed(row, 0), |digest, cell| {
            let fields = [
                cells.families.value(cell).as_bytes(),
                cells.qualifiers.value(cell),
                &cells.timestamps.value(cell).to_le_bytes(),
                cells.kinds.value(cell).as_bytes(),
                cells.values.value(cell),
                if with_tags { cells.tags.value(cell) } else { &[] },
            ];
            fields.into_iter().fold(digest, |digest, field| xxh3_64_with_seed(field, digest))
        }));
    }
    let digests: ArrayRef = Arc::new(UInt64Array::from(digests));
    Ok(batch_of([("row", Arc::new(rows.finish(None)?) as ArrayRef), ("digest", digests)]))
}
