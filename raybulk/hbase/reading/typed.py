"""A load's mapping, reversed: the plan that native/scan/src/pivot.rs reads."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from raybulk import _native
from raybulk.errors import UsageError
from raybulk.hbase.reading.scan import select_columns
from raybulk.mapping.plan import Planner
from raybulk.mapping.spec import ColumnSpec, Spec, read_spec

if TYPE_CHECKING:
    from raybulk.job.cells import Cells

Json = dict[str, Any]


def pivot_plan(mapping: Cells) -> Json:
    if not mapping.key or not (mapping.family or mapping.columns):
        raise UsageError("to read typed rows, give the table's key, and its family or columns")
    spec = read_spec(mapping, 0)
    encoding = mapping.store_as or "text"
    columns = [_column(column, encoding) for column in spec.columns]
    # A field that is stored twice is read once, and from a column if one has it: there it is not padded.
    taken = set(mapping.exclude)
    for column in columns:
        name, column["field"] = column["field"], None if column["field"] in taken else column["field"]
        taken.add(name)
    if mapping.family:
        listed = {(column.family, column.qualifier) for column in spec.columns}
        excluded = [name for name in mapping.exclude if (mapping.family, name.encode()) not in listed]
        columns += [_plain_column(mapping.family, name, encoding) | {"field": None} for name in excluded]
    key = _key_parts(spec, taken)
    timestamp = spec.section("timestamp").get("field")
    return {
        "key": key,
        "columns": columns,
        "family": mapping.family,
        "encoding": encoding,
        "timestamp": None if timestamp in taken else timestamp,
    }


def columns_to_scan(plan: Json) -> Mapping[bytes, Sequence[bytes]]:
    wanted = [
        (column["family"].encode(), None if column["is_map"] else bytes(column["qualifier"]))
        for column in plan["columns"]
    ]
    return select_columns([*wanted, (plan["family"].encode(), None)] if plan["family"] else wanted)


def with_fields(plan: Json, qualifiers: Iterable[str]) -> Json:
    """Lists columns that were found in the default family, so that every batch has them."""
    found = [_plain_column(plan["family"], name, plan["encoding"]) for name in sorted(qualifiers)]
    return plan | {"columns": plan["columns"] + found}


def _plain_column(family: str, name: str, encoding: str) -> Json:
    return _column(ColumnSpec(name, family, name.encode(), {"field": name}), encoding)


def _column(column: ColumnSpec, default_encoding: str) -> Json:
    if "qualifier" in column.stated:
        raise UsageError(f"column {column.name!r} has computed qualifiers: read it as a map, or as cells")
    return {
        "field": column.stated.get("field", column.stated.get("map")),
        "family": column.family,
        "qualifier": list(column.qualifier),
        "is_map": "map" in column.stated,
        "encoding": column.stated.get("as", default_encoding),
    }


def _key_parts(spec: Spec, taken: set[str]) -> list[Json]:
    """Adds the key's fields to `taken`."""
    import pyarrow as pa

    # The planner that made the keys says where each part lies. Fields that state no encoding are text.
    fields = pa.record_batch({name: pa.array([], pa.string()) for name in ("", *spec.named_fields())})
    planned = Planner(spec, json.loads(_native.describe_fields(fields)), "the key").plan_keys()["key"]
    parts: list[Json] = []
    for part in planned:
        if "salt" in part:
            parts.append({"skip": part["salt"]["length"]})
            continue
        value = part["value"]
        source, padding = value["source"], value["padding"] or {}
        if "constant" in source and not (padding or value["reverse"] or value["descending"]):
            parts.append({"literal": source["constant"]})
        elif "constant" in source:
            parts.append({"skip": padding.get("width", len(source["constant"]))})
        else:
            field = {
                "name": source["name"],
                "is_wanted": source["name"] not in taken,
                "encoding": source["encoding"],
                "width": padding.get("width"),
                "padded_after": padding.get("after", False),
                "digits": value["decimal"],
                "descending": value["descending"],
                "reverse": value["reverse"],
            }
            parts.append({"field": field})
            taken.add(source["name"])
    return parts
