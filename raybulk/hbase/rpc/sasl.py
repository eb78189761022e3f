"""SASL's GSSAPI mechanism (RFC 4752). HBase and the NameNode each carry its tokens in their own way."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from raybulk.errors import UsageError
from raybulk.hbase.rpc.errors import AuthenticationError
from raybulk.hbase.rpc.kerberos import Login, cause
from raybulk.hbase.rpc.wire import Buffer, Stream
from raybulk.hbase.site import Site

_LEVELS = {"authentication": 1, "integrity": 2, "privacy": 4}
_LARGEST_TOKEN = 2**24 - 1


class Session:
    """`principal` is the server's, and `key` the setting that lists the protection that we accept."""

    def __init__(self, site: Site, key: str, principal: str, peer: str) -> None:
        self._key, self._principal, self._peer = key, principal, peer
        self._accepted = [level.strip() for level in site.get(key, "authentication").lower().split(",")]
        if not set(self._accepted) <= set(_LEVELS):
            raise UsageError(f"{key} in the site files is {site[key]!r}, not {' or '.join(_LEVELS)}")
        credentials = Login.find(site).credentials()
        import gssapi

        flags = gssapi.RequirementFlag
        self._context = gssapi.SecurityContext(
            name=gssapi.Name(principal, gssapi.NameType.kerberos_principal),
            creds=credentials,
            mech=gssapi.MechType.kerberos,
            usage="initiate",
            flags=flags.mutual_authentication
            | flags.out_of_sequence_detection
            | flags.replay_detection
            | flags.integrity
            | flags.confidentiality,
        )
        self._context.__DEFER_STEP_ERRORS__ = False  # type: ignore[attr-defined]
        self.level = ""
        self._piece_bytes = 0

    def negotiate(self, exchange: Callable[[bytes], bytes]) -> bytes:
        """`exchange` sends a token and returns the server's next. Returns our last, which has no answer."""
        with self._explained():
            challenge = None
            while not self._context.complete:
                challenge = exchange(self._context.step(challenge) or b"")
            offer = self._context.unwrap(challenge or b"").message
            self.level = self._choose(offer[0])
            self._piece_bytes = self._context.get_wrap_size_limit(int.from_bytes(offer[1:4]), True)
            size = 0 if self.level == "authentication" else _LARGEST_TOKEN
            return bytes(self._context.wrap(bytes([_LEVELS[self.level]]) + size.to_bytes(3), False).message)

    def _choose(self, mask: int) -> str:
        """Our first choice that the server offers. More protection than we asked for does no harm."""
        offered = [level for level, bit in _LEVELS.items() if mask & bit]
        least = min(_LEVELS[level] for level in self._accepted)
        for level in (*self._accepted, *offered):
            if level in offered and _LEVELS[level] >= least:
                return level
        raise AuthenticationError(
            f"{self._peer} offers only {' or '.join(offered)}, and {self._key} asks for "
            f"{' or '.join(self._accepted)}"
        )

    def protect(self, stream: Stream, send: Callable[[bytes], None], receive: Callable[[], Buffer]) -> Stream:
        """The stream to use from now on. `send` and `receive` each carry one token over the old one."""
        return stream if self.level == "authentication" else _WrappedStream(self, send, receive)

    def wrap(self, data: Buffer) -> Iterator[bytes]:
        view = memoryview(data)
        for start in range(0, len(view), self._piece_bytes):
            with self._explained():
                piece = bytes(view[start : start + self._piece_bytes])
                token = self._context.wrap(piece, self.level == "privacy").message
            yield token

    def unwrap(self, token: Buffer) -> bytes:
        from gssapi.raw import GSSError

        try:
            opened = self._context.unwrap(bytes(token))
        except GSSError:
            raise ConnectionError("a reply failed its Kerberos check") from None
        if self.level == "privacy" and not opened.encrypted:
            raise ConnectionError("a reply was not encrypted")
        return bytes(opened.message)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from gssapi.raw import GSSError

        try:
            yield
        except GSSError as error:
            raise AuthenticationError(
                f"Kerberos cannot authenticate us to {self._peer}, known as {self._principal}: {cause(error)}"
            ) from None


class _WrappedStream:
    def __init__(
        self, session: Session, send: Callable[[bytes], None], receive: Callable[[], Buffer]
    ) -> None:
        self._session, self._send, self._receive = session, send, receive
        self._opened = bytearray()

    def send(self, data: Buffer) -> None:
        for token in self._session.wrap(data):
            self._send(token)

    def receive(self, size: int) -> bytearray:
        while len(self._opened) < size:
            self._opened += self._session.unwrap(self._receive())
        data = self._opened[:size]
        del self._opened[:size]
        return data
