"""Work that mostly waits for a server."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(work: Callable[[T], R], items: Iterable[T], threads: int = 16) -> list[R]:
    """Results in order. After a failure, work that has not begun is dropped."""
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
