"""The framing that HBase and Hadoop share: an i32 length, then messages that each follow a varint length."""

from __future__ import annotations

import socket
from typing import Protocol, TypeVar

from google.protobuf.message import DecodeError, Message

from raybulk.hbase.model import Server
from raybulk.hbase.rpc.errors import UnreachableError, reason

CONNECT_SECONDS = 4.0

M = TypeVar("M", bound=Message)
Buffer = bytes | bytearray | memoryview


class Stream(Protocol):
    def send(self, data: Buffer) -> None: ...

    def receive(self, size: int) -> bytearray:
        """Exactly `size` bytes, or OSError."""


class SocketStream:
    def __init__(self, sock: socket.socket) -> None:
        self._socket = sock

    def send(self, data: Buffer) -> None:
        self._socket.sendall(data)

    def receive(self, size: int) -> bytearray:
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            count = self._socket.recv_into(rest)
            if not count:
                raise ConnectionError("the server closed the connection")
            rest = rest[count:]
        return data


def connect(server: Server, what: str) -> socket.socket:
    try:
        sock = socket.create_connection((server.host, server.port), CONNECT_SECONDS)
    except (OSError, UnicodeError) as error:
        raise UnreachableError(f"cannot reach {what} at {server}: {reason(error)}") from None
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    return sock


def frame(*parts: Buffer, more: int = 0) -> bytes:
    """The caller sends `more` bytes after it, which spares them a copy."""
    return b"".join(((sum(map(len, parts)) + more).to_bytes(4), *parts))


def receive_int(stream: Stream) -> int:
    return int.from_bytes(stream.receive(4), signed=True)


def receive_frame(stream: Stream, longest: int) -> memoryview:
    return receive_body(stream, receive_int(stream), longest)


def receive_body(stream: Stream, size: int, longest: int) -> memoryview:
    """`longest` stops another protocol's greeting from passing for a length."""
    if not 0 <= size <= longest:
        raise ConnectionError("the server speaks some other protocol")
    return memoryview(stream.receive(size))


def delimited(message: Message) -> bytes:
    body = message.SerializeToString()
    size, prefix = len(body), bytearray()
    while size > 0x7F:
        prefix.append(size & 0x7F | 0x80)
        size >>= 7
    return b"".join((prefix, bytes([size]), body))


def take_delimited(kind: type[M], data: memoryview) -> tuple[M, memoryview]:
    """The message at the start of `data`, and what follows it."""
    size = 0
    for index, byte in enumerate(data[:5]):
        size |= (byte & 0x7F) << 7 * index
        end = index + 1 + size
        if byte < 0x80 and end <= len(data):
            return kind.FromString(bytes(data[index + 1 : end])), data[end:]
    raise DecodeError("a reply is cut short")
