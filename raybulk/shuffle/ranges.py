"""Cuts the sorted records into the ranges that writers take."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence

from raybulk.shuffle.budget import Budget
from raybulk.shuffle.pieces import Piece, Range
from raybulk.shuffle.sample import Spread
from raybulk.shuffle.sorting import Sort

# Each part adds a file to the region's stores, and a store stalls writes at 16.
_MOST_PARTS = 8


def bounds(edges: Sequence[bytes]) -> Iterator[tuple[bytes, bytes | None]]:
    return zip([b"", *edges], [*edges, None], strict=True)


def _between(keys: Sequence[bytes], low: bytes, high: bytes | None) -> Sequence[bytes]:
    return keys[bisect_right(keys, low) : len(keys) if high is None else bisect_left(keys, high)]


def writer_edges(
    budget: Budget,
    spread: Spread,
    boundaries: Sequence[bytes],
    row_start: Callable[[bytes], bytes],
    node_edges: Sequence[bytes] = (),
) -> list[bytes]:
    """Small regions share a range and large ones are cut, so that every core has work."""
    largest = max(spread.size() // (2 * budget.cores), budget.window // 4)
    smallest = max(spread.size() // (16 * budget.cores), budget.window // 32)
    edges, gathered = set(), 0
    for low, high in bounds(boundaries):
        size = spread.size(low, high)
        if gathered and gathered + size > smallest:
            edges.add(low)
            gathered = 0
        gathered += size
        parts = min(_MOST_PARTS, -(-size * 4 // (largest * 5)))
        cuts = {row_start(key) for key in spread.quantiles(parts, low, high)}
        # A range that spans two nodes' lanes would fetch some records a second time.
        with_nodes = cuts.union(_between(node_edges, low, high))
        edges |= with_nodes if len(with_nodes) < _MOST_PARTS else cuts
    edges |= set(node_edges).intersection(boundaries)
    return sorted(edges - {b""})


def take_ranges(sort: Sort, spread: Spread, edges: Sequence[bytes]) -> list[Range]:
    """Moves the pieces out of the lanes: each is freed once the ranges that hold it are dropped."""
    pieces: list[list[Piece]] = [[] for _ in range(len(edges) + 1)]
    for piece in sort.lanes.take_pieces():
        first, last = (
            bisect_right(edges, key) for key in (piece.contents.first_key, piece.contents.last_key)
        )
        for index in range(first, last + 1):
            pieces[index].append(piece)
    ranges = []
    for (low, high), held in zip(bounds(edges), pieces, strict=True):
        if held:
            size = spread.size(low, high)
            cuts = spread.quantiles(-(-size // sort.budget.window), low, high)
            [middle] = spread.quantiles(2, low, high) or [low]
            ranges.append(Range(low, high, sorted(set(cuts) - {low}), held, size, sort.lanes.node_at(middle)))
    return ranges
