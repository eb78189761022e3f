"""`raybulk rowcounter`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from raybulk import _native
from raybulk.errors import UsageError
from raybulk.hbase.model import Selection
from raybulk.hbase.reading.scan import Part, Rows, Scan
from raybulk.hbase.reading.source import plan_parts
from raybulk.hbase.reading.tasks import in_tasks, task_bytes
from raybulk.hbase.url import TableUrl
from raybulk.sources.listing import in_threads
from raybulk.tools.arguments import Arguments, row_range, time_range, whole_number
from raybulk.tools.tool import Outcome, Settings, Work

Range = tuple[bytes, bytes]

# One machine counts a smaller snapshot in seconds, which is not worth starting Ray for.
_SNAPSHOT_BYTES_FOR_RAY = 8 << 30


def translate(arguments: Arguments, settings: Settings) -> Work:
    times = time_range(arguments.option("--starttime"), arguments.option("--endtime"))
    ranges = [_range(text) for text in (arguments.option("--range") or "").split(";") if text]
    expected = whole_number("--expectedCount", arguments.option("--expectedCount"))
    table, *columns = arguments.positional("TABLE [FAMILY[:QUALIFIER]...]", 1, None)
    selection = Selection(_columns(columns), time_range=times)
    return _Count(arguments.table(table), _merged(ranges or [(b"", b"")]), selection, expected)


def _range(text: str) -> Range:
    if text.count(",") != 1:
        raise UsageError(rf"--range takes START,STOP;START,STOP..., not {text!r}; a comma in a key is \x2C")
    return row_range(*text.split(","))


def _columns(names: Iterable[str]) -> dict[bytes, list[bytes]]:
    """As on a Scan, a family replaces the columns of it named before, and a column narrows its family."""
    columns: dict[bytes, list[bytes]] = {}
    for name in names:
        family, _, qualifier = name.encode(errors="surrogateescape").partition(b":")
        columns[family] = [*columns.get(family, ()), qualifier] if qualifier.strip() else []
    return columns


def _merged(ranges: Iterable[Range]) -> list[Range]:
    merged: list[Range] = []
    for start, stop in sorted(ranges):
        if merged and (not merged[-1][1] or start <= merged[-1][1]):
            start, earlier_stop = merged.pop()
            stop = stop and earlier_stop and max(stop, earlier_stop)
        merged.append((start, stop))
    return merged


def _count(part: Part) -> int:
    return sum(map(_native.count_rows, part.read()))


@dataclass(frozen=True)
class _Count:
    url: TableUrl
    ranges: Sequence[Range]
    selection: Selection
    expected: int | None

    def __call__(self) -> Outcome:
        whole = Rows(self.ranges[0][0], self.ranges[-1][1])
        planned = plan_parts(str(self.url), Scan(whole, self.selection, first_cells=True), task_bytes)
        cut = (part.within(Rows(*bounds)) for part in planned for bounds in self.ranges)
        parts = [part for part in cut if part.rows]
        # The servers do the work of counting a live table, so threads are enough to wait for them.
        needs_ray = self.url.snapshot and sum(part.size for part in planned) > _SNAPSHOT_BYTES_FOR_RAY
        rows = sum((in_tasks if needs_ray else in_threads)(_count, parts))
        if self.expected is not None and 0 <= self.expected != rows:
            return Outcome(None, {"ROWS": rows}, 1, f"counted {rows} rows, not the {self.expected} expected")
        return Outcome(None, {"ROWS": rows})
