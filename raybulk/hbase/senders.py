"""Writers that send a range as Puts and Deletes. Every cell has its timestamp, so a repeat does no harm."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

from raybulk import _native
from raybulk.hbase.rpc.errors import TransientError
from raybulk.target import Counts, DataFile
from raybulk.throttle import Throttle

if TYPE_CHECKING:
    from raybulk._native import MutationBatch, Sorted
    from raybulk.hbase.client import Cluster

_BATCH_ROWS = 4000
_REHEARSAL_ROWS = 32_000
_BATCH_BYTES = 2 << 20
# Enough that a server has work while another call waits for its log. A slow server slows the writer.
_CALLS_IN_FLIGHT = 3
_DURABILITIES = ("default", "skip_wal", "async_wal", "sync_wal", "fsync_wal")  # in the order of their codes


def send_by_rpc(cluster: Cluster, durability: str, batch: MutationBatch) -> None:
    table, code = cluster.url.table, _DURABILITIES.index(durability)
    start = 0

    def send_the_rest() -> None:
        nonlocal start
        while row := batch.row(start):
            region = cluster.region_at(table, row)
            count, actions, (first, end) = batch.call(start, region.end_key, code)
            if failures := cluster.mutate(region, actions, memoryview(batch)[first:end]):
                start += min(failures)
                raise min(failures.values(), key=lambda failure: isinstance(failure, TransientError))
            start += count

    cluster.retry(send_the_rest, table)


def send_nothing(batch: MutationBatch) -> None:
    """A rehearsal: making the batch has found whatever is wrong with its rows."""


class Sender:
    def __init__(
        self, batches: _native.CellBatches, send: Callable[[MutationBatch], None], throttle: Throttle
    ) -> None:
        self._batches, self._send, self._throttle = batches, send, throttle
        self._threads = ThreadPoolExecutor(_CALLS_IN_FLIGHT)
        self._in_flight: deque[Future[None]] = deque()
        self._cells = 0

    def write(self, records: Sorted) -> list[DataFile]:
        self._batches.write(records, self._submit)
        return []

    def close(self) -> list[DataFile]:
        self._batches.close(self._submit)
        self._threads.shutdown()
        for call in self._in_flight:
            call.result()
        return []

    def counts(self) -> Counts:
        return {**json.loads(self._batches.counts()), "cells_written": self._cells}

    def _submit(self, batch: MutationBatch) -> None:
        if len(self._in_flight) == _CALLS_IN_FLIGHT:
            self._in_flight.popleft().result()
        self._throttle.wait(batch.rows)
        self._in_flight.append(self._threads.submit(self._send, batch))
        self._cells += batch.cells


@dataclass(frozen=True)
class Senders:
    layout: str
    send: Callable[[MutationBatch], None]
    rows_per_second: float | None = None  # for each
    is_rehearsal: bool = False

    def open(self, folder: str, name: str) -> Sender:
        throttle = Throttle(self.rows_per_second)
        most = (
            (_REHEARSAL_ROWS, None) if self.is_rehearsal else (throttle.batch_rows(_BATCH_ROWS), _BATCH_BYTES)
        )
        return Sender(_native.CellBatches(self.layout, *most), self.send, throttle)

    def check(self, url: str) -> None:
        """There are no files."""
