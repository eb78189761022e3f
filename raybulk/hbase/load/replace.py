"""A full refresh: the files go into a new table, which takes the old one's name through snapshots."""

from __future__ import annotations

import shlex
import time
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from raybulk.errors import ClusterError, InputError, PartialLoadError, RaybulkError
from raybulk.hbase import hfile
from raybulk.hbase.load.ledger import Ledger
from raybulk.hbase.model import Region, Table, TableName
from raybulk.hbase.rpc.retry import pauses
from raybulk.target import Check
from raybulk.threads import in_threads

if TYPE_CHECKING:
    from raybulk.hbase.client import Cluster

_MARK = "raybulk.run"
_CLONE_SECONDS = 600


def check_replaceable(cluster: Cluster, table: Table, skipped: tuple[str, ...]) -> Check:
    cluster.require_right_to_replace(table.name)
    if "replication" not in skipped and any(family.is_replicated for family in table.families.values()):
        raise ClusterError(
            f"{table.name} is replicated, and its peers would keep the old rows; "
            "pass --skip-checks replication to replace it on this cluster alone"
        )
    if "grants" not in skipped and "AccessController" in cluster.master_coprocessors():
        raise ClusterError(
            f"replacing {table.name} drops the grants on the table itself (those on its namespace stay); "
            "pass --skip-checks grants, and grant them again afterwards"
        )
    return Check("replace", f"{table.name} is kept as a snapshot")


def count_rows(cluster: Cluster, table: TableName) -> int:
    def count(region: Region) -> int:
        blocks = cluster.scan_blocks(table, region.start_key, region.end_key, first_cells=True)
        return sum(hfile.summarize_cell_block(block).rows for block in blocks)

    return sum(in_threads(count, cluster.regions(table)))


def check_shrinkage(cluster: Cluster, table: TableName, side: TableName, max_shrink: float) -> None:
    if max_shrink == 1:
        return
    old_rows, new_rows = count_rows(cluster, table), count_rows(cluster, side)
    if old_rows - new_rows > max_shrink * old_rows:
        raise InputError(
            f"{table} would shrink from {old_rows:,} rows to {new_rows:,}, by more than {max_shrink:.0%}; "
            f"it is untouched, and the new rows are in {side} until the run is aborted. "
            "If that is meant, load again with a greater --max-shrink"
        )


def _snapshot_name(table: TableName, label: str) -> str:
    return f"{str(table).replace(':', '_')}-{label}"


def side_table(table: TableName, run_id: str) -> TableName:
    return TableName(table.namespace, f"{table.qualifier}-new-{run_id}")


def marked(table: Table, run_id: str) -> Table:
    """So that the run can tell its own table from any other of that name."""
    return replace(table, configuration={**table.configuration, _MARK: run_id})


class Swap:
    """Every step can be repeated, and is journalled once it is done."""

    def __init__(self, cluster: Cluster, table: TableName, run_id: str, ledger: Ledger) -> None:
        self._cluster, self._table, self._ledger = cluster, table, ledger
        self._run_id = run_id
        self._side = side_table(table, run_id)
        self._old, self._new = (_snapshot_name(table, f"{age}-{run_id}") for age in ("before", "new"))

    @property
    def has_begun(self) -> bool:
        return "swap-begun" in self._ledger.steps

    def finish(self) -> dict[str, Any]:
        if "swap-undone" in self._ledger.steps:
            raise ClusterError(f"this run was aborted, and {self._table} has its old rows")
        if not self.has_begun:
            self._snapshot(self._new, self._side)
            self._ledger.record("swap-begun")
        steps = {
            "swap-dropped": self._drop_old,
            "swap-cloned": self._clone_new,
            "swap-done": self._drop_new,
        }
        try:
            for step, take in steps.items():
                if step not in self._ledger.steps:
                    take()
                    self._ledger.record(step)
        except RaybulkError as error:
            raise PartialLoadError(
                f"{error}; {self._table} may be offline until the run is resumed"
            ) from error
        url = replace(self._cluster.url, table=self._table, snapshot=self._old)
        return {"snapshot": self._old, "rollback": f"raybulk rollback {shlex.quote(str(url))}"}

    def undo(self) -> None:
        """Brings the old table back, unless the new one already has its name."""
        cluster = self._cluster
        if self.has_begun and not self._is_replaced():
            self._ledger.record("swap-undone")
            if cluster.exists(self._table):
                cluster.admin.enable(self._table)
            else:
                cluster.admin.clone_snapshot(self._old, self._table)
        self._drop_new()

    def _drop_old(self) -> None:
        cluster, admin = self._cluster, self._cluster.admin
        if not cluster.exists(self._table):
            return
        # Someone who enabled the table after an interruption may have written to it.
        if cluster.is_enabled(self._table) and self._old in admin.list_snapshots():
            admin.delete_snapshot(self._old)
        admin.disable(self._table)
        self._snapshot(self._old, self._table)
        admin.delete_table(self._table)

    def _clone_new(self) -> None:
        if not self._cluster.exists(self._table):
            self._cluster.admin.clone_snapshot(self._new, self._table)
        if not self._is_replaced():
            raise ClusterError(f"someone else made {self._table} during the swap; drop it")

    def _is_replaced(self) -> bool:
        cluster = self._cluster
        if not cluster.exists(self._table) or cluster.describe(self._table).setting(_MARK) != self._run_id:
            return False
        # A clone that an interrupted process began still needs its snapshot.
        if not any(cluster.is_enabled(self._table) for _ in pauses(_CLONE_SECONDS)):
            raise ClusterError(f"the new {self._table} is not enabled")
        return True

    def _drop_new(self) -> None:
        self._drop(self._side)
        if self._new in self._cluster.admin.list_snapshots():
            self._cluster.admin.delete_snapshot(self._new)

    def _snapshot(self, name: str, table: TableName) -> None:
        if name not in self._cluster.admin.list_snapshots():
            self._cluster.admin.snapshot(name, table)

    def _drop(self, table: TableName) -> None:
        if self._cluster.exists(table):
            self._cluster.admin.delete_table(table)


def roll_back(cluster: Cluster, table: TableName, snapshot: str) -> str | None:
    """Restores the snapshot. Returns the name of a new one, of what the table held until then."""
    admin, taken_of = cluster.admin, cluster.admin.list_snapshots().get(snapshot)
    if taken_of != table:
        raise ClusterError(f"{table} has no snapshot named {snapshot!r}")
    if not cluster.exists(table):
        admin.clone_snapshot(snapshot, table)
        return None
    kept = _snapshot_name(table, f"before-rollback-{time.time_ns() // 1_000_000}")
    admin.disable(table)
    try:
        admin.snapshot(kept, table)
        admin.restore_snapshot(snapshot)
    finally:
        admin.enable(table)
    return kept
