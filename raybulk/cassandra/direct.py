"""Sorted records as CQL statements. Each carries its timestamp, so sending it again changes nothing."""

from __future__ import annotations

import json
import time
from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cassandra import ConsistencyLevel, OperationTimedOut, Unavailable, WriteTimeout
from cassandra.cluster import NoHostAvailable
from cassandra.connection import ConnectionException
from cassandra.protocol import OverloadedErrorMessage
from cassandra.query import UNSET_VALUE, BatchStatement, BatchType, BoundStatement

from raybulk import _native
from raybulk.cassandra.access import Access
from raybulk.cassandra.cluster import DRIVER_ERRORS, explain, open_session
from raybulk.cassandra.cql import quote
from raybulk.cassandra.table import Table
from raybulk.errors import ClusterError
from raybulk.target import Counts, DataFile
from raybulk.throttle import Throttle

if TYPE_CHECKING:
    from raybulk._native import Sorted

_IN_FLIGHT = 32
_PAUSES = (0.1, 0.5, 2, 5, 10)
_PASSING = (
    OperationTimedOut, WriteTimeout, Unavailable, OverloadedErrorMessage, NoHostAvailable, ConnectionException
)  # fmt: skip


class Rehearsal:
    """Finds what is wrong with the rows, and sends nothing."""

    def __init__(self, layout: str) -> None:
        self._statements = _native.CqlStatements(layout)

    def write(self, records: Sorted) -> list[DataFile]:
        self._statements.write(records, None, None)
        return []

    def close(self) -> list[DataFile]:
        return []

    def counts(self) -> Counts:
        rows, cells = self._statements.counts()
        return {**json.loads(rows), "cells_written": cells}


@dataclass(frozen=True)
class Destination:
    access: Access
    table: Table
    consistency: str
    rows_per_second: float | None


class Sender(Rehearsal):
    def __init__(self, layout: str, destination: Destination) -> None:
        super().__init__(layout)
        self._destination = destination
        self._level = ConsistencyLevel.name_to_value[destination.consistency.upper()]
        self._throttle = Throttle(destination.rows_per_second)
        self._in_flight: deque[tuple[Any, Any]] = deque()
        self._queries = self._spell_queries()
        self._prepared: dict[int, Any] = {}

    def write(self, records: Sorted) -> list[DataFile]:
        # A session for each window of records, so that a range that fails leaves none open.
        self._session = open_session(self._destination.access, routed=True)
        try:
            self._prepared.clear()
            self._session.cluster.refresh_keyspace_metadata(self._destination.table.keyspace, 0)
            self._statements.write(records, self._send, UNSET_VALUE)
            while self._in_flight:
                self._confirm_oldest()
        except DRIVER_ERRORS as error:
            raise ClusterError(f"Cassandra did not take a write: {explain(error)}") from None
        finally:
            self._session.cluster.shutdown()
        return []

    def _send(self, routing_key: bytes, statements: list[tuple[int, list[Any]]]) -> None:
        batch = BatchStatement(BatchType.UNLOGGED, consistency_level=self._level)
        batch.keyspace, batch.routing_key = self._destination.table.keyspace, routing_key
        for verb, values in statements:
            if verb not in self._prepared:
                self._prepared[verb] = self._session.prepare(self._queries[verb])
            bound = BoundStatement(self._prepared[verb])
            bound.values = values
            batch.add(bound)
        self._throttle.wait(len(statements))
        if len(self._in_flight) == _IN_FLIGHT:
            self._confirm_oldest()
        self._in_flight.append((batch, self._session.execute_async(batch)))

    def _confirm_oldest(self) -> None:
        batch, answer = self._in_flight.popleft()
        for pause in _PAUSES:
            try:
                answer.result()
                return
            except _PASSING:
                time.sleep(pause)
                answer = self._session.execute_async(batch)
        answer.result()

    def _spell_queries(self) -> list[str]:
        """One for each `Verb` of native/sstable/src/rows/statements.rs."""
        table = self._destination.table
        name = table.quoted
        key = [column.name for column in table.key]
        primary = key + [column.name for column in table.clustering]

        def insert(columns: list[str]) -> str:
            names, marks = ", ".join(map(quote, columns)), ", ".join("?" * len(columns))
            return f"INSERT INTO {name} ({names}) VALUES ({marks}) USING TIMESTAMP ? AND TTL ?"

        def delete(columns: list[str]) -> str:
            where = " AND ".join(f"{quote(column)} = ?" for column in columns)
            return f"DELETE FROM {name} USING TIMESTAMP ? WHERE {where}"

        regulars, statics = self._statements.columns(False), self._statements.columns(True)
        return [insert(primary + regulars), insert(key + statics), delete(primary), delete(key)]


@dataclass(frozen=True)
class StatementWriters:
    layout: str
    destination: Destination | None = None  # None rehearses

    def open(self, folder: str, name: str) -> Rehearsal:
        return Sender(self.layout, self.destination) if self.destination else Rehearsal(self.layout)

    def check(self, url: str) -> None:
        """There are no files."""
