"""Matching the fields that a job names with those that the data has."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from raybulk.errors import InputError, did_you_mean

if TYPE_CHECKING:
    import pyarrow as pa

    from raybulk._native import ArrowData

MAX_FIELDS = 100_000


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


class Spellings:
    """One spelling for names that differ only in case or outer spaces: the job's, else the first one met."""

    def __init__(self, named: Sequence[str]) -> None:
        self._named = set(named)
        self._by_folded = {fold(name): name for name in named}
        self._done: dict[tuple[str, ...], tuple[str, ...]] = {}

    def apply(self, names: Iterable[str]) -> tuple[str, ...]:
        """Names that only their spelling tells apart are left as they are."""
        names = tuple(names)
        if names not in self._done:
            uses = Counter(map(fold, names))
            self._done[names] = tuple(
                name
                if name in self._named or uses[fold(name)] > 1
                else self._by_folded.setdefault(fold(name), name)
                for name in names
            )
        return self._done[names]


def missing_field(origin: str, name: str, known: Sequence[str], advice: str = "") -> InputError:
    listed = ", ".join(repr(field[:40]) for field in known[:12]) + (", ..." if len(known) > 12 else "")
    hint = did_you_mean(name, known) or f"; its fields are {listed or 'none'}{advice}"
    return InputError(f"{origin}: has no field {name!r}{hint}")


def require_distinct(origin: str, names: Iterable[str]) -> None:
    for name, uses in Counter(names).items():
        if uses > 1:
            raise InputError(f"{origin}: has {uses} fields named {name!r}")


def leads_to_named(name: str, named: Iterable[str]) -> bool:
    """Whether a dotted path that the job names goes through this field."""
    return any(fold(path).startswith(fold(name) + ".") for path in named)


def select_fields(data: ArrowData, named: Sequence[str], *, others: bool, origin: str) -> pa.RecordBatch:
    """The named fields under the job's spelling, and the rest if `others`.

    A struct that a dotted path goes through is replaced by its members, as `parent.member`.
    """
    import pyarrow as pa

    batch = pa.record_batch(data)
    found = list(_flattened(zip(batch.schema.names, batch.columns, strict=True), named))
    names = Spellings(named).apply(name for name, _ in found)
    for name in named:
        if name not in names:
            raise missing_field(origin, name, names)
    taken = [position for position, name in enumerate(names) if others or name in named]
    require_distinct(origin, (names[position] for position in taken))
    return pa.record_batch(
        [found[position][1] for position in taken], [names[position] for position in taken]
    )


def _flattened(
    columns: Iterable[tuple[str, pa.Array]], named: Sequence[str]
) -> Iterator[tuple[str, pa.Array]]:
    import pyarrow as pa

    for name, column in columns:
        if pa.types.is_struct(column.type) and leads_to_named(name, named):
            members = (f"{name}.{member.name}" for member in column.type)
            yield from _flattened(zip(members, column.flatten(), strict=True), named)
            if fold(name) not in map(fold, named):
                continue
        yield name, column
