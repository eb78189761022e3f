"""Copies a table's cells with no sort: they come in order, so each writer reads its own rows."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from typing import TYPE_CHECKING, cast

from raybulk.shuffle.budget import Budget
from raybulk.shuffle.nodes import Node
from raybulk.shuffle.ranges import bounds, writer_edges
from raybulk.shuffle.sample import Spread
from raybulk.shuffle.stretches import Stretch
from raybulk.target import CopyFormat

if TYPE_CHECKING:
    from raybulk.run.progress import Progress
    from raybulk.run.work import Work
    from raybulk.shuffle.writer import Written
    from raybulk.shuffle.writing import Writers
    from raybulk.sources.base import RowSplit


def _within(splits: Iterable[RowSplit], start: bytes, stop: bytes = b"") -> list[RowSplit]:
    return [part for split in splits if (part := split.within(start, stop))]


class Copy:
    """Only the cells show which families and tags they have. So a writer stops at the first that it is not
    made for, the table is checked for what it found, and a new writer goes on from there.
    """

    def __init__(self, work: Work, budget: Budget, nodes: Sequence[Node]) -> None:
        self._work, self._budget, self._nodes = work, budget, nodes
        self._format = cast(CopyFormat, work.target.format)
        self.facts = self._format.mapper().facts()
        self.counts: Counter[str] = Counter()

    def run(self, writers: Writers, progress: Progress) -> list[Written]:
        written: list[Written] = []
        left = list(self._stretches())
        with progress.phase("write", sum(stretch.size for stretch in left)) as advance:
            while left:
                parts = writers.write(self._work.target.writers(self.facts), list(left), advance)
                written += parts
                left = self._take(parts, left)
        self._work.require_enough(self.counts, None, "")
        return written

    def _stretches(self) -> Iterator[Stretch]:
        budget, format = self._budget, self._format
        splits = cast("list[RowSplit]", list(self._work.input.splits(budget.block)))
        starts = [format.sort_key(split.start) for split in splits]
        spread = Spread(zip(starts, (split.size for split in splits), strict=True))
        boundaries = self._work.target.boundaries(spread.for_target())
        homes = cycle(node.id for node in self._nodes for _ in range(node.cores))
        for low, high in bounds(writer_edges(budget, spread, boundaries, format.row_start)):
            first, end = bisect_right(starts, low) - 1, bisect_left(starts, high) if high else None
            start, stop = (key and format.row_key(key) for key in (low, high or b""))
            if own := _within(splits[max(0, first) : end], start, stop):
                yield Stretch(low, own, spread.size(low, high), next(homes), format, self.facts)

    def _take(self, parts: Sequence[Written], stretches: Sequence[Stretch]) -> list[Stretch]:
        """Returns what is left of the stretches."""
        rests = []
        for part, stretch in zip(parts, stretches, strict=True):
            if (reading := part.reading) and reading.facts:
                self.counts.update(reading.counts)
                self.facts = self._format.merge_facts(self.facts, reading.facts)
                if reading.stopped_at is not None:
                    rests.append(replace(stretch, splits=_within(stretch.splits, reading.stopped_at)))
        self._work.check_facts(self.facts)
        return [replace(rest, facts=self.facts) for rest in rests]
