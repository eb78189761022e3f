"""Any source, planned: what the run needs to know before it reads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from raybulk.errors import UsageError
from raybulk.hbase.reading.jobs import reads_tables, splits_with_fields, table_splits
from raybulk.sources.files import plan_files
from raybulk.sources.listing import list_files
from raybulk.sources.memory import ArrowInput, dataset_splits, is_dataset

if TYPE_CHECKING:
    from raybulk.job.job import Job
    from raybulk.sources.base import Split
    from raybulk.storage import Entry


@dataclass(frozen=True)
class Input:
    splits: Callable[[int], Iterable[Split]]  # takes the wanted size of a split
    size: int | None = None
    files: Sequence[Entry] = ()
    has_order: bool = True
    is_by_row: bool = False  # whether its splits are `RowSplit`s, in order
    open_ended: bool = False  # see `FileInput`
    needs_ray: bool = False  # whether even a look at its splits does
    checksum: Callable[[], int | None] = lambda: None


def plan_input(job: Job, data: Any, named: Sequence[str], *, others: bool) -> Input:
    """`data` is None when `job.sources` name the input."""
    if is_dataset(data):
        has_order = bool(data.context.execution_options.preserve_order)
        return Input(lambda _: dataset_splits(data, named, others), has_order=has_order, needs_ray=True)
    if data is not None:
        arrow = ArrowInput(data, named, others)
        return Input(arrow.splits, arrow.size, needs_ray=True, checksum=arrow.checksum)
    if not job.sources:
        raise UsageError("no source is given")
    if reads_tables(job):
        size = sum(split.size for split in table_splits(job, None))
        is_by_row = len(job.sources) == 1 and job.read_as is None
        return Input(partial(splits_with_fields, job, named=named), size, is_by_row=is_by_row)
    found = plan_files(job.sources, job, named, others=others, split_bytes=lambda total: total)
    size = sum(split.size for split in found.splits)
    return Input(found.resplit, size, found.files, open_ended=found.open_ended)


def fingerprints(source: Input, *, in_full: bool = True) -> dict[str, list[int]]:
    """What shows that an input has changed. Data in memory has to be read for it, so only `in_full`."""
    checksum = source.checksum() if in_full else None
    in_memory = {} if checksum is None else {"the data": [checksum]}
    return {file.url: [file.size, file.modified_ns] for file in source.files} | in_memory


def current_fingerprints(job: Job, data: Any) -> dict[str, list[int]]:
    """Without the checks of a plan."""
    if data is None:
        return fingerprints(Input(lambda _: (), files=() if reads_tables(job) else list_files(job.sources)))
    return fingerprints(plan_input(job, data, (), others=True))
