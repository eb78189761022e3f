"""`raybulk importtsv`. The lines themselves are read as ImportTsv reads them by `format = "importtsv"`."""

from __future__ import annotations

import sys
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from raybulk.errors import UsageError
from raybulk.hbase.client import Cluster
from raybulk.hbase.hfile import printable
from raybulk.hbase.model import Family, Table
from raybulk.hbase.url import TableUrl
from raybulk.sources.listing import list_files
from raybulk.storage import storage_for
from raybulk.tools.arguments import Arguments
from raybulk.tools.tool import Outcome, Settings, Work, load_or_build, write_settings

if TYPE_CHECKING:
    from raybulk.run.report import Report

SKIPPED_UNASKED = 3
_KEY, _TIMESTAMP, _TTL = "HBASE_ROW_KEY", "HBASE_TS_KEY", "HBASE_CELL_TTL"
_SPECIAL = (_KEY, _TIMESTAMP, _TTL, "HBASE_ATTRIBUTES_KEY")
_MAPPER = "org.apache.hadoop.hbase.mapreduce.TsvImporterMapper"
_TEXT_MAPPER = "org.apache.hadoop.hbase.mapreduce.TsvImporterTextMapper"
_SKIP_EMPTY = "importtsv.skip.empty.columns"


def translate(arguments: Arguments, settings: Settings) -> Work:
    table, source = arguments.positional("-Dimporttsv.columns=A,B,C TABLE INPUT", 2, 2)
    mapper = arguments.text("importtsv.mapper.class")
    if mapper not in (None, _MAPPER, _TEXT_MAPPER):
        arguments.refuse(
            "importtsv.mapper.class",
            "raybulk runs no Java; write the mapper as a Python function, for "
            "`raybulk load --format lines --map module:function`",
        )
    if mapper == _TEXT_MAPPER:  # its reducer keeps empty fields regardless
        arguments.ignore(_SKIP_EMPTY)
    arguments.refuse("credentials_location", "log in with kinit, or set HADOOP_TOKEN_FILE_LOCATION")
    arguments.ignore("attributes.seperator")
    skip_bad_lines = arguments.choice("importtsv.skip.bad.lines", "true", "false")
    timestamp = arguments.number("importtsv.timestamp")
    translated = {
        "format": "importtsv",
        "separator": _separator(arguments.text("importtsv.separator")),
        "null_markers": [""] if arguments.flag(_SKIP_EMPTY) and mapper != _TEXT_MAPPER else None,
        "timestamp": None if timestamp is None else {"value": timestamp, "unit": "ms"},
        "duplicates": "last",
        "max_errors": 0 if skip_bad_lines == "false" else "100%",
        "dry_run": arguments.flag("importtsv.dry.run"),
        **_mapping(arguments.text("importtsv.columns")),
        **write_settings(arguments),
    }
    output = arguments.text("importtsv.bulk.output")
    return _Import(
        source=arguments.path(source),
        url=arguments.table(table),
        output=output and arguments.path(output),
        settings={**translated, **settings},
        create_table=arguments.choice("create.table", "yes", "no") != "no",
        any_family=arguments.flag("no.strict"),
        skipping_was_asked=skip_bad_lines == "true",
        log_bad_lines=arguments.flag("importtsv.log.bad.lines"),
    )


def _separator(separator: str | None) -> str | None:
    if separator is not None and (len(separator) != 1 or not separator.isascii()):
        raise UsageError(f"-Dimporttsv.separator must be a single byte, not {separator!r}")
    return separator


def _mapping(specification: str | None) -> Settings:
    if not specification:
        raise UsageError(f"name the columns, as in -Dimporttsv.columns={_KEY},f:a,f:b")
    names = [name.strip() for name in specification.split(",")]
    if "HBASE_CELL_VISIBILITY" in names:
        raise UsageError("HBASE_CELL_VISIBILITY cannot apply: raybulk does not write visibility labels")
    if _KEY not in names:
        raise UsageError(f"one of -Dimporttsv.columns must be {_KEY}")
    names = [name if name in _SPECIAL or ":" in name else f"{name}:" for name in names]
    for name, uses in Counter(names).items():
        if uses > 1:
            raise UsageError(f"-Dimporttsv.columns names {name!r} {uses} times")
    columns = {_escaped(name): name for name in names if name not in _SPECIAL}
    if not columns:
        raise UsageError(f"-Dimporttsv.columns needs a column besides {', '.join(names)}")
    mapping: Settings = {"names": names, "key": _KEY, "columns": columns}
    for setting, name in (("timestamp", _TIMESTAMP), ("ttl", _TTL)):
        if name in names:
            mapping[setting] = {"field": name, "unit": "ms"}
    return mapping


def _escaped(column: str) -> str:
    """A qualifier of ImportTsv's has no escapes and no wildcard."""
    family, _, qualifier = column.partition(":")
    return f"{family}:" + qualifier.replace("\\", r"\x5C").replace("*", r"\x2A")


@dataclass(frozen=True)
class _Import:
    source: str
    url: TableUrl
    output: str | None
    settings: Settings
    create_table: bool
    any_family: bool
    skipping_was_asked: bool
    log_bad_lines: bool

    def __call__(self) -> Outcome:
        for_files = self._prepare_table() if self.output else {}
        report = load_or_build(self.source, self.url, self.output, {**self.settings, **for_files})
        if self.log_bad_lines:
            _print_bad_lines(report)
        counters = {"Bad Lines": report.rows_rejected}
        if not report.rows_rejected or self.skipping_was_asked:
            return Outcome(report, counters)
        complaint = (
            "bad lines were skipped; -Dimporttsv.skip.bad.lines=true allows that, and =false forbids it"
        )
        return Outcome(report, counters, SKIPPED_UNASKED, complaint)

    def _prepare_table(self) -> Settings:
        """Makes a missing table as ImportTsv does: at once, with one region and default families."""
        name, families = self.url.table, {column.partition(":")[0] for column in self.settings["columns"]}
        with Cluster(self.url) as cluster:
            if self.create_table and not cluster.exists(name):
                if self.settings["dry_run"]:
                    return {"create": True}
                list_files([self.source])  # a mistyped input should leave no table behind
                cluster.admin.create_table(Table(name, {family: Family(family) for family in families}), [])
            if self.any_family and not families <= cluster.describe(name).families.keys():
                splits = [region.start_key for region in cluster.regions(name)[1:]]
                return {"to": None, "splits": splits or None, "regions": None if splits else 1}
        return {}


def _print_bad_lines(report: Report) -> None:
    for url in report.reject_files:
        with storage_for(url).open(url) as file:
            for line in file:
                print(printable(line.rstrip(b"\r\n")), file=sys.stderr)
