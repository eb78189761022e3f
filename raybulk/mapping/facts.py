"""What mappers learn from the data, for writers, checks and the report."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from raybulk.errors import InputError

_WIDTHS = {
    "byte": 1, "boolean": 1, "short": 2, "int": 4, "float": 4, "ordered_int": 4, "ordered_float": 4,
    "long": 8, "double": 8, "ordered_long": 8, "ordered_double": 8,
    "epoch_days": 8, "epoch_seconds": 8, "epoch_millis": 8, "epoch_micros": 8, "epoch_nanos": 8,
}  # fmt: skip


@dataclass(frozen=True)
class Seen:
    """The encoding that a field got, and the first input that gave it that one."""

    field: str | None
    encoding: str
    origin: str


@dataclass(frozen=True)
class ColumnFacts:
    name: str
    family: str
    qualifier: bytes | None  # None where the data gives the qualifiers
    seen: Seen

    @property
    def encoding(self) -> str:
        return self.seen.encoding

    @property
    def width(self) -> int | None:
        """The size of every value, for an encoding that fixes it."""
        return _WIDTHS.get(self.encoding)


def _agree(what: str, one: Seen, other: Seen) -> None:
    if one.encoding != other.encoding:
        raise InputError(
            f"{what} would be stored as {one.encoding} from {one.origin} but as {other.encoding} from "
            f'{other.origin}: state one encoding for it, such as as = "{one.encoding}"'
        )


@dataclass(frozen=True)
class CellFacts:
    # The columns that records of each schema have, as native/mapping's slots.
    shapes: dict[int, list[dict[str, Any]]] = field(default_factory=dict)
    columns: dict[str, ColumnFacts] = field(default_factory=dict)
    # The fields of keys and computed qualifiers that took their encoding from their type.
    key_fields: dict[str, Seen] = field(default_factory=dict)
    # Those that the data named or, of several tables, those that got cells; with the table's number.
    families: frozenset[tuple[int | None, str]] = frozenset()
    time_range: tuple[int, int] | None = None
    tags: bool = False

    def merge(self, more: CellFacts) -> CellFacts:
        for name in sorted(self.columns.keys() & more.columns.keys()):
            _agree(f"column {name!r}", self.columns[name].seen, more.columns[name].seen)
        for name in sorted(self.key_fields.keys() & more.key_fields.keys()):
            _agree(f"key field {name!r}", self.key_fields[name], more.key_fields[name])
        if any(self.shapes.get(shape, slots) != slots for shape, slots in more.shapes.items()):
            raise InputError("two inputs' lists of columns have one checksum: rename or exclude any column")
        times = [*(self.time_range or ()), *(more.time_range or ())]
        return CellFacts(
            shapes=more.shapes | self.shapes,
            columns=more.columns | self.columns,
            key_fields=more.key_fields | self.key_fields,
            families=self.families | more.families,
            time_range=(min(times), max(times)) if times else None,
            tags=self.tags or more.tags,
        )
