"""What a manifest keeps of the table, and making a table from that."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from raybulk.hbase.model import Family, Table, TableName
from raybulk.hbase.rpc.errors import RemoteError

if TYPE_CHECKING:
    from raybulk.hbase.client import Cluster

_REGION_BYTES = 4 << 30  # well under the 10 GiB at which a region splits
_SMALLEST_REGION_BYTES = 64 << 20
_REGIONS_PER_SERVER = 4


@dataclass(frozen=True)
class Layout:
    table: Table  # as it is, or as it is to be made
    splits: Sequence[bytes]
    time_range: tuple[int, int] | None  # of the cells, both ends included
    started_ms: int  # a cell with a later timestamp was written after ours were read
    staging: str | None  # the folder that holds each run's own
    replaces: bool  # whether the cells are to take the place of an existing table's

    def to_json(self) -> dict[str, Any]:
        table = {**asdict(self.table), "name": str(self.table.name)}
        return {**vars(self), "table": table, "splits": [key.hex() for key in self.splits]}

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Layout:
        table, times = document["table"], document["time_range"]
        families = {name: Family(**family) for name, family in table["families"].items()}
        return cls(
            Table(TableName.parse(table["name"]), families, table["attributes"], table["configuration"]),
            [bytes.fromhex(key) for key in document["splits"]],
            (times[0], times[1]) if times else None,
            document["started_ms"],
            document["staging"],
            document["replaces"],
        )


def region_count(total_bytes: int, servers: int) -> int:
    """Enough to keep every server busy, unless that would make tiny regions."""
    spread = min(_REGIONS_PER_SERVER * servers, total_bytes // _SMALLEST_REGION_BYTES)
    return max(1, spread, -(-total_bytes // _REGION_BYTES))


def even_splits(rows: Sequence[bytes], regions: int) -> list[bytes]:
    """`rows` are in order, and each stands for the same share. Few distinct rows give fewer regions."""
    if not rows:
        return []
    return sorted({rows[len(rows) * part // regions] for part in range(1, regions)} - {rows[0], b""})


def make_table(cluster: Cluster, name: TableName, layout: Layout, families: Collection[str]) -> bool:
    """Makes the table, or adds those of `families` that it lacks. Returns whether it made the table."""
    if cluster.exists(name):
        table = cluster.describe(name)
        if missing := {family: layout.table.families[family] for family in {*families} - {*table.families}}:
            cluster.admin.modify_table(replace(table, families={**table.families, **missing}))
        return False
    table = replace(layout.table, name=name)
    try:
        cluster.admin.create_table(table, layout.splits)
    except RemoteError as error:
        if error.java_class != "NamespaceNotFoundException":
            raise
        cluster.admin.create_namespace(name.namespace)
        cluster.admin.create_table(table, layout.splits)
    return True
