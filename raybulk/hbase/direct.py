"""An HBase table that takes Puts and Deletes in place of files."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from raybulk.errors import UsageError
from raybulk.hbase.client import Cluster
from raybulk.hbase.senders import Senders, send_by_rpc, send_nothing
from raybulk.hbase.target import HBaseTarget
from raybulk.target import Check, WriterFactory

if TYPE_CHECKING:
    from raybulk._native import MutationBatch
    from raybulk.mapping import CellFacts
    from raybulk.run.folder import RunFolder
    from raybulk.run.manifest import Manifest


class DirectTarget(HBaseTarget):
    _has_created = False

    def plan(self) -> list[Check]:
        if self._job.replace:
            raise UsageError("replace swaps in a table of files, and does not apply to mode = direct")
        return [*super().plan(), Check("mode", "direct writes: a failure leaves a part of the rows written")]

    def writers(self, facts: CellFacts) -> WriterFactory:
        return Senders(self._cell_layout(facts), send_nothing, is_rehearsal=True)

    def senders(self, facts: CellFacts, writers: int) -> WriterFactory:
        self._has_created = self.ensure_table(self.layout())
        limit = self._job.rate_limit
        return Senders(self._cell_layout(facts), self._sending(facts), limit and limit / writers)

    def layout(self) -> dict[str, Any]:
        return {**super().layout(), "created": self._has_created}

    def commit(self, run: RunFolder, manifest: Manifest, advance: Callable[[int], None]) -> dict[str, Any]:
        # An input with no rows had no senders to make the table.
        created = manifest.layout["created"] or self.ensure_table(manifest.layout)
        return {"table": str(self._name), "table_created": created}

    def read_back(self, run: RunFolder, manifest: Manifest) -> dict[str, Any]:
        return {"read_back": {"cells": 0, "skipped": "the servers acknowledged each write"}}

    def abort(self, run: RunFolder, manifest: Manifest | None) -> None:
        """Nothing waits with the servers."""

    def _cell_layout(self, facts: CellFacts) -> str:
        self._plan.need_families(self.format.families_in(facts))
        return self.format.layout(facts, sorted(self.table.families))

    def _sending(self, facts: CellFacts) -> Callable[[MutationBatch], None]:
        cluster = Cluster(self.cluster.url, tags=True, site=self.cluster.site) if facts.tags else self.cluster
        return partial(send_by_rpc, cluster, self._job.durability)
