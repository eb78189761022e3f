"""Scans of a live table through a Thrift gateway, which shows only the newest version of a cell."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from raybulk import _native
from raybulk.hbase.model import Selection
from raybulk.hbase.reading.scan import Part, Rows, Scan
from raybulk.hbase.rpc.cells import encode_cells
from raybulk.hbase.rpc.errors import UnreachableError
from raybulk.hbase.thrift import Gateway, refuse
from raybulk.hbase.url import TableUrl

if TYPE_CHECKING:
    from raybulk._native import ArrowBatch

_BATCH_BYTES = 1 << 20
_ASSUMED_REGION_BYTES = 128 << 20  # a gateway tells no sizes


@dataclass(frozen=True)
class GatewayReader:
    gateway: Gateway
    selection: Selection

    def read(self, rows: Rows) -> Iterator[ArrowBatch]:
        block = bytearray()
        for row in self._encoded_rows(rows):
            block += row
            if len(block) >= _BATCH_BYTES:
                yield _native.cell_block_records(bytes(block))
                block.clear()
        if block:
            yield _native.cell_block_records(bytes(block))

    def _encoded_rows(self, rows: Rows) -> Iterator[bytes]:
        """A gateway hangs up on a reader that pauses. Splits and moves are its own business."""
        while rows:
            start = rows.start
            try:
                cells = self.gateway.scan(self.gateway.url.table, start, rows.stop, self.selection)
                for row, of_row in groupby(cells, lambda cell: cell.row):
                    yield encode_cells(sorted(of_row))
                    rows = Rows(row + b"\0", rows.stop)
                return
            except UnreachableError:
                if rows.start == start:
                    raise


class GatewayTable:
    def __init__(self, url: TableUrl) -> None:
        if url.snapshot is not None:
            refuse("read a snapshot")
        self._gateway = Gateway(url)
        self.families = self._gateway.describe(url.table).families.values()

    def plan(self, scan: Scan, part_bytes: Callable[[int], int]) -> list[Part]:
        """A part for each region."""
        if scan.is_copy:
            refuse(
                "show the older versions and the tags (TTL, ACL, visibility) that a copy keeps",
                "use an hbase:// URL, or load what read_hbase gives to take the newest values alone",
            )
        asked = {
            "raw": scan.raw,
            "versions": scan.selection.versions > 1,
            "start_time or end_time": scan.selection.time_range,
            "row_regex": scan.row_regex is not None,
        }
        for setting in (setting for setting, is_given in asked.items() if is_given):
            refuse(f"scan with {setting}")
        reader = GatewayReader(self._gateway, scan.selection)
        return [
            Part(rows, _ASSUMED_REGION_BYTES, reader)
            for region in self._gateway.regions(self._gateway.url.table)
            if (rows := scan.rows & Rows(region.start_key, region.end_key))
        ]
