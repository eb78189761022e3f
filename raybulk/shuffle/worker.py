"""What a worker process must share with the driver, and how its failures come back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import ray
from ray.exceptions import ObjectLostError, OutOfDiskError, RayError, RayTaskError

import raybulk
from raybulk import storage
from raybulk.errors import ClusterError, RaybulkError, StorageError
from raybulk.shuffle.pieces import RecomputedError

R = TypeVar("R")

_GRACE_SECONDS = 2
SHIPPING_ADVICE = "install the same raybulk on every node, or ship it in the job's runtime environment"


@dataclass(frozen=True)
class WorkerSettings:
    version: str = raybulk.__version__
    storage: Any = field(default_factory=storage.configuration, repr=False)

    def apply(self) -> None:
        if self.version != raybulk.__version__:
            raise ClusterError(
                f"a worker has raybulk {raybulk.__version__}, not {self.version}; {SHIPPING_ADVICE}"
            )
        storage.configure(self.storage)


def run_with(worker: WorkerSettings, function: Callable[..., R], *arguments: Any) -> R:
    """The body of a task."""
    worker.apply()
    return function(*arguments)


def cancel_unfinished(calls: Sequence[ray.ObjectRef[Any]]) -> None:
    """Gives them a moment first: Ray aborts the whole process if a task is cancelled just as it ends."""
    if calls:
        for call in ray.wait(list(calls), num_returns=len(calls), timeout=_GRACE_SECONDS, fetch_local=False)[
            1
        ]:
            ray.cancel(call)


@contextmanager
def explained_failures() -> Iterator[None]:
    """Gives a worker's error its own type again, and says Ray's own in one line."""
    try:
        yield
    except RayError as error:
        cause: BaseException = error
        while isinstance(cause, RayTaskError):
            cause = cause.cause
        if isinstance(cause, RaybulkError):
            raise cause from None
        lines = [line.strip() for line in str(cause).splitlines() if line.strip()] or [""]
        if missing := next((line for line in lines if "No module named" in line), None):
            missing = missing[missing.index("No module named") :]
            raise ClusterError(f"a Ray worker failed: {missing}; {SHIPPING_ADVICE}") from error
        if isinstance(cause, ObjectLostError):
            raise RecomputedError(f"Ray lost records and could not rebuild them: {lines[-1]}") from error
        if isinstance(cause, OutOfDiskError):
            raise StorageError(
                "the disk that Ray spills to is full; free it or move it (RAY_TMPDIR)"
            ) from error
        raise ClusterError(f"a Ray worker failed: {type(cause).__name__}: {lines[0]}") from error
