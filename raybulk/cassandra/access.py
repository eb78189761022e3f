"""Where a table is, and how to be let in."""

from __future__ import annotations

import os
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from raybulk.errors import UsageError

if TYPE_CHECKING:
    from raybulk.job.cassandra import Cassandra

_URL = re.compile(r"cassandra://([^/?#]+)/(\w+)\.(\w+)/?", re.ASCII | re.IGNORECASE)
_HOST = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|([\w.-]+))(?::([0-9]{1,5}))?", re.ASCII)
_CQL_PORT = 9042


def is_cassandra_url(url: str) -> bool:
    return url.lower().startswith("cassandra:")


@dataclass(frozen=True)
class TableUrl:
    contacts: tuple[tuple[str, int], ...]
    keyspace: str
    table: str

    @classmethod
    def parse(cls, url: str) -> TableUrl:
        if "@" in url or "?" in url:
            raise UsageError(
                "a cassandra:// URL takes no user, password or options: "
                "set CASSANDRA_USERNAME and CASSANDRA_PASSWORD"
            )
        parts = _URL.fullmatch(url)
        hosts = [found for host in parts[1].split(",") if (found := _HOST.fullmatch(host))] if parts else []
        if not parts or len(hosts) <= parts[1].count(",") or any(int(h[3] or 0) > 65535 for h in hosts):
            raise UsageError(f"{url!r} is not of the form cassandra://host:9042/keyspace.table")
        usual_port = hosts[-1][3] or _CQL_PORT
        return cls(tuple((h[1] or h[2], int(h[3] or usual_port)) for h in hosts), parts[2], parts[3])


@dataclass(frozen=True)
class Tls:
    authorities: str | None
    certificate: str | None
    check_address: bool

    def context(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.authorities)
            if self.certificate:
                # The empty password makes an encrypted key an error, and not a prompt.
                context.load_cert_chain(self.certificate, password="")
        except OSError as error:
            files = " or ".join(filter(None, (self.authorities, self.certificate)))
            raise UsageError(f"cannot use {files} as an unencrypted PEM file: {error}") from None
        context.check_hostname = self.check_address
        return context


@dataclass(frozen=True)
class Access:
    url: TableUrl
    client_tls: Tls | None
    node_tls: Tls | None
    credentials: tuple[str, str] | None = field(repr=False)

    @classmethod
    def of(cls, url: str, job: Cassandra) -> Access:
        files = [path and str(Path(path).absolute()) for path in (job.cassandra_ca, job.cassandra_cert)]
        tls = Tls(files[0], files[1], job.cassandra_check_address)
        ports = job.cassandra_tls or ("all" if any(files) else None)
        user = os.environ.get("CASSANDRA_USERNAME")
        return cls(
            TableUrl.parse(url),
            client_tls=tls if ports in ("clients", "all") else None,
            node_tls=tls if ports in ("nodes", "all") else None,
            credentials=(user, os.environ.get("CASSANDRA_PASSWORD", "")) if user else None,
        )
