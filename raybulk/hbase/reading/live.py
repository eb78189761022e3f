"""Scans of a live table, over HBase's own RPC."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from raybulk import _native
from raybulk.errors import ClusterError
from raybulk.hbase.client import Cluster
from raybulk.hbase.reading.scan import Part, Rows, Scan
from raybulk.hbase.url import TableUrl

if TYPE_CHECKING:
    from raybulk._native import ArrowBatch

# Servers report whole megabytes of compressed files, and nothing of what is still in memory.
_BYTES_PER_STORED_MEGABYTE = 4 << 20


@dataclass(frozen=True)
class LiveReader:
    cluster: Cluster
    scan: Scan

    def read(self, rows: Rows) -> Iterator[ArrowBatch]:
        scan, table = self.scan, self.cluster.url.table
        with self.cluster:
            blocks = self.cluster.scan_blocks(
                table,
                rows.start,
                rows.stop,
                scan.selection,
                raw=scan.raw,
                row_regex=scan.row_regex,
                first_cells=scan.first_cells,
            )
            yield from map(_native.cell_block_records, blocks)


class LiveTable:
    def __init__(self, url: TableUrl) -> None:
        self._name = url.table
        with Cluster(url, tags=True) as self._cluster:
            self.families = self._cluster.describe(url.table).families.values()

    def plan(self, scan: Scan, part_bytes: Callable[[int], int]) -> list[Part]:
        """A part for each region."""
        with self._cluster as cluster:
            if not cluster.is_enabled(self._name):
                raise ClusterError(f"table {self._name} is disabled: enable it, or read a snapshot of it")
            if scan.is_copy and "VisibilityController" in cluster.master_coprocessors():
                raise ClusterError(
                    f"a scan of {self._name} would leave out cells with visibility labels without a sign: "
                    "copy a snapshot (?snapshot=NAME), which shows whether there are any"
                )
            regions, loads = cluster.regions(self._name), cluster.region_loads(self._name)
        reader = LiveReader(cluster, scan)
        megabytes = {name: load.store_file_megabytes for name, load in loads.items()}
        return [
            Part(rows, (1 + megabytes.get(region.name, 0)) * _BYTES_PER_STORED_MEGABYTE, reader)
            for region in regions
            if (rows := scan.rows & Rows(region.start_key, region.end_key))
        ]
