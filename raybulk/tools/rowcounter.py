"""`raybulk rowcounter`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from raybulk import _native
from raybulk.errors import UsageError
from raybulk.hbase.client import Cluster
from raybulk.hbase.model import Selection
from raybulk.hbase.reading.scan import Part, Rows, Scan
from raybulk.hbase.reading.source import plan_parts
from raybulk.hbase.reading.tasks import BYTES_WORTH_RAY, in_tasks, task_bytes
from raybulk.hbase.url import TableUrl
from raybulk.threads import in_threads
from raybulk.tools.arguments import Arguments, row_range, time_range, whole_number
from raybulk.tools.tool import Outcome, Settings, Work

_SCANS_PER_SERVER = 4
_MOST_SCANS = 128


def translate(arguments: Arguments, settings: Settings) -> Work:
    times = time_range(arguments.option("--starttime"), arguments.option("--endtime"))
    ranges = [_range(text) for text in (arguments.option("--range") or "").split(";") if text]
    expected = whole_number("--expectedCount", arguments.option("--expectedCount"))
    table, *columns = arguments.positional("TABLE [FAMILY[:QUALIFIER]...]", 1, None)
    selection = Selection(_columns(columns), time_range=times)
    return _Count(arguments.table(table), Rows.union(ranges or [Rows()]), selection, expected)


def _range(text: str) -> Rows:
    if text.count(",") != 1:
        raise UsageError(rf"--range takes START,STOP;START,STOP..., not {text!r}; a comma in a key is \x2C")
    return Rows(*row_range(*text.split(",")))


def _columns(names: Iterable[str]) -> dict[bytes, list[bytes]]:
    """As on a Scan, a family replaces the columns of it named before, and a column narrows its family."""
    columns: dict[bytes, list[bytes]] = {}
    for name in names:
        family, _, qualifier = name.encode(errors="surrogateescape").partition(b":")
        columns[family] = [*columns.get(family, ()), qualifier] if qualifier.strip() else []
    return columns


def _count(part: Part) -> int:
    return sum(map(_native.count_rows, part.read()))


@dataclass(frozen=True)
class _Count:
    url: TableUrl
    ranges: Sequence[Rows]
    selection: Selection
    expected: int | None

    def __call__(self) -> Outcome:
        whole = Rows(self.ranges[0].start, self.ranges[-1].stop)
        planned = plan_parts(str(self.url), Scan(whole, self.selection, first_cells=True), task_bytes)
        cut = (part.within(rows) for part in planned for rows in self.ranges)
        parts = [part for part in cut if part.rows]
        if self.url.snapshot and sum(part.size for part in planned) > BYTES_WORTH_RAY:
            rows = sum(in_tasks(_count, parts))
        else:
            rows = sum(in_threads(_count, parts, self._threads()))
        if self.expected is not None and 0 <= self.expected != rows:
            return Outcome(None, {"ROWS": rows}, 1, f"counted {rows} rows, not the {self.expected} expected")
        return Outcome(None, {"ROWS": rows})

    def _threads(self) -> int:
        """The servers do the work of counting a live table, so threads are enough to wait for them."""
        if self.url.snapshot or self.url.thrift:
            return max(_SCANS_PER_SERVER, os.cpu_count() or 1)
        with Cluster(self.url) as cluster:
            servers = {region.server for region in cluster.regions(self.url.table)}
        return min(_MOST_SCANS, _SCANS_PER_SERVER * len(servers))
