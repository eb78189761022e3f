"""Changes to tables, regions and snapshots. Each method returns when its change is done."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from google.protobuf.message import Message

from raybulk.errors import ClusterError
from raybulk.hbase.model import Region, Server, Table, TableName
from raybulk.hbase.rpc import convert
from raybulk.hbase.rpc import hbase_pb2 as pb
from raybulk.hbase.rpc.connection import ADMIN, Call
from raybulk.hbase.rpc.errors import remote_error
from raybulk.hbase.rpc.retry import pauses
from raybulk.hbase.rpc.router import Router
from raybulk.hbase.rpc.wire import M

_LONGEST_CHANGE_SECONDS = 3600
_LONGEST_POLL_SECONDS = 0.25


class Admin:
    def __init__(self, router: Router) -> None:
        self._router = router

    def create_namespace(self, name: str) -> None:
        self._run("CreateNamespace", pb.NamespaceCall(name=pb.Text(text=name), **_nonce()))

    def grant(self, user: str, namespace: str, actions: str) -> None:
        permission = convert.namespace_permission(namespace, actions)
        request = pb.GrantCall(grant=pb.GrantCall.Grant(user=user, permission=permission))
        self._router.call_master("Grant", request, pb.Empty)

    def create_table(self, table: Table, split_keys: Iterable[bytes] = ()) -> None:
        keys = sorted(set(split_keys) - {b""})
        request = pb.CreateTableCall(schema=convert.table_schema(table), split_keys=keys, **_nonce())
        self._run("CreateTable", request)

    def modify_table(self, table: Table) -> None:
        name, schema = convert.table_name(table.name), convert.table_schema(table)
        with self._router.naming(table.name):
            self._run("ModifyTable", pb.ModifyTableCall(table=name, schema=schema, **_nonce()))

    def disable(self, table: TableName) -> None:
        if self._router.is_enabled(table):
            self._run_on_table("DisableTable", table)

    def enable(self, table: TableName) -> None:
        if not self._router.is_enabled(table):
            self._run_on_table("EnableTable", table)

    def delete_table(self, table: TableName) -> None:
        self.disable(table)
        self._run_on_table("DeleteTable", table)

    def flush(self, table: TableName) -> None:
        """A region that is flushing already passes over the request, and keeps its newer cells in memory."""

        def has_flushed(region: Region) -> bool:
            request = pb.FlushCall(region=convert.region_name(region), mark_log=True)
            reply, _ = self._router.call_region(region, Call(ADMIN, "FlushRegion", request, pb.FlushReply))
            return reply.flushed or reply.marked_log

        def flush_all() -> None:
            for region in self._router.regions(table):
                _wait(partial(has_flushed, region), f"the flush of {table}")

        self._router.retry(flush_all, table)

    def compact(self, table: TableName, major: bool = True) -> None:
        def is_done() -> bool:
            request = partial(pb.RegionStateCall, with_compaction=True)
            states = self._call_regions(table, "GetRegionInfo", request, pb.RegionStateReply)
            return not any(state.compaction for state in states)

        self._call_regions(table, "CompactRegion", partial(pb.CompactCall, major=major), pb.Empty)
        _wait(is_done, f"the compaction of {table}")

    def start_compaction(self, region: Region) -> None:
        """A minor one, which may find nothing to do. Unlike the other methods, this returns at once."""
        request = pb.CompactCall(region=convert.region_name(region), major=False)
        self._router.call_region(region, Call(ADMIN, "CompactRegion", request, pb.Empty))

    def split(self, table: TableName, row: bytes) -> None:
        """Makes `row` the first of a region. One that came from a split must be compacted first."""

        def describe_region() -> pb.RegionInfo:
            region = self._router.region_at(table, row)
            request = pb.RegionStateCall(region=convert.region_name(region))
            call = Call(ADMIN, "GetRegionInfo", request, pb.RegionStateReply)
            return self._router.call_region(region, call)[0].region

        region = self._router.retry(describe_region, table)
        self._run("SplitRegion", pb.SplitCall(region=region, row=row, **_nonce()))

    def merge(self, left: Region, right: Region) -> None:
        names = [convert.encoded_region_name(left), convert.encoded_region_name(right)]
        self._run("MergeTableRegions", pb.MergeCall(regions=names, **_nonce()))

    def move(self, region: Region, server: Server) -> None:
        name = pb.ServerName(host=server.host, port=server.port, start_code=server.start_code)
        request = pb.MoveCall(region=convert.encoded_region_name(region), server=name)
        self._router.call_master("MoveRegion", request, pb.Empty)

    def snapshot(self, name: str, table: TableName) -> None:
        snapshot = pb.Snapshot(name=name, table=str(table))
        request = pb.SnapshotCall(snapshot=snapshot, **_nonce())
        started = self._router.call_master("Snapshot", request, pb.SnapshotStarted)
        if started.HasField("procedure"):
            self._wait_for(started.procedure, "Snapshot")
            return
        poll = pb.SnapshotCall(snapshot=snapshot)
        _wait(lambda: self._router.call_master("IsSnapshotDone", poll, pb.SnapshotProgress).done, "Snapshot")

    def list_snapshots(self) -> dict[str, TableName]:
        """Each snapshot's name, and the table that it was taken of."""
        reply = self._router.call_master("GetCompletedSnapshots", pb.Empty(), pb.Snapshots)
        return {snapshot.name: TableName.parse(snapshot.table) for snapshot in reply.snapshots}

    def clone_snapshot(self, name: str, table: TableName) -> None:
        """Makes a new table. The master would take an existing one as a request to overwrite it."""
        if table in self._router.list_tables():
            raise ClusterError(f"cannot clone the snapshot {name!r}: the table {table} exists")
        self.restore_snapshot(name, table)

    def restore_snapshot(self, name: str, table: TableName | None = None) -> None:
        """Replaces all that a disabled table holds: by default, the one that the snapshot was taken of."""
        table = table or self.list_snapshots().get(name)
        if table is None:
            raise ClusterError(f"the snapshot {name!r} does not exist")
        snapshot = pb.Snapshot(name=name, table=str(table))
        self._run("RestoreSnapshot", pb.SnapshotCall(snapshot=snapshot, **_nonce()))

    def delete_snapshot(self, name: str) -> None:
        self._router.call_master("DeleteSnapshot", pb.SnapshotCall(snapshot=pb.Snapshot(name=name)), pb.Empty)

    def _call_regions(
        self, table: TableName, method: str, request: Callable[..., Message], reply: type[M]
    ) -> list[M]:
        def call(region: Region) -> M:
            message = request(region=convert.region_name(region))
            return self._router.call_region(region, Call(ADMIN, method, message, reply))[0]

        return self._router.retry(lambda: [call(region) for region in self._router.regions(table)], table)

    def _run_on_table(self, method: str, table: TableName) -> None:
        self._run(method, pb.TableCall(table=convert.table_name(table), **_nonce()))

    def _run(self, method: str, request: Message) -> None:
        procedure = self._router.call_master(method, request, pb.Procedure)
        if procedure.HasField("id"):
            self._wait_for(procedure.id, method)

    def _wait_for(self, procedure: int, what: str) -> None:
        def is_done() -> bool:
            request = pb.Procedure(id=procedure)
            reply = self._router.call_master("getProcedureResult", request, pb.ProcedureReply)
            if reply.HasField("failure"):
                cause = reply.failure.cause
                raise remote_error(cause.name.decode(), cause.value, self._router.retry(self._router.master))
            if reply.state == pb.ProcedureReply.FORGOTTEN:
                raise ClusterError(f"the master no longer knows how {what} ended")
            return reply.state == pb.ProcedureReply.FINISHED

        _wait(is_done, what)


def _nonce() -> dict[str, Any]:
    return {"nonce_group": secrets.randbits(62) + 1, "nonce": secrets.randbits(62) + 1}


def _wait(is_done: Callable[[], bool], what: str) -> None:
    if not any(is_done() for _ in pauses(_LONGEST_CHANGE_SECONDS, _LONGEST_POLL_SECONDS)):
        raise ClusterError(f"HBase has not finished {what} after {_LONGEST_CHANGE_SECONDS} seconds")
