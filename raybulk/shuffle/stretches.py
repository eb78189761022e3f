"""Ranges that a writer reads for itself, from an input that is in order already."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from raybulk._native import Records, Sorted
from raybulk.shuffle.reading import bad_row_error

if TYPE_CHECKING:
    from raybulk.sources.base import RowSplit
    from raybulk.target import CopyFormat, Facts


@dataclass
class Reading:
    """How far a writer has read a stretch, and what it found."""

    facts: Facts = None
    counts: Counter[str] = field(default_factory=Counter)
    stopped_at: bytes | None = None  # the first row that is left, if it needs another writer


@dataclass(frozen=True)
class Stretch:
    """Neighbouring splits, from the sort key `low` on, for a writer that is made for `facts`."""

    low: bytes
    splits: Sequence[RowSplit]
    size: int
    node: str
    format: CopyFormat
    facts: Facts
    reading: Reading = field(default_factory=Reading, init=False)
    is_spilled = False

    def windows(self) -> Iterator[Sorted]:
        """One for each batch, up to the first whose cells the writer could not take."""
        mapper, rows = self.format.mapper(), 0
        for split in self.splits:
            for batch in split.read():
                records = Records()
                if faults := mapper.add(batch.data, split.name, records):
                    raise bad_row_error(batch.rejects(faults).describe_first())
                self.reading.facts = mapper.facts()
                if len(records) and not self.format.suffices(self.facts, mapper.facts()):
                    [first_key] = records.sample(records.size, 0)
                    self.reading.stopped_at = self.format.row_key(first_key)
                    return
                rows += batch.data.num_rows
                self.reading.counts = Counter(rows_read=rows, rows_unparsed=0, **mapper.counts())
                yield records.sort()
