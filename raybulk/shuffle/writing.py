"""The driver's side of writing: gives each range to a writer actor near its pieces."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError

from raybulk.shuffle.nodes import Node, near
from raybulk.shuffle.pieces import Range
from raybulk.shuffle.worker import WorkerSettings
from raybulk.shuffle.writer import Destination, Writer, Written
from raybulk.target import WriterFactory

_CORES_PER_ACTOR = 8
# More ranges than cores, so that encoding goes on while finished ranges wait for their uploads.
_RANGES_PER_CORE = 5
_MOST_SCRATCH_ASKED = 2**30
_CLEAN_SECONDS = 10


@dataclass(frozen=True, eq=False)
class _Actor:
    handle: Any
    node: str
    cores: int


class Writers:
    """Starts the actors at once, so that they are ready when the sort ends."""

    def __init__(
        self, nodes: Sequence[Node], worker: WorkerSettings, destination: Destination, total: int
    ) -> None:
        self._actors = []
        for node in nodes:
            for first in range(0, node.cores, _CORES_PER_ACTOR):
                cores = min(_CORES_PER_ACTOR, node.cores - first)
                placed = Writer.options(  # type: ignore[attr-defined]
                    scheduling_strategy=near(node.id), max_concurrency=cores * _RANGES_PER_CORE + 1
                )
                self._actors.append(_Actor(placed.remote(worker, destination, cores), node.id, cores))
        # Files leave scratch as they are finished, so it needs room for only some of them.
        needed = min(total // (4 * len(nodes)), _MOST_SCRATCH_ASKED)
        self._prepared = [actor.handle.prepare.remote(needed) for actor in self._actors]

    def check(self, *, wait: bool) -> None:
        """Raises if a writer has found its scratch folder or the destination unfit."""
        if self._prepared:
            count, timeout = len(self._prepared), None if wait else 0
            ready, self._prepared = ray.wait(self._prepared, num_returns=count, timeout=timeout)
            ray.get(ready)

    def write(
        self, factory: WriterFactory, ranges: list[Range], advance: Callable[[int], None]
    ) -> list[Written]:
        """Empties `ranges`, so that pieces are freed as it goes."""
        self.check(wait=True)
        waiting: dict[str, list[Range]] = defaultdict(list)
        largest = max((keys.size for keys in ranges), default=0)
        # Large ranges go first. The rest go in key order, as neighbours share pieces.
        for keys in sorted(ranges, key=lambda keys: keys.size * 2 <= largest)[::-1]:
            waiting[keys.node].append(keys)
        index_of = {keys.low: index for index, keys in enumerate(ranges)}
        ranges.clear()
        shared_factory = ray.put(factory)
        running: dict[ray.ObjectRef[Written], tuple[_Actor, int]] = {}
        busy: Counter[_Actor] = Counter()
        written = []
        while True:
            for depth in range(1, _RANGES_PER_CORE + 1):
                for actor in self._actors:
                    while busy[actor] < actor.cores * depth:
                        # Another node's range costs a transfer, so only an idle core takes one.
                        others = max(waiting.values(), key=len, default=[]) if depth == 1 else []
                        if not (queue := waiting[actor.node] or others):
                            break
                        place = index_of[queue[-1].low], len(index_of)
                        call = actor.handle.write.remote(shared_factory, queue[-1], *place)
                        running[call] = actor, queue.pop().size
                        busy[actor] += 1
            if not running:
                return written
            [done], _ = ray.wait(list(running))
            written.append(ray.get(done))
            actor, size = running.pop(done)
            busy[actor] -= 1
            advance(size)

    def close(self) -> None:
        with suppress(RayError):
            ray.get([actor.handle.clean.remote() for actor in self._actors], timeout=_CLEAN_SECONDS)
        for actor in self._actors:
            ray.kill(actor.handle)
