"""Compares rows of SSTables with what CQL returns."""

from __future__ import annotations

import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from cassandra import ConsistencyLevel, InvalidRequest
from cassandra.cqltypes import BytesType
from cassandra.protocol import ProtocolHandler, ResultMessage
from cassandra.query import BoundStatement

from raybulk.cassandra.cluster import Cluster
from raybulk.cassandra.cql import quote
from raybulk.cassandra.sstable import Expected, fingerprint

_IN_FLIGHT = 64
_CLOCK_SLACK_SECONDS = 60


class _RawResult(ResultMessage):  # type: ignore[misc]
    """Values stay bytes: Python's types cannot hold all of CQL's."""

    @classmethod
    def read_type(cls, body: Any, user_types: Any) -> Any:
        super().read_type(body, user_types)
        return BytesType


class RawHandler(ProtocolHandler):  # type: ignore[misc]
    message_types_by_opcode: ClassVar = ProtocolHandler.message_types_by_opcode | {
        _RawResult.opcode: _RawResult
    }


class Comparison:
    """`counts` has the rows that were read, those of them that a later write changed, and the expired."""

    def __init__(self, cluster: Cluster, consistency: str) -> None:
        self.table = cluster.describe().table
        self.counts = Counter(rows=0, overwritten=0, expired=0)
        self._session = cluster.session
        self._session.client_protocol_handler = RawHandler
        self._level = ConsistencyLevel.name_to_value[consistency.upper()]
        self._prepared: dict[str, Any] = {}

    def differences(self, rows: Iterable[Expected], *, overwrites: bool) -> Iterator[str]:
        """`overwrites` makes a value from a later write a difference too."""
        for row, found in self._read(rows):
            self.counts["rows"] += 1
            if found is None:
                yield f"row ({row.described}) is missing"
                continue
            changed = [
                (name, self._write_time(name, row) > timestamp)
                for name, value, timestamp in row.columns
                if found[name] is None or fingerprint(found[name]) != value
            ]
            self.counts["overwritten"] += any(is_later for _, is_later in changed)
            for name, is_later in changed:
                if overwrites or not is_later:
                    what = "was overwritten" if is_later else "is null" if found[name] is None else "differs"
                    yield f"column {name!r} of row ({row.described}) {what}"

    def _read(self, rows: Iterable[Expected]) -> Iterator[tuple[Expected, dict[str, Any] | None]]:
        asked: deque[tuple[Expected, Any]] = deque()
        for row in rows:
            if row.expiry < time.time() + _CLOCK_SLACK_SECONDS:
                self.counts["expired"] += 1
                continue
            names = [self.table.key[0].name, *(name for name, _, _ in row.columns)]
            asked.append((row, self._ask(", ".join(map(quote, names)), row)))
            if len(asked) == _IN_FLIGHT:
                oldest, answer = asked.popleft()
                yield oldest, answer.result().one()
        yield from ((row, answer.result().one()) for row, answer in asked)

    def _write_time(self, column: str, row: Expected) -> int:
        # MAXWRITETIME, which also takes collections, came with Cassandra 5.0.
        for function in ("MAXWRITETIME", "WRITETIME"):
            try:
                found = self._ask(f"{function}({quote(column)}) AS at", row).result().one() or {}
                return int.from_bytes(found.get("at") or b"", signed=True)
            except InvalidRequest:
                continue
        return 0

    def _ask(self, selection: str, row: Expected) -> Any:
        table = self.table
        where = " AND ".join(
            f"{quote(part.name)} = ?" for part in (table.key + table.clustering)[: len(row.key)]
        )
        query = f"SELECT {selection} FROM {table.quoted} WHERE {where} LIMIT 1"
        if query not in self._prepared:
            self._prepared[query] = self._session.prepare(query)
        bound = BoundStatement(self._prepared[query], consistency_level=self._level)
        bound.values = list(map(bytes.fromhex, row.key))
        return self._session.execute_async(bound)
