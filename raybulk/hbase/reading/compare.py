"""Compares two tables: by a digest of each range of rows, then row by row where the digests differ."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from raybulk import _native
from raybulk.errors import UsageError
from raybulk.hbase.reading.scan import Part, make_scan
from raybulk.hbase.reading.source import plan_parts
from raybulk.hbase.reading.tasks import in_tasks, task_bytes

if TYPE_CHECKING:
    import pyarrow as pa

    from raybulk.job.scanning import Scanning

MAX_NAMED_ROWS = 100
_KINDS = ("missing", "extra", "different")


@dataclass
class Comparison:
    """A missing row is only in the source, and an extra one only in the target."""

    rows: int = 0  # of the source
    counts: Counter[str] = field(default_factory=Counter)
    named: list[tuple[bytes, str]] = field(default_factory=list)  # the first rows that differ, and how

    def __add__(self, later: Comparison) -> Comparison:
        named = (self.named + later.named)[:MAX_NAMED_ROWS]
        return Comparison(self.rows + later.rows, self.counts + later.counts, named)

    @property
    def is_same(self) -> bool:
        return not self.named

    def to_json(self) -> dict[str, Any]:
        return {
            "same": self.is_same,
            "rows": self.rows,
            **{f"rows_{kind}": self.counts[kind] for kind in _KINDS},
            "differences": [{"row": _native.printable(row), "kind": kind} for row, kind in self.named],
        }


def compare_tables(source: str, target: str, settings: Scanning) -> Comparison:
    """Either may also be a snapshot or a folder of HFiles. By default all versions count, and tags do too."""
    if settings.read_as is not None:
        raise UsageError("tables are compared cell by cell: leave out read_as")
    # A Thrift gateway shows only the newest version of a cell, and no tags.
    is_whole = not any(url.lower().startswith("hbase+thrift:") for url in (source, target))
    if is_whole and settings.versions is None:
        settings = settings.model_copy(update={"versions": "all"})
    scan = make_scan(settings, is_copy=False)
    pairs = list(_align(plan_parts(source, scan, task_bytes), plan_parts(target, scan, task_bytes)))
    return sum(in_tasks(partial(_compare, with_tags=is_whole), pairs), Comparison())


def _align(left: Sequence[Part], right: Sequence[Part]) -> Iterator[tuple[Part, Part]]:
    """Both cover the same rows. Each pair covers a range that neither side cuts."""
    ours, theirs = iter(left), iter(right)
    one, other = next(ours, None), next(theirs, None)
    while one and other:
        rows = one.rows & other.rows
        yield one.within(rows), other.within(rows)
        one = next(ours, None) if one.rows.stop == rows.stop else one
        other = next(theirs, None) if other.rows.stop == rows.stop else other


def _compare(pair: tuple[Part, Part], with_tags: bool) -> Comparison:
    source, target = (_range_digest(part, with_tags) for part in pair)
    if source == target:
        return Comparison(rows=source[0])
    found = Comparison()
    sides = (_each_row(part, with_tags, side) for side, part in enumerate(pair))
    for row, entries in groupby(heapq.merge(*sides), itemgetter(0)):
        digests = {side: digest for _, side, digest in entries}
        found.rows += 0 in digests
        if digests.get(0) != digests.get(1):
            kind = "different" if len(digests) == 2 else "missing" if 0 in digests else "extra"
            found.counts[kind] += 1
            if len(found.named) < MAX_NAMED_ROWS:
                found.named.append((row, kind))
    return found


def _digests(part: Part, with_tags: bool) -> Iterator[pa.RecordBatch]:
    import pyarrow as pa

    return (pa.record_batch(_native.row_digests(records, with_tags)) for records in part.read())


def _range_digest(part: Part, with_tags: bool) -> tuple[int, int]:
    rows = digest = 0
    for batch in _digests(part, with_tags):
        rows += batch.num_rows
        digest += batch["digest"].sum().as_py()
    return rows, digest % 2**64


def _each_row(part: Part, with_tags: bool, side: int) -> Iterator[tuple[bytes, int, int]]:
    for batch in _digests(part, with_tags):
        for row, digest in zip(batch["row"].to_pylist(), batch["digest"].to_pylist(), strict=True):
            yield row, side, digest
