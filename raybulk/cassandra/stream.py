"""The sending side of Cassandra's internode streaming.

One connection carries a session: a handshake, INIT, PREPARE, then a STREAM message for each file. The node
answers each file with RECEIVED, and commits them together. Only COMPLETE means that they are loaded.
"""

from __future__ import annotations

import ipaddress
import secrets
import socket
import struct
import uuid
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby

from raybulk.cassandra.access import Tls
from raybulk.cassandra.ring import Node
from raybulk.cassandra.sstable import DATA, SSTable
from raybulk.errors import ClusterError

_MAGIC = 0xCA552DFA
_IS_STREAMING = 1 << 3
_VERSIONS = (12, 13)
_RELEASES = ("4", "5")
_PREPARE, _STREAM, _RECEIVED, _COMPLETE, _FAILED, _KEEP_ALIVE, _PREPARED, _INIT = 1, 2, 3, 5, 6, 7, 8, 10
_CONNECT_SECONDS = 15
_SEND_SIZE = 2**16


class NodeError(ClusterError):
    """One node did not take its files."""


@dataclass(frozen=True)
class Parcel:
    """What one node gets of one SSTable."""

    url: str
    partitions: int
    size: int  # roughly
    # Stretches of the uncompressed data, which the node parses and indexes. None: it copies all components.
    sections: Sequence[tuple[int, int]] | None


def _checksummed(message: bytes) -> bytes:
    return message + zlib.crc32(_MAGIC.to_bytes(4, "little") + message).to_bytes(4)


def _text(text: str) -> bytes:
    return len(text).to_bytes(2) + text.encode()


def _vint(number: int) -> bytes:
    further = (max(number.bit_length(), 1) - 1) // 7
    return (number | ((1 << further) - 1) << (7 * further + 8)).to_bytes(further + 1)


class Session:
    def __init__(self, node: Node, connection: socket.socket) -> None:
        self._node, self._socket = node, connection
        address, port = connection.getsockname()[:2]
        packed = ipaddress.ip_address(address).packed
        self._sender = bytes([len(packed) + 2]) + packed + port.to_bytes(2)
        self._plan_id = uuid.uuid1(node=secrets.randbits(48) | 1 << 40).bytes

    def shake_hands(self) -> None:
        least, greatest = _VERSIONS
        flags = _IS_STREAMING | least << 8 | least << 16 | greatest << 24
        self._socket.sendall(_checksummed(struct.pack(">II", _MAGIC, flags) + self._sender))
        reply = self._receive(12)
        if reply != _checksummed(reply[:8]):
            raise ConnectionError("its answer is not Cassandra's")
        for version in struct.unpack(">ii", reply[:8]):
            if version not in _VERSIONS:
                raise _unknown(self._node, f"streaming version {version}")

    def load(self, table_id: uuid.UUID, parcels: Sequence[Parcel], pace: Callable[[int], None]) -> None:
        """Returns once the node has committed them. `pace` is told of bytes before they are sent."""
        files = [(SSTable(parcel.url), parcel) for parcel in parcels]
        count = sum(len(sstable.sizes) if parcel.sections is None else 1 for sstable, parcel in files)
        send = self._socket.sendall
        self._prepare([table_id.bytes + struct.pack(">iq", count, sum(parcel.size for parcel in parcels))])
        for number, (sstable, parcel) in enumerate(files):
            # From the initiator; session 0; the file's number; never repaired, and no pending repair.
            numbers = struct.pack(">?iiq?", False, 0, number, 0, False)
            send(bytes([_STREAM]) + table_id.bytes + self._sender + self._plan_id + numbers)
            for piece in _file_message(sstable, parcel, table_id):
                for start in range(0, len(piece), _SEND_SIZE):
                    pace(len(part := memoryview(piece)[start : start + _SEND_SIZE]))
                    send(part)
        self._await(_COMPLETE)

    def load_nothing(self) -> None:
        """Proves that the node takes streams. It would log an error for a connection with no session."""
        self._prepare([])
        self._await(_COMPLETE)

    def interrupt(self) -> None:
        """From another thread. The node drops what it has not committed."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _prepare(self, tables: list[bytes]) -> None:
        # Session 0; no pending repair, and no preview. Then no requests, and what each table will get.
        init = bytes([_INIT]) + self._sender + bytes(4) + self._plan_id + _text("Bulk Load") + bytes(5)
        self._socket.sendall(init + struct.pack(">Bii", _PREPARE, 0, len(tables)) + b"".join(tables))
        self._await(_PREPARED)
        self._receive(4)

    def _await(self, wanted: int) -> None:
        while (kind := self._receive(1)[0]) != wanted:
            if kind == _RECEIVED:
                self._receive(20)
            elif kind != _KEEP_ALIVE:
                what = "it gave up" if kind == _FAILED else f"it sent a message of type {kind}"
                raise ConnectionError(f"{what}; its log says why")

    def _receive(self, count: int) -> bytes:
        data = b""
        while len(data) < count:
            if not (more := self._socket.recv(count - len(data))):
                raise ConnectionError("it closed the connection")
            data += more
        return data


def _file_message(sstable: SSTable, parcel: Parcel, table_id: uuid.UUID) -> Iterator[bytes]:
    sections = parcel.sections or ()
    yield _text(sstable.version) + _text("big") + struct.pack(">qi", parcel.partitions, len(sections))
    yield b"".join(struct.pack(">qq", *section) for section in sections)
    level_and_table = bytes(4) + sstable.reader.header + table_id.bytes
    if parcel.sections is None:
        manifest = b"".join(_text(name) + _vint(size) for name, size in sstable.sizes.items())
        first_key = sstable.end_keys[0][0]
        yield struct.pack(">i", -1) + level_and_table + b"\1" + _vint(len(sstable.sizes)) + manifest
        yield _vint(len(first_key)) + first_key
        for name in sstable.sizes:
            yield from sstable.pieces(name)
        return
    # The chunks that hold the sections travel as they are stored. Their lengths leave out the checksum.
    parameters, size, edges = sstable.reader.compression
    chunks = sorted(
        {chunk for start, end in sections for chunk in range(start // size, (end - 1) // size + 1)}
    )
    places = b"".join(
        struct.pack(">qi", edges[chunk], edges[chunk + 1] - edges[chunk] - 4) for chunk in chunks
    )
    yield struct.pack(">i", len(chunks)) + places + parameters + level_and_table + b"\0"
    for _, adjacent in groupby(enumerate(chunks), lambda numbered: numbered[1] - numbered[0]):
        run = [chunk for _, chunk in adjacent]
        yield from sstable.pieces(DATA, edges[run[0]], edges[run[-1] + 1])


def _unknown(node: Node, what: str) -> ClusterError:
    return ClusterError(
        f"node {node} has {what}, which raybulk cannot stream to: "
        "make the files with `raybulk build`, and load them with sstableloader"
    )


@contextmanager
def session_with(node: Node, tls: Tls | None, timeout: float = _CONNECT_SECONDS) -> Iterator[Session]:
    """Raises NodeError when the node fails, and a plain ClusterError when its protocol is unknown."""
    if node.release.split(".")[0] not in _RELEASES:
        raise _unknown(node, f"Cassandra {node.release}")
    try:
        with socket.create_connection((node.address, node.port), _CONNECT_SECONDS) as plain:
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            plain.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            with (
                tls.context().wrap_socket(plain, server_hostname=node.address) if tls else plain as connection
            ):
                session = Session(node, connection)
                session.shake_hands()
                connection.settimeout(timeout)
                yield session
    except OSError as error:
        raise NodeError(f"{node} ({error.strerror or error})") from error
