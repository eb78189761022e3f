"""The part of a run that needs Ray: from the input to staged files, or to direct writes."""

from __future__ import annotations

import sys
from collections import Counter
from contextlib import closing
from dataclasses import asdict
from typing import cast

from raybulk.errors import ClusterError, PartialLoadError, RaybulkError
from raybulk.run.copying import Copy
from raybulk.run.folder import RunFolder
from raybulk.run.intake import Intake, budget_for
from raybulk.run.manifest import Manifest
from raybulk.run.plan import RunPlan
from raybulk.run.progress import Progress
from raybulk.run.report import balanced_stages
from raybulk.run.work import Work
from raybulk.shuffle.nodes import Node, check_nodes, working_nodes
from raybulk.shuffle.pieces import Range, RecomputedError
from raybulk.shuffle.ranges import take_ranges, writer_edges
from raybulk.shuffle.sorting import Shape, Sort
from raybulk.shuffle.worker import explained_failures
from raybulk.shuffle.writer import Destination, Written
from raybulk.shuffle.writing import Writers
from raybulk.storage import join
from raybulk.target import DirectWriting, WriterFactory

_ATTEMPTS = 3


class Builder:
    def __init__(
        self, work: Work, plan: RunPlan, folder: RunFolder, staging: str, progress: Progress
    ) -> None:
        self._work, self._plan, self._folder, self._progress = work, plan, folder, progress
        self._destination = Destination(staging, work.job.scratch, plan.run_id, plan.command == "load")

    def build(self) -> Manifest:
        """Starts over when Ray rebuilds a lost block and it comes out different."""
        for _ in range(_ATTEMPTS - 1):
            try:
                return self._attempt()
            except RecomputedError as error:
                print(f"starting over: {error}", file=sys.stderr, flush=True)
        return self._attempt()

    def _attempt(self) -> Manifest:
        work, destination = self._work, self._destination
        with explained_failures():
            nodes = working_nodes(work.job.workers)
            writing = check_nodes(nodes, work.input.files, destination.folder)
            with closing(Writers(writing, destination, work.input.size or 0)) as writers:
                if work.needs_sort:
                    intake = Intake(work, nodes, writers, join(self._folder.url, "rejects"))
                    sort = intake.run(self._progress)
                    written = self._write(sort, writers, writing)
                    counts, reject_files = intake.counts, intake.reject_files
                    facts, shape = sort.facts, sort.shape
                else:
                    copy = Copy(work, budget_for(work.job, writing, work.input.size), writing)
                    written = copy.run(writers, self._progress)
                    counts, facts, reject_files, shape = copy.counts, copy.facts, [], Shape()
        files = sorted((file for part in written for file in part.files), key=lambda file: file.first_key)
        for part in written:
            counts.update(part.counts)
        counts.update(files=len(files), bytes_written=sum(file.size for file in files))
        if files:
            counts["cells_written"] = sum(file.cells for file in files)
        notes = {
            "stages": balanced_stages(counts),
            "encodings": {} if facts is None else work.target.format.encodings(facts),
            "checks": work.checks,
            "reject_files": reject_files,
            "files_by_node": dict(Counter(part.node for part in written for _ in part.files)),
            "shuffle": asdict(shape),
        }
        plan, layout = self._plan, work.target.layout()
        is_ours = bool(destination.folder)
        return Manifest(
            plan.run_id, destination.folder, files, layout, plan.started_ms, dict(counts), is_ours, notes
        )

    def _write(self, sort: Sort, writers: Writers, nodes: list[Node]) -> list[Written]:
        target, spread = self._work.target, sort.spread()
        boundaries = target.boundaries(spread.for_target())
        edges = writer_edges(
            sort.budget, spread, boundaries, target.format.row_start, sort.lanes.node_edges()
        )
        ranges = take_ranges(sort, spread, edges)
        if not ranges:
            return []
        if self._work.job.mode == "files":
            return self._pass("write", sort, writers, target.writers(sort.facts), ranges)
        self._pass("check", sort, writers, target.writers(sort.facts), list(ranges))
        senders = cast(DirectWriting, target).senders(
            sort.facts, min(len(ranges), sum(node.cores for node in nodes))
        )
        self._folder.journal.append("send")
        try:
            with explained_failures():
                return self._pass("send", sort, writers, senders, ranges)
        except RaybulkError as error:
            raise PartialLoadError(f"a part of the rows is written: {error}") from error

    def _pass(
        self, name: str, sort: Sort, writers: Writers, factory: WriterFactory, ranges: list[Range]
    ) -> list[Written]:
        with self._progress.phase(name, sum(keys.size for keys in ranges)) as advance:
            written = writers.write(factory, ranges, advance)
        records, digest = sum(part.records for part in written), sum(part.digest for part in written) % 2**64
        if (records, digest) != (sort.records, sort.digest):
            raise ClusterError(
                f"the writers' {records:,} records are not the {sort.records:,} that were sorted"
            )
        return written
