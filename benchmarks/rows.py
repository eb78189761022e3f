"""Seeded rows of every shape. A shape takes the rows' numbers and a random generator, and gives a table."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator
from numpy.typing import NDArray

Numbers = NDArray[np.uint64]

KEY_PREFIX = "tenant/0000042/accounts/"
WIDE_FIELDS = tuple(f"{'abc'[number % 3]}{number:03}" for number in range(200))
_WORDS = 20_000
_DRAWS = 2**20


@cache
def _vocabulary() -> tuple[pa.Array, NDArray[np.int32]]:
    """Words, and draws of them in Zipf's proportions. Fixed, so that a seed does not change the size."""
    random = np.random.default_rng(0)
    letters = random.integers(ord("a"), ord("z") + 1, (_WORDS, 9), np.uint8)
    words = [letters[rank, : 3 + (3 * rank + 1) % 7].tobytes().decode() for rank in range(_WORDS)]
    return pa.array(words), ((random.zipf(1.3, _DRAWS) - 1) % _WORDS).astype(np.int32)


def _words(count: int, random: Generator, absent: NDArray[np.bool_] | None = None) -> pa.Array:
    words, draws = _vocabulary()
    return words.take(pa.array(draws[random.integers(0, _DRAWS, count)], mask=absent))


def _text(data: bytes, width: int) -> pa.Array:
    fixed = pa.Array.from_buffers(pa.binary(width), len(data) // width, [None, pa.py_buffer(data)])
    return fixed.cast(pa.binary()).cast(pa.string())


def _hex(numbers: Numbers) -> pa.Array:
    return _text(numbers.astype(">u8").tobytes().hex().encode(), 16)


def _scattered(numbers: Numbers) -> Numbers:
    """Random to look at, yet no two alike: each step can be undone."""
    for multiplier in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93, 0xD6E8FEB86659FD93):
        numbers = numbers * np.uint64(multiplier)
        numbers ^= numbers >> np.uint64(32)
    return numbers


def _page_views(keys: pa.Array, random: Generator) -> pa.Table:
    count = len(keys)
    path = [_words(count, random) for _ in range(3)]
    return pa.table(
        {
            "key": keys,
            "url": pc.binary_join_element_wise("https://example.org", *path, "/"),
            "name": pc.binary_join_element_wise(_words(count, random), _words(count, random), " "),
            "city": _words(count, random),
            "views": random.integers(0, 10**6, count),
            "ts": random.integers(16 * 10**11, 17 * 10**11, count),
        }
    )


def reference(numbers: Numbers, random: Generator) -> pa.Table:
    return _page_views(_hex(_scattered(numbers)), random)


def prefix_keys(numbers: Numbers, random: Generator) -> pa.Table:
    return _page_views(pc.binary_join_element_wise(KEY_PREFIX, _hex(_scattered(numbers)), ""), random)


def skewed(numbers: Numbers, random: Generator) -> pa.Table:
    """Nine keys in ten start with 0."""
    keys = _scattered(numbers)
    return _page_views(_hex(np.where(numbers % 10 == 0, keys, keys >> np.uint64(4))), random)


def ascending(numbers: Numbers, random: Generator) -> pa.Table:
    """Already in order, as a log is."""
    return _page_views(_hex(numbers), random)


def wide(numbers: Numbers, random: Generator) -> pa.Table:
    """About one column in ten has a value, and the first always has."""
    count = len(numbers)
    columns = {
        name: _words(count, random, random.integers(0, 10, count, np.uint8) > 0) for name in WIDE_FIELDS
    }
    return pa.table({"key": _hex(_scattered(numbers)), **columns, WIDE_FIELDS[0]: _words(count, random)})


def long_form(numbers: Numbers, random: Generator) -> pa.Table:
    """One row has a quarter of the cells. The others have twelve each."""
    rows = np.where(numbers % 4 == 0, np.uint64(1), numbers // np.uint64(16) + np.uint64(2))
    keys, qualifiers = _hex(_scattered(rows)), _hex(_scattered(numbers))
    table = pa.table({"key": keys, "qualifier": qualifiers, "value": _words(len(numbers), random)})
    return table.take(random.permutation(len(numbers)))


def blobs(numbers: Numbers, random: Generator) -> pa.Table:
    """100 KB of text that does not compress, as base64 of a photograph would not."""
    letters = random.integers(ord("0"), ord("Z") + 1, len(numbers) * 100_000, np.uint8)
    return pa.table({"key": _hex(_scattered(numbers)), "body": _text(letters.tobytes(), 100_000)})
