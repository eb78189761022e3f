"""Whatever hooks return, as few Arrow tables as keep every value and its type."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import groupby, islice
from typing import Any

import pyarrow as pa

from raybulk.hooks.calling import HookError
from raybulk.sources.memory import arrow_batches

_ROWS_PER_TABLE = 65_536
_GATHERED_BYTES = 2**23


def as_tables(results: Iterator[Any], origin: str) -> Iterator[pa.Table]:
    try:
        for are_rows, stretch in groupby(_flattened(results), lambda item: isinstance(item, Mapping)):
            if are_rows:
                while rows := list(islice(stretch, _ROWS_PER_TABLE)):
                    yield _from_rows(rows)
            else:
                yield from _gathered(batch for result in stretch for batch in _batches(result, origin))
    except (pa.ArrowException, OverflowError) as error:
        raise HookError(f"{origin} cannot be held in Arrow: {error}") from None


def _flattened(results: Iterator[Any]) -> Iterator[Any]:
    """Rows as mappings, and everything else as it is."""
    for result in results:
        if isinstance(result, list | tuple):
            yield from result
        elif isinstance(result, Mapping) and all(map(_is_column, result.values())):
            yield pa.table(dict(result))
        elif result is not None:
            yield result


def _is_column(value: Any) -> bool:
    return isinstance(value, list | pa.Array | pa.ChunkedArray) or bool(getattr(value, "ndim", 0))


def _from_rows(rows: list[Any]) -> pa.Table:
    # `Table.from_pylist` would drop the fields that the first row lacks.
    names = dict.fromkeys(name for row in rows for name in row)
    return pa.table({name: [row.get(name) for row in rows] for name in names})


def _batches(result: Any, origin: str) -> Iterator[pa.RecordBatch]:
    if not hasattr(result, "__arrow_c_stream__") or getattr(result, "ndim", 2) != 2:
        raise HookError(f"{origin} is a {type(result).__name__}, not a DataFrame, an Arrow table or dicts")
    return arrow_batches(result, origin)


def _gathered(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    """A reduce hook gives one small result for each key."""
    held: list[pa.RecordBatch] = []
    size = 0
    for batch in batches:
        if held and (size > _GATHERED_BYTES or batch.schema != held[0].schema):
            yield pa.Table.from_batches(held).combine_chunks()
            held, size = [], 0
        held.append(batch)
        size += batch.get_total_buffer_size()
    if held:
        yield pa.Table.from_batches(held).combine_chunks()
