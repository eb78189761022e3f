"""Keeps the number of live pieces, and how many a writer needs at once, bounded.

A lane is a stretch of keys with a home node. It collects loose pieces, which overlap each other. When they
are many or large, a task on its node merges them into chunks that do not overlap. Lanes only decide what is
merged with what: writers find their pieces by first and last key, so poor edges cost time, never records.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import ray

from raybulk.shuffle.budget import Budget
from raybulk.shuffle.nodes import Node, near
from raybulk.shuffle.pieces import Piece
from raybulk.shuffle.sample import Spread
from raybulk.shuffle.spill import Spill
from raybulk.shuffle.tasks import Sent, merge_runs

_MOST_LOOSE = 256
# Ray keeps objects under 100 KB in the driver's own memory, so few such pieces may wait.
_MOST_SMALL_LOOSE = 32
_SMALL = 2**18
_UNEVEN = 3


@dataclass
class _Lane:
    node: str
    loose: list[Piece] = field(default_factory=list)
    size: int = 0


class Lanes:
    def __init__(
        self, budget: Budget, nodes: Sequence[Node], row_start: Callable[[bytes], bytes], spill: Spill
    ) -> None:
        self._budget, self._row_start, self._spill = budget, row_start, spill
        by_core = [node.id for node in nodes for _ in range(node.cores)]
        self._lanes = [_Lane(by_core[lane * len(by_core) // budget.lanes]) for lane in range(budget.lanes)]
        # A merge is tied to its node. If it reserved a CPU there, other jobs could keep it waiting for ever.
        self._merge_cpus = int(len(ray.nodes()) == 1)
        self._settled: list[Piece] = []
        self.edges: list[bytes] | None = None
        # By the reference of a merge's last result: those of its chunks, and its input, to keep the files.
        self.merges: dict[ray.ObjectRef[Any], tuple[list[ray.ObjectRef[Any]], list[Piece]]] = {}

    def fit(self, spread: Spread) -> None:
        """Sets the edges, or moves them if one lane has proved far too heavy."""
        if self.edges is not None:
            sizes = [
                spread.size(low, high)
                for low, high in zip([b"", *self.edges], [*self.edges, None], strict=True)
            ]
            if max(sizes) * len(sizes) <= _UNEVEN * spread.size():
                return
        if spread.size():
            self.edges = [self._row_start(key) for key in spread.quantiles(len(self._lanes))]
            loose = [piece for lane in self._lanes for piece in lane.loose]
            self._lanes = [_Lane(lane.node) for lane in self._lanes]
            for piece in loose:
                self.add(piece)

    def objects(self) -> int:
        return len(self._settled) + sum(len(lane.loose) for lane in self._lanes)

    def node_at(self, key: bytes) -> str:
        return self._lane_at(key).node

    def node_edges(self) -> list[bytes]:
        neighbours = zip(self.edges or (), pairwise(self._lanes), strict=False)
        return [edge for edge, (before, after) in neighbours if before.node != after.node]

    def _lane_at(self, key: bytes) -> _Lane:
        return self._lanes[bisect_right(self.edges or (), key)]

    def pieces_of(self, sent: Sent, objects: Sequence[ray.ObjectRef[Any]]) -> list[Piece]:
        files = [file and self._spill.adopt(file) for file in sent.files]
        pairs = zip([*objects, *files], sent.contents, strict=True)
        return [Piece(place, contents) for place, contents in pairs if place and contents.records]

    def add(self, piece: Piece) -> None:
        lane = self._lane_at(piece.contents.first_key)
        lane.loose.append(piece)
        lane.size += piece.contents.size
        most = _MOST_SMALL_LOOSE if lane.size < _SMALL * len(lane.loose) else _MOST_LOOSE
        if self.edges is not None and (len(lane.loose) >= most or lane.size >= self._budget.merge):
            self._merge(lane)

    def _merge(self, lane: _Lane) -> None:
        count = max(1, lane.size // self._budget.chunk)
        spill = self._spill.folder()
        task = merge_runs.options(
            num_cpus=self._merge_cpus,
            num_returns=1 if spill else count + 1,
            scheduling_strategy=near(lane.node),
        )
        digests = [piece.contents.digest for piece in lane.loose]
        results = task.remote(count, digests, spill, *(piece.place for piece in lane.loose))
        *chunks, sent = [results] if spill else results
        self.merges[sent] = chunks, lane.loose
        lane.loose, lane.size = [], 0

    def finish_merge(self, done: ray.ObjectRef[Any]) -> None:
        chunks = self.pieces_of(ray.get(done), self.merges.pop(done)[0])
        if len(chunks) == 1 and chunks[0].contents.size < self._budget.chunk // 4:
            self.add(chunks[0])
        else:
            self._settled += chunks

    def take_pieces(self) -> list[Piece]:
        pieces = self._settled + [piece for lane in self._lanes for piece in lane.loose]
        self._settled, self._lanes = [], [_Lane(lane.node) for lane in self._lanes]
        return pieces
