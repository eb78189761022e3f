"""An HBase table behind a Thrift gateway: its regions for a build, or direct writes."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from raybulk.hbase.direct import DirectTarget
from raybulk.hbase.senders import Senders
from raybulk.hbase.target import HBaseTarget
from raybulk.hbase.thrift import Gateway, refuse, rehearse
from raybulk.hbase.url import TableUrl
from raybulk.target import Check, WriterFactory

if TYPE_CHECKING:
    from raybulk._native import MutationBatch
    from raybulk.mapping import CellFacts


class ThriftLayoutTarget(HBaseTarget):
    @cached_property
    def cluster(self) -> Gateway:
        job = self._job
        if job.mode == "files" and not job.output:
            refuse("bulk load", "load with --mode direct, or use an hbase:// URL")
        if job.create:
            refuse("make a table with regions and settings", "make it first, or use an hbase:// URL")
        if job.durability not in ("default", "skip_wal"):
            refuse(f"write with durability = {job.durability}")
        assert self._url
        url = TableUrl.parse(self._url)
        url.require_live()
        return Gateway(url)

    def plan(self) -> list[Check]:
        unknown = "it does not show a family's encoding, block size or encryption, nor coprocessors"
        return [*super().plan(), Check("gateway", unknown)]


class ThriftDirectTarget(DirectTarget, ThriftLayoutTarget):
    def check_facts(self, facts: CellFacts) -> list[Check]:
        if facts.tags:
            refuse("be given a cell's TTL or tags by happybase")
        return super().check_facts(facts)

    def writers(self, facts: CellFacts) -> WriterFactory:
        return Senders(self._cell_layout(facts), rehearse, is_rehearsal=True)

    def _sending(self, facts: CellFacts) -> Callable[[MutationBatch], None]:
        return partial(self.cluster.send, wal=self._job.durability != "skip_wal")
