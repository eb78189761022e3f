"""Writes one split of a table to one file."""

from __future__ import annotations

import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO

from raybulk import _native
from raybulk.run.documents import storage_errors
from raybulk.storage import join, storage_for

if TYPE_CHECKING:
    from raybulk._native import ArrowData
    from raybulk.sources.base import Split
    from raybulk.sources.sequence_header import SequenceHeader

_ROW_GROUP_BYTES = 64 << 20


@dataclass(frozen=True)
class Exported:
    url: str
    counts: Counter[str]  # under the report's names


def export_split(split: Split, header: SequenceHeader | None, folder: str) -> Exported:
    """Each execution has a file of its own, so one that dies leaves nothing in the way of the next."""
    exported = Exported(join(folder, uuid.uuid4().hex), Counter())

    def batches() -> Iterator[ArrowData]:
        for batch in split.read():
            rows = _native.count_rows(batch.data)
            exported.counts.update(rows_read=rows, rows_written=rows, cells_written=batch.data.num_rows)
            yield batch.data

    with storage_errors(f"write {exported.url}"):
        storage = storage_for(folder)
        with storage.create(exported.url) as file:
            if header:
                _write_sequence(file, header, batches())
            else:
                _write_parquet(file, batches())
        written = storage.stat(exported.url)
    exported.counts["bytes_written"] = written.size if written else 0
    return exported


def _write_sequence(file: BinaryIO, header: SequenceHeader, batches: Iterable[ArrowData]) -> None:
    exporter = _native.SequenceExporter(*header.layout)
    file.write(header.to_bytes())
    for cells in batches:
        file.write(exporter.add(cells))
    file.write(exporter.finish())


def _write_parquet(file: BinaryIO, batches: Iterable[ArrowData]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.record_batch(_native.cell_block_records(b"")).schema
    with pq.ParquetWriter(file, schema, write_page_checksum=True) as writer:
        group, size = [], 0
        for cells in map(pa.record_batch, batches):
            group.append(cells)
            size += cells.nbytes
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))
