"""HBase through its Thrift gateway, by way of happybase."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

import happybase
from thriftpy2.thrift import TException
from thriftpy2.transport import TTransportException

from raybulk.errors import ClusterError, UsageError, did_you_mean
from raybulk.hbase.client import Cluster
from raybulk.hbase.model import Cell, CellType, Family, Region, Selection, Table, TableName
from raybulk.hbase.rpc.cells import decode_cells
from raybulk.hbase.rpc.errors import TableNotFoundError, UnreachableError, one_line, reason
from raybulk.hbase.rpc.retry import pauses
from raybulk.hbase.site import Site
from raybulk.hbase.url import TableUrl, format_hosts

if TYPE_CHECKING:
    from raybulk._native import MutationBatch

_USUAL_PORT = 9090
_TIMEOUT_MS = 300_000
_RECONNECT_SECONDS = 60
_NEWEST = Selection()


def url_of(table: happybase.Table) -> str:
    """Workers make their own connections, so a Table object is only an address."""
    connection = table.connection
    # happybase has no public record of either choice.
    framed = "Framed" in connection._transport_class.__name__
    compact = "Compact" in connection._protocol_class.__name__
    url = TableUrl(
        TableName.parse(table.name.decode()),
        ((connection.host, connection.port),),
        thrift=True,
        transport="framed" if framed else None,
        protocol="compact" if compact else None,
    )
    return str(url)


@contextmanager
def connected(url: TableUrl) -> Iterator[happybase.Connection]:
    """Failures inside the block become ClusterErrors: UnreachableError if the connection is at fault."""
    [(host, port)] = url.hosts
    port = port or _USUAL_PORT
    gateway = f"the Thrift gateway at {format_hosts(((host, port),))}"
    transport, protocol = url.transport or "buffered", url.protocol or "binary"
    try:
        with closing(
            happybase.Connection(host, port, _TIMEOUT_MS, transport=transport, protocol=protocol)
        ) as opened:
            yield opened
    except (TTransportException, OSError) as error:
        if getattr(error, "type", None) == TTransportException.NOT_OPEN:
            raise UnreachableError(f"cannot reach {gateway}") from None
        cause = getattr(error, "message", None) or reason(error)
        raise UnreachableError(
            f"{gateway} did not answer with the {transport} transport and the {protocol} protocol "
            f"(?transport=framed&protocol=compact picks others): {cause}"
        ) from None
    except TException as error:
        cause = getattr(error, "message", None) or str(error)
        text = cause.decode(errors="backslashreplace") if isinstance(cause, bytes) else cause
        raise ClusterError(f"{gateway} answered: {one_line(text)}") from None


def refuse(what: str, remedy: str = "use an hbase:// URL") -> NoReturn:
    raise UsageError(f"a Thrift gateway cannot {what}: {remedy}")


class Gateway(Cluster):
    """The part of a `Cluster` that plans a build or a direct load, and direct writes."""

    def __init__(self, url: TableUrl) -> None:
        self.url, self.site = url, Site.load(url.conf)

    def __reduce__(self) -> tuple[Any, ...]:
        return Gateway, (self.url,)

    def close(self) -> None:
        """Each call has a connection of its own."""

    def version(self) -> str:
        return ""

    def setting(self, key: str) -> str | None:
        return self.site.get(key)

    def list_tables(self) -> list[TableName]:
        with connected(self.url) as connection:
            return sorted(TableName.parse(name.decode()) for name in connection.tables())

    def _require(self, table: TableName) -> None:
        if table not in (tables := self.list_tables()):
            raise TableNotFoundError(
                f"the table {table} does not exist{did_you_mean(str(table), map(str, tables))}"
            )

    def is_enabled(self, table: TableName) -> bool:
        self._require(table)
        with connected(self.url) as connection:
            return bool(connection.is_table_enabled(str(table)))

    def describe(self, table: TableName) -> Table:
        self._require(table)
        with connected(self.url) as connection:
            described = connection.table(str(table)).families()
        return Table(
            table, {name.decode(): _family(name.decode(), shown) for name, shown in described.items()}
        )

    def regions(self, table: TableName) -> list[Region]:
        with connected(self.url) as connection:
            listed = connection.table(str(table)).regions()
        regions = (
            Region(table, found["name"], found["start_key"], found["end_key"], None) for found in listed
        )
        return sorted(regions, key=lambda region: region.start_key)

    def scan(
        self,
        table: TableName,
        start: bytes = b"",
        stop: bytes = b"",
        selection: Selection = _NEWEST,
        *,
        raw: bool = False,
        limit: int | None = None,
    ) -> Iterator[Cell]:
        if raw or selection.versions > 1 or selection.time_range:
            refuse("show delete markers, old versions or a range of times")
        columns = [
            column
            for family, qualifiers in selection.columns.items()
            for column in [family + b":" + qualifier for qualifier in qualifiers] or [family]
        ]
        with connected(self.url) as connection:
            rows = connection.table(str(table)).scan(
                start, stop, columns=columns, include_timestamp=True, limit=limit
            )
            for row, found in rows:
                for column, (value, timestamp) in sorted(found.items()):
                    family, _, qualifier = column.partition(b":")
                    yield Cell(row, family, qualifier, timestamp, CellType.PUT, value)

    def send(self, batch: MutationBatch, *, wal: bool) -> None:
        """A call has one timestamp for all of its cells."""
        by_time = defaultdict(list)
        for cell in decode_cells(memoryview(batch)):
            by_time[cell.timestamp].append(cell)
        for _ in pauses(_RECONNECT_SECONDS):
            try:
                with connected(self.url) as connection:
                    table = connection.table(str(self.url.table))
                    for timestamp in sorted(by_time, reverse=True):
                        _send(table.batch(timestamp, wal=wal), by_time[timestamp])
                        del by_time[timestamp]
                return
            except UnreachableError as error:
                failure = error
        raise ClusterError(str(failure))


def rehearse(batch: MutationBatch) -> None:
    if batch.deletes_versions:
        refuse("delete one version of a cell and keep the older ones")


def _send(batch: happybase.Batch, cells: Sequence[Cell]) -> None:
    for cell in cells:
        column = cell.family + b":" + cell.qualifier
        if cell.type == CellType.PUT:
            batch.put(cell.row, {column: cell.value})
        else:
            batch.delete(cell.row, [cell.family if cell.type == CellType.DELETE_FAMILY else column])
    batch.send()


def _family(name: str, shown: dict[str, Any]) -> Family:
    bloom = shown["bloom_filter_type"].decode()
    attributes = {
        "COMPRESSION": shown["compression"].decode(),
        # The gateway does not tell a prefix's length, and a file may have any kind of filter.
        "BLOOMFILTER": "ROW" if bloom.startswith("ROWPREFIX") else bloom,
        "VERSIONS": str(shown["max_versions"]),
        "TTL": str(shown["time_to_live"]),
    }
    return Family(name, attributes)
