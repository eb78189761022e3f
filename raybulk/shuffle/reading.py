"""From splits to the batches that a mapper takes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from raybulk.errors import InputError

if TYPE_CHECKING:
    from raybulk.sources.base import Batch, Rejects, Split

MapHook = Callable[["Batch", str], Iterator["Batch"]]


def bad_row_error(description: str | None) -> InputError:
    """For a job that allows none."""
    return InputError(f"{description} (max_errors lets bad rows go to a reject file)")


def mapped_batches(
    splits: Iterable[Split], hook: MapHook | None, counts: Counter[str], reject: Callable[[Rejects], None]
) -> Iterator[tuple[Batch, str]]:
    """Each batch with its origin. Unparsed rows stay with their batch, unless a hook takes it."""
    for split in splits:
        for batch in split.read():
            counts.update(rows_read=batch.data.num_rows + batch.unparsed, rows_unparsed=batch.unparsed)
            if hook is None:
                yield batch, split.name
                continue
            if batch.unparsed:
                reject(batch.rejects([]))
            for made in hook(batch, split.name):
                counts["rows_from_map"] += made.data.num_rows
                yield made, split.name
