"""The reduce hook's own sort: whole rows as records, keyed by their group."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from raybulk import _native
from raybulk.errors import InputError
from raybulk.hooks.calling import Hook

if TYPE_CHECKING:
    from raybulk._native import ArrowData, Records, Sorted
    from raybulk.sources.base import Batch, Fault
    from raybulk.target import Counts


@dataclass(frozen=True)
class GroupFacts:
    schemas: dict[int, pa.Schema] = field(default_factory=dict)  # by the tag that their rows carry
    key_types: dict[str, tuple[pa.DataType, str]] = field(default_factory=dict)  # with where each was seen

    def merge(self, more: GroupFacts) -> GroupFacts:
        for name in self.key_types.keys() & more.key_types.keys():
            (kind, origin), (other_kind, other_origin) = self.key_types[name], more.key_types[name]
            if kind != other_kind:
                raise InputError(
                    f"the field {name!r} is {kind} in {origin} but {other_kind} in {other_origin}"
                )
        return GroupFacts(self.schemas | more.schemas, more.key_types | self.key_types)


def _comparable(column: pa.Array) -> pa.Array:
    """So that equal values make one group, however wide each file stores them."""
    kind = column.type
    if pa.types.is_integer(kind) and kind != pa.uint64():
        return column.cast(pa.int64())
    if pa.types.is_large_string(kind) or pa.types.is_string_view(kind):
        return column.cast(pa.string())
    if pa.types.is_large_binary(kind) or pa.types.is_binary_view(kind):
        return column.cast(pa.binary())
    return pc.add(column.cast(pa.float64()), 0.0) if pa.types.is_floating(kind) else column


def _decoded(batch: pa.RecordBatch) -> pa.RecordBatch:
    columns = [
        column.dictionary_decode() if pa.types.is_dictionary(column.type) else column for column in batch
    ]
    return pa.record_batch(columns, batch.schema.names)


class GroupMapper:
    def __init__(self, by: Sequence[str]) -> None:
        self._by, self._facts = by, GroupFacts()

    def add(self, data: ArrowData, origin: str, records: Records) -> list[Fault]:
        batch = _decoded(pa.record_batch(data))
        keys = {name: _comparable(batch[name]) for name in self._by}
        tag = int.from_bytes(hashlib.blake2b(batch.schema.serialize(), digest_size=8).digest())
        typed = {name: (key.type, origin) for name, key in keys.items() if key.null_count < len(key)}
        self._facts = self._facts.merge(GroupFacts({tag: batch.schema}, typed))
        try:
            _native.add_whole_rows(records, pa.record_batch(keys), batch, tag)
        except TypeError as error:
            raise InputError(f"{origin}: its rows cannot be grouped: {error}") from None
        return []

    def facts(self) -> GroupFacts:
        return self._facts

    def counts(self) -> Counts:
        return {}


@dataclass(frozen=True)
class GroupFormat:
    by: Sequence[str]

    def mapper(self) -> GroupMapper:
        return GroupMapper(self.by)

    def merge_facts(self, facts: GroupFacts, more: GroupFacts) -> GroupFacts:
        return facts.merge(more)

    def row_start(self, key: bytes) -> bytes:
        return key


@dataclass(frozen=True)
class ReduceSplit:
    """A range of groups. Each window holds whole groups, with their rows in input order."""

    windows: Callable[[], Iterable[Sorted]]
    size: int
    facts: GroupFacts
    hook: Hook
    by: Sequence[str]
    name = "the reduce hook's output"

    def read(self) -> Iterator[Batch]:
        for window in self.windows():
            if len(window):
                yield from self.hook.batches(self._results(window), self.name)

    def _results(self, window: Sorted) -> Iterator[Any]:
        table = self._table(window)
        whole = self.hook.convert(table)
        rows = whole.iloc if self.hook.batch_format == "pandas" else whole
        for start, end in pairwise([*_native.group_starts(window), len(window)]):
            group = rows[start:end]
            if self.hook.batch_format == "pandas":
                group.index = range(end - start)
            yield from self.hook.results(group, _Group(table, self.by, start))

    def _table(self, window: Sorted) -> pa.Table:
        tables, places = [], []
        for tag, schema in self.facts.schemas.items():
            rows, place = _native.whole_rows(window, pa.RecordBatch.from_pylist([], schema), tag)
            tables.append(pa.Table.from_batches([pa.record_batch(rows)]))
            places.append(pa.record_batch(place)[0])
        if len(tables) == 1:
            return tables[0]
        try:
            joined = pa.concat_tables(tables, promote_options="permissive")
        except pa.ArrowException as error:
            raise InputError(f"the reduce hook's input has fields of different types: {error}") from None
        return joined.take(pc.sort_indices(pa.concat_arrays(places)))


@dataclass(frozen=True)
class _Group:
    """Names a group in a message, at no cost until then."""

    table: pa.Table
    by: Sequence[str]
    start: int

    def __str__(self) -> str:
        return ", ".join(f"{name}={self.table[name][self.start].as_py()!r:.200}" for name in self.by)
