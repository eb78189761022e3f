"""The URLs that name an HBase table."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote

from raybulk.errors import UsageError, did_you_mean
from raybulk.hbase.model import TableName

_URL = re.compile(r"(?P<scheme>[\w+]+)://(?P<hosts>[^/?]*)/?(?P<rest>.*)", re.DOTALL)
_HOST = re.compile(r"(?P<host>[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::(?P<port>[0-9]{1,5}))?")
_OPTIONS = ("znode", "conf", "snapshot", "registry", "transport", "protocol")
_CHOICES = {
    "registry": ("zookeeper", "rpc"),
    "transport": ("buffered", "framed"),
    "protocol": ("binary", "compact"),
}
_EXAMPLE = "hbase://zk1,zk2:2181/namespace:table"

Address = tuple[str, int | None]


@dataclass(frozen=True)
class TableUrl:
    """`str()` gives a URL that parses to an equal value."""

    table: TableName
    hosts: tuple[Address, ...] = ()  # none: hbase-site.xml names them
    thrift: bool = False
    znode: str | None = None
    conf: str | None = None
    snapshot: str | None = None
    registry: str | None = None  # "rpc": the hosts are HBase servers, not ZooKeeper's
    transport: str | None = None  # of a Thrift gateway
    protocol: str | None = None

    @classmethod
    def parse(cls, text: str) -> TableUrl:
        """Takes an hbase:// or hbase+thrift:// URL, or a bare table name."""
        url = _URL.fullmatch(text)
        scheme, hosts, rest = (
            (url["scheme"].lower(), url["hosts"], url["rest"]) if url else ("hbase", "", text)
        )
        if "@" in hosts + rest.partition("=")[0]:  # a password may hold a slash
            raise UsageError("an HBase URL takes no user name or password")
        if scheme not in ("hbase", "hbase+thrift"):
            raise UsageError(f"{scheme}:// does not name an HBase table; use {_EXAMPLE}")
        table, _, query = rest.partition("?")
        options = _parse_options(query)
        if not table:
            raise UsageError(f"{text!r} names no table; use {_EXAMPLE}")
        addresses = parse_hosts(hosts)
        if scheme == "hbase+thrift" and len(addresses) != 1:
            raise UsageError(f"{text!r} must name one Thrift gateway, as in hbase+thrift://host:9090/table")
        return cls(TableName.parse(unquote(table.removesuffix("/"))), addresses, scheme != "hbase", **options)

    def with_table(self, table: TableName | str) -> TableUrl:
        """Another table of the same cluster."""
        return replace(self, table=TableName.parse(str(table)), snapshot=None)

    def require_live(self) -> None:
        if self.snapshot is not None:
            raise UsageError(
                f"a snapshot can only be read as a source; name the table without ?snapshot={self.snapshot}"
            )

    def __str__(self) -> str:
        options = ((name, getattr(self, name)) for name in _OPTIONS)
        query = "&".join(f"{name}={quote(value)}" for name, value in options if value)
        scheme = "hbase+thrift" if self.thrift else "hbase"
        return f"{scheme}://{format_hosts(self.hosts)}/{self.table}" + (f"?{query}" if query else "")


def is_table_url(text: str) -> bool:
    """Whether a source is a table rather than files. A bare name is a path there."""
    return text.lower().startswith(("hbase://", "hbase+thrift://"))


def parse_hosts(text: str) -> tuple[Address, ...]:
    """Reads `a,b:2181`. A host with no port shares the last one given."""
    addresses: list[Address] = []
    shared_port = None
    for entry in text.split(",") if text.strip() else ():
        match = _HOST.fullmatch(entry.strip())
        if not match or not 0 < int(match["port"] or 1) < 65536:
            raise UsageError(f"{entry!r} is not a host or host:port")
        port = int(match["port"]) if match["port"] else None
        addresses.append((match["host"].strip("[]"), port))
        shared_port = port or shared_port
    return tuple((host, port or shared_port) for host, port in addresses)


def format_hosts(addresses: tuple[Address, ...]) -> str:
    return ",".join(
        (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "") for host, port in addresses
    )


def _parse_options(query: str) -> dict[str, str]:
    options = {}
    for pair in filter(None, query.split("&")):
        name, _, value = pair.partition("=")
        if name not in _OPTIONS:
            raise UsageError(f"unknown URL option {name!r}{did_you_mean(name, _OPTIONS)}")
        if not value:
            raise UsageError(f"the URL option {name!r} needs a value")
        options[name] = unquote(value)
    for name, choices in _CHOICES.items():
        if options.get(name, choices[0]) not in choices:
            raise UsageError(f"the URL option {name!r} is {' or '.join(choices)}, not {options[name]!r}")
    return options
