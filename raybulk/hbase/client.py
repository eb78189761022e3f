"""A client for one HBase cluster, over HBase's own RPC."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

from raybulk.errors import ClusterError, UsageError
from raybulk.hbase.admin import Admin
from raybulk.hbase.model import Cell, Region, RegionLoad, Selection, Server, Table, TableName
from raybulk.hbase.rpc import convert, kerberos, rows
from raybulk.hbase.rpc import hbase_pb2 as pb
from raybulk.hbase.rpc.cells import decode_cells
from raybulk.hbase.rpc.connection import ADMIN, CLIENT, Call
from raybulk.hbase.rpc.errors import AccessDeniedError, TableNotFoundError, TransientError
from raybulk.hbase.rpc.namenode import FileSystem
from raybulk.hbase.rpc.router import Router
from raybulk.hbase.rpc.wire import Buffer
from raybulk.hbase.site import Site
from raybulk.hbase.url import TableUrl

_NEWEST = Selection()
_LONGEST_ROW = 32767
_LOAD_SECONDS = 900  # the server flushes the region, and may copy the files, before it answers


class Cluster:
    """Connects on first use, and may be shared by threads. A pickle carries the site settings with it.

    Methods that take a table follow its regions wherever they go. Those that take a `Region` ask only the
    server that it names, and raise `RegionMovedError` if the call did not run there, or `ReplyLostError`
    if it may have. With `tags`, cell blocks carry each cell's tags where the server lets them.
    """

    def __init__(self, url: TableUrl | str, tags: bool = False, site: Site | None = None) -> None:
        self.url = TableUrl.parse(url) if isinstance(url, str) else url
        if self.url.thrift:
            raise UsageError(f"this needs HBase's own RPC, not the Thrift gateway: use hbase:// for {url}")
        self.url.require_live()
        self.site = Site.load(self.url.conf) if site is None else site
        self._tags = tags
        self._router = Router(self.url, self.site, tags)
        self._file_systems: dict[str, FileSystem] = {}
        self.admin = Admin(self._router)

    def __reduce__(self) -> tuple[Any, ...]:
        # With what we know of the cluster, a thousand tasks do not each ask ZooKeeper.
        known = (self._router.locations, self._router.has_answered, kerberos.variables())
        return Cluster, (self.url, self._tags, self.site), known

    def __setstate__(self, known: tuple[Any, bool, dict[str, str]]) -> None:
        self._router.locations, self._router.has_answered, login = known
        kerberos.adopt(login)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes idle connections and gives up delegation tokens. The next call gets new ones."""
        for file_system in self._file_systems.values():
            file_system.cancel_tokens()
        self._router.pool.close()

    # The cluster

    @property
    def user(self) -> str:
        """The name that the servers know us by."""
        return self._router.pool.dialer.user()

    def version(self) -> str:
        return self._status(pb.StatusCall.VERSION).version.text

    def servers(self) -> list[Server]:
        return sorted(filter(None, map(convert.to_server, self._status(pb.StatusCall.SERVERS).servers)))

    def master_coprocessors(self) -> list[str]:
        """Class names, without their packages."""
        return [name.text for name in self._status(pb.StatusCall.COPROCESSORS).coprocessors]

    def require_right_to_create(self, table: TableName) -> None:
        either = [convert.namespace_permission(table.namespace, action) for action in "CA"]
        self._require_any(either, f"create {table}", f"CREATE permission on the namespace {table.namespace}")

    def require_right_to_replace(self, table: TableName) -> None:
        """Cloning a snapshot under another table's name takes it."""
        self._require_any([convert.cluster_permission("A")], f"replace {table}", "global ADMIN permission")

    def _require_any(self, permissions: Sequence[pb.Permission], deed: str, name: str) -> None:
        """Only HBase's own ACLs can be asked beforehand. Any other guard speaks up at the deed."""
        if "AccessController" not in self.master_coprocessors():
            return
        request = pb.PermissionsCall(permissions=permissions)
        if not any(self._router.call_master("HasUserPermissions", request, pb.PermissionsReply).is_held):
            raise AccessDeniedError(f"HBase denied access: to {deed}, {self.user} needs the {name}")

    def _status(self, part: pb.StatusCall.Part) -> pb.StatusReply.Status:
        return self._router.call_master(
            "GetClusterStatus", pb.StatusCall(parts=[part]), pb.StatusReply
        ).status

    def setting(self, key: str) -> str | None:
        """The master's own value where its web page shows it, or else that of the site files."""
        return (self._master_site or self.site).get(key)

    @cached_property
    def _master_site(self) -> Site | None:
        from raybulk.hbase.rpc.web import read_configuration

        port = self._status(pb.StatusCall.WEB_PORT).web_port
        return read_configuration(self._router.retry(self._router.master).host, port) if port > 0 else None

    def file_system_url(self) -> str:
        """The servers' own hbase.rootdir."""
        return self._root

    @cached_property
    def _root(self) -> str:
        def ask_meta() -> str:
            meta = self._router.meta()
            if files := self.store_files(meta):
                return files[0].rpartition("/data/hbase/meta/")[0]
            # A new cluster has no file yet, but a load's token is a folder in <root>/staging.
            token = self.prepare_bulk_load(meta)
            with suppress(TransientError):
                self.cleanup_bulk_load(meta, token)
            return token.rsplit("/", 2)[0]

        try:
            root = self._router.retry(ask_meta)
        except AccessDeniedError:
            if "hbase.rootdir" not in self.site:
                raise ClusterError("HBase does not tell us its file system; set hbase.rootdir") from None
            root = self.site["hbase.rootdir"].rstrip("/")
            root = (
                self.site.get("fs.defaultFS", "file://").removesuffix("/") + root if root[0] == "/" else root
            )
        return re.sub("^file:/+", "file:///", root)

    # Tables and regions

    def list_tables(self) -> list[TableName]:
        return self._router.list_tables()

    def exists(self, table: TableName) -> bool:
        try:
            self.is_enabled(table)
        except TableNotFoundError:
            return False
        return True

    def is_enabled(self, table: TableName) -> bool:
        return self._router.is_enabled(table)

    def describe(self, table: TableName) -> Table:
        request = pb.TableNames(names=[convert.table_name(table)])
        with self._router.naming(table):
            schemas = self._router.call_master("GetTableDescriptors", request, pb.TableSchemas).schemas
            if not schemas:
                raise TableNotFoundError
        return convert.to_table(schemas[0])

    def regions(self, table: TableName) -> list[Region]:
        """As hbase:meta has them now: in order, and covering every row."""
        return self._router.regions(table)

    def region_at(self, table: TableName, row: bytes) -> Region:
        """From the last listing, which `retry` renews when a call finds it stale."""
        return self._router.region_at(table, row)

    def retry(self, attempt: Callable[[], None], table: TableName) -> None:
        """Repeats calls to the table's regions through moves, splits and failovers."""
        self._router.retry(attempt, table)

    def region_loads(self, table: TableName) -> dict[bytes, RegionLoad]:
        """By region name. A region that is not open is left out."""
        request = pb.TableCall(table=convert.table_name(table))
        call = Call(ADMIN, "GetRegionLoad", request, pb.RegionLoads)

        def ask_servers() -> dict[bytes, RegionLoad]:
            servers = {region.server for region in self.regions(table) if region.server}
            return {
                load.region.name: RegionLoad(
                    load.stores, load.store_files, load.store_file_megabytes, load.locality
                )
                for server in servers
                for load in self._router.pool.call(server, call)[0].loads
            }

        return self._router.retry(ask_servers, table)

    def store_files(self, region: Region, family: str | None = None) -> list[str]:
        """The URLs of a region's live files, or of one family's."""
        request = pb.StoreFilesCall(region=convert.region_name(region), families=[family] if family else [])
        call = Call(ADMIN, "GetStoreFile", request, pb.StoreFilesReply)
        return list(self._router.call_region(region, call)[0].urls)

    def store_file_count(self, region: Region, family: str) -> int:
        return len(self.store_files(region, family))

    # Bulk loads

    def prepare_bulk_load(self, region: Region) -> str:
        """Returns a token: the URL of a new folder that the server moves files through."""
        table, name = convert.table_name(region.table), convert.region_name(region)
        request = pb.PrepareLoadCall(table=table, region=name)
        return self._router.call_region(region, Call(CLIENT, "PrepareBulkLoad", request, pb.Text))[0].text

    def bulk_load(
        self,
        region: Region,
        files: Sequence[tuple[str, str]],
        token: str,
        *,
        copy: bool = False,
        replicate: bool = True,
    ) -> bool:
        """Loads (family, URL) pairs. The server answers most failures with False, and logs the cause."""
        request = pb.LoadCall(
            region=convert.region_name(region),
            files=[pb.LoadCall.File(family=family, url=url) for family, url in files],
            assign_sequence_id=True,
            file_system_token=self._delegation_token(files[0][1], token),
            token=token,
            copy=copy,
            replicate=replicate,
        )
        call = Call(CLIENT, "BulkLoadHFile", request, pb.LoadReply, timeout=_LOAD_SECONDS)
        return self._router.call_region(region, call)[0].loaded

    def _delegation_token(self, url: str, staging: str) -> pb.DelegationToken | None:
        """For the HDFS that holds the files. The server reads any other file system as itself."""
        if not url.startswith("hdfs://") or not kerberos.is_required(self.site, "hadoop"):
            return None
        name = url.split("/")[2] or staging.split("/")[2]
        return self._file_systems.setdefault(name, FileSystem(name, self.site)).token()

    def cleanup_bulk_load(self, region: Region, token: str) -> None:
        """Deletes the token's folder, with any file that a failed load left in it."""
        request = pb.CleanupLoadCall(token=token, region=convert.region_name(region))
        self._router.call_region(region, Call(CLIENT, "CleanupBulkLoad", request, pb.Empty))

    # Rows

    def get_rows(
        self, table: TableName, keys: Sequence[bytes], selection: Selection = _NEWEST
    ) -> list[list[Cell]]:
        """Each row's cells, in the order asked. A missing row has none."""
        return self.get_each(table, [(key, selection) for key in keys])

    def get_each(self, table: TableName, gets: Sequence[tuple[bytes, Selection]]) -> list[list[Cell]]:
        return rows.get_each(self._router, table, gets)

    def scan(
        self,
        table: TableName,
        start: bytes = b"",
        stop: bytes = b"",
        selection: Selection = _NEWEST,
        *,
        raw: bool = False,
        limit: int | None = None,
    ) -> Iterator[Cell]:
        """`raw` adds delete markers and the cells that they hide. `limit` counts rows."""
        for block in self.scan_blocks(table, start, stop, selection, raw=raw, limit=limit):
            yield from decode_cells(block)

    def scan_blocks(
        self,
        table: TableName,
        start: bytes = b"",
        stop: bytes = b"",
        selection: Selection = _NEWEST,
        *,
        raw: bool = False,
        limit: int | None = None,
        attributes: Mapping[str, bytes] | None = None,
        first_cells: bool = False,
        row_regex: str | None = None,
    ) -> Iterator[Buffer]:
        """Cell blocks of whole rows. No row is lost or repeated when regions split or move."""
        attributes = {**(attributes or {}), **({"_raw_": b"\xff"} if raw else {})}
        # Without `include_stop`, the server takes a scan whose ends are equal for a Get.
        # It refuses an end that is longer than any row, such as the longest row and a zero byte.
        scan = pb.Scan(
            start=start[:_LONGEST_ROW],
            include_start=len(start) <= _LONGEST_ROW,
            stop=stop[:_LONGEST_ROW],
            include_stop=len(stop) > _LONGEST_ROW,
            attributes=convert.attributes(attributes),
        )
        convert.select(scan, selection)
        if row_filter := convert.scan_filter(first_cells, row_regex):
            scan.filter.CopyFrom(row_filter)
        return iter(rows.TableScan(self._router, table, scan, limit))

    def mutate(self, region: Region, actions: bytes, cells: Buffer) -> dict[int, ClusterError]:
        """Sends the encoded actions of a `MultiCall.Batch` in one call. Returns the failures by index."""
        return rows.mutate(self._router, region, actions, cells)
