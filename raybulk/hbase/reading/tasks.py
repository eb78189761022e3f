"""Work on each part of a table, spread over Ray."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# One machine reads less than this in seconds, which is not worth starting Ray and its workers for.
BYTES_WORTH_RAY = 8 << 30


def task_bytes(total: int) -> int:
    """Enough tasks to share a small table out, and none so long that a retry is costly."""
    return min(max(total // 16, 32 << 20), 1 << 30)


def in_tasks(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Results in order."""
    import ray

    from raybulk.shuffle.session import connect
    from raybulk.shuffle.worker import WorkerSettings, cancel_unfinished, explained_failures, run_with

    connect()
    task: Any = ray.remote(run_with)
    worker = WorkerSettings()
    pending = [task.remote(worker, function, item) for item in items]
    try:
        with explained_failures():
            return list(ray.get(pending))
    except BaseException:
        cancel_unfinished(pending)
        raise
