"""The dry run: takes a sample of the input, or all of a small one, through the stages in this process."""

from __future__ import annotations

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import tomli_w

from raybulk._native import Records, Sorted
from raybulk.errors import UsageError
from raybulk.run.finishing import require_empty
from raybulk.run.plan import Command
from raybulk.run.progress import Progress
from raybulk.run.report import Report
from raybulk.run.work import Work, plan_work, too_many_bad_rows
from raybulk.shuffle.reading import mapped_batches
from raybulk.shuffle.sample import Spread
from raybulk.target import Counts, DataFile, Facts, KeySample

if TYPE_CHECKING:
    from raybulk.job.job import Job
    from raybulk.sources.base import Batch, Rejects, Split
    from raybulk.target import Target

_SAMPLE_BYTES = 2**26
_SAMPLED_SPLITS = 32
_MOST_SPLITS = 20_000
_SHOWN_ROWS, _SHOWN_CELLS = 5, 50
_SAMPLED_KEYS = 8192


def preview(
    command: Command, job: Job, data: Any, hook_folders: list[str], make_target: Callable[[Job, int], Target]
) -> Report:
    if command == "commit":
        raise UsageError("a dry run previews load and build; `raybulk verify DIR` checks files")
    progress = Progress(shown=False)
    if job.output:
        require_empty(job.output, "")
    work = plan_work(job, data, make_target(job, time.time_ns() // 1_000_000), hook_folders)
    if work.input.needs_ray or work.reduce:
        from raybulk.shuffle.session import connect

        connect()
    sample = _Sample(work)
    sample.read()
    return Report.from_dict({"status": "dry_run", **sample.describe(), "seconds": progress.seconds()})


class _Sample:
    def __init__(self, work: Work) -> None:
        self._work, self._format = work, work.target.format
        self._counts = work.hook_counts()
        self._records, self._mapper = Records(), self._format.mapper()
        self._first_cells: list[dict[str, Any]] = []
        self._first_bad_row: str | None = None
        self._bytes_read, self._is_whole = 0, True

    def read(self) -> None:
        work = self._work
        batches = mapped_batches(self._parts(), work.map, self._counts, self._reject)
        for batch, origin in self._reduced(batches) if work.reduce else batches:
            faults = self._mapper.add(batch.data, origin, self._records) if batch.data.num_rows else []
            if faults or batch.unparsed:
                self._reject(batch.rejects(faults))
            if batch.data.num_rows and not self._first_cells:
                self._show(batch, origin)
        self._counts.update(self._mapper.counts())
        if self._is_whole:
            work.require_enough(self._counts, self._first_bad_row, "")

    def _parts(self) -> Iterator[_Part]:
        """Evenly spaced splits where all are known, else the first ones."""
        total = self._work.input.size or 0
        size = max(_SAMPLE_BYTES // _SAMPLED_SPLITS, total // _MOST_SPLITS)
        splits = self._work.input.splits(size)
        allowance = _SAMPLE_BYTES
        if isinstance(splits, Sequence) and total > _SAMPLE_BYTES:
            splits, self._is_whole = splits[:: -(-len(splits) // _SAMPLED_SPLITS)], False
            allowance = 2 * _SAMPLE_BYTES // len(splits)
        for split in splits:
            if self._bytes_read > 2 * _SAMPLE_BYTES:
                self._is_whole = False
                return
            yield (part := _Part(split, allowance))
            self._bytes_read += part.bytes_read
            self._is_whole &= part.is_whole

    def _reduced(self, batches: Iterable[tuple[Batch, str]]) -> Iterator[tuple[Batch, str]]:
        from raybulk.hooks.grouping import GroupFormat, ReduceSplit

        assert self._work.reduce
        mapper, records = GroupFormat(self._work.reduce_by).mapper(), Records()
        for batch, origin in batches:
            if batch.unparsed:
                self._reject(batch.rejects([]))
            mapper.add(batch.data, origin, records)
        split = ReduceSplit(
            lambda: [records.sort()], 0, mapper.facts(), self._work.reduce, self._work.reduce_by
        )
        for batch in split.read():
            self._counts["rows_from_reduce"] += batch.data.num_rows
            yield batch, split.name

    def _reject(self, rejects: Rejects) -> None:
        job = self._work.job
        self._first_bad_row = self._first_bad_row or rejects.describe_first()
        self._counts["rows_rejected"] += len(rejects)
        if self._counts["rows_rejected"] > job.bad_rows_allowed():
            raise too_many_bad_rows(job, self._counts["rows_rejected"], self._first_bad_row, "")

    def _show(self, batch: Batch, origin: str) -> None:
        mapper, records = self._format.mapper(), Records()
        mapper.add(pa.record_batch(batch.data).slice(0, _SHOWN_ROWS), origin, records)
        if len(records):
            self._first_cells = self._format.preview(records.sort(), mapper.facts(), _SHOWN_CELLS)

    def describe(self) -> dict[str, Any]:
        work, records = self._work, self._records
        facts = self._mapper.facts() if len(records) else None
        work.check_facts(facts)
        scale = 1 if self._is_whole or not work.input.size else work.input.size / max(1, self._bytes_read)
        stride = max(1, records.size // _SAMPLED_KEYS)
        keys = Spread((key, stride) for key in records.sample(stride, 0)).for_target()
        boundaries = work.target.boundaries(KeySample(keys.keys, int(keys.total_bytes * scale)))
        ordered = records.sort()
        regions = [
            {"start": self._format.show_key(start) if start else "", "rows": round(run.records * scale)}
            for start, run in zip([b"", *boundaries], ordered.cut_at(boundaries), strict=True)
        ]
        files, written = self._encode(ordered, facts)
        estimate = {
            "rows": round(written.get("rows_written", 0) * scale),
            "cells": round((written.get("cells_written") or sum(file.cells for file in files)) * scale),
            "bytes": round(sum(file.size for file in files) * scale),
            "files": len(files),
        }
        pinned = {} if facts is None else self._format.pinned(facts)
        job = {name: value for name, value in (work.job.stated() | pinned).items() if name != "dry_run"}
        return {
            **self._counts,
            "duplicates": written.get("duplicates", 0),
            "exact": self._is_whole,
            "size_is_known": self._is_whole or work.input.size is not None,
            "preview": self._first_cells,
            "encodings": {} if facts is None else self._format.encodings(facts),
            "regions": regions,
            "checks": work.checks,
            "estimate": estimate,
            "job_file": tomli_w.dumps(_without_nulls(job)),
        }

    def _encode(self, ordered: Sorted, facts: Facts) -> tuple[list[DataFile], Counts]:
        if facts is None:
            return [], Counter()
        with tempfile.TemporaryDirectory(prefix="raybulk-") as folder:
            writer = self._work.target.writers(facts).open(folder, f"{0:06x}{1:06x}{0:012x}")
            return [*writer.write(ordered), *writer.close()], writer.counts()


class _Part:
    """The start of a split, since a compressed file is one split however large it is."""

    def __init__(self, split: Split, allowance: int) -> None:
        self._split, self._allowance = split, allowance
        self.name, self.size = split.name, split.size
        self.bytes_read, self.is_whole = split.size, True

    def read(self) -> Iterator[Batch]:
        taken = 0
        for batch in self._split.read():
            if taken > 2 * self._allowance:
                self.bytes_read, self.is_whole = taken, False
                return
            taken += pa.record_batch(batch.data).nbytes
            yield batch


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_nulls(member) for name, member in value.items() if member is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list | tuple) else value
