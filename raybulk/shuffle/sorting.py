"""The driver's side of the sort: hands out blocks, and gathers their pieces, counts and samples."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import ray

from raybulk.shuffle.budget import Budget
from raybulk.shuffle.lanes import Lanes
from raybulk.shuffle.nodes import Node, near
from raybulk.shuffle.pieces import RecomputedError
from raybulk.shuffle.sample import Sample, Spread
from raybulk.shuffle.spill import Spill
from raybulk.shuffle.tasks import Flush, Stage, sort_block
from raybulk.shuffle.worker import cancel_unfinished
from raybulk.sources.base import Split
from raybulk.target import Facts

_SPLITS_PER_BLOCK = 64


@dataclass
class _Task:
    size: int
    objects: int  # before each Flush
    received: list[ray.ObjectRef[Any]] = field(default_factory=list)
    digest: int = 0


@dataclass
class Shape:
    """How much a sort asked of Ray."""

    blocks: int = 0
    bytes: int = 0
    most_objects: int = 0  # alive at one time
    bytes_in_files: int = 0  # written to scratch in place of the object store, merges included


def _blocks(splits: Iterable[Split], size: int) -> Iterator[list[Split]]:
    block: list[Split] = []
    filled = 0
    for split in splits:
        if block and (filled + split.size > size * 5 // 4 or len(block) == _SPLITS_PER_BLOCK):
            yield block
            block, filled = [], 0
        block.append(split)
        filled += split.size
    if block:
        yield block


def _numbered_blocks(splits: Iterable[Split], size: int) -> Iterator[tuple[int, list[Split]]]:
    """Where all are known, in bit-reversed order, so that even sorted input gives a fair early sample."""
    numbered = enumerate(_blocks(splits, size))
    if isinstance(splits, Sequence):
        return iter(sorted(numbered, key=lambda block: f"{block[0]:032b}"[::-1]))
    return numbered


class Sort:
    """After `run`, the lanes hold every record."""

    def __init__(self, stage: Stage, budget: Budget, nodes: Sequence[Node], spill: Spill) -> None:
        self.stage, self.budget, self._spill = stage, budget, spill
        # A task that spills often waits for the disk, so two cores take three.
        self._spiller = sort_block.options(num_cpus=0.66, scheduling_strategy=near(nodes[0].id))
        # A hook may carry large tables, which should be sent once.
        self._sent_stage = ray.put(stage) if stage.hook else stage
        self.lanes = Lanes(budget, nodes, stage.format.row_start, spill)
        self.counts: Counter[str] = Counter()
        self.facts: Facts = None
        self.records = self.digest = 0
        self.shape = Shape()
        self._sample = Sample()
        self._flushes, self._next_fit = 0, budget.cores

    def spread(self) -> Spread:
        return self._sample.spread()

    def run(
        self, splits: Iterable[Split], on_flush: Callable[[Flush], None], advance: Callable[[int], None]
    ) -> None:
        blocks = _numbered_blocks(splits, self.budget.block)
        tasks: dict[Any, _Task] = {}
        try:
            while True:
                # Until there are edges, blocks are cut at their own quantiles, which fit the lanes less well.
                most = self.budget.cores * (
                    2 if self.lanes.edges is not None and self.budget.has_all_cores else 1
                )
                while len(tasks) + len(self.lanes.merges) < most and (block := next(blocks, None)):
                    call, task = self._submit(*block)
                    tasks[call] = task
                if not tasks and not self.lanes.merges:
                    break
                [ready], _ = ray.wait([*self.lanes.merges, *tasks], fetch_local=False)
                if ready not in tasks:
                    self.lanes.finish_merge(ready)
                elif flush := self._receive(ready, tasks[ready]):
                    on_flush(flush)
                    if flush.is_last:
                        advance(tasks.pop(ready).size)
        except BaseException:
            cancel_unfinished([*(task.completed() for task in tasks), *self.lanes.merges])
            raise
        if self.lanes.edges is None:
            self.lanes.fit(self.spread())
            while self.lanes.merges:
                self.lanes.finish_merge(next(iter(self.lanes.merges)))
        self.shape.bytes_in_files = self._spill.written

    def _submit(self, number: int, splits: list[Split]) -> tuple[Any, _Task]:
        self.shape.blocks += 1
        self._spill.expect(max(self.budget.total or 0, self.shape.bytes))
        folder = self._spill.folder()
        objects = [ref for split in splits for ref in getattr(split, "objects", ())]
        call = (self._spiller if folder else sort_block).remote(
            self._sent_stage, self.budget, number, splits, self.lanes.edges, folder, *objects
        )
        return call, _Task(sum(split.size for split in splits), 0 if folder else self.budget.lanes)

    def _receive(self, generator: Any, task: _Task) -> Flush | None:
        ref = next(generator, None)
        if ref is None:
            ray.get(generator.completed())  # raises the task's failure
            ray.get(task.received[-1:])
            raise RecomputedError("a block that was read again ended sooner")
        task.received.append(ref)
        if len(task.received) <= task.objects:
            return None
        (*runs, _), task.received = task.received, []
        flush: Flush = ray.get(ref)
        if flush.after_digest != task.digest:
            raise RecomputedError("a block that was read again gave other rows")
        task.digest = flush.digest
        self._take(flush, runs)
        return flush

    def _take(self, flush: Flush, runs: list[ray.ObjectRef[Any]]) -> None:
        self.counts.update(flush.counts)
        if flush.facts is not None:
            self.facts = (
                flush.facts if self.facts is None else self.stage.format.merge_facts(self.facts, flush.facts)
            )
        self._sample.add(flush.sample, flush.sample_weight)
        self._flushes += 1
        if self._flushes == self._next_fit:
            self._next_fit *= 2
            self.lanes.fit(self.spread())
        for piece in self.lanes.pieces_of(flush.sent, runs):
            self.records += piece.contents.records
            self.digest = (self.digest + piece.contents.digest) % 2**64
            self.shape.bytes += piece.contents.size
            self.lanes.add(piece)
        self.shape.most_objects = max(self.shape.most_objects, self.lanes.objects())
