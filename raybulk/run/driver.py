"""The driver actor, which owns a run from its sealed manifest on: the load calls, journal and report."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from raybulk.run.finishing import finish
from raybulk.run.folder import RunFolder
from raybulk.run.plan import RunPlan
from raybulk.run.progress import Advance, Progress
from raybulk.shuffle import idle
from raybulk.shuffle.nodes import own_node
from raybulk.shuffle.worker import WorkerSettings, explained_failures
from raybulk.target import Target

_POLL_SECONDS = 0.5


def _own_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}


@dataclass(frozen=True)
class _Caller:
    """The actor becomes the caller, so that its tickets, site files and relative paths hold there too."""

    environment: dict[str, str] = field(default_factory=_own_environment, repr=False)
    directory: Path = field(default_factory=Path.cwd)
    worker: WorkerSettings = field(default_factory=WorkerSettings)

    def adopt(self) -> None:
        for name in _own_environment().keys() - self.environment.keys():
            del os.environ[name]
        os.environ.update(self.environment)
        os.chdir(self.directory)
        self.worker.apply()


class _PolledProgress(Progress):
    done = 0

    @contextmanager
    def phase(self, name: str, total: int | None = None) -> Iterator[Advance]:
        def advance(more: int) -> None:
            self.done += more

        with self.timed(name):
            yield advance


@ray.remote(num_cpus=0, max_restarts=-1)
class DriverActor:
    def __init__(self) -> None:
        self._progress = _PolledProgress()

    def warm_up(self, target: type[Target]) -> None:
        """Unpickling the argument imports the target's modules while the sort still runs."""

    def finish(
        self,
        caller: _Caller,
        folder: RunFolder,
        plan: RunPlan,
        target: Target,
        read_back: bool,
        before: dict[str, float],
    ) -> dict[str, Any]:
        caller.adopt()
        self._progress, started, total = _PolledProgress(), time.monotonic(), before.pop("total")

        def seconds() -> dict[str, float]:
            return {
                **before,
                **self._progress.seconds(),
                "total": round(total + time.monotonic() - started, 3),
            }

        return finish(folder, plan, target, read_back, self._progress, seconds)

    def files_done(self) -> int:
        return self._progress.done


class Driver:
    """Its actor is on this node, where a local run folder is, and ends with this process."""

    def __init__(self, target: Target) -> None:
        here = NodeAffinitySchedulingStrategy(own_node(), soft=False)
        placed = DriverActor.options(scheduling_strategy=here, max_concurrency=2)  # type: ignore[attr-defined]
        self._actor = idle.take("driver") or placed.remote()
        self._actor.warm_up.remote(type(target))
        self._is_busy = False

    def finish(
        self,
        folder: RunFolder,
        plan: RunPlan,
        target: Target,
        read_back: bool,
        progress: Progress,
        files: int,
    ) -> dict[str, Any]:
        before, done = progress.seconds(), 0
        with explained_failures(), progress.phase("load", files) as advance:
            self._is_busy = True
            report = self._actor.finish.remote(_Caller(), folder, plan, target, read_back, before)
            while not ray.wait([report], timeout=_POLL_SECONDS)[0]:
                now = ray.get(self._actor.files_done.remote())
                advance(now - done)
                done = now
            self._is_busy = False
            return dict(ray.get(report))

    def close(self) -> None:
        if self._is_busy:
            ray.kill(self._actor)
        else:
            idle.keep("driver", self._actor)
