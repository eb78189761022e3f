"""A table, a snapshot or a folder of HFiles as splits. Workers import this, so clients are imported late."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from raybulk import _native, storage
from raybulk.errors import InputError, UsageError
from raybulk.hbase.reading.scan import NoCells, Part, Rows, Scan, Source, make_scan
from raybulk.hbase.reading.tasks import in_tasks
from raybulk.hbase.reading.typed import columns_to_scan, pivot_plan, with_fields
from raybulk.hbase.url import TableUrl, is_table_url
from raybulk.sources.records import RecordBatch

if TYPE_CHECKING:
    import pyarrow as pa

    from raybulk._native import ArrowBatch
    from raybulk.hbase.model import Family
    from raybulk.job.scanning import Scanning

_SNAPSHOT_MARKS = ("?snapshot=", "/.hbase-snapshot/")


@dataclass(frozen=True)
class TableSplit:
    """A `Split` of cell records in HBase's order, or of typed rows. A batch holds whole rows."""

    name: str
    part: Part
    pivot: dict[str, Any] | None

    @property
    def size(self) -> int:
        return self.part.size

    @property
    def start(self) -> bytes:
        return self.part.rows.start

    def within(self, start: bytes, stop: bytes) -> TableSplit | None:
        part = self.part.within(Rows(start, stop))
        return replace(self, part=part) if part.rows else None

    def read(self) -> Iterator[RecordBatch]:
        for records in self.part.read():
            yield RecordBatch(self._shape(records), self.name)

    def schema(self) -> pa.Schema:
        import pyarrow as pa

        return pa.record_batch(self._shape(_native.cell_block_records(b""))).schema

    def _shape(self, records: ArrowBatch) -> ArrowBatch:
        if self.pivot is None:
            return records
        try:
            return _native.Pivot(json.dumps(self.pivot)).apply(records)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None


def is_table_source(source: str) -> bool:
    """Whether a source names a table or a snapshot. A folder of HFiles looks like any other."""
    return is_table_url(source) or any(mark in f"/{source}" for mark in _SNAPSHOT_MARKS)


def plan_table(
    source: str, settings: Scanning, *, is_copy: bool, split_bytes: Callable[[int], int]
) -> list[TableSplit]:
    """One split or more for each region, in order. `split_bytes` gives their size from that of the whole.

    A copy reads all versions unless told otherwise, and refuses a source that would hide something.
    """
    scan, pivot = make_scan(settings, is_copy=is_copy), None
    if settings.read_as is not None:
        if settings.raw or settings.select or scan.selection.versions > 1:
            raise UsageError("raw, select and versions apply to cell records, not to typed rows")
        pivot = pivot_plan(settings.read_as)
        scan = replace(scan, selection=replace(scan.selection, columns=columns_to_scan(pivot)))
    parts = plan_parts(source, scan, split_bytes) or [Part(scan.rows, 0, NoCells())]
    return [TableSplit(source, part, pivot) for part in parts]


def with_all_fields(splits: Sequence[TableSplit]) -> list[TableSplit]:
    """Gives every batch the same fields. For a whole family, that takes a pass over the rows, on Ray."""
    pivot = splits[0].pivot
    if pivot is None or pivot["family"] is None:
        return list(splits)
    found = set().union(*in_tasks(_field_names, splits)) - set(splits[0].schema().names)
    return [replace(split, pivot=with_fields(pivot, found)) for split in splits]


def _field_names(split: TableSplit) -> set[str]:
    described = {_native.describe_fields(batch.data) for batch in split.read()}
    return {field["name"] for fields in described for field in json.loads(fields)}


def plan_parts(source: str, scan: Scan, split_bytes: Callable[[int], int]) -> list[Part]:
    opened = _open(source)
    scan.check_families(source, [family.name for family in opened.families])
    return opened.plan(scan, lambda total: max(1, split_bytes(total)))


def source_families(source: str) -> Collection[Family]:
    return _open(source).families


def _open(source: str) -> Source:
    from raybulk.hbase.reading.folder import Folder
    from raybulk.hbase.reading.live import LiveTable
    from raybulk.hbase.reading.snapshot import Snapshot

    if is_table_url(source):
        url = TableUrl.parse(source)
        if url.thrift:
            from raybulk.hbase.reading.gateway import GatewayTable

            return GatewayTable(url)
        return LiveTable(url) if url.snapshot is None else Snapshot.of_cluster(url, url.snapshot)
    for mark in _SNAPSHOT_MARKS:
        root, found, name = storage.absolute(source).rpartition(mark)
        if found:
            return Snapshot(root.rstrip("/"), name)
    return Folder(storage.absolute(source))
