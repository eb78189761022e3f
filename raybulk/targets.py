"""Picks the database that a job writes to."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from raybulk.job.job import Job
    from raybulk.target import Target


def target_for(job: Job, started_ms: int) -> Target:
    from raybulk.hbase.target import HBaseTarget

    return HBaseTarget(job, started_ms)
