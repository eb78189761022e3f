"""Asks the table for a sample of what was loaded."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from raybulk.errors import ReadBackError
from raybulk.hbase.load.layout import Layout
from raybulk.hbase.load.samples import Finding, Sample, look_up
from raybulk.hbase.model import TableName
from raybulk.hbase.rpc.errors import AccessDeniedError
from raybulk.threads import in_threads

if TYPE_CHECKING:
    from raybulk.hbase.client import Cluster

READ_BACK_CELLS = 64
_CLOCK_SKEW_MS = 30_000  # the most that HBase allows among its own servers
_THREADS = 4


def read_back(cluster: Cluster, name: TableName, layout: Layout, samples: Sequence[Sample]) -> dict[str, Any]:
    """Counts of each verdict. Raises ReadBackError for a miss that the load's user would not expect."""
    count = min(READ_BACK_CELLS, len(samples))
    chosen = [samples[index * len(samples) // count] for index in range(count)]
    shares = [chosen[part * count // _THREADS : (part + 1) * count // _THREADS] for part in range(_THREADS)]
    table = cluster.describe(name)
    try:
        answers = in_threads(lambda share: look_up(cluster, table, share), shares)
    except AccessDeniedError:
        return {"cells": 0, "skipped": "we may not read the table"}
    findings = [finding for answer in answers for finding in answer]
    if wrong := [finding for finding in findings if not _is_expected(finding, layout)]:
        raise ReadBackError(
            f"the files were loaded, but {name} does not return {len(wrong)} of {count} sampled cells: "
            f"{wrong[0]}"
        )
    summary: dict[str, Any] = {"cells": count, "found": 0}
    summary |= Counter(finding.verdict.value for finding in findings)
    if hidden := [finding for finding in findings if finding.hidden_at is not None]:
        summary["example"] = str(hidden[0])
    return summary


def _is_expected(finding: Finding, layout: Layout) -> bool:
    """A live table takes writes during a load, and cells with times of their own may be old versions."""
    if finding.hidden_at is None:
        return not finding.is_wrong
    earliest, latest = layout.time_range or (0, 0)
    now = time.time() * 1000 + _CLOCK_SKEW_MS
    if earliest == latest:
        return layout.started_ms <= finding.hidden_at <= now
    return finding.hidden_at <= max(latest, now)
