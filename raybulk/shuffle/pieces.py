"""Sorted runs in Ray's object store, and how tasks read them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pickle import PickleBuffer
from typing import TYPE_CHECKING, Any, NamedTuple

import ray

from raybulk._native import Sorted, run_digest
from raybulk.errors import ClusterError

if TYPE_CHECKING:
    from raybulk._native import Run


class RecomputedError(ClusterError):
    """Ray rebuilt lost records, and they came out different. They must not meet the first execution's."""


class Contents(NamedTuple):
    first_key: bytes
    last_key: bytes
    records: int
    size: int
    digest: int

    @classmethod
    def of(cls, run: Run) -> Contents:
        return cls(run.first_key, run.last_key, run.records, run.size, run.digest)


class Piece(NamedTuple):
    ref: ray.ObjectRef[Any]
    contents: Contents

    def overlaps(self, low: bytes, high: bytes | None) -> bool:
        return self.contents.last_key >= low and (high is None or self.contents.first_key < high)


def for_object_store(run: Run) -> PickleBuffer | None:
    """Readers map a PickleBuffer in place; `bytes` would be copied out."""
    return PickleBuffer(run) if run.records else None


def check_execution(buffers: Sequence[Any], digests: Sequence[int]) -> None:
    for buffer, digest in zip(buffers, digests, strict=True):
        try:
            found = run_digest(buffer)
        except TypeError:  # the other execution had no run in this place
            found = None
        if found != digest:
            raise RecomputedError("a block that was lost and read again gave other rows")


@dataclass(frozen=True)
class Range:
    """The records with `low <= key < high`, read one window at a time."""

    low: bytes
    high: bytes | None
    window_edges: Sequence[bytes]
    pieces: Sequence[Piece]
    size: int
    node: str

    def windows(self) -> Iterator[Sorted]:
        starts = [self.low, *self.window_edges]
        bounds = [*pairwise(starts), (starts[-1], self.high)]
        # The next window's pieces come from disk or other nodes while this one is written.
        with ThreadPoolExecutor(1) as fetcher:
            coming = fetcher.submit(self._fetch, *bounds[0], {})
            for index, (low, high) in enumerate(bounds):
                held = coming.result()
                if index + 1 < len(bounds):
                    coming = fetcher.submit(self._fetch, *bounds[index + 1], held)
                yield Sorted.merge(list(held.values()), low, high)

    def _fetch(self, low: bytes, high: bytes | None, held: dict[int, Any]) -> dict[int, Any]:
        needed = [index for index, piece in enumerate(self.pieces) if piece.overlaps(low, high)]
        missing = {index: self.pieces[index] for index in needed if index not in held}
        buffers = ray.get([piece.ref for piece in missing.values()])
        check_execution(buffers, [piece.contents.digest for piece in missing.values()])
        return {index: held[index] for index in needed if index in held} | dict(
            zip(missing, buffers, strict=True)
        )
