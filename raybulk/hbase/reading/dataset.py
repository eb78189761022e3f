"""A table's splits as a Ray Dataset."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
import ray.data
from ray.data.block import BlockMetadata

from raybulk import _native, storage
from raybulk.hbase.reading.source import TableSplit
from raybulk.hbase.reading.tasks import in_tasks
from raybulk.hbase.reading.typed import with_fields
from raybulk.shuffle.session import connect


def as_dataset(splits: Sequence[TableSplit]) -> ray.data.Dataset:
    connect()
    pivot = splits[0].pivot
    if pivot and pivot["family"]:
        # Every block must have the same fields, and only the rows themselves say which there are.
        found = set().union(*in_tasks(_field_names, splits)) - set(_empty(splits[0]).column_names)
        splits = [replace(split, pivot=with_fields(pivot, found)) for split in splits]
    return ray.data.read_datasource(HBaseDatasource(splits), override_num_blocks=len(splits))


class HBaseDatasource(ray.data.Datasource):
    def __init__(self, splits: Sequence[TableSplit]) -> None:
        super().__init__()
        self._splits = splits
        self._storage = storage.configuration()

    def estimate_inmemory_data_size(self) -> int:
        return sum(split.size for split in self._splits)

    def get_read_tasks(
        self, parallelism: int, per_task_row_limit: int | None = None, data_context: Any = None
    ) -> list[ray.data.ReadTask]:
        schema = _empty(self._splits[0]).schema
        return [
            ray.data.ReadTask(
                partial(_blocks, split, self._storage),
                BlockMetadata(num_rows=None, size_bytes=split.size, exec_stats=None, input_files=None),
                schema,
                per_task_row_limit,
            )
            for split in self._splits
        ]


def _blocks(split: TableSplit, configuration: Any) -> Iterator[pa.Table]:
    storage.configure(configuration)
    tables = (pa.table(pa.record_batch(batch.data)) for batch in split.read())
    yield next(tables, _empty(split))
    yield from tables


def _empty(split: TableSplit) -> pa.Table:
    return pa.table(pa.record_batch(split.shape(_native.cell_block_records(b""))))


def _field_names(split: TableSplit) -> set[str]:
    return {name for batch in split.read() for name in pa.record_batch(batch.data).schema.names}
