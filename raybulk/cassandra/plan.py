"""Which field fills which column: the plan that native/sstable/src/rows/mapper.rs reads."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from raybulk import _native
from raybulk.cassandra.table import Column, Table
from raybulk.errors import InputError, UsageError, did_you_mean
from raybulk.mapping.plan import Json, Planner
from raybulk.mapping.spec import Spec, Stated

if TYPE_CHECKING:
    from raybulk.job.cells import Cells

_OPERATIONS = ("put", "replace_row", "delete_row", "delete_partition")
_CODES = {**{name: name for name in _OPERATIONS}, "delete": "delete_row", "replace": "replace_row"}
_ONLY_FOR_HBASE = (
    "family",
    "key_separator",
    "store_as",
    "cell_records",
    "rename_families",
    "table_field",
    "tables",
)
_CENTURY_MS = 100 * 365 * 86_400_000


@dataclass(frozen=True)
class RowSpec:
    table: Table
    spec: Spec
    timestamp: int  # in microseconds
    ttl: int
    now: int  # the second from which TTLs count, and at which deletions happen

    @property
    def wanted(self) -> list[Column]:
        """The columns that the job's operation reads."""
        table = self.table
        by_operation = {"delete_partition": table.key, "delete_row": table.key + table.clustering}
        return list(by_operation.get(self.spec.operation, table.columns.values()))

    @property
    def required(self) -> list[Column]:
        """A row that gives only static columns, or deletes its partition, needs no clustering."""
        spared = self.spec.operation == "delete_partition" or (
            self.table.statics and self.spec.operation == "put"
        )
        return [*self.table.key, *(() if spared else self.table.clustering)]

    def stated(self, column: Column) -> Stated:
        return dict(self.spec.section("columns").get(column.name, {}))

    def named_fields(self) -> tuple[str, ...]:
        named = [column for column in self.wanted if column.name in self.spec.section("columns")]
        entries = [(column.name, self.stated(column)) for column in (*self.required, *named)]
        fields = [stated.get("field", name) for name, stated in entries if "value" not in stated]
        return tuple(dict.fromkeys([*fields, *self.spec.named_fields()]))

    def layout(self) -> Json:
        """What the native mapper and writers share."""
        return {
            "classes": self.table.classes(),
            "options": self.table.file_options(),
            "usual": {"timestamp": self.timestamp, "ttl": self.ttl},
            "now": self.now,
            "keep": self.spec.keep,
        }


def read_row_spec(job: Cells, table: Table, started_ms: int) -> RowSpec:
    """Raises UsageError for settings that do not suit Cassandra or the table."""
    from raybulk.job.cells import Cells, duration_millis

    stated = job.model_dump(include=set(Cells.model_fields), by_alias=True, exclude_defaults=True)
    for name in _ONLY_FOR_HBASE:
        if name in stated:
            raise UsageError(f"{name} does not apply to Cassandra, whose table says what its columns are")
    if job.operation:
        for operation in (job.operation.value or "put", *job.operation.codes.values()):
            if operation not in _OPERATIONS:
                raise UsageError(f"Cassandra has no {operation}; its operations are {', '.join(_OPERATIONS)}")
        stated["operation"].setdefault("codes", _CODES)
    keep = job.duplicates.keep
    if keep in ("sum", "min", "max"):
        raise UsageError(f"duplicates = {keep} does not apply to Cassandra; a reduce hook can combine rows")
    if job.duplicates.by is not None:
        keep = "least" if keep in ("first", "least") else "greatest"
    stated["columns"] = {
        _column(table, name, entry): entry for name, entry in stated.get("columns", {}).items()
    }
    if len(stated["columns"]) < len(job.columns):
        raise UsageError("columns names one column twice")
    spec = Spec(stated, [], [], started_ms, started_ms + _CENTURY_MS, None, keep, job.max_cell_size)
    seconds = str(table.options.get("default_time_to_live", 0))
    if job.ttl and job.ttl.value:
        seconds = "{}.{:03}".format(*divmod(duration_millis(job.ttl.value), 1000)).removesuffix(".000")
    try:
        for entry in (*stated["columns"].values(), spec.section("timestamp"), spec.section("duplicates")):
            spec.constant("", {**entry, "as": "text"})
        now = started_ms // 1000
        rows = RowSpec(table, spec, _timestamp(spec), _native.cql_ttl(seconds, now), now)
    except ValueError as error:
        raise UsageError(str(error)) from None
    _check_key(rows)
    rows.layout()
    return rows


def _timestamp(spec: Spec) -> int:
    stated = spec.section("timestamp")
    if "value" not in stated:
        return spec.timestamp_ms * 1000
    # date_format describes the input, not the job.
    dialect = json.dumps(spec.dialect({"format": "iso", **stated}))
    try:
        return _native.cql_timestamp(str(stated["value"]), dialect, spec.latest_bare_timestamp_ms * 1000)
    except ValueError as error:
        raise UsageError(f"timestamp: {error}; to take it from a field, write field:NAME") from None


def _column(table: Table, name: str, stated: Stated) -> str:
    column = table.columns.get(name) or table.columns.get(name.lower())
    if column is None:
        raise UsageError(f"{table} has no column {name!r}{did_you_mean(name, table.columns)}")
    if unfit := stated.keys() & {"map", "qualifier", "ttl", "keep"}:
        raise UsageError(f"column {name!r}: {min(unfit)} does not apply to a Cassandra column")
    if "as" in stated and column.type.name not in ("blob", "text", "varchar"):
        raise UsageError(f"column {name!r} is {column.type}, and only a blob or text takes an encoding")
    return column.name


def _check_key(rows: RowSpec) -> None:
    """`key` is needless, but harmless when it only repeats the start of the primary key."""
    primary = rows.table.key + rows.table.clustering
    fields = [{"field": rows.stated(column).get("field", column.name).casefold()} for column in primary]
    given = [{**part, "field": part.get("field", "").casefold()} for part in rows.spec.stated.get("key", ())]
    if given != fields[: len(given)]:
        names = ", ".join(column.name for column in primary)
        raise UsageError(
            f"the primary key of {rows.table} is ({names}): leave out key, and to fill a column from a field "
            "of another name, set columns as COLUMN=FIELD"
        )


class RowPlanner(Planner):
    def __init__(self, rows: RowSpec, fields: Sequence[Json], origin: str) -> None:
        super().__init__(rows.spec, fields, origin)
        self._rows = rows

    def plan_rows(self) -> tuple[Json, dict[str, str]]:
        """The plan, and the type of each column that it fills."""
        rows, spec, table = self._rows, self._spec, self._rows.table
        inputs = {column.name: found for column in rows.wanted if (found := self._input(column))}
        if len(rows.wanted) == len(table.columns) and spec.operation not in (
            "delete_row",
            "delete_partition",
        ):
            self._refuse_leftovers({found["source"]["name"] for found in inputs.values()})

        def of(columns: Sequence[Column]) -> list[Json]:
            return [inputs[column.name] for column in columns if column.name in inputs]

        plan = {
            **rows.layout(),
            **self._row_settings(),
            "key": of(table.key),
            "clustering": of(table.clustering),
            "columns": of(table.statics + table.regulars),
            "latest_bare_timestamp": spec.latest_bare_timestamp_ms * 1000,
            "operation": spec.operation,
            "nulls": spec.stated.get("nulls", "skip"),
            "max_cell_size": spec.max_cell_size,
        }
        return plan, {name: str(table.columns[name].type) for name in inputs}

    def _input(self, column: Column) -> Json | None:
        stated = self._rows.stated(column)
        source: dict[str, Any]
        if "value" in stated:
            constant = self._constant(stated["value"], {"as": "text"})
            plain = {**stated, "format": stated.get("format")}
            source = {**constant, "dialect": self._spec.dialect(plain) | {"decimal_mark": None}}
        elif name := stated.get("field") or self._namesake(column):
            source = self._source(self._field(name), stated)
        else:
            return None
        return {"column": column.name, "source": source, "encoding": stated.get("as")}

    def _namesake(self, column: Column) -> str | None:
        """The field with the column's name: exactly, or else in another case."""
        if column in self._rows.required or column.name in self._spec.section("columns"):
            fallback: str | None = column.name
        else:
            fallback = None
        fields = [name for name in self._fields if name not in self._spec.stated.get("exclude", ())]
        if column.name in fields:
            return column.name
        free = [name for name in fields if name not in self._rows.table.columns]
        alike = [name for name in free if name.strip().casefold() == column.name.casefold()]
        if len(alike) > 1:
            raise InputError(f"{self._origin}: both {alike[0]!r} and {alike[1]!r} could fill {column.name!r}")
        return alike[0] if alike else fallback

    def _refuse_leftovers(self, used: set[str]) -> None:
        table = self._rows.table
        for name in self._fields:
            if name not in used and name not in self._spec.named_fields():
                raise InputError(
                    f"{self._origin}: field {name!r} fills no column of {table}"
                    f"{did_you_mean(name, table.columns)}: exclude it, or set columns as COLUMN=FIELD"
                )
