"""Work on each part of a table, spread over Ray."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from raybulk import storage

T = TypeVar("T")
R = TypeVar("R")


def task_bytes(total: int) -> int:
    """Enough tasks to share a small table out, and none so long that a retry is costly."""
    return min(max(total // 16, 32 << 20), 1 << 30)


def in_tasks(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Results in order."""
    import ray

    from raybulk.shuffle.session import connect
    from raybulk.shuffle.worker import cancel_unfinished, explained_failures

    connect()
    task: Any = ray.remote(_call)
    configuration = storage.configuration()
    pending = [task.remote(function, item, configuration) for item in items]
    try:
        with explained_failures():
            return list(ray.get(pending))
    except BaseException:
        cancel_unfinished(pending)
        raise


def _call(function: Callable[[T], R], item: T, configuration: Any) -> R:
    storage.configure(configuration)
    return function(item)
