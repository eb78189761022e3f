"""The driver actor, which owns a run from its sealed manifest on: the load calls, journal and report."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from raybulk.run.finishing import finish
from raybulk.run.folder import RunFolder
from raybulk.run.plan import RunPlan
from raybulk.run.progress import Advance, Progress
from raybulk.shuffle.nodes import own_node
from raybulk.shuffle.worker import WorkerSettings, explained_failures
from raybulk.target import Target

_POLL_SECONDS = 0.5


class _PolledProgress(Progress):
    done = 0

    @contextmanager
    def phase(self, name: str, total: int | None = None) -> Iterator[Advance]:
        def advance(more: int) -> None:
            self.done += more

        with self.timed(name):
            yield advance


@ray.remote(num_cpus=0, max_concurrency=2)
class DriverActor:
    def __init__(self) -> None:
        self._progress = _PolledProgress()

    def adopt(self, environment: dict[str, str], directory: str, worker: WorkerSettings) -> None:
        """Becomes the caller: its tickets, site files and relative paths hold here too."""
        os.environ.update(environment)
        os.chdir(directory)
        worker.apply()

    def warm_up(self, target: Target) -> None:
        """Unpickling the argument imports the target's modules while the sort still runs."""

    def finish(
        self, folder: RunFolder, plan: RunPlan, target: Target, read_back: bool, before: dict[str, float]
    ) -> dict[str, Any]:
        started = time.monotonic()

        def seconds() -> dict[str, float]:
            total = round(before["total"] + time.monotonic() - started, 3)
            phases = {**before, **self._progress.seconds()}
            return {**{name: spent for name, spent in phases.items() if name != "total"}, "total": total}

        return finish(folder, plan, target, read_back, self._progress, seconds)

    def files_done(self) -> int:
        return self._progress.done


class Driver:
    """Its actor is on this node, where a local run folder is, and ends with this process."""

    def __init__(self, target: Target) -> None:
        here = NodeAffinitySchedulingStrategy(own_node(), soft=False)
        self._actor = DriverActor.options(scheduling_strategy=here).remote()  # type: ignore[attr-defined]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
        self._adopted = self._actor.adopt.remote(environment, os.getcwd(), WorkerSettings())  # noqa: PTH109
        self._actor.warm_up.remote(target)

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
            ray.get(self._adopted)
            report = self._actor.finish.remote(folder, plan, target, read_back, before)
            while not ray.wait([report], timeout=_POLL_SECONDS)[0]:
                now = ray.get(self._actor.files_done.remote())
                advance(now - done)
                done = now
            return dict(ray.get(report))

    def close(self) -> None:
        ray.kill(self._actor)
