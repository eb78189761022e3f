"""One socket to one service of one server, carrying one call at a time."""

from __future__ import annotations

import select
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic

from google.protobuf.message import DecodeError, Message

from raybulk.errors import ClusterError
from raybulk.hbase.model import Server
from raybulk.hbase.rpc import hbase_pb2 as pb
from raybulk.hbase.rpc import wire
from raybulk.hbase.rpc.errors import ReplyLostError, reason, remote_error
from raybulk.hbase.rpc.wire import Buffer, M

CLIENT = "ClientService"
ADMIN = "AdminService"
MASTER = "MasterService"
REGISTRY = "ClientMetaService"

LONGEST_REPLY = 2**30
_CONNECTION_FAILED = 2**32 - 1  # in place of a call's id


@dataclass(frozen=True)
class Call(Generic[M]):
    service: str
    method: str
    request: Message
    reply: type[M]
    cells: Buffer = b""
    timeout: float | None = None  # in place of hbase.rpc.timeout


class Connection:
    """`hint` adds to the message when the very first call gets no answer."""

    def __init__(
        self,
        server: Server,
        sock: socket.socket,
        stream: wire.Stream,
        timeout: float,
        hint: Callable[[Exception], str],
    ) -> None:
        self._server = server
        self._socket = sock
        self._stream = stream
        self._timeout = timeout
        self._hint = hint
        self._last_id = 0
        self._closed = False

    def is_usable(self) -> bool:
        """A server closes idle connections. Finding that out by a call would look like a lost reply."""
        if self._closed:
            return False
        poll = select.poll()
        poll.register(self._socket, select.POLLIN)
        return not poll.poll(0)

    def call(self, call: Call[M]) -> tuple[M, memoryview]:
        """Returns the reply and its cell block."""
        try:
            header, rest = self._exchange(call)
            if not header.HasField("failure"):
                return wire.take_delimited(call.reply, rest)
        except (OSError, DecodeError) as error:
            self.close()
            hint = self._hint(error) if self._last_id == 1 else ""
            raise ReplyLostError(
                f"HBase at {self._server} did not answer {call.method}: {reason(error)}{hint}"
            ) from None
        except BaseException:
            self.close()
            raise
        raise self._failure(header)

    def _exchange(self, call: Call[M]) -> tuple[pb.ReplyHeader, memoryview]:
        timeout = call.timeout or self._timeout
        self._socket.settimeout(timeout or None)
        self._last_id += 1
        header = pb.CallHeader(
            id=self._last_id, method=call.method, has_request=True, timeout_ms=int(timeout * 1000)
        )
        if call.cells:
            header.cells.length = len(call.cells)
        # A server that refuses the connection says why before it hangs up, so read on.
        with suppress(ConnectionError):
            self._stream.send(
                wire.frame(wire.delimited(header), wire.delimited(call.request), more=len(call.cells))
            )
            if call.cells:
                self._stream.send(call.cells)
        reply, rest = wire.take_delimited(pb.ReplyHeader, wire.receive_frame(self._stream, LONGEST_REPLY))
        if reply.id != self._last_id and not reply.HasField("failure"):
            raise ConnectionError("the reply belongs to another call")
        return reply, rest

    def _failure(self, header: pb.ReplyHeader) -> ClusterError:
        if header.id == _CONNECTION_FAILED:
            self.close()
        return remote_error(header.failure.java_class, header.failure.trace, self._server)

    def close(self) -> None:
        self._closed = True
        self._socket.close()
