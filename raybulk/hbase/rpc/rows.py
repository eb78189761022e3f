"""Gets, scans and mutations, across a table's regions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from itertools import islice

from raybulk.errors import ClusterError
from raybulk.hbase.model import Cell, Region, Selection, TableName
from raybulk.hbase.rpc import convert
from raybulk.hbase.rpc import hbase_pb2 as pb
from raybulk.hbase.rpc.cells import decode_cells, last_row
from raybulk.hbase.rpc.connection import CLIENT, Call
from raybulk.hbase.rpc.errors import TransientError, remote_error
from raybulk.hbase.rpc.router import Router, server_of
from raybulk.hbase.rpc.scanner import scan_region
from raybulk.hbase.rpc.wire import Buffer

_GETS_PER_CALL = 500


def multi(
    router: Router, region: Region, actions: Sequence[pb.MultiCall.Action]
) -> tuple[Sequence[pb.MultiReply.Outcome], memoryview]:
    """Raises when the whole batch failed. Otherwise each action has its own outcome."""
    reply, block = _call_multi(router, region, pb.MultiCall.Batch(actions=actions).SerializeToString(), b"")
    return _outcomes(reply, region), block


def mutate(router: Router, region: Region, actions: bytes, cells: Buffer) -> dict[int, ClusterError]:
    """The failures by index. Most calls have none, and need no object for each outcome."""
    reply, _ = _call_multi(router, region, actions, cells)
    merged = pb.MergedOutcomes.FromString(reply)
    if not (merged.HasField("failure") or merged.outcome.HasField("failure")):
        return {}
    failed = (outcome for outcome in _outcomes(reply, region) if outcome.HasField("failure"))
    return {outcome.index: to_error(outcome.failure, region) for outcome in failed}


def _call_multi(router: Router, region: Region, actions: bytes, cells: Buffer) -> tuple[bytes, memoryview]:
    batch = pb.MultiCall.Batch(region=convert.region_name(region)).SerializeToString() + actions
    request = pb.MultiParts(batches=[batch])
    reply, block = router.call_region(region, Call(CLIENT, "Multi", request, pb.MultiParts, cells))
    [answer] = reply.batches
    return answer, block


def _outcomes(reply: bytes, region: Region) -> Sequence[pb.MultiReply.Outcome]:
    batch = pb.MultiReply.Batch.FromString(reply)
    if batch.HasField("failure"):
        raise to_error(batch.failure, region)
    return batch.outcomes


def to_error(failure: pb.Pair, region: Region) -> ClusterError:
    return remote_error(failure.name.decode(), failure.value, region.server)


def get_each(router: Router, table: TableName, gets: Sequence[tuple[bytes, Selection]]) -> list[list[Cell]]:
    found: dict[int, list[Cell]] = {}

    def fetch_missing(indexes: range) -> None:
        by_region = defaultdict(list)
        for index in indexes:
            if index not in found:
                row, selection = gets[index]
                action = pb.MultiCall.Action(index=index, get=pb.Get(row=row))
                convert.select(action.get, selection)
                by_region[router.region_at(table, row)].append(action)
        for region, actions in by_region.items():
            outcomes, block = multi(router, region, actions)
            cells = decode_cells(block)
            for outcome in outcomes:
                if not outcome.HasField("failure"):
                    found[outcome.index] = list(islice(cells, outcome.row.cell_count))
            for outcome in outcomes:
                if outcome.HasField("failure"):
                    raise to_error(outcome.failure, region)

    for start in range(0, len(gets), _GETS_PER_CALL):
        indexes = range(start, min(start + _GETS_PER_CALL, len(gets)))
        router.retry(partial(fetch_missing, indexes), table)
    return [found[index] for index in range(len(gets))]


class TableScan:
    """Goes from region to region. After a failure it starts again just past the last row that it gave."""

    def __init__(self, router: Router, table: TableName, scan: pb.Scan, limit: int | None) -> None:
        self._router = router
        self._table = table
        self._scan = scan
        self._limit = limit
        self._region: Region | None = None
        self._blocks: Generator[tuple[Buffer, int], None, None] | None = None
        self._last_block: Buffer = b""

    def __iter__(self) -> Iterator[Buffer]:
        try:
            while self._limit != 0 and self._has_rows_left():
                if block := self._router.retry(self._next_block, self._table):
                    yield block
                elif not self._leave_region():
                    return
        finally:
            if self._blocks:
                self._blocks.close()

    def _has_rows_left(self) -> bool:
        scan = self._scan
        if scan.start == scan.stop and scan.include_start and scan.include_stop:
            return True
        return not scan.stop or scan.start < scan.stop

    def _next_block(self) -> Buffer | None:
        if self._blocks is None:
            self._region = region = self._router.region_at(self._table, self._scan.start)
            self._blocks = scan_region(self._router.pool, server_of(region), region, self._scan, self._limit)
        try:
            block, rows = next(self._blocks, (b"", 0))
        except TransientError:
            self._blocks = None
            if self._last_block:
                self._move_to(last_row(self._last_block), include=False)
            raise
        if block:
            self._last_block = block
            self._limit = None if self._limit is None else self._limit - rows
        return block

    def _leave_region(self) -> bool:
        """False at the table's end."""
        assert self._region
        self._move_to(self._region.end_key, include=True)
        return bool(self._region.end_key)

    def _move_to(self, row: bytes, include: bool) -> None:
        self._scan.start, self._scan.include_start = row, include
        self._blocks, self._last_block = None, b""
