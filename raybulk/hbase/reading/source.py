"""A table, a snapshot or a folder of HFiles as the input of a job."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from raybulk import _native, storage
from raybulk.errors import InputError, UsageError
from raybulk.hbase.reading.scan import NoCells, Part, Scan, make_scan
from raybulk.hbase.url import TableUrl, is_table_url
from raybulk.sources.records import RecordBatch

if TYPE_CHECKING:
    from raybulk._native import ArrowBatch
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

    def read(self) -> Iterator[RecordBatch]:
        for records in self.part.read():
            yield RecordBatch(self.shape(records), self.name)

    def shape(self, records: ArrowBatch) -> ArrowBatch:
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
        from raybulk.hbase.reading.typed import columns_to_scan, pivot_plan

        if settings.raw or settings.select or scan.selection.versions > 1:
            raise UsageError("raw, select and versions apply to cell records, not to typed rows")
        pivot = pivot_plan(settings.read_as)
        scan = replace(scan, selection=replace(scan.selection, columns=columns_to_scan(pivot)))
    parts = plan_parts(source, scan, split_bytes) or [Part(scan.rows, 0, NoCells())]
    return [TableSplit(source, part, pivot) for part in parts]


def plan_parts(source: str, scan: Scan, split_bytes: Callable[[int], int]) -> list[Part]:
    from raybulk.hbase.reading.folder import plan_folder
    from raybulk.hbase.reading.snapshot import Snapshot

    def part_bytes(total: int) -> int:
        return max(1, split_bytes(total))

    if is_table_url(source):
        return _plan_cluster(TableUrl.parse(source), scan, part_bytes)
    for mark in _SNAPSHOT_MARKS:
        root, found, name = storage.absolute(source).rpartition(mark)
        if found:
            return Snapshot(root.rstrip("/"), name).plan(scan, part_bytes)
    return plan_folder(storage.absolute(source), scan, part_bytes)


def _plan_cluster(url: TableUrl, scan: Scan, part_bytes: Callable[[int], int]) -> list[Part]:
    from raybulk.hbase.client import Cluster
    from raybulk.hbase.reading.live import plan_live
    from raybulk.hbase.reading.snapshot import Snapshot

    if url.snapshot is None:
        return plan_live(url, scan)
    with Cluster(url) as cluster:
        root = cluster.file_system_url()
    storage.use_site(cluster.site, root)
    snapshot = Snapshot(root, url.snapshot)
    if snapshot.table.name != url.table:
        raise InputError(f"snapshot {url.snapshot} is of table {snapshot.table.name}, not {url.table}")
    return snapshot.plan(scan, part_bytes)
