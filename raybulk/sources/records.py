"""Batches that are Arrow data from the start, and their bad rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from raybulk.sources.text import describe

if TYPE_CHECKING:
    import pyarrow as pa

    from raybulk._native import ArrowData
    from raybulk.sources.base import Fault

_SHOWN = 300


@dataclass(frozen=True)
class RecordRejects:
    origin: str
    rows: pa.RecordBatch
    causes: list[Fault]  # by the row's number in its file, where it has one
    unit: str | None  # what those numbers count

    def __len__(self) -> int:
        return len(self.causes)

    def describe_first(self) -> str:
        number, field, cause = self.causes[0]
        place = f"{self.unit} {number}" if self.unit else f"record {self._first_record()}"
        return describe(f"{self.origin}, {place}", field, cause)

    def _first_record(self) -> str:
        def shown(column: pa.Array) -> str:
            try:
                return repr(column[0].as_py())
            except (ValueError, OverflowError):  # such as a year that Python cannot hold
                return f"<{column.type}>"

        fields = zip(self.rows.schema.names, self.rows.columns, strict=True)
        text = "{" + ", ".join(f"{name!r}: {shown(column)[:_SHOWN]}" for name, column in fields) + "}"
        return text if len(text) <= _SHOWN else text[:_SHOWN] + "..."


def _rejects(
    data: ArrowData, faults: Sequence[Fault], origin: str, unit: str | None, first: int
) -> RecordRejects:
    import pyarrow as pa

    by_row = sorted({fault[0]: fault for fault in reversed(faults)}.values())
    batch = pa.record_batch(data)
    try:
        rows = batch.take(pa.array([row for row, _, _ in by_row], pa.int64()))
    except pa.ArrowNotImplementedError:  # Arrow has no `take` for view types
        rows = pa.concat_batches([batch.slice(0, 0), *(batch.slice(row, 1) for row, _, _ in by_row)])
    return RecordRejects(origin, rows, [(first + row, field, cause) for row, field, cause in by_row], unit)


@dataclass(frozen=True)
class RecordBatch:
    """Rows that have no place in a file: they come from memory or from a hook."""

    data: ArrowData
    origin: str
    unparsed = 0

    def rejects(self, faults: Sequence[Fault]) -> RecordRejects:
        return _rejects(self.data, faults, self.origin, None, 0)


@dataclass(frozen=True)
class StoredBatch:
    """Consecutive rows of a binary file."""

    data: ArrowData
    stored: ArrowData  # the same rows, with their fields as the file has them
    url: str
    unit: str
    rows_before: int
    unparsed = 0

    def rejects(self, faults: Sequence[Fault]) -> RecordRejects:
        return _rejects(self.stored, faults, self.url, self.unit, self.rows_before + 1)
