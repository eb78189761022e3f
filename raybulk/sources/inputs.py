"""Any source, planned: what the run needs to know before it reads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from raybulk.errors import UsageError
from raybulk.sources.files import plan_files
from raybulk.sources.listing import list_files
from raybulk.sources.memory import ArrowInput, dataset_splits, is_dataset

if TYPE_CHECKING:
    from raybulk.job.job import Job
    from raybulk.sources.base import Split
    from raybulk.storage import Entry

SplitBytes = Callable[[int | None], int]


@dataclass(frozen=True)
class Input:
    # Called once Ray is up, with the wanted size of a split for an input of a given size.
    splits: Callable[[SplitBytes], Iterable[Split]]
    size: int | None = None
    files: Sequence[Entry] = ()
    has_order: bool = True
    open_ended: bool = False  # see `FileInput`
    checksum: Callable[[], int | None] = lambda: None


def plan_input(job: Job, data: Any, named: Sequence[str], *, others: bool, split_bytes: SplitBytes) -> Input:
    """`data` is None when `job.sources` name the input."""
    if is_dataset(data):
        has_order = bool(data.context.execution_options.preserve_order)
        return Input(lambda _: dataset_splits(data, named, others), has_order=has_order)
    if data is not None:
        arrow = ArrowInput(data, named, others)
        return Input(lambda wanted: arrow.splits(wanted(arrow.size)), arrow.size, checksum=arrow.checksum)
    if not job.sources:
        raise UsageError("no source is given")
    found = plan_files(job.sources, job, named, others=others, split_bytes=split_bytes)
    size = sum(split.size for split in found.splits)
    return Input(lambda _: found.splits, size, found.files, open_ended=found.open_ended)


def fingerprints(files: Iterable[Entry]) -> dict[str, list[int]]:
    return {file.url: [file.size, file.modified_ns] for file in files}


def current_fingerprints(job: Job) -> dict[str, list[int]]:
    return fingerprints(list_files(job.sources))
