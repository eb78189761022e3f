"""Those who are timed. To add one, decorate a function in any module of this package with `contender`."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.trial import Output, Trial
from benchmarks.workloads import Workload

Run = Callable[[Trial], Output | None]


@dataclass(frozen=True)
class Task:
    """Contenders at one task make the same output, and are compared with each other."""

    title: str
    writes_every_cell: bool = True  # if so, their count of cells must also be the generator's


BUILD = Task("Files built")
LOAD = Task("Into live HBase on HDFS")


@dataclass(frozen=True)
class Contender:
    name: str  # ours start with "raybulk"
    task: Task
    applies: Callable[[Workload], bool]
    run: Run  # returns None only if it is a yardstick that makes no cells

    @property
    def is_peer(self) -> bool:
        return not self.name.startswith("raybulk")

    @property
    def settings(self) -> str:
        return " ".join((inspect.getdoc(self.run) or "").split())

    def takes(self, workload: Workload) -> bool:
        return self.applies(workload) and not (self.is_peer and workload.own_settings)


_registered: dict[str, Contender] = {}


def contender(
    name: str, task: Task, applies: Callable[[Workload], bool] = lambda _: True
) -> Callable[[Run], Run]:
    """The function's docstring is kept with its results, as the record of its settings."""

    def register(run: Run) -> Run:
        _registered[name] = Contender(name, task, applies, run)
        return run

    return register


def all_contenders() -> list[Contender]:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return sorted(_registered.values(), key=lambda each: not each.is_peer)
