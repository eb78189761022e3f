"""Opens connections to HBase as the site files say: TLS, then the preamble, then Kerberos, then our hello."""

from __future__ import annotations

import os
import socket
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from raybulk.errors import UsageError
from raybulk.hbase.model import Server
from raybulk.hbase.rpc import hbase_pb2 as pb
from raybulk.hbase.rpc import kerberos, wire
from raybulk.hbase.rpc.connection import LONGEST_REPLY, MASTER, REGISTRY, Connection
from raybulk.hbase.rpc.errors import AuthenticationError, UnreachableError, one_line, reason
from raybulk.hbase.rpc.sasl import Session
from raybulk.hbase.site import Site
from raybulk.storage import hadoop_user

if TYPE_CHECKING:
    from raybulk.hbase.rpc.tls import Tls

_SIMPLE_PREAMBLE = b"HBas\x00\x50"
_KERBEROS_PREAMBLE = b"HBas\x00\x51"
_USE_SIMPLE = -88  # in place of a token's length
_LONGEST_TOKEN = 1 << 20
_CODEC = "org.apache.hadoop.hbase.codec.KeyValueCodec"
# Servers cap large replies only for clients that they know can ask for the rest.
_VERSION = pb.Hello.Version(
    text="2.5.0", url="", revision="", user="raybulk", date="", checksum="", major=2, minor=5
)


class Dialer:
    def __init__(self, site: Site, with_tags: bool) -> None:
        self._site = site
        self._codec = _CODEC + "WithTags" * with_tags
        self._timeout = site.number("hbase.rpc.timeout", 60_000) / 1000
        self._uses_kerberos = kerberos.is_required(site, "hbase")
        self._uses_tls = site.flag("hbase.client.netty.tls.enabled")

    def user(self) -> str:
        if proxied := os.environ.get("HADOOP_PROXY_USER"):
            return proxied
        if self._uses_kerberos:
            return kerberos.Login.find(self._site).name().partition("@")[0].partition("/")[0]
        return hadoop_user()

    def open(self, server: Server, service: str) -> Connection:
        *others, last = self._principals(service) if self._uses_kerberos else [None]
        for principal in others:
            with suppress(AuthenticationError):
                return self._open(server, service, principal)
        return self._open(server, service, last)

    def _principals(self, service: str) -> list[str | None]:
        """A server named in the URL may be of either kind."""
        roles = {MASTER: ["master"], REGISTRY: ["master", "regionserver"]}.get(service, ["regionserver"])
        keys = [f"hbase.{role}.kerberos.principal" for role in roles]
        found = [name.strip() for key in keys for name in self._site.get(key, "").split(",") if name]
        if not found:
            raise UsageError(f"Kerberos needs {keys[0]} in hbase-site.xml")
        return list(dict.fromkeys(found))

    def _open(self, server: Server, service: str, principal: str | None) -> Connection:
        hello = pb.Hello(service=service, cell_codec=self._codec, version=_VERSION)
        if not principal or os.environ.get("HADOOP_PROXY_USER"):
            hello.user.text = self.user()
        with ExitStack() as on_failure:
            sock = on_failure.enter_context(wire.connect(server, "HBase"))
            if service != REGISTRY:  # a server that the cluster itself named may be slow, but it is there
                sock.settimeout(self._timeout or None)
            try:
                if self._uses_tls:
                    sock = on_failure.enter_context(self._tls.wrap(sock, server))
                stream: wire.Stream = wire.SocketStream(sock)
                if principal:
                    principal = kerberos.for_host(principal, self._canonical_name(server, sock))
                    stream = self._log_in(stream, server, principal)
                preamble = b"" if principal else _SIMPLE_PREAMBLE
                stream.send(preamble + wire.frame(hello.SerializeToString()))
            except OSError as error:
                raise UnreachableError(
                    f"cannot reach HBase at {server}: {reason(error)}{self._hint(error)}"
                ) from None
            on_failure.pop_all()
        return Connection(server, sock, stream, self._timeout, self._hint)

    def _hint(self, error: Exception) -> str:
        """A server that dislikes how we start only hangs up."""
        if isinstance(error, TimeoutError):
            return ""
        if self._uses_tls:
            return "; check that it speaks TLS, and trusts the certificate in hbase.rpc.tls.keystore.location"
        return "; if it requires TLS, set hbase.client.netty.tls.enabled"

    @cached_property
    def _tls(self) -> Tls:
        from raybulk.hbase.rpc.tls import Tls

        return Tls(self._site)

    def _canonical_name(self, server: Server, sock: socket.socket) -> str:
        """What stands for _HOST, found as the Java client finds it."""
        if not self._site.flag("hbase.unsafe.client.kerberos.hostname.disable.reversedns"):
            with suppress(OSError):
                return socket.getnameinfo(sock.getpeername(), socket.NI_NAMEREQD)[0]
        return server.host

    def _log_in(self, stream: wire.Stream, server: Server, principal: str) -> wire.Stream:
        def exchange(token: bytes) -> bytes:
            stream.send(wire.frame(token))
            if wire.receive_int(stream):
                wire.receive_frame(stream, _LONGEST_TOKEN)  # the Java class
                why = one_line(bytes(wire.receive_frame(stream, _LONGEST_TOKEN)).decode(errors="replace"))
                raise AuthenticationError(f"HBase at {server} refused our ticket for {principal}: {why}")
            size = wire.receive_int(stream)
            if size == _USE_SIMPLE:
                raise AuthenticationError(
                    f"HBase at {server} does not use Kerberos, though hbase.security.authentication asks "
                    "for it; raybulk does not fall back to simple authentication"
                )
            return bytes(wire.receive_body(stream, size, _LONGEST_TOKEN))

        session = Session(self._site, "hbase.rpc.protection", principal, f"HBase at {server}")
        stream.send(_KERBEROS_PREAMBLE)
        stream.send(wire.frame(session.negotiate(exchange)))
        return session.protect(
            stream,
            lambda token: stream.send(wire.frame(token)),
            lambda: wire.receive_frame(stream, LONGEST_REPLY),
        )
