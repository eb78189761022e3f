"""What to read from a table, and the parts that the reading is cut into."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

from raybulk import _native
from raybulk.errors import InputError, UsageError, did_you_mean
from raybulk.hbase.model import ALL_VERSIONS, LATEST_TIMESTAMP, Family, Selection

if TYPE_CHECKING:
    from raybulk._native import ArrowBatch
    from raybulk.job.scanning import Scanning


@dataclass(frozen=True, order=True)
class Rows:
    """From `start` up to, but without, `stop`. An empty key is an open end."""

    start: bytes = b""
    stop: bytes = b""

    @classmethod
    def with_prefix(cls, prefix: bytes) -> Rows:
        stem = prefix.rstrip(b"\xff")
        return cls(prefix, stem and stem[:-1] + bytes([stem[-1] + 1]))

    @classmethod
    def union(cls, ranges: Iterable[Rows]) -> list[Rows]:
        """In order, and apart from each other."""
        merged: list[Rows] = []
        for rows in sorted(ranges):
            if merged and (not (stop := merged[-1].stop) or rows.start <= stop):
                merged[-1] = cls(merged[-1].start, stop and rows.stop and max(stop, rows.stop))
            else:
                merged.append(rows)
        return merged

    def __bool__(self) -> bool:
        return not self.stop or self.start < self.stop

    def __and__(self, other: Rows) -> Rows:
        return Rows(max(self.start, other.start), min(filter(None, (self.stop, other.stop)), default=b""))

    def cut(self, keys: Iterable[bytes]) -> list[Rows]:
        inside = sorted({key for key in keys if self.start < key and (not self.stop or key < self.stop)})
        return list(map(Rows, [self.start, *inside], [*inside, self.stop]))


@dataclass(frozen=True)
class Scan:
    rows: Rows
    selection: Selection
    raw: bool = False
    row_regex: str | None = None
    first_cells: bool = False  # one cell of each row will do, as for a count
    is_copy: bool = False  # the cells go to a table as they are, so nothing of them may be left behind

    def check_families(self, source: str, known: Collection[str]) -> None:
        for family in (name.decode(errors="replace") for name in self.selection.columns):
            if family not in known:
                raise InputError(f"{source} has no family {family!r}{did_you_mean(family, known)}")


class CellReader(Protocol):
    """It can be pickled."""

    def read(self, rows: Rows) -> Iterator[ArrowBatch]:
        """Cell records in HBase's order. A batch holds whole rows, and is never empty."""


class NoCells:
    def read(self, rows: Rows) -> Iterator[ArrowBatch]:
        return iter(())


@dataclass(frozen=True)
class Part:
    """A source's parts are in order, and together they cover the rows of its scan."""

    rows: Rows
    size: int  # about how many bytes its records take
    reader: CellReader

    def read(self) -> Iterator[ArrowBatch]:
        return self.reader.read(self.rows)

    def within(self, rows: Rows) -> Part:
        return replace(self, rows=self.rows & rows)


class Source(Protocol):
    @property
    def families(self) -> Collection[Family]: ...

    def plan(self, scan: Scan, part_bytes: Callable[[int], int]) -> list[Part]:
        """`part_bytes` gives the wanted size of a part from that of the whole."""


def make_scan(settings: Scanning, *, is_copy: bool) -> Scan:
    bounds = Rows(_unescape(settings.start_row), _unescape(settings.stop_row))
    if bounds.stop and bounds.start > bounds.stop:
        raise UsageError(f"start_row {settings.start_row!r} comes after stop_row {settings.stop_row!r}")
    start, end = settings.start_time or 0, settings.end_time
    if end is not None and start > end:
        raise UsageError("start_time is later than end_time")
    columns = select_columns(_parse_column(name) for name in settings.select)
    if settings.raw and any(columns.values()):
        raise UsageError("a raw scan takes whole families: select FAMILY, not FAMILY:QUALIFIER")
    versions = settings.versions or ("all" if is_copy else 1)
    selection = Selection(
        columns,
        ALL_VERSIONS if versions == "all" else int(versions),
        (start, LATEST_TIMESTAMP if end is None else end) if start or end is not None else None,
    )
    rows = bounds & Rows.with_prefix(_unescape(settings.row_prefix))
    return Scan(rows, selection, settings.raw, settings.row_regex, is_copy=is_copy)


def select_columns(wanted: Iterable[tuple[bytes, bytes | None]]) -> Mapping[bytes, Sequence[bytes]]:
    """From families and qualifiers, where None is the whole family."""
    by_family: dict[bytes, set[bytes | None]] = {}
    for family, qualifier in wanted:
        by_family.setdefault(family, set()).add(qualifier)
    return {
        family: () if None in names else sorted(name for name in names if name is not None)
        for family, names in by_family.items()
    }


def _parse_column(name: str) -> tuple[bytes, bytes | None]:
    family, colon, qualifier = name.partition(":")
    return _unescape(family), _unescape(qualifier) if colon else None


def _unescape(text: str) -> bytes:
    return _native.encode_text(text, "escaped", "{}")
