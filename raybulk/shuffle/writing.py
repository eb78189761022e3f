"""The driver's side of writing: gives each range to a writer actor near its pieces."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import ray

from raybulk.shuffle import idle
from raybulk.shuffle.nodes import Node, near
from raybulk.shuffle.pieces import Range
from raybulk.shuffle.stretches import Stretch
from raybulk.shuffle.writer import Destination, Writer, Written
from raybulk.target import WriterFactory

Keys = TypeVar("Keys", Range, Stretch)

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

    @classmethod
    def on(cls, node: str, cores: int) -> _Actor:
        # Ray ignores the wish of an actor that reserves nothing, and puts it on a random node.
        placed = Writer.options(  # type: ignore[attr-defined]
            scheduling_strategy=near(node), memory=2**20, max_concurrency=cores * _RANGES_PER_CORE + 2
        )
        return cls(idle.take(("writer", node, cores)) or placed.remote(cores), node, cores)


class Writers:
    """Starts the actors at once, so that they are ready when the sort ends."""

    def __init__(self, nodes: Sequence[Node], destination: Destination, total: int) -> None:
        self._destination = destination
        self._actors = [
            _Actor.on(node.id, min(_CORES_PER_ACTOR, node.cores - first))
            for node in nodes
            for first in range(0, node.cores, _CORES_PER_ACTOR)
        ]
        # Files leave scratch as they are finished, so it needs room for only some of them.
        needed = min(total // (4 * len(nodes)), _MOST_SCRATCH_ASKED)
        self._prepared = [actor.handle.prepare.remote(destination, needed) for actor in self._actors]
        # Holding a range keeps its files.
        self._running: dict[ray.ObjectRef[Written], tuple[_Actor, Range | Stretch]] = {}

    def check(self, *, wait: bool) -> None:
        """Raises if a writer has found its scratch folder or the destination unfit."""
        if self._prepared:
            count, timeout = len(self._prepared), None if wait else 0
            ready, self._prepared = ray.wait(self._prepared, num_returns=count, timeout=timeout)
            ray.get(ready)

    def open_spill(self) -> tuple[Path, int]:
        """The only node's folder for runs, and the bytes that it may take."""
        return ray.get(self._actors[0].handle.open_spill.remote(self._destination))  # type: ignore[no-any-return]

    def write(
        self, factory: WriterFactory, ranges: list[Keys], advance: Callable[[int], None]
    ) -> list[Written]:
        """Results in order. Empties `ranges`, so that pieces are freed as it goes."""
        self.check(wait=True)
        index_of = {keys.low: index for index, keys in enumerate(ranges)}
        waiting = _queues(ranges)
        ranges.clear()
        shared = ray.put(self._destination), ray.put(factory)
        busy: Counter[_Actor] = Counter()
        written: dict[bytes, Written] = {}
        while True:
            for depth in range(1, _RANGES_PER_CORE + 1):
                for actor in self._actors:
                    while busy[actor] < actor.cores * depth:
                        # Another node's range costs a transfer, so only an idle core takes one.
                        others = max(waiting.values(), key=len, default=[]) if depth == 1 else []
                        if not (queue := waiting[actor.node] or others):
                            break
                        call = actor.handle.write.remote(
                            *shared, queue[-1], index_of[queue[-1].low], len(index_of)
                        )
                        self._running[call] = actor, queue.pop()
                        busy[actor] += 1
            if not self._running:
                return [written[low] for low in index_of]
            [done], _ = ray.wait(list(self._running))
            part: Written = ray.get(done)
            actor, keys = self._running.pop(done)
            written[keys.low] = part
            busy[actor] -= 1
            if not (part.reading and part.reading.stopped_at):
                advance(keys.size)

    def close(self) -> None:
        stops = [actor.handle.stop.remote() for actor in self._actors] if self._running else []
        are_idle = _all_end([*stops, *self._prepared, *self._running]) and not stops
        are_idle &= _all_end([actor.handle.clean.remote(self._destination) for actor in self._actors])
        for actor in self._actors:
            if are_idle:
                idle.keep(("writer", actor.node, actor.cores), actor.handle)
            else:
                ray.kill(actor.handle)


def _queues(ranges: Sequence[Keys]) -> dict[str, list[Keys]]:
    """By node, the next range last: large ones, then by key, as neighbours share pieces."""
    largest = max((keys.size for keys in ranges), default=0)
    queues: dict[str, list[Keys]] = defaultdict(list)
    for keys in reversed(sorted(ranges, key=lambda keys: keys.size * 2 <= largest)):  # noqa: C413
        queues[keys.node].append(keys)
    return queues


def _all_end(calls: list[ray.ObjectRef[Any]]) -> bool:
    return not calls or not ray.wait(calls, num_returns=len(calls), timeout=_CLEAN_SECONDS)[1]
