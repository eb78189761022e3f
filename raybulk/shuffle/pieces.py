"""Sorted runs in Ray's object store or in files, and how tasks read them."""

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
from raybulk.shuffle.spill import RunFile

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
    place: ray.ObjectRef[Any] | RunFile
    contents: Contents

    def overlaps(self, low: bytes, high: bytes | None) -> bool:
        return self.contents.last_key >= low and (high is None or self.contents.first_key < high)


def for_object_store(run: Run) -> PickleBuffer | None:
    """Readers map a PickleBuffer in place; `bytes` would be copied out."""
    return PickleBuffer(run) if run.records else None


def load_runs(places: Sequence[Any], digests: Sequence[int]) -> list[Any]:
    """A place may also be the buffer itself, as Ray hands a task its arguments."""
    fetched = iter(ray.get([place for place in places if isinstance(place, ray.ObjectRef)]))
    buffers = [next(fetched) if isinstance(place, ray.ObjectRef) else place for place in places]
    buffers = [buffer.load() if isinstance(buffer, RunFile) else buffer for buffer in buffers]
    for buffer, digest in zip(buffers, digests, strict=True):
        try:
            found = run_digest(buffer)
        except TypeError:  # the other execution had no run in this place
            found = None
        if found != digest:
            raise RecomputedError("a block that was lost and read again gave other rows")
    return buffers


@dataclass(frozen=True)
class Range:
    """The records with `low <= key < high`, read one window at a time."""

    low: bytes
    high: bytes | None
    window_edges: Sequence[bytes]
    pieces: Sequence[Piece]
    size: int
    node: str
    reading = None  # a `Stretch` has one

    @property
    def is_spilled(self) -> bool:
        return any(isinstance(piece.place, RunFile) for piece in self.pieces)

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
        pieces = missing.values()
        buffers = load_runs([piece.place for piece in pieces], [piece.contents.digest for piece in pieces])
        return {index: held[index] for index in needed if index in held} | dict(
            zip(missing, buffers, strict=True)
        )
