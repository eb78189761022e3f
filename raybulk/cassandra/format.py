"""Cassandra's rows as a `Format`. Its facts are the type of each column that gets values."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from raybulk import _native
from raybulk.cassandra.plan import RowPlanner, RowSpec
from raybulk.cassandra.ring import token_of
from raybulk.errors import InputError

if TYPE_CHECKING:
    from raybulk._native import ArrowData, Records, Sorted
    from raybulk.sources.base import Fault
    from raybulk.target import Counts

Types = dict[str, str]


class RowMapper:
    def __init__(self, rows: RowSpec) -> None:
        self._rows = rows
        self._plans: dict[str, _native.CqlPlan] = {}
        self._types: Types = {}
        self._nulls = 0

    def add(self, data: ArrowData, origin: str, records: Records) -> list[Fault]:
        if not data.num_rows:
            return []
        fields = _native.describe_fields(data)
        if fields not in self._plans:
            plan, types = RowPlanner(self._rows, json.loads(fields), origin).plan_rows()
            self._types |= types
            self._plans[fields] = _native.CqlPlan(json.dumps(plan["classes"]), json.dumps(plan))
        try:
            faults, nulls = self._plans[fields].map(data, records)
        except InputError as error:
            raise InputError(f"{origin}: {error}") from None
        self._nulls += nulls
        return faults

    def facts(self) -> Types:
        return self._types

    def counts(self) -> Counts:
        return {"nulls": self._nulls}


@dataclass(frozen=True)
class RowFormat:
    rows: RowSpec
    keeps_rows = False

    @property
    def needs_order(self) -> bool:
        return self.rows.spec.keep in ("first", "last")

    def mapper(self) -> RowMapper:
        return RowMapper(self.rows)

    def merge_facts(self, facts: Types, more: Types) -> Types:
        return facts | more

    def encodings(self, facts: Types) -> dict[str, str]:
        return facts

    def row_start(self, key: bytes) -> bytes:
        """A partition is never split between files."""
        return _native.partition_start(self.rows.table.partitioner, key)

    def show_key(self, key: bytes) -> str:
        return f"token {token_of(self.rows.table.partitioner, key)}"

    def pinned(self, facts: Types) -> dict[str, Any]:
        """The table decides every type."""
        return {}

    def preview(self, records: Sorted, facts: Types, limit: int) -> list[dict[str, Any]]:
        return list(json.loads(_native.preview_rows(json.dumps(self.rows.layout()), records, limit)))
