"""Splits as a Ray Dataset."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import ray.data
from ray.data.block import BlockMetadata

from raybulk import storage
from raybulk.errors import InputError
from raybulk.shuffle.session import connect

if TYPE_CHECKING:
    from raybulk.sources.base import Split


def dataset_of(splits: Sequence[Split], schema: pa.Schema | None = None) -> ray.data.Dataset:
    """A task for each split. A row that cannot be parsed is an error."""
    connect()
    source = SplitsDatasource(splits, schema)
    dataset: ray.data.Dataset = ray.data.read_datasource(source, override_num_blocks=len(splits))
    return dataset


class SplitsDatasource(ray.data.Datasource):
    def __init__(self, splits: Sequence[Split], schema: pa.Schema | None) -> None:
        super().__init__()
        self._splits, self._schema = splits, schema
        self._storage = storage.configuration()

    def estimate_inmemory_data_size(self) -> int:
        return sum(split.size for split in self._splits)

    def get_read_tasks(
        self, parallelism: int, per_task_row_limit: int | None = None, data_context: Any = None
    ) -> list[ray.data.ReadTask]:
        return [
            ray.data.ReadTask(
                partial(_blocks, split, self._schema, self._storage),
                BlockMetadata(num_rows=None, size_bytes=split.size, exec_stats=None, input_files=None),
                self._schema,
                per_task_row_limit,
            )
            for split in self._splits
        ]


def _blocks(split: Split, schema: pa.Schema | None, configuration: Any) -> Iterator[pa.Table]:
    storage.configure(configuration)
    is_empty = True
    for batch in split.read():
        if batch.unparsed:
            raise InputError(batch.rejects([]).describe_first())
        is_empty = False
        yield pa.Table.from_batches([pa.record_batch(batch.data)])
    if is_empty and schema is not None:
        yield schema.empty_table()
