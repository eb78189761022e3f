"""Input that is not files: a DataFrame, an Arrow stream or a Ray Dataset."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pickle import PickleBuffer
from typing import TYPE_CHECKING, Any

from raybulk.errors import InputError, RaybulkError, UsageError
from raybulk.sources.fields import select_fields
from raybulk.sources.records import RecordBatch

if TYPE_CHECKING:
    import pyarrow as pa

    from raybulk.sources.base import Batch

_BATCH_BYTES = 2**22


def is_dataset(data: Any) -> bool:
    module = sys.modules.get("ray.data")
    return module is not None and isinstance(data, module.Dataset)


def _is_frame(data: Any) -> bool:
    module = sys.modules.get("pandas")
    return module is not None and isinstance(data, module.DataFrame)


def arrow_batches(data: Any, origin: str) -> Iterator[pa.RecordBatch]:
    """A DataFrame's index counts as fields only where it has names."""
    import pyarrow as pa

    try:
        if _is_frame(data):
            named = [name for name in data.index.names if name is not None and name not in data.columns]
            data = pa.Table.from_pandas(data.reset_index(named) if named else data, preserve_index=False)
        elif not hasattr(data, "__arrow_c_stream__"):
            raise UsageError(
                f"cannot load a {type(data).__name__}; give paths, a Ray Dataset, a DataFrame or Arrow data"
            )
        yield from data.to_batches() if isinstance(data, pa.Table) else pa.RecordBatchReader.from_stream(data)
    except (pa.ArrowException, ValueError, OverflowError) as error:
        raise InputError(f"{origin} cannot be read as Arrow: {'; '.join(map(str, error.args))}") from None


def _slices(batch: pa.RecordBatch, size: int) -> Iterator[pa.RecordBatch]:
    step = max(1, batch.num_rows * size // max(1, batch.nbytes))
    return (batch.slice(start, step) for start in range(0, batch.num_rows, step))


def _packed(batch: pa.RecordBatch) -> pa.Buffer:
    """Pickling a slice would take all of its parent along."""
    import pyarrow as pa

    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue()


@dataclass(frozen=True)
class ObjectSplit:
    """A block of a Dataset, or an Arrow IPC stream, in Ray's object store."""

    name: str
    size: int
    objects: tuple[Any]
    named: Sequence[str]
    others: bool

    def read(self) -> Iterator[Batch]:
        import pyarrow as pa
        import ray

        block = ray.get(self.objects[0])
        if not hasattr(block, "__arrow_c_stream__"):
            block = pa.ipc.open_stream(pa.py_buffer(block))
        for batch in arrow_batches(block, self.name):
            for part in _slices(batch, _BATCH_BYTES):
                yield RecordBatch(
                    select_fields(part, self.named, others=self.others, origin=self.name), self.name
                )


class ArrowInput:
    """A table can be read again. A stream cannot, and its size is unknown."""

    def __init__(self, data: Any, named: Sequence[str], others: bool) -> None:
        self._name = "the DataFrame" if _is_frame(data) else "the Arrow data"
        self._named, self._others = named, others
        batches = arrow_batches(data, self._name)
        self._stream = None if hasattr(data, "__len__") else batches
        self._held = list(batches if self._stream is None else filter(None, [next(batches, None)]))
        self.size = sum(batch.nbytes for batch in self._held) if self._stream is None else None
        self._is_spent = False
        for batch in self._held[:1]:
            select_fields(batch, named, others=others, origin=self._name)

    def checksum(self) -> int | None:
        if self._stream is not None:
            return None
        checksum = 0
        for batch in self._held:
            for part in _slices(batch, _BATCH_BYTES):
                checksum = zlib.crc32(_packed(part), checksum)
        return checksum

    def splits(self, size: int) -> Iterator[ObjectSplit]:
        import ray

        if self._is_spent:
            raise RaybulkError("records were lost with a node, and the Arrow stream cannot be read again")
        self._is_spent = self._stream is not None
        for batches in (self._held, self._stream or ()):
            for batch in batches:
                for part in _slices(batch, size):
                    stored = ray.put(PickleBuffer(_packed(part)))
                    yield ObjectSplit(self._name, part.nbytes, (stored,), self._named, self._others)


def dataset_splits(dataset: Any, named: Sequence[str], others: bool) -> Iterator[ObjectSplit]:
    for bundle in dataset.iter_internal_ref_bundles():
        for block, metadata in zip(bundle.block_refs, bundle.metadata, strict=True):
            if metadata.num_rows != 0:
                yield ObjectSplit("the Dataset", metadata.size_bytes or 0, (block,), named, others)
