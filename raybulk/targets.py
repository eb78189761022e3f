"""Picks the database that a job writes to."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from raybulk.hbase.target import HBaseTarget
    from raybulk.job.job import Job
    from raybulk.target import Target


def target_for(job: Job, started_ms: int) -> Target:
    kind = _hbase_target(job)
    if job.tables:
        from raybulk.hbase.several import SeveralTables

        return SeveralTables(job, started_ms, kind)
    return kind(job, started_ms)


def _hbase_target(job: Job) -> type[HBaseTarget]:
    if (job.to or "").lower().startswith("hbase+thrift://"):
        from raybulk.hbase.thrift_target import ThriftDirectTarget, ThriftLayoutTarget

        return ThriftDirectTarget if job.mode == "direct" else ThriftLayoutTarget
    from raybulk.hbase.direct import DirectTarget
    from raybulk.hbase.target import HBaseTarget

    return DirectTarget if job.mode == "direct" else HBaseTarget
