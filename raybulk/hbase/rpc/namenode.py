"""The NameNode calls that hdfs-native lacks.

A region server moves a load's files as their owner only if the call brings the owner's delegation token.
"""

from __future__ import annotations

import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from google.protobuf.message import DecodeError, Message

from raybulk.errors import ClusterError
from raybulk.hbase.model import Server
from raybulk.hbase.rpc import namenode_pb2 as pb
from raybulk.hbase.rpc import wire
from raybulk.hbase.rpc.errors import AuthenticationError, UnreachableError, one_line, reason
from raybulk.hbase.rpc.hbase_pb2 import DelegationToken
from raybulk.hbase.rpc.kerberos import for_host
from raybulk.hbase.rpc.retry import pauses
from raybulk.hbase.rpc.sasl import Session
from raybulk.hbase.site import Site
from raybulk.hbase.url import parse_hosts

_PREAMBLE = b"hrpc\x09\x00\xdf"
_PROTOCOL = "org.apache.hadoop.hdfs.protocol.ClientProtocol"
_SASL_ID, _HELLO_ID = -33, -3
_LONGEST_REPLY = 1 << 20
_REPLY_SECONDS = 60
_FAILOVER_SECONDS = 120
_NOT_NOW = ("StandbyException", "RetriableException", "ObserverRetryOnActiveException", "SafeModeException")
_TOKEN_LIFE_MS = 86_400_000


class FileSystem:
    """`name` is as in its URLs: a nameservice, or a host with or without a port."""

    def __init__(self, name: str, site: Site) -> None:
        self._name, self._site = name, site
        ids = [each.strip() for each in site.get(f"dfs.ha.namenodes.{name}", "").split(",") if each.strip()]
        self._is_logical = bool(ids)
        keys = [f"dfs.namenode.rpc-address.{name}.{each}" for each in ids]
        addresses = [site.get(key, "") for key in keys] or [
            site.get(f"dfs.namenode.rpc-address.{name}", name)
        ]
        self._servers = [Server(host, port or 8020) for each in addresses for host, port in parse_hosts(each)]
        self._lock = threading.Lock()
        self._tokens: list[DelegationToken] = []
        self._stale_at = 0.0

    def uses_kerberos(self) -> bool:
        """Raises rather than say no, unless the site files allow that. hdfs-native would just go on."""
        for server in self._servers:
            try:
                with suppress(UnreachableError), _connect(server) as connection:
                    connection.ask_for_kerberos()
                    return True
            except AuthenticationError:
                if self._site.flag("ipc.client.fallback-to-simple-auth-allowed"):
                    return False
                raise
        return True  # the first real call will say that nothing answers

    def token(self, patient: bool = True) -> DelegationToken:
        with self._lock:
            if time.time() >= self._stale_at:
                reply = self._call("getDelegationToken", b"", _FAILOVER_SECONDS * patient)
                token = DelegationToken.FromString(reply)
                token.service = self._service()
                self._tokens.append(token)
                life = self._site.number("dfs.namenode.delegation.token.renew-interval", _TOKEN_LIFE_MS)
                self._stale_at = time.time() + life / 1000 / 10
            return self._tokens[-1]

    def cancel_tokens(self) -> None:
        with self._lock, suppress(ClusterError):  # they run out in a day anyway
            self._stale_at = 0.0
            while self._tokens:
                self._call("cancelDelegationToken", self._tokens.pop().SerializeToString(), 0)

    def _service(self) -> str:
        """The name under which the server will look for the token. With any other it acts as itself."""
        if self._is_logical:
            return f"ha-hdfs:{self._name}"
        host, port, _ = self._servers[0]
        by_address = self._site.flag("hadoop.security.token.service.use_ip", True)
        return f"{socket.gethostbyname(host) if by_address else host.lower()}:{port}"

    def _call(self, method: str, value: bytes, patience: float) -> bytes:
        for _ in pauses(patience):
            failures = []
            for server in self._servers:
                try:
                    with _connect(server) as connection:
                        connection.log_in(self._site)
                        return connection.call(method, value)
                except UnreachableError as error:
                    failures.append(str(error))
        raise ClusterError(f"hdfs://{self._name} has no active NameNode: {'; '.join(failures)}")


@contextmanager
def _connect(server: Server) -> Iterator[_Connection]:
    with wire.connect(server, "the NameNode") as sock:
        try:
            yield _Connection(server, sock)
        except (OSError, DecodeError) as error:
            raise UnreachableError(f"the NameNode at {server} did not answer: {reason(error)}") from None


class _Connection:
    def __init__(self, server: Server, sock: socket.socket) -> None:
        self._peer = f"the NameNode at {server}"
        self._socket = sock
        self._plain = wire.SocketStream(sock)
        self._stream: wire.Stream = self._plain
        self._client = uuid.uuid4().bytes

    def ask_for_kerberos(self) -> pb.Sasl.Way:
        self._plain.send(_PREAMBLE)
        self._send_sasl(pb.Sasl(state=pb.Sasl.NEGOTIATE))
        for way in self._receive(self._plain, pb.Sasl).ways:
            if way.method == "KERBEROS":
                return way
        raise AuthenticationError(
            f"{self._peer} does not use Kerberos, though hadoop.security.authentication asks for it; "
            "ipc.client.fallback-to-simple-auth-allowed lets raybulk go on without"
        )

    def log_in(self, site: Site) -> None:
        way = self.ask_for_kerberos()
        self._socket.settimeout(_REPLY_SECONDS)
        message = pb.Sasl(state=pb.Sasl.INITIATE, ways=[way])

        def exchange(token: bytes) -> bytes:
            nonlocal message
            message.token = token
            self._send_sasl(message)
            message = pb.Sasl(state=pb.Sasl.RESPONSE)
            return self._receive(self._plain, pb.Sasl).token

        # As in Hadoop's own client, the server says who it is. Only the realm is ours to add.
        realm = "".join(site.get("dfs.namenode.kerberos.principal", "").partition("@")[1:])
        principal = for_host(f"{way.service}/_HOST{realm}", way.host)
        session = Session(site, "hadoop.rpc.protection", principal, self._peer)
        exchange(session.negotiate(exchange))
        self._stream = session.protect(
            self._plain,
            lambda token: self._send_sasl(pb.Sasl(state=pb.Sasl.WRAP, token=token)),
            lambda: self._receive(self._plain, pb.Sasl).token,
        )
        hello = pb.Hello(protocol=_PROTOCOL)
        if proxied := os.environ.get("HADOOP_PROXY_USER"):
            hello.user.name = proxied
        self._send(self._stream, _HELLO_ID, hello)

    def call(self, method: str, value: bytes) -> bytes:
        self._send(
            self._stream, 0, pb.Method(name=method, protocol=_PROTOCOL, version=1), pb.Body(value=value)
        )
        return self._receive(self._stream, pb.Body).value

    def _send_sasl(self, message: pb.Sasl) -> None:
        self._send(self._plain, _SASL_ID, message)

    def _send(self, stream: wire.Stream, call_id: int, *messages: Message) -> None:
        header = pb.CallHeader(kind=2, operation=0, id=call_id, client=self._client)
        stream.send(wire.frame(*map(wire.delimited, (header, *messages))))

    def _receive(self, stream: wire.Stream, kind: type[wire.M]) -> wire.M:
        header, rest = wire.take_delimited(pb.ReplyHeader, wire.receive_frame(stream, _LONGEST_REPLY))
        if not header.status:
            return wire.take_delimited(kind, rest)[0]
        name = header.java_class.rpartition(".")[2]
        message = f"{self._peer} answered {name}: {one_line(header.trace.decode(errors='replace'))}"
        raise UnreachableError(message) if name in _NOT_NOW else ClusterError(message)
