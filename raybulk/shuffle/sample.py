"""A sample of sort keys that tells how the records' bytes are spread."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import itemgetter

from raybulk.target import KeySample

_MOST_BYTES = 2**24
_BYTES_PER_KEY = 120  # what Python spends beside the key itself


class Sample:
    """Thins itself as it grows, so that its size does not depend on the input's."""

    def __init__(self) -> None:
        self._weighted: list[tuple[bytes, int]] = []
        self._bytes = 0

    def add(self, keys: Sequence[bytes], weight: int) -> None:
        self._weighted += ((key, weight) for key in keys)
        self._bytes += sum(map(len, keys)) + _BYTES_PER_KEY * len(keys)
        if self._bytes > _MOST_BYTES:
            spread, count = self.spread(), len(self._weighted) // 3
            self._weighted, self._bytes = [], 0
            self.add(spread.quantiles(2 * count)[::2], max(1, spread.size() // count))

    def spread(self) -> "Spread":
        return Spread(self._weighted)


class Spread:
    """Ranges are `low <= key < high`; a `high` of None is the end."""

    def __init__(self, weighted_keys: Iterable[tuple[bytes, int]]) -> None:
        ordered = sorted(weighted_keys, key=itemgetter(0))
        self._keys = [key for key, _ in ordered]
        self._before = list(accumulate((weight for _, weight in ordered), initial=0))

    def _span(self, low: bytes, high: bytes | None) -> tuple[int, int]:
        return bisect_left(self._keys, low), len(self._keys) if high is None else bisect_left(
            self._keys, high
        )

    def size(self, low: bytes = b"", high: bytes | None = None) -> int:
        first, end = self._span(low, high)
        return self._before[end] - self._before[first]

    def quantiles(self, parts: int, low: bytes = b"", high: bytes | None = None) -> list[bytes]:
        """`parts - 1` keys, which may repeat, or none if the range has no sample."""
        first, end = self._span(low, high)
        start, size = self._before[first], self.size(low, high)
        marks = (start + size * part // parts for part in range(1, parts)) if size else ()
        return [self._keys[bisect_left(self._before, mark, first, end - 1)] for mark in marks]

    def for_target(self) -> KeySample:
        return KeySample(self.quantiles(len(self._keys) + 1), self.size())
