"""Knows where the master and each region are, and repeats calls that are safe to repeat."""

from __future__ import annotations

import time
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby, pairwise
from operator import attrgetter
from typing import TypeVar

from google.protobuf.message import Message

from raybulk.errors import ClusterError, did_you_mean
from raybulk.hbase.model import Region, Server, TableName
from raybulk.hbase.rpc import convert
from raybulk.hbase.rpc import hbase_pb2 as pb
from raybulk.hbase.rpc.cells import decode_cells
from raybulk.hbase.rpc.connection import MASTER, Call
from raybulk.hbase.rpc.errors import (
    BusyError,
    RegionMovedError,
    ReplyLostError,
    TableNotFoundError,
    TransientError,
    UnreachableError,
)
from raybulk.hbase.rpc.handshake import Dialer
from raybulk.hbase.rpc.pool import Pool
from raybulk.hbase.rpc.registry import Locations, choose_registry
from raybulk.hbase.rpc.retry import pauses
from raybulk.hbase.rpc.scanner import scan_region
from raybulk.hbase.rpc.wire import M
from raybulk.hbase.site import Site
from raybulk.hbase.url import TableUrl

T = TypeVar("T")

META = TableName("hbase", "meta")
# A cluster that has never answered is more likely misnamed than recovering.
_FIRST_CONTACT_SECONDS = 2.0
# Long enough for ZooKeeper to notice a dead server (90 s by default) and its regions to reopen.
_RECOVERY_MS = 300_000


class Router:
    def __init__(self, url: TableUrl, site: Site, with_tags: bool) -> None:
        self.pool = Pool(Dialer(site, with_tags))
        self.patience = site.number("hbase.client.operation.timeout", _RECOVERY_MS) / 1000
        self.locations: Locations | None = None
        self.has_answered = False
        self._registry = choose_registry(url, site)
        self._regions: dict[TableName, list[Region]] = {}

    def retry(self, attempt: Callable[[], T], table: TableName | None = None) -> T:
        """Repeats `attempt` through moves and failovers. `table` is the one whose regions it calls."""
        started = time.monotonic()
        for _ in pauses(self.patience):
            try:
                return attempt()
            except BusyError as error:
                failure: TransientError = error
            except TransientError as error:
                failure = error
                is_silence = isinstance(error, UnreachableError | ReplyLostError) and not self.has_answered
                if is_silence and time.monotonic() - started > _FIRST_CONTACT_SECONDS:
                    break
                self._forget(table)
        # No longer transient, so that a retry around this one does not start over.
        raise ClusterError(str(failure))

    def _forget(self, table: TableName | None) -> None:
        if table is None or table == META:
            self.locations = None
            return
        self._regions.pop(table, None)
        if not self.is_enabled(table):
            raise ClusterError(f"the table {table} is disabled")

    def _locate(self) -> Locations:
        self.locations = found = self.locations or self._registry.locate(self.pool)
        return found

    def master(self) -> Server:
        if server := self._locate().master:
            return server
        raise UnreachableError("HBase has no active master")

    def call_master(self, method: str, request: Message, reply: type[M]) -> M:
        """For calls that only read, or that carry a nonce."""
        call = Call(MASTER, method, request, reply)
        answer, _ = self.retry(lambda: self.pool.call(self.master(), call))
        self.has_answered = True
        return answer

    def call_region(self, region: Region, call: Call[M]) -> tuple[M, memoryview]:
        """Repeats the call only when the server turned it away as too busy."""
        for _ in pauses(self.patience):
            try:
                return self.pool.call(server_of(region), call)
            except BusyError as error:
                failure = error
        raise failure

    def list_tables(self) -> list[TableName]:
        names = self.call_master("GetTableNames", pb.Empty(), pb.TableNames).names
        return sorted(map(convert.to_table_name, names))

    def is_enabled(self, table: TableName) -> bool:
        request = pb.TableCall(table=convert.table_name(table))
        with self.naming(table):
            return self.call_master("GetTableState", request, pb.TableStateReply).state.code == 0

    @contextmanager
    def naming(self, table: TableName) -> Iterator[None]:
        """Gives the server's bare "not found" a message."""
        try:
            yield
        except TableNotFoundError:
            hint = did_you_mean(str(table), map(str, self.list_tables()))
            raise TableNotFoundError(f"the table {table} does not exist{hint}") from None

    def regions(self, table: TableName) -> list[Region]:
        self._regions[table] = regions = self.retry(lambda: self._read_regions(table))
        return regions

    def region_at(self, table: TableName, row: bytes) -> Region:
        """From the last listing, which `retry` drops when a call finds it stale."""
        regions = self._regions.get(table) or self.regions(table)
        return regions[bisect_right(regions, row, key=attrgetter("start_key")) - 1]

    def meta(self) -> Region:
        if server := self._locate().meta:
            return Region(META, b"hbase:meta,,1", b"", b"", server)
        raise UnreachableError("no server has hbase:meta open")

    def _read_regions(self, table: TableName) -> list[Region]:
        meta = self.meta()
        if table == META:
            return [meta]
        name = str(table).encode()
        # Meta orders rows by table first, so a space ends this table's and begins no other's.
        scan = pb.Scan(start=name + b",,", stop=name + b" ,,", include_stop=False)
        scan.columns.add(family=b"info", qualifiers=[b"regioninfo", b"server", b"serverstartcode"])
        blocks = scan_region(self.pool, server_of(meta), meta, scan)
        cells = [cell for block, _ in blocks for cell in decode_cells(block)]
        self.has_answered = True
        rows = (
            _parse_meta_row(row, {cell.qualifier: cell.value for cell in row_cells})
            for row, row_cells in groupby(cells, attrgetter("row"))
        )
        regions = sorted(filter(None, rows), key=attrgetter("start_key"))
        if not regions:
            self.is_enabled(table)  # raises unless the table is just being made
        if not _cover_all_rows(regions):
            raise BusyError(f"the regions of {table} in hbase:meta have a hole or an overlap")
        return regions


def server_of(region: Region) -> Server:
    if region.server is None:
        raise RegionMovedError(f"the region {region.encoded_name} of {region.table} is not open")
    return region.server


def _parse_meta_row(row: bytes, columns: dict[bytes, bytes]) -> Region | None:
    if not columns.get(b"regioninfo"):
        return None
    info = pb.RegionInfo.FromString(columns[b"regioninfo"].removeprefix(b"PBUF"))
    if info.split or info.replica:
        return None
    host, _, port = columns.get(b"server", b"").decode().rpartition(":")
    start_code = int.from_bytes(columns.get(b"serverstartcode", b""))
    server = Server(host, int(port), start_code) if host else None
    return Region(convert.to_table_name(info.table), row, info.start_key, info.end_key, server)


def _cover_all_rows(regions: list[Region]) -> bool:
    return (
        bool(regions)
        and regions[0].start_key == regions[-1].end_key == b""
        and all(left.end_key == right.start_key != b"" for left, right in pairwise(regions))
    )
