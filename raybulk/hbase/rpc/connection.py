"""One socket to one service of one server, carrying one call at a time."""

from __future__ import annotations

import getpass
import os
import select
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic

from google.protobuf.message import DecodeError, Message

from raybulk.errors import ClusterError
from raybulk.hbase.model import Server
from raybulk.hbase.rpc import hbase_pb2 as pb
from raybulk.hbase.rpc import wire
from raybulk.hbase.rpc.errors import ReplyLostError, UnreachableError, reason, remote_error
from raybulk.hbase.rpc.wire import Buffer, M
from raybulk.hbase.site import Site

CLIENT = "ClientService"
ADMIN = "AdminService"
MASTER = "MasterService"
REGISTRY = "ClientMetaService"

_SIMPLE_PREAMBLE = b"HBas\x00\x50"
_CODEC = "org.apache.hadoop.hbase.codec.KeyValueCodec"
_CONNECTION_FAILED = 2**32 - 1  # in place of a call's id
_LONGEST_REPLY = 2**30
# Servers cap large replies only for clients that they know can ask for the rest.
_VERSION = pb.Hello.Version(
    text="2.5.0", url="", revision="", user="raybulk", date="", checksum="", major=2, minor=5
)


@dataclass(frozen=True)
class Call(Generic[M]):
    service: str
    method: str
    request: Message
    reply: type[M]
    cells: Buffer = b""
    timeout: float | None = None  # in place of hbase.rpc.timeout


def simple_user() -> str:
    """Who we claim to be where nothing checks, by Hadoop's rule."""
    return os.environ.get("HADOOP_USER_NAME") or getpass.getuser()


class Connection:
    def __init__(self, server: Server, service: str, site: Site, with_tags: bool) -> None:
        self._server = server
        self._timeout = site.number("hbase.rpc.timeout", 60_000) / 1000
        self._last_id = 0
        self._closed = False
        hello = pb.Hello(service=service, cell_codec=_CODEC + "WithTags" * with_tags, version=_VERSION)
        self._socket = wire.connect(server, "HBase")
        try:
            self._stream = self._greet(hello, site)
        except OSError as error:
            self.close()
            raise UnreachableError(f"cannot reach HBase at {server}: {reason(error)}") from None
        except BaseException:
            self.close()
            raise

    def _greet(self, hello: pb.Hello, site: Site) -> wire.Stream:
        stream = wire.SocketStream(self._socket)
        hello.user.text = simple_user()
        stream.send(_SIMPLE_PREAMBLE + wire.frame(hello.SerializeToString()))
        return stream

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
            raise ReplyLostError(
                f"HBase at {self._server} did not answer {call.method}: {reason(error)}"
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
            self._stream.send(wire.frame(wire.delimited(header), wire.delimited(call.request), call.cells))
        reply, rest = wire.take_delimited(pb.ReplyHeader, wire.receive_frame(self._stream, _LONGEST_REPLY))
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
