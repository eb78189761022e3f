"""Reads the input through its hooks into sorted records, and sets the bad rows aside."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import closing

from raybulk.job.job import Job
from raybulk.run.documents import storage_errors
from raybulk.run.progress import Progress
from raybulk.run.work import Work, too_many_bad_rows
from raybulk.shuffle.budget import Budget
from raybulk.shuffle.nodes import Node
from raybulk.shuffle.ranges import take_ranges
from raybulk.shuffle.sorting import Sort
from raybulk.shuffle.spill import Spill
from raybulk.shuffle.tasks import Flush, Stage
from raybulk.shuffle.worker import WorkerSettings
from raybulk.shuffle.writing import Writers
from raybulk.sources.base import Split
from raybulk.sources.rejects import RejectFiles
from raybulk.storage import storage_for


def budget_for(job: Job, nodes: Sequence[Node], total: int | None) -> Budget:
    cores = sum(node.cores for node in nodes)
    return Budget(job.memory, cores, len(nodes), total, has_all_cores=job.workers is None)


class Intake:
    """One pass over the input."""

    def __init__(self, work: Work, nodes: Sequence[Node], writers: Writers, rejects_url: str) -> None:
        self._work, self._nodes, self._writers, self._rejects_url = work, nodes, writers, rejects_url
        with storage_errors(f"clear {rejects_url}"):
            storage_for(rejects_url).delete(rejects_url)
        self._rejects = RejectFiles(rejects_url)
        self._first_bad_row: str | None = None
        self._bad_rows = 0
        self._facts_are_checked = False
        self.counts = work.hook_counts()
        self.reject_files: list[str] = []

    def run(self, progress: Progress) -> Sort:
        work = self._work
        stage = Stage(work.target.format, work.map, work.job.bad_rows_allowed(), WorkerSettings())
        budget = self._budget(work.input.size)
        splits = work.input.splits(budget.block)
        with closing(self._rejects):
            if work.reduce:
                splits = self._group(stage, budget, splits, progress)
                stage = Stage(stage.format, None, stage.max_rejects, stage.worker)
                budget = self._budget(sum(split.size for split in splits))
            sort = Sort(stage, budget, self._nodes, Spill(self._writers.open_spill))
            with progress.phase("sort", budget.total) as advance:
                sort.run(splits, lambda flush: self._take_cells(sort, flush), advance)
            self.reject_files = self._rejects.close()
        if work.reduce:
            sort.counts["rows_from_reduce"] = sort.counts.pop("rows_read", 0)
        self.counts.update(sort.counts)
        work.require_enough(self.counts, self._first_bad_row, f", see {self._rejects_url}")
        work.check_facts(sort.facts)
        return sort

    def _budget(self, total: int | None) -> Budget:
        return budget_for(self._work.job, self._nodes, total)

    def _group(
        self, stage: Stage, budget: Budget, splits: Iterable[Split], progress: Progress
    ) -> list[Split]:
        """A first sort, of whole rows by their group. Its ranges are the splits of the second."""
        from raybulk.hooks.grouping import GroupFormat, ReduceSplit

        assert self._work.reduce
        by_group = Stage(GroupFormat(self._work.reduce_by), stage.hook, stage.max_rejects, stage.worker)
        # Its runs stay with Ray, as the tasks that read them may be on any node.
        sort = Sort(by_group, budget, self._nodes, Spill(None))
        with progress.phase("group", budget.total) as advance:
            sort.run(splits, self._take, advance)
        self.counts.update(sort.counts)
        spread = sort.spread()
        parts = -(-spread.size() // self._budget(spread.size()).block)
        edges = sorted({*spread.quantiles(max(parts, budget.cores)), *sort.lanes.node_edges()} - {b""})
        return [
            ReduceSplit(keys.windows, keys.size, sort.facts, self._work.reduce, self._work.reduce_by)
            for keys in take_ranges(sort, spread, edges)
        ]

    def _take_cells(self, sort: Sort, flush: Flush) -> None:
        self._take(flush)
        if sort.facts is not None and not self._facts_are_checked:
            self._facts_are_checked = True
            self._work.check_facts(sort.facts)

    def _take(self, flush: Flush) -> None:
        self._writers.check(wait=False)
        job = self._work.job
        for rejects in flush.rejects:
            self._first_bad_row = self._first_bad_row or rejects.describe_first()
            self._bad_rows += len(rejects)
            if job.bad_rows_allowed():
                self._rejects.add(rejects)
            if self._bad_rows > job.bad_rows_allowed():
                raise too_many_bad_rows(
                    job, self._bad_rows, self._first_bad_row, f", see {self._rejects_url}"
                )
