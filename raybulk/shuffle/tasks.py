"""The shuffle's Ray tasks. Every worker imports this module, so it imports little."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ray

from raybulk._native import Records, Sorted
from raybulk.shuffle.budget import Budget
from raybulk.shuffle.pieces import Contents, for_object_store, load_runs
from raybulk.shuffle.reading import MapHook, mapped_batches
from raybulk.shuffle.spill import RunFile, save_runs
from raybulk.shuffle.worker import WorkerSettings
from raybulk.storage.uncached import uncached

if TYPE_CHECKING:
    from raybulk._native import Run
    from raybulk.sources.base import Rejects, Split
    from raybulk.target import Facts, RecordFormat

_REJECTS_PER_FLUSH = 50_000


@dataclass(frozen=True)
class Stage:
    """What every task of one shuffle does with its splits."""

    format: RecordFormat
    hook: MapHook | None
    max_rejects: float
    worker: WorkerSettings


@dataclass
class Sent:
    """The runs that a task has made."""

    contents: list[Contents] = field(default_factory=list)
    files: list[RunFile | None] = field(default_factory=list)  # if they are not in the object store

    def send(self, runs: Iterable[Run], spill: Path | None) -> Iterator[Any]:
        """Yields what belongs in the object store."""
        noted = map(self._note, runs)
        if spill:
            self.files += save_runs(noted, spill)
        else:
            yield from (for_object_store(run) for run in noted)  # Ray calls `send`, which a map lacks

    def _note(self, run: Run) -> Run:
        self.contents.append(Contents.of(run))
        return run


@dataclass
class Flush:
    """What a task tells the driver each time that it has sent a piece to every lane."""

    after_digest: int  # of the task's earlier flushes, which shows that one execution made them all
    counts: Counter[str] = field(default_factory=Counter)
    rejects: list[Rejects] = field(default_factory=list)
    sent: Sent = field(default_factory=Sent)
    sample: list[bytes] = field(default_factory=list)
    sample_weight: int = 0
    facts: Facts = None
    is_last: bool = False

    @property
    def digest(self) -> int:
        digests = (run.digest for run in self.sent.contents)
        return hash((self.after_digest, self.counts["rows_rejected"], *digests))

    def reject(self, rejects: Rejects) -> None:
        self.rejects.append(rejects)
        self.counts["rows_rejected"] += len(rejects)


@ray.remote(num_cpus=1, max_retries=5)
def sort_block(
    stage: Stage,
    budget: Budget,
    block: int,
    splits: Sequence[Split],
    edges: Sequence[bytes] | None,
    spill: Path | None,
    *_near: Any,
) -> Iterator[Any]:
    """Yields `budget.lanes` runs, unless they go to `spill`, and then a Flush, once or more.

    `_near` are objects that the splits read.
    """
    stage.worker.apply()
    records, mapper, flush = Records(block, budget.flush), stage.format.mapper(), Flush(after_digest=0)
    read: Counter[str] = Counter()
    rejected = 0

    def reject(rejects: Rejects) -> None:
        flush.reject(rejects)

    def send() -> Iterator[Any]:
        if len(records):
            flush.facts = mapper.facts()
            flush.sample_weight = max(1, records.size // min(len(records), budget.samples(records.size)))
            phase = random.Random(block).randrange(flush.sample_weight)
            flush.sample = records.sample(flush.sample_weight, phase)
        flush.counts.update({**read, **mapper.counts()})
        read.clear()
        ordered = records.sort()
        runs = ordered.cut_evenly(budget.lanes) if edges is None else ordered.cut_at(edges)
        yield from flush.sent.send(runs, spill)
        yield flush

    with uncached(spill is not None):
        for batch, origin in mapped_batches(splits, stage.hook, read, reject):
            faults = mapper.add(batch.data, origin, records) if batch.data.num_rows else []
            if faults or batch.unparsed:
                flush.reject(batch.rejects(faults))
            if rejected + flush.counts["rows_rejected"] > stage.max_rejects:
                break
            if records.size >= budget.flush or flush.counts["rows_rejected"] >= _REJECTS_PER_FLUSH:
                yield from send()
                rejected += flush.counts["rows_rejected"]
                mapper, flush = stage.format.mapper(), Flush(after_digest=flush.digest)
    flush.is_last = True
    yield from send()


@ray.remote(num_cpus=1, max_retries=5)
def merge_runs(count: int, digests: Sequence[int], spill: Path | None, *places: Any) -> Any:
    """Returns `count` runs that do not overlap, unless they go to `spill`, and then a Sent."""
    sent = Sent()
    objects = list(sent.send(Sorted.merge(load_runs(places, digests)).cut_evenly(count), spill))
    return (*objects, sent) if objects else sent
