"""`raybulk rowcounter`. The servers do the work, so it needs threads and not Ray."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from raybulk.errors import UsageError
from raybulk.hbase.client import Cluster
from raybulk.hbase.hfile import summarize_cell_block
from raybulk.hbase.model import Selection
from raybulk.hbase.url import TableUrl
from raybulk.sources.listing import in_threads
from raybulk.tools.arguments import Arguments, row_range, time_range, whole_number
from raybulk.tools.tool import Outcome, Settings, Work

Range = tuple[bytes, bytes]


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


@dataclass(frozen=True)
class _Count:
    url: TableUrl
    ranges: Sequence[Range]
    selection: Selection
    expected: int | None

    def __call__(self) -> Outcome:
        with Cluster(self.url) as cluster:

            def count(part: Range) -> int:
                blocks = cluster.scan_blocks(self.url.table, *part, self.selection, first_cells=True)
                return sum(summarize_cell_block(block).rows for block in blocks)

            parts = [
                (max(start, region.start_key), min(filter(None, (stop, region.end_key)), default=b""))
                for region in cluster.regions(self.url.table)
                for start, stop in self.ranges
            ]
            rows = sum(
                in_threads(count, [(start, stop) for start, stop in parts if not stop or start < stop])
            )
        if self.expected is not None and 0 <= self.expected != rows:
            return Outcome(None, {"ROWS": rows}, 1, f"counted {rows} rows, not the {self.expected} expected")
        return Outcome(None, {"ROWS": rows})
