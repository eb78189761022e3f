"""Tokens, ranges of them, and the nodes that hold each."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from raybulk.cassandra.table import PARTITIONERS

# No partitioner has a greater token.
HIGHEST = 2**127 - 1

# The tokens after the first, up to and including the second.
TokenRange = tuple[int, int]


def _spelling(partitioner: str) -> tuple[int, int]:
    """A token's width in a sort key, and what is added to make it unsigned."""
    return (8, 2**63) if partitioner == PARTITIONERS["murmur3"] else (16, 0)


def sort_key_of(partitioner: str, token: int) -> bytes:
    """The least sort key that has this token."""
    width, offset = _spelling(partitioner)
    return (token + offset).to_bytes(width)


def token_of(partitioner: str, sort_key: bytes) -> int:
    width, offset = _spelling(partitioner)
    return int.from_bytes(sort_key[:width].ljust(width, b"\0")) - offset


def without(ranges: Iterable[TokenRange], removed: Iterable[Sequence[int]]) -> list[TokenRange]:
    left = list(ranges)
    for low, high in removed:
        parts = (part for start, end in left for part in ((start, min(end, low)), (max(start, high), end)))
        left = [(start, end) for start, end in parts if start < end]
    return left


@dataclass(frozen=True)
class Node:
    id: str
    address: str
    port: int  # the storage port
    datacenter: str
    rack: str
    release: str

    def __str__(self) -> str:
        return f"[{self.address}]:{self.port}" if ":" in self.address else f"{self.address}:{self.port}"


@dataclass(frozen=True)
class Ring:
    """`replicas[i]` hold the tokens after `ends[i - 1]`, up to `ends[i]`. The last end is `HIGHEST`."""

    ends: tuple[int, ...]
    replicas: tuple[frozenset[Node], ...]

    @classmethod
    def of(cls, replicas_by_token: dict[int, frozenset[Node]]) -> Ring:
        stretches = sorted(replicas_by_token.items())
        stretches.append((HIGHEST, stretches[0][1]))
        changes = [one for one, following in pairwise(stretches) if one[1] != following[1]]
        return cls(*zip(*changes, stretches[-1], strict=True))

    @cached_property
    def nodes(self) -> list[Node]:
        return sorted(frozenset[Node]().union(*self.replicas), key=str)

    def shares(self, first: int, last: int) -> dict[Node, list[TokenRange]]:
        """What each node holds of the tokens from `first` to `last`."""
        shares: dict[Node, list[TokenRange]] = {}
        start = first - 1
        for index in range(bisect_left(self.ends, first), bisect_left(self.ends, last) + 1):
            end = min(self.ends[index], last)
            for node in self.replicas[index]:
                own = shares.setdefault(node, [])
                own.append((own.pop()[0] if own and own[-1][1] == start else start, end))
            start = end
        return shares
