"""What the tools share. Each one's `translate` checks its arguments and returns the work to do."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from keyword import iskeyword
from typing import TYPE_CHECKING, Any

import raybulk
from raybulk.tools.arguments import LATEST, Arguments, row_range, time_range, whole_number

if TYPE_CHECKING:
    from raybulk.hbase.url import TableUrl
    from raybulk.run.report import Report

Settings = dict[str, Any]
Bounds = tuple[str | None, str | None]


@dataclass(frozen=True)
class Outcome:
    report: Report | None
    counters: Mapping[str, int] = field(default_factory=dict)  # under HBase's names, which scripts look for
    exit_code: int = 0
    complaint: str | None = None


Work = Callable[[], Outcome]


def prepare(tool: str, words: Sequence[str], settings: Settings) -> tuple[Work, list[str]]:
    """The work that a command line asks for, and the options that go unused. `settings` are raybulk's own."""
    arguments = Arguments(words)
    work = import_module(f"raybulk.tools.{tool}{'_' * iskeyword(tool)}").translate(arguments, settings)
    return work, arguments.unused()


def write_settings(arguments: Arguments) -> Settings:
    """For every tool that writes cells. To HBase's tools, an empty input is no error."""
    prefix = "hbase.mapreduce.hfileoutputformat"
    arguments.ignore(*(f"{prefix}.{name}" for name in ("blocksize", "compression", "datablock.encoding")))
    arguments.ignore(
        "hfile.compression", "hbase.hregion.max.filesize", "hbase.bulkload.locality.sensitive.enabled"
    )
    largest_cell = arguments.number("hbase.client.keyvalue.maxsize")
    if largest_cell is not None and largest_cell <= 0:  # no limit
        largest_cell = 2**31 - 1
    return {"min_rows": 0, "max_cell_size": largest_cell}


def load_or_build(source: str, table: TableUrl, output: str | None, settings: Settings) -> Report:
    """Without a folder for files, HBase's tools send Puts, which need no access to the file system."""
    if output:
        return raybulk.build(source, output, **{"to": str(table), **settings})
    return raybulk.load(source, str(table), **{"mode": "direct", **settings})


def scan_settings(rows: Bounds, times: Bounds, versions: str | None, families: Sequence[str]) -> Settings:
    """HBase's tools read only the newest version unless told."""
    (start_row, stop_row), (start_time, end_time) = row_range(*rows), time_range(*times)
    count = whole_number("the number of versions", versions)
    return {
        "start_row": start_row,
        "stop_row": stop_row,
        "start_time": start_time or None,
        "end_time": end_time if end_time < LATEST else None,
        "versions": 1 if count is None or count < 0 else count,
        "select": families or None,
    }
