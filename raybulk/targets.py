"""Picks the database that a job writes to."""

from __future__ import annotations

from typing import TYPE_CHECKING

from raybulk.errors import UsageError
from raybulk.job.cassandra import Cassandra

if TYPE_CHECKING:
    from raybulk.hbase.target import HBaseTarget
    from raybulk.job.job import Job
    from raybulk.target import Target


def target_for(job: Job, started_ms: int) -> Target:
    from raybulk.cassandra.access import is_cassandra_url

    if is_cassandra_url(job.to) if job.to else job.create_table:
        from raybulk.cassandra.target import CassandraTarget

        return CassandraTarget(job, started_ms)
    for name in sorted(job.model_fields_set & Cassandra.model_fields.keys()):
        raise UsageError(f"{name} applies to Cassandra: give a cassandra:// URL, or create_table")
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
