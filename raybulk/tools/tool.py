"""What the tools share. Each one's `translate` checks its arguments and returns the work to do."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import raybulk

if TYPE_CHECKING:
    from raybulk.hbase.url import TableUrl
    from raybulk.run.report import Report
    from raybulk.tools.arguments import Arguments

Settings = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    report: Report | None
    counters: Mapping[str, int] = field(default_factory=dict)  # under HBase's names, which scripts look for
    exit_code: int = 0
    complaint: str | None = None


Work = Callable[[], Outcome]


def write_settings(arguments: Arguments) -> Settings:
    """For every tool that writes cells. To HBase's tools, an empty input is no error."""
    prefix = "hbase.mapreduce.hfileoutputformat"
    arguments.ignore(*(f"{prefix}.{name}" for name in ("blocksize", "compression", "datablock.encoding")))
    arguments.ignore("hfile.compression", "hbase.hregion.max.filesize", "hbase.bulkload.locality.sensitive.enabled")
    largest_cell = arguments.number("hbase.client.keyvalue.maxsize")
    if largest_cell is not None and largest_cell <= 0:  # no limit
        largest_cell = 2**31 - 1
    return {"min_rows": 0, "max_cell_size": largest_cell}


def load_or_build(source: str, table: TableUrl, output: str | None, settings: Settings) -> Report:
    """Without a folder for files, HBase's tools send Puts, which need no access to the file system."""
    if output:
        return raybulk.build(source, output, **{"to": str(table), **settings})
    return raybulk.load(source, str(table), **{"mode": "direct", **settings})
