"""HBase's cells as a `Format`."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from raybulk import _native
from raybulk.errors import InputError
from raybulk.mapping.facts import CellFacts, ColumnFacts
from raybulk.mapping.plan import Planner, column_name, is_spelled
from raybulk.mapping.spec import Spec, Stated, is_family_name, read_spec
from raybulk.mapping.writers import HFileWriters

if TYPE_CHECKING:
    from raybulk._native import ArrowData, Records, Sorted
    from raybulk.job.cells import Cells
    from raybulk.sources.base import Fault
    from raybulk.target import Counts


def cell_format(job: Cells, started_ms: int) -> CellFormat:
    """Raises UsageError for settings at odds with each other."""
    return CellFormat(read_spec(job, started_ms))


class CellMapper:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._plans: dict[str, _native.CellPlan] = {}
        self._facts = CellFacts()
        self._counts = Counter(rows_without_cells=0, nulls=0)

    def add(self, data: ArrowData, origin: str, records: Records) -> list[Fault]:
        # An empty batch says nothing of types, and may not even have the fields.
        if not data.num_rows:
            return []
        fields = _native.describe_fields(data)
        if fields not in self._plans:
            plan, facts = Planner(self._spec, json.loads(fields), origin).plan()
            self._facts = self._facts.merge(facts)
            self._plans[fields] = _native.CellPlan(json.dumps(plan))
        try:
            mapped = self._plans[fields].map(data, records)
        except InputError as error:
            raise InputError(f"{origin}: {error}") from None
        for _, family in mapped.families:
            if not is_family_name(family):
                raise InputError(f"{origin}: {family[:200]!r} is not a valid family name")
        found = CellFacts(families=frozenset(mapped.families), time_range=mapped.time_range, tags=mapped.tags)
        self._facts = self._facts.merge(found)
        self._counts.update(rows_without_cells=mapped.rows_without_cells, nulls=mapped.nulls)
        return mapped.faults

    def facts(self) -> CellFacts:
        return self._facts

    def counts(self) -> Counts:
        return dict(self._counts)


@dataclass(frozen=True)
class CellFormat:
    spec: Spec
    table: int | None = None  # which of a job's several tables this is

    @property
    def families(self) -> tuple[str, ...]:
        """Those that the table must have. One of several tables needs only those that get cells."""
        return () if self.spec.tables else self.spec.families

    @property
    def named_fields(self) -> tuple[str, ...]:
        return self.spec.named_fields()

    @property
    def takes_other_fields(self) -> bool:
        wipes = self.spec.operation in ("delete_row", "delete_family")
        return self.spec.cell_records or (self.spec.family is not None and not wipes)

    @property
    def needs_order(self) -> bool:
        """Whether the result depends on the order of the input."""
        rules = {self.spec.keep, *(column.stated.get("keep") for column in self.spec.columns)}
        return bool(rules & {"first", "last"})

    @property
    def keeps_rows(self) -> bool:
        return self.spec.cell_records and "key" not in self.spec.stated and not self.spec.tables

    @property
    def timestamp_ms(self) -> int:
        """Of every cell whose row gives none."""
        return self.spec.timestamp_ms

    def mapper(self) -> CellMapper:
        return CellMapper(self.spec)

    def merge_facts(self, facts: CellFacts, more: CellFacts) -> CellFacts:
        return facts.merge(more)

    def suffices(self, facts: CellFacts, more: CellFacts) -> bool:
        return replace(facts.merge(more), time_range=facts.time_range) == facts

    def encodings(self, facts: CellFacts) -> dict[str, str]:
        return {column.name: column.encoding for column in self.columns(facts)}

    def columns(self, facts: CellFacts) -> list[ColumnFacts]:
        return [facts.columns[name] for name in sorted(facts.columns)]

    def families_in(self, facts: CellFacts) -> tuple[str, ...]:
        """Those that the job names, and those that the data does."""
        return tuple(
            sorted({name for table, name in facts.families if table == self.table}.union(self.families))
        )

    def time_range(self, facts: CellFacts) -> tuple[int, int] | None:
        """The least and the greatest timestamp. None until a row has been mapped."""
        return facts.time_range

    def sort_key(self, row: bytes) -> bytes:
        """The least sort key of `row`."""
        prefix = b"" if self.table is None else bytes([self.table])
        return prefix + (_native.cell_sort_key(row) if self.spec.by_cell else row)

    def row_key(self, sort_key: bytes) -> bytes:
        key = sort_key[bool(self.spec.tables) :]
        return _native.row_of_cell_sort_key(key) if self.spec.by_cell else key

    def row_start(self, key: bytes) -> bytes:
        owner = replace(self, table=key[0]) if self.spec.tables and key else self
        return owner.sort_key(self.row_key(key))

    def show_key(self, key: bytes) -> str:
        table = f"{self.spec.tables[key[0]]} " if self.spec.tables else ""
        return table + _native.printable(self.row_key(key))

    def layout(self, facts: CellFacts, families: Sequence[str]) -> str:
        """What native writers need. `families` are all of the table's, in order."""
        for family in self.families_in(facts):
            if family not in families:
                raise InputError(f"the table has no family {family!r}")
        spec = self.spec
        return json.dumps(
            {
                "families": families,
                "own_families": [family for family in spec.families if family in families],
                "shapes": facts.shapes,
                "by_cell": spec.by_cell,
                "table": self.table,
                "timestamp": spec.timestamp_ms,
                "keep": spec.keep,
            }
        )

    def writers(
        self,
        facts: CellFacts,
        splits: Sequence[bytes],
        options_by_family: Mapping[str, Mapping[str, Any]],
        file_size: int,
    ) -> HFileWriters:
        """`options_by_family` has every family of the table, because a row's deletion marks each."""
        families = sorted(options_by_family)
        options = [
            {**options_by_family[family], **({"tags": True} if facts.tags else {})} for family in families
        ]
        return HFileWriters(self.layout(facts, families), json.dumps(options), tuple(splits), file_size)

    def preview(self, records: Sorted, facts: CellFacts, limit: int) -> list[dict[str, Any]]:
        """The first `limit` cells, with bytes in HBase's notation."""
        if self.spec.tables and self.table is None:
            return [
                {"table": name, **cell}
                for number, name in enumerate(self.spec.tables)
                for cell in replace(self, table=number).preview(records, facts, limit)
            ][:limit]
        families = self.families_in(facts)
        cells = _native.preview_cells(self.layout(facts, families), records, limit)
        return [
            {
                "row": _native.printable(row),
                "family": families[family],
                "qualifier": _native.printable(qualifier),
                "timestamp": timestamp,
                "type": kind,
                "value": _native.printable(value),
                "tags": _native.printable(tags),
                "encoding": self._encoding(facts, families[family], qualifier) if kind == "Put" else None,
            }
            for row, family, qualifier, timestamp, kind, value, tags in cells
        ]

    def _encoding(self, facts: CellFacts, family: str, qualifier: bytes) -> str:
        columns = [column for column in facts.columns.values() if column.family == family]
        exact = [column for column in columns if column.qualifier == qualifier]
        spelled = column_name(family, qualifier)
        computed = [
            column for column in columns if column.qualifier is None and spelled.startswith(column.name[:-1])
        ]
        found = exact or sorted(computed, key=lambda column: -len(column.name))
        return found[0].encoding if found else "binary"

    def pinned(self, facts: CellFacts) -> dict[str, Any]:
        """The job's `key` and `columns`, as a job file spells them, with every encoding stated."""
        spec = self.spec
        if spec.cell_records:
            return {}

        keyed = {part.get("field") for part in spec.key}

        def pin(part: Stated) -> Stated:
            seen = facts.key_fields.get(part.get("field", ""))
            if "of" in part:
                return {
                    **part,
                    "of": [hashed if hashed.get("field") in keyed else pin(hashed) for hashed in part["of"]],
                }
            return (
                {**part, "as": seen.encoding}
                if seen and "as" not in part and not is_spelled(part)
                else dict(part)
            )

        columns = {}
        for column in spec.columns:
            name = column_name(column.family, column.qualifier) + "*" * column.is_computed
            columns[name] = dict(column.stated)
            if "qualifier" in column.stated:
                columns[name]["qualifier"] = [pin(part) for part in column.stated["qualifier"]]
        structs = tuple(f"{column.stated['map']}." for column in spec.columns if "map" in column.stated)
        for known in self.columns(facts):
            if known.name in columns or not (known.seen.field or "").startswith(structs):
                columns.setdefault(known.name, {"field": known.seen.field})["as"] = known.encoding
        return {"key": [pin(part) for part in spec.stated["key"]], "columns": columns}
