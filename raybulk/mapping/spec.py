"""A job's mapping settings, checked against each other and made plain enough for workers."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from raybulk import _native
from raybulk.errors import UsageError
from raybulk.hbase.model import TableName

if TYPE_CHECKING:
    from raybulk.job.cells import Cells

# A settings model as the job file spells it, with only what was stated.
Stated = dict[str, Any]

CELL_FIELDS = ("family", "qualifier", "value")
OPTIONAL_CELL_FIELDS = ("timestamp", "type", "tags")
_MOST_TABLES = 256
_CENTURY_MS = 100 * 365 * 86_400_000
_LIKELY_SECONDS = range(10**9, 10**10)  # as seconds, the years 2001 to 2286
_NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_CONSTANT_ENCODINGS = {bool: "boolean", int: "long", float: "double", str: "text"}
# HBase's rule, less the bytes that would not survive as a folder's name.
_FAMILY_NAME = re.compile(r"(?!recovered\.edits\Z)[^\x00-\x1f\x7f-\x9f:\\/.][^\x00-\x1f\x7f-\x9f:\\/]*")


@dataclass(frozen=True)
class ColumnSpec:
    name: str
    family: str
    qualifier: bytes  # of a computed qualifier, the text before it
    stated: Stated
    ttl_ms: int | None = None

    @property
    def is_computed(self) -> bool:
        return "map" in self.stated or "qualifier" in self.stated


@dataclass(frozen=True)
class Spec:
    stated: Stated
    key: list[Stated]
    columns: list[ColumnSpec]
    timestamp_ms: int
    latest_bare_timestamp_ms: int
    ttl_ms: int | None
    keep: str
    max_cell_size: int
    # For a job with several tables: the field that picks one, their names, and each value's number.
    table_field: str | None = None
    tables: tuple[str, ...] = ()
    table_numbers: tuple[tuple[str, int], ...] = ()

    @property
    def family(self) -> str | None:
        return self.stated.get("family")

    @property
    def cell_records(self) -> bool:
        return "cell_records" in self.stated

    @property
    def by_cell(self) -> bool:
        """Whether single cells are shuffled, because one row may have more than fit in memory."""
        return self.cell_records or any("qualifier" in column.stated for column in self.columns)

    @property
    def operation(self) -> str:
        return str(self.section("operation").get("value", "put"))

    @property
    def families(self) -> tuple[str, ...]:
        named = {column.family for column in self.columns}
        return tuple(sorted(named | {self.family} if self.family else named))

    def section(self, name: str) -> Stated:
        section: Stated = self.stated.get(name, {})
        return section

    def used_fields(self) -> list[str]:
        """The fields that do not become columns of the default family."""
        parts = [*self.key, *(part for column in self.columns for part in column.stated.get("qualifier", ()))]
        sections = map(self.section, ("timestamp", "ttl", "operation"))
        entries = [*parts, *(column.stated for column in self.columns), *sections]
        named = [entry.get("field", entry.get("map")) for entry in entries]
        named += [self.table_field, *self.stated.get("exclude", ())]
        return [name for name in named if name is not None]

    def named_fields(self) -> tuple[str, ...]:
        qualifiers = [part for column in self.columns for part in column.stated.get("qualifier", ())]
        hashed = [hashed.get("field") for part in (*self.key, *qualifiers) for hashed in part.get("of", ())]
        named = [*self.used_fields(), *hashed, self.section("duplicates").get("by")]
        named += CELL_FIELDS if self.cell_records else ()
        return tuple(dict.fromkeys(name for name in named if name is not None))

    def dialect(self, stated: Stated) -> Stated:
        return _dialect(self.stated, stated)

    def constant(self, value: object, stated: Stated) -> tuple[bytes, str]:
        """Its bytes and their encoding."""
        encoding = stated.get("as", _CONSTANT_ENCODINGS[type(value)])
        text = value if isinstance(value, str) else json.dumps(value)
        return _encode(text, encoding, self.dialect(stated)), encoding


def is_family_name(name: str) -> bool:
    return _FAMILY_NAME.fullmatch(name) is not None and len(name.encode()) <= 127


def _dialect(job: Stated, stated: Stated) -> Stated:
    return {
        "format": stated.get("format", job.get("date_format")),
        "unit": stated.get("unit"),
        "timezone": job.get("timezone"),
        "decimal_mark": job.get("decimal_mark"),
    }


def _encode(text: str, encoding: str, dialect: Stated) -> bytes:
    try:
        return _native.encode_text(text, encoding, json.dumps(dialect))
    except ValueError as error:
        raise UsageError(str(error)) from None


def _check_family(name: str) -> str:
    if not is_family_name(name):
        raise UsageError(f"{name!r} is not a valid family name")
    return name


def _column(name: str, stated: Stated, default_family: str | None) -> ColumnSpec:
    from raybulk.job.cells import duration_millis

    family, colon, qualifier = name.partition(":")
    if not colon:
        if default_family is None:
            raise UsageError(f"column {name!r} has no family: write FAMILY:QUALIFIER, or set family")
        family, qualifier = default_family, name
    if ("map" in stated or "qualifier" in stated) != qualifier.endswith("*"):
        raise UsageError(f"column {name!r}: a name ends in * if, and only if, it has a map or a qualifier")
    if not stated.keys() & {"field", "value", "map"}:
        stated = {"field": qualifier, **stated}
    ttl_ms = duration_millis(stated["ttl"]) if "ttl" in stated else None
    fixed = _encode(qualifier.removesuffix("*"), "escaped", {})
    return ColumnSpec(name, _check_family(family), fixed, stated, ttl_ms)


def _timestamp_ms(job: Stated, started_ms: int) -> int:
    stated = job.get("timestamp", {})
    given = str(stated.get("value", started_ms))
    if "value" not in stated:
        return started_ms
    if re.fullmatch(r"-?[0-9]{1,30}", given) and "format" not in stated:
        millis = int(given) * _NANOS[stated.get("unit", "ms")] // _NANOS["ms"]
        is_late = millis > started_ms + _CENTURY_MS
        if "unit" not in stated and (is_late or millis in _LIKELY_SECONDS):
            when, unit = ("far in the future", "us") if is_late else ("in 1970", "s")
            raise UsageError(
                f"timestamp {given} would be {when}: give it in milliseconds or ISO 8601, or state its unit, "
                f'as timestamp = {{ value = {given}, unit = "{unit}" }}'
            )
    elif not given[:1].isdigit() and "format" not in stated:
        raise UsageError(f"timestamp {given!r} is not a time; to take it from a field, write field:NAME")
    else:
        # date_format describes the input, not the job.
        dialect = _dialect(job, {"format": "iso", **stated})
        millis = int.from_bytes(_encode(given, "epoch_micros", dialect), signed=True) // 1000
    if not 0 <= millis < 2**63 - 1:
        raise UsageError(f"timestamp {given} is before 1970, or too late for HBase")
    return millis


def _with_separator(parts: Sequence[Stated], separator: str) -> list[Stated]:
    if not separator:
        return list(parts)
    return [entry for part in parts for entry in ({"literal": separator}, part)][1:]


def _entries(stated: Any) -> Iterator[Stated]:
    """Every table in the settings, at any depth."""
    if isinstance(stated, dict):
        yield stated
    if isinstance(stated, dict | list | tuple):
        for child in stated.values() if isinstance(stated, dict) else stated:
            yield from _entries(child)


def _check(spec: Spec) -> None:
    stated = spec.stated
    if (spec.table_field is None) != (not spec.tables):
        raise UsageError("table_field and tables go together: the field that picks a table, and the tables")
    if spec.cell_records:
        for name in ("family", "columns", "exclude", "store_as", "ttl", "operation"):
            if name in stated:
                raise UsageError(f"{name} does not apply when each record is a whole cell (cell_records)")
        if spec.keep == "sum":
            raise UsageError("duplicates = sum needs columns with numeric encodings, not cell_records")
    elif "rename_families" in stated:
        raise UsageError("rename_families applies only with cell_records")
    elif not spec.key:
        raise UsageError("name the field that is the row key, with --key")
    elif not spec.families and spec.operation != "delete_row":
        raise UsageError("name the column family to write to, with --family")
    if "delete_partition" in (spec.operation, *spec.section("operation").get("codes", {}).values()):
        raise UsageError("delete_partition is Cassandra's; in HBase it is delete_row")
    for name in (*spec.families, *spec.section("rename_families").values()):
        _check_family(name)
    for entry in _entries([{}, stated.get("key"), *(column.stated for column in spec.columns)]):
        _encode("", "text", spec.dialect(entry))
        for name in entry.keys() & {"literal", "value"}:
            spec.constant(entry[name], entry)
    for name in ("timestamp", "duplicates"):
        _encode("", "text", spec.dialect(spec.section(name)))


def table_names(job: Cells) -> list[TableName]:
    names = sorted(set(map(TableName.parse, job.tables.values())))
    if len(names) > _MOST_TABLES:
        raise UsageError(f"a job writes at most {_MOST_TABLES} tables")
    return names


def read_spec(job: Cells, started_ms: int) -> Spec:
    from raybulk.job.cells import Cells, duration_millis

    stated = job.model_dump(include=set(Cells.model_fields), by_alias=True, exclude_defaults=True)
    key = stated.get("key", [{"field": "row"}] if job.cell_records else [])
    keep = job.duplicates.keep
    if job.duplicates.by is not None:
        keep = "least" if keep in ("first", "least") else "greatest"
    tables = table_names(job)
    spec = Spec(
        stated=stated,
        key=_with_separator(key, job.key_separator),
        columns=[_column(name, entry, job.family) for name, entry in stated.get("columns", {}).items()],
        timestamp_ms=_timestamp_ms(stated, started_ms),
        latest_bare_timestamp_ms=started_ms + _CENTURY_MS,
        ttl_ms=duration_millis(job.ttl.value) if job.ttl and job.ttl.value else None,
        keep=keep,
        max_cell_size=job.max_cell_size,
        table_field=job.table_field,
        tables=tuple(map(str, tables)),
        table_numbers=tuple(
            (value, tables.index(TableName.parse(name))) for value, name in job.tables.items()
        ),
    )
    _check(spec)
    return spec
