"""Connections kept for the next call."""

from __future__ import annotations

import threading
import weakref
from collections import defaultdict

from raybulk.hbase.model import Server
from raybulk.hbase.rpc.connection import Call, Connection
from raybulk.hbase.rpc.handshake import Dialer
from raybulk.hbase.rpc.wire import M

_Idle = dict[tuple[Server, str], list[Connection]]


class Pool:
    """Each call has a connection to itself, so threads never wait for one another."""

    def __init__(self, dialer: Dialer) -> None:
        self.dialer = dialer
        self._idle: _Idle = defaultdict(list)
        self._lock = threading.Lock()
        weakref.finalize(self, _close_all, self._idle)

    def call(self, server: Server, call: Call[M]) -> tuple[M, memoryview]:
        """One attempt."""
        key = (server, call.service)
        connection = self._take(key) or self.dialer.open(server, call.service)
        try:
            return connection.call(call)
        finally:
            with self._lock:
                self._idle[key].append(connection)

    def _take(self, key: tuple[Server, str]) -> Connection | None:
        with self._lock:
            while self._idle[key]:
                connection = self._idle[key].pop()
                if connection.is_usable():
                    return connection
                connection.close()
        return None

    def close(self) -> None:
        with self._lock:
            _close_all(self._idle)


def _close_all(idle: _Idle) -> None:
    for connections in idle.values():
        while connections:
            connections.pop().close()
