"""A scan of one region, on one server."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import suppress
from itertools import islice

from raybulk.errors import ClusterError
from raybulk.hbase.model import Region, Server
from raybulk.hbase.rpc import hbase_pb2 as pb
from raybulk.hbase.rpc.cells import cell_offsets
from raybulk.hbase.rpc.connection import CLIENT, Call
from raybulk.hbase.rpc.convert import region_name
from raybulk.hbase.rpc.pool import Pool
from raybulk.hbase.rpc.wire import CONNECT_SECONDS, Buffer

_BLOCK_BYTES = 2 << 20
_FIRST_ROWS = 256


def scan_region(
    pool: Pool, server: Server, region: Region, scan: pb.Scan, limit: int | None = None
) -> Generator[tuple[Buffer, int], None, None]:
    """Yields cell blocks of whole rows, with a count of rows that is exact when there is a `limit`.

    A server sends heartbeats, which keep a sparse scan from timing out, only to a client that also takes
    parts of rows. Finding where such a part starts means walking the block, so we ask by row count, well
    under the limit in bytes, and parts are rare.
    """
    request = pb.ScanCall(
        region=region_name(region),
        scan=scan,
        sequence=0,
        takes_partial_rows=limit is None,
        takes_heartbeats=True,
    )
    request.scan.max_reply_bytes = 32 * _BLOCK_BYTES
    rows = _FIRST_ROWS
    unfinished: list[Buffer] = []
    is_open = False
    try:
        while limit != 0:
            request.rows = min(rows, limit or rows)
            is_open = False  # after a failure the server drops the scanner, or is gone
            reply, block = pool.call(server, Call(CLIENT, "Scan", request, pb.ScanReply))
            is_open = reply.more_in_table and reply.more_in_region
            request.sequence += 1
            request.scanner = reply.scanner
            request.ClearField("scan")
            count = len(reply.cells_per_row)
            if count:
                rows = max(1, min(count * _BLOCK_BYTES // len(block), 16 * rows))
                limit = None if limit is None else limit - count
            whole = _whole_bytes(reply, block) if is_open else len(block)
            if whole or (unfinished and not is_open):
                yield b"".join((*unfinished, block[:whole])) if unfinished else block[:whole], count
                unfinished = []
            if whole < len(block):
                unfinished.append(block[whole:])
            if not is_open:
                return
    finally:
        if is_open:
            close = pb.ScanCall(scanner=request.scanner, close=True, rows=0)
            with suppress(ClusterError):  # its lease runs out anyway
                pool.call(server, Call(CLIENT, "Scan", close, pb.ScanReply, timeout=CONNECT_SECONDS))


def _whole_bytes(reply: pb.ScanReply, block: Buffer) -> int:
    if not reply.row_is_partial or not reply.row_is_partial[-1]:
        return len(block)
    return next(islice(cell_offsets(block), sum(reply.cells_per_row[:-1]), None))
