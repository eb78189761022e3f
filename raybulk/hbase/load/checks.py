"""Checks of a table that come before the heavy work. One that fails raises."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from raybulk.errors import ClusterError, InputError, did_you_mean
from raybulk.hbase.hfile import printable
from raybulk.hbase.load.families import shows_server_settings
from raybulk.hbase.model import Cell, Family, Region, Selection, Table, TableName
from raybulk.hbase.rpc.errors import AccessDeniedError, TableNotFoundError
from raybulk.target import Check
from raybulk.threads import in_threads

if TYPE_CHECKING:
    from raybulk.hbase.client import Cluster
    from raybulk.mapping import ColumnFacts

_REGIONS_SAMPLED = 8
_ROWS_SAMPLED = 50


def find_table(cluster: Cluster, name: TableName, *, may_create: bool) -> Table | None:
    """None for a table that is yet to be made."""
    try:
        return describe_usable(cluster, name)
    except TableNotFoundError as error:
        if may_create:
            return None
        raise TableNotFoundError(f"{error}; --create makes it") from None


def describe_usable(cluster: Cluster, name: TableName) -> Table:
    table = cluster.describe(name)
    if not cluster.is_enabled(name):
        raise ClusterError(f"the table {name} is disabled")
    if (table.setting("READONLY") or "").lower() == "true":
        raise ClusterError(f"the table {name} is read-only")
    return table


def check_families(table: Table, names: Iterable[str], *, by_files: bool = True) -> None:
    if any(".phoenix." in coprocessor for coprocessor in table.coprocessors):
        raise ClusterError(
            f"{table.name} is a Phoenix table: plain cells would bypass its column encoding and its indexes"
        )
    for name in sorted(names):
        if name not in table.families:
            raise ClusterError(
                f"the table {table.name} has no family {name!r}{did_you_mean(name, table.families)}; "
                f"it has {', '.join(sorted(table.families))}, and --create adds one"
            )
        if by_files and table.families[name].is_encrypted:
            raise ClusterError(
                f"the family {name!r} of {table.name} is encrypted, and bulk-loaded files would not be; "
                "use --mode direct"
            )


def check_ttl(families: Iterable[Family], earliest_ms: int, now_ms: int) -> Check:
    for family in families:
        ttl = family.ttl_seconds
        if ttl is not None and not family.min_versions and earliest_ms + ttl * 1000 <= now_ms:
            raise InputError(
                f"the family {family.name!r} keeps cells for {ttl:,} seconds, so those with the timestamp "
                f"{earliest_ms} would expire at once; check the timestamp's unit, or pass --skip-checks ttl"
            )
    return Check("ttl", "no cell has outlived its family's TTL")


def check_replication(cluster: Cluster, families: Iterable[Family]) -> Check:
    replicated = [family.name for family in families if family.is_replicated]
    if not replicated:
        return Check("replication", "no family is replicated")
    enabled = cluster.setting("hbase.replication.bulkload.enabled")
    if enabled is None and not shows_server_settings(cluster):
        return Check("replication", "not checked: the servers' settings are not in HBASE_CONF_DIR")
    if (enabled or "").lower() != "true":
        raise ClusterError(
            f"the family {replicated[0]!r} is replicated, but hbase.replication.bulkload.enabled is off, so "
            "its peers would miss this load; use --mode direct, or pass --skip-checks replication"
        )
    return Check("replication", "bulk loads are replicated")


def check_widths(cluster: Cluster, table: TableName, columns: Sequence[ColumnFacts]) -> Check:
    """Reads the first rows of a few regions: a search for a column that is absent would read them all."""
    by_name = {(column.family.encode(), column.qualifier): column for column in columns}
    try:
        cells = _first_cells(cluster, table, {family for family, _ in by_name})
    except AccessDeniedError:
        return Check("width", "not checked: we may not read the table")
    for cell in cells:
        column = by_name.get((cell.family, cell.qualifier))
        if column and cell.value and len(cell.value) != column.width:
            raise InputError(
                f"the column {column.name!r} would get {column.width}-byte {column.encoding} values, but "
                f"holds {len(cell.value)} bytes in the row {printable(cell.row)}; state its encoding "
                "with `as`, or pass --skip-checks width"
            )
    return Check("width", "fixed-width columns match a sample of the table")


def _first_cells(cluster: Cluster, table: TableName, families: Collection[bytes]) -> list[Cell]:
    selection = Selection(dict.fromkeys(families, ()))

    def first_rows(region: Region) -> list[Cell]:
        return list(cluster.scan(table, region.start_key, region.end_key, selection, limit=_ROWS_SAMPLED))

    regions = cluster.regions(table)
    spaced = regions[:: -(-len(regions) // _REGIONS_SAMPLED)]
    return [cell for cells in in_threads(first_rows, spaced) for cell in cells]
