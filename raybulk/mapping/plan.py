"""What to do with each field of one schema: the plan that native/mapping/src/plan.rs reads."""

from __future__ import annotations

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from raybulk.errors import InputError, UsageError, did_you_mean
from raybulk.mapping.facts import CellFacts, ColumnFacts, Seen
from raybulk.mapping.spec import CELL_FIELDS, ColumnSpec, Spec, Stated

Json = dict[str, Any]

_OPERATIONS = {
    **{name: name for name in ("put", "replace_row", "replace_family")},
    **{name: name for name in ("delete_row", "delete_family", "delete_column", "delete_version")},
    "delete": "delete_row",
    "replace": "replace_row",
}
_INTEGERS = {"long", "int", "short", "byte"}
_EPOCHS = {"epoch_days", "epoch_seconds", "epoch_millis", "epoch_micros", "epoch_nanos"}
_ORDERED = {"ordered_long", "ordered_int", "ordered_float", "ordered_double"}
_SUMMABLE = {*_INTEGERS, "float", "double", "decimal"}
_SPELLED = {"text", "iso", "json", "hex", "base64", "escaped"}


class Field(NamedTuple):
    name: str
    path: tuple[int, ...]
    info: Json  # from describe_fields


def column_name(family: str, qualifier: bytes) -> str:
    """As `columns` spells it."""
    text = qualifier.decode(errors="surrogateescape")
    special = r"[\x00-\x1f\x7f-\x9f\udc80-\udcff]|\\(?=x)|\*\Z"

    def escape(found: re.Match[str]) -> str:
        return "".join(f"\\x{byte:02X}" for byte in found[0].encode(errors="surrogateescape"))

    return f"{family}:{re.sub(special, escape, text)}"


class Planner:
    """`origin` names the input, for messages."""

    def __init__(self, spec: Spec, fields: Sequence[Json], origin: str) -> None:
        self._spec = spec
        self._origin = origin
        self._fields = {
            info["name"]: Field(info["name"], (index,), info) for index, info in enumerate(fields)
        }
        self._columns: dict[str, ColumnFacts] = {}
        self._key_fields: dict[str, Seen] = {}
        for name, count in Counter(info["name"] for info in fields).items():
            if count > 1 and name not in spec.stated.get("exclude", ()):
                raise InputError(f"{origin} has {count} fields named {name!r}")

    def plan_keys(self) -> Json:
        """A plan that makes keys and nothing else."""
        spec = self._spec
        return {
            "shape": 0,
            "key": self._parts(spec.key),
            "columns": [],
            "by_cell": spec.by_cell,
            "timestamp": spec.timestamp_ms,
            "latest_bare_timestamp": spec.latest_bare_timestamp_ms,
            "operation": "verbatim" if spec.cell_records else spec.operation,
            "nulls": spec.stated.get("nulls", "skip"),
            "max_cell_size": spec.max_cell_size,
        }

    def plan(self) -> tuple[Json, CellFacts]:
        spec = self._spec
        for name in spec.named_fields():
            self._field(name)
        plan = self.plan_keys() | self._row_settings()
        if spec.cell_records:
            plan |= self._cell_fields()
        elif spec.operation not in ("delete_row", "delete_family"):
            plan["columns"] = self._all_columns()
        slots = [column["slot"] for column in plan["columns"]]
        plan["shape"] = zlib.crc32(json.dumps(slots).encode())
        facts = CellFacts(
            shapes={plan["shape"]: slots},
            columns=self._columns,
            key_fields=self._key_fields,
            tags=plan["ttl_field"] is not None or any(slot["ttl"] for slot in slots),
        )
        return plan, facts

    def _field(self, name: str) -> Field:
        if name not in self._fields:
            hint = did_you_mean(name, self._fields)
            listed = ", ".join(map(repr, list(self._fields)[:12])) + ", ..." * (len(self._fields) > 12)
            raise InputError(f"{self._origin} has no field {name!r}{hint or f'; it has {listed}'}")
        return self._fields[name]

    def _source(self, field: Field, stated: Stated, encoding: str = "binary") -> Json:
        dialect = self._spec.dialect(stated)
        return {"name": field.name, "path": field.path, "encoding": encoding, "dialect": dialect}

    def _constant(self, value: object, stated: Stated) -> Json:
        constant, encoding = self._spec.constant(value, stated)
        return {"name": "", "constant": list(constant), "encoding": encoding}

    def _conventional(self, name: str, info: Json) -> str:
        if info["kind"] == "null":
            return "binary"
        if info["conventional"] is None:
            raise InputError(
                f"field {name!r} of {self._origin} is {info['type'][:80]!r}, which has no usual bytes in "
                f'HBase: state its encoding, such as as = "{info["suggested"]}", or exclude it'
            )
        return str(info["conventional"])

    def _row_settings(self) -> Json:
        spec = self._spec

        def source(section: str, key: str = "field") -> Json | None:
            stated = spec.section(section)
            # date_format is for times, and a time to live is none.
            stated = {**stated, "format": None} if section == "ttl" else stated
            return self._source(self._field(stated[key]), stated) if key in stated else None

        plan = {"timestamp_field": source("timestamp"), "ttl_field": source("ttl")}
        if operation := source("operation"):
            codes = spec.section("operation").get("codes", _OPERATIONS)
            plan["operation_field"] = {"source": operation, "options": list(codes.items())}
        if rank := source("duplicates", "by"):
            plan["rank"] = {
                "source": rank,
                "bytewise": spec.section("duplicates").get("as") in ("text", "binary"),
            }
        if spec.table_field is not None:
            choosing = self._source(self._field(spec.table_field), {})
            plan["table_field"] = {"source": choosing, "options": spec.table_numbers}
        return plan

    def _cell_fields(self) -> Json:
        def source(name: str) -> Json | None:
            return self._source(self._fields[name], {}) if name in self._fields else None

        fields = {name: source(name) for name in (*CELL_FIELDS, "tags")}
        renames = self._spec.section("rename_families")
        plan = {"cell_fields": {**fields, "kind": source("type"), "rename_families": renames}}
        if "timestamp" in self._fields and "timestamp" not in self._spec.stated:
            plan["timestamp_field"] = self._source(self._fields["timestamp"], {"unit": "ms"})
        return plan

    def _parts(self, parts: Sequence[Stated]) -> list[Json]:
        return [self._salt(part, parts) if "salt" in part else self._part(part) for part in parts]

    def _part(self, part: Stated) -> Json:
        if "literal" in part:
            source = self._constant(part["literal"], part)
        else:
            field = self._field(part["field"])
            source = self._source(field, part, part.get("as") or self._part_encoding(field, part))
        encoding = source["encoding"]
        untyped = "field" in part and self._field(part["field"]).info["kind"] == "null"
        for option, allowed in (
            ("descending", _INTEGERS | _EPOCHS | _ORDERED),
            ("digits", _INTEGERS | _EPOCHS),
        ):
            if option in part and encoding not in allowed and not untyped:
                raise UsageError(
                    f"{option} does not apply to {source['name'] or part['literal']!r} as {encoding}: "
                    f"state one of {', '.join(sorted(allowed))}"
                )
        padding = None
        if width := part.get("width", part.get("digits")):
            pad = part.get("pad", "0" if encoding in _SPELLED or "digits" in part else "\0")
            padding = {"width": width, "byte": ord(pad), "after": part.get("align") == "left"}
        flags = {
            "descending": "descending" in part,
            "decimal": "digits" in part,
            "reverse": "reverse" in part,
        }
        return {"value": {"source": source, "padding": padding, **flags}}

    def _part_encoding(self, field: Field, part: Stated) -> str:
        if is_spelled(part) and field.info["conventional"] != "binary":
            return "text"
        encoding = self._conventional(field.name, field.info)
        if field.info["kind"] != "null":
            self._key_fields[field.name] = Seen(field.name, encoding, self._origin)
        return encoding

    def _salt(self, salt: Stated, siblings: Sequence[Stated]) -> Json:
        fields = [part for part in siblings if "field" in part]
        as_in_key = {part["field"]: part for part in reversed(fields)}
        hashed = [
            _unadorned(as_in_key.get(part["field"], part)) if part.keys() == {"field"} else part
            for part in salt.get("of", ())
        ] or fields
        if not hashed:
            raise UsageError("the salt has no field to hash: list some in its `of`")
        if salt["salt"] == "java_hash":
            hashed = [_as_string(part) for part in hashed]
        buckets = salt.get("buckets")
        usual = 4 if buckets is None or buckets > 2**16 else 1 if buckets <= 2**8 else 2
        if buckets is None and salt["salt"] == "md5":
            usual = 16
        return {
            "salt": {
                "hash": salt["salt"],
                "of": self._parts(hashed),
                "buckets": buckets,
                "modulo": salt.get("modulo", "abs"),
                "length": salt.get("digits", salt.get("bytes", usual)),
                "text": "digits" in salt,
            }
        }

    def _all_columns(self) -> list[Json]:
        spec = self._spec
        wanted = list(spec.columns)
        if spec.family is not None:
            used = set(spec.used_fields())
            for name in self._fields:
                if name not in used:
                    qualifier = name.encode()
                    wanted.append(
                        ColumnSpec(
                            column_name(spec.family, qualifier), spec.family, qualifier, {"field": name}
                        )
                    )
        columns = [planned for column in wanted for planned in self._plan_column(column)]

        def place(column: Json) -> tuple[bool, bytes, list[int]]:
            # Computed qualifiers go first: when cells travel singly, the first stands for its row in counts.
            slot = column["slot"]
            return slot["qualifier"] is not None, slot["family"].encode(), slot["qualifier"] or []

        taken = Counter((c["slot"]["family"], bytes(place(c)[2])) for c in columns if place(c)[0])
        for (family, qualifier), count in taken.items():
            if count > 1:
                raise UsageError(
                    f"{count} fields would be stored in column {column_name(family, qualifier)!r}: "
                    "exclude one, or give it another column"
                )
        return sorted(columns, key=place)

    def _plan_column(self, column: ColumnSpec) -> Iterator[Json]:
        stated = column.stated
        name = column_name(column.family, column.qualifier)
        if "map" not in stated:
            planned = self._column(column, self._field(stated["field"]) if "field" in stated else None)
            if "qualifier" in stated:
                prefix = {"literal": column.qualifier.hex(), "as": "hex"}
                planned["qualifier"] = self._parts(
                    [prefix] * bool(column.qualifier) + list(stated["qualifier"])
                )
            yield planned
            return
        field = self._field(stated["map"])
        if field.info["kind"] == "map" or field.info["conventional"] == "text":
            # Text holds JSON objects, whose values are text in turn.
            values = field._replace(info=field.info["children"][1]) if field.info["children"] else field
            yield self._column(column, values) | {"map_prefix": list(column.qualifier)}
        elif field.info["kind"] == "struct":
            plain = {key: value for key, value in stated.items() if key != "map"}
            for index, info in enumerate(field.info["children"]):
                child = Field(f"{field.name}.{info['name']}", (*field.path, index), info)
                qualifier = column.qualifier + info["name"].encode()
                yield self._column(
                    ColumnSpec(column.name, column.family, qualifier, plain, column.ttl_ms), child
                )
        elif field.info["kind"] != "null":
            raise InputError(
                f"column {name + '*'!r} needs a map, a struct or JSON text, and field {field.name!r} of "
                f"{self._origin} is {field.info['type'][:80]!r}"
            )

    def _column(self, column: ColumnSpec, field: Field | None) -> Json:
        spec, stated = self._spec, column.stated
        name = column_name(column.family, column.qualifier) + "*" * column.is_computed
        keep = stated.get("keep", spec.keep)
        chosen = stated.get("as", spec.stated.get("store_as"))
        if spec.operation in ("delete_column", "delete_version") and field is not None:
            # No value is written, so none needs an encoding.
            source = self._source(field, stated, "text")
            keep = "error"
        elif field is None:
            source = self._constant(stated["value"], stated)
        else:
            source = self._source(field, stated, chosen or self._conventional(field.name, field.info))
        qualifier = None if column.is_computed else column.qualifier
        encoding = source["encoding"]
        if spec.operation not in ("delete_column", "delete_version") and (
            chosen or not field or field.info["kind"] != "null"
        ):
            _check_rule(name, keep, encoding, stated=chosen is not None)
            seen = Seen(field and field.name, encoding, self._origin)
            self._columns[name] = ColumnFacts(name, column.family, qualifier, seen)
        slot = {
            "family": column.family,
            "qualifier": None if qualifier is None else list(qualifier),
            "encoding": encoding,
            "ttl": column.ttl_ms or spec.ttl_ms,
            "keep": keep,
        }
        return {"slot": slot, "source": source, "qualifier": []}


def is_spelled(part: Stated) -> bool:
    """Whether a key part that states no encoding is text, whatever its field's type."""
    return bool(part.keys() & {"width", "reverse"}) and not part.keys() & {"descending", "digits"}


def _unadorned(part: Stated) -> Stated:
    """The field's value in the part's encoding, with no padding or reversal."""
    kept: Stated = {name: part[name] for name in ("field", "as", "format", "unit") if name in part}
    return {"as": "text", **kept} if is_spelled(part) else kept


def _as_string(part: Stated) -> Stated:
    """`String.hashCode` is of text, whatever bytes the key has for the field."""
    if "digits" in part or part.get("as") in ("text", "iso"):
        return part
    kept = ("field", "literal") if "as" in part or "descending" in part else part.keys()
    return {**{name: part[name] for name in kept if name in part}, "as": "text"}


def _check_rule(name: str, keep: str, encoding: str, *, stated: bool) -> None:
    # As text, 9 is greater than 10; nobody gets that order without asking for it.
    if (keep == "sum" and encoding not in _SUMMABLE) or (
        keep in ("min", "max") and encoding == "text" and not stated
    ):
        raise UsageError(
            f"the {keep} of column {name!r} needs numbers, and it is stored as {encoding}: "
            'state an encoding, such as as = "long", or give it its own rule, such as keep = "error"'
        )
