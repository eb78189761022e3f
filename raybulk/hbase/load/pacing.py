"""Keeps a load from filling a store to the point where the server holds back writes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from raybulk.hbase.load.ledger import Staged
from raybulk.hbase.model import Table

if TYPE_CHECKING:
    from raybulk.hbase.client import Cluster

_BLOCKING_FILES = "hbase.hstore.blockingStoreFiles"


def store_limits(cluster: Cluster, table: Table, stated: int | None) -> dict[str, int]:
    """The most files to leave in each family's stores. Without compactions, a server stalls nothing."""
    if stated:
        return dict.fromkeys(table.families, stated)
    if (table.setting("COMPACTION_ENABLED") or "").lower() == "false":
        return {}
    blocking = table.setting(_BLOCKING_FILES) or cluster.setting(_BLOCKING_FILES) or 16
    return {
        name: max(2, int(family.setting(_BLOCKING_FILES) or blocking) - 1)
        for name, family in table.families.items()
    }


def next_batch(files: Sequence[Staged], held: Mapping[str, int], limits: Mapping[str, int]) -> list[Staged]:
    """As many of a region's files as its stores have room for. Files that share rows go together."""
    # The call first flushes the region, which may add a file to each store.
    room = {
        family: max(limit - held.get(family, 0) - 1, held.get(family, 0) <= 1)
        for family, limit in limits.items()
    }
    ordered = sorted(files, key=lambda staged: staged.file.first_key)
    taken: Counter[str] = Counter()
    whole, last_key = 0, b""
    for index, staged in enumerate(ordered):
        if staged.file.first_key > last_key:
            whole = index
        last_key = max(last_key, staged.file.last_key)
        taken[staged.file.family] += 1
        if taken[staged.file.family] > room.get(staged.file.family, len(files)):
            # Where not even the first group fits, waiting may never make room for all of it.
            return ordered[: whole or (index if room[staged.file.family] else 0)]
    return ordered
