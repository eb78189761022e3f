"""Results on disk: a JSON file for each contender at each case, so that they can be timed apart."""

import json
import os
import platform
import re
import statistics
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import psutil

from benchmarks.workloads import WORKLOADS


@dataclass(frozen=True, order=True)
class Case:
    workload: str
    rows: int
    seed: int
    machine: str


@dataclass(frozen=True)
class Result:
    case: Case
    task: str
    contender: str
    is_peer: bool
    settings: str
    date: str
    input_bytes: int
    cells: int | None  # None for a yardstick, which makes none
    digest: str | None
    trials: list[dict[str, Any]]

    def median(self, figure: str) -> float | None:
        figures = [trial[figure] for trial in self.trials if figure in trial]
        return statistics.median(figures) if figures else None

    @property
    def seconds(self) -> float:
        return self.median("wall_s") or 0.0

    def save(self, root: Path) -> None:
        path = root / f"{self.case.workload}-{self.case.rows}-seed{self.case.seed}" / f"{self.contender}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")


@dataclass(frozen=True)
class Contest:
    """The results of one task at one case, slowest first."""

    case: Case
    task: str
    results: list[Result]

    @property
    def agrees(self) -> bool:
        """Whether all made the same cells. Unless they did, no time counts."""
        return len({(each.cells, each.digest) for each in self.results if each.cells is not None}) <= 1

    @property
    def peers(self) -> list[Result]:
        return [result for result in self.results if result.is_peer]


def load_contests(root: Path) -> list[Contest]:
    documents = (json.loads(path.read_text()) for path in root.glob("*/*.json"))
    results = [Result(**{**each, "case": Case(**each["case"])}) for each in documents]
    order = {name: place for place, name in enumerate(WORKLOADS)}
    results.sort(
        key=lambda each: (order.get(each.case.workload, len(order)), each.case, each.task, -each.seconds)
    )
    grouped = groupby(results, lambda each: (each.case, each.task))
    return [Contest(case, task, list(group)) for (case, task), group in grouped]


def this_machine() -> str:
    described = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", described.read_text()) if described.exists() else None
    memory = round(psutil.virtual_memory().total / 2**30)
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {memory} GiB"
