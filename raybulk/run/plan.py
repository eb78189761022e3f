"""What is fixed when a run starts, so that another process can finish the same run."""

from __future__ import annotations

import os
import secrets
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from raybulk.errors import InputError, StorageError, UsageError
from raybulk.job.running import FREE_SETTINGS
from raybulk.run.documents import storage_errors
from raybulk.run.folder import RunFolder
from raybulk.storage import storage_for

if TYPE_CHECKING:
    from raybulk.job.job import Job

Command = Literal["load", "build", "commit"]


@dataclass(frozen=True)
class RunPlan:
    command: Command
    job: dict[str, Any]
    hook_folders: list[str]
    run_id: str = field(default_factory=lambda: f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(4)}")
    started_ms: int = field(default_factory=lambda: time.time_ns() // 1_000_000)
    inputs: dict[str, list[int]] = field(default_factory=dict)  # by name: what shows a change
    from_memory: bool = False

    @classmethod
    def read(cls, folder: RunFolder) -> RunPlan | None:
        document = folder.read("plan")
        try:
            return None if document is None else cls(**document)
        except TypeError:
            raise StorageError(f"{folder.url}/plan.json is damaged") from None

    def write(self, folder: RunFolder) -> None:
        folder.write("plan", asdict(self))

    def require_same_job(self, command: Command, job: Job, folder: RunFolder) -> None:
        stated = job.stated()
        names = (stated.keys() | self.job.keys()) - FREE_SETTINGS
        changed = sorted(name for name in names if stated.get(name) != self.job.get(name))
        if command != self.command or changed:
            what = (
                f"other settings ({', '.join(changed)})" if command == self.command else f"`{self.command}`"
            )
            raise UsageError(f"{folder.url} holds a run with {what}; give this one another run folder")

    def require_same_input(self, inputs: Mapping[str, list[int]], folder: RunFolder) -> None:
        for name in sorted(inputs.keys() | self.inputs.keys()):
            if inputs.get(name) != self.inputs.get(name):
                change = (
                    "is gone" if name not in inputs else "has changed" if name in self.inputs else "is new"
                )
                raise InputError(f"{name} {change} since the run in {folder.url} began; start a new run")


def default_runs_folder() -> Path:
    """A Ray job's working folder is deleted with the job, and a run folder must outlive it."""
    if folder := os.environ.get("RAYBULK_RUNS"):
        return Path(folder)
    if "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ:
        return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "raybulk/runs")
    return Path("raybulk-runs")


def names_in(url: str) -> list[str]:
    """Nothing where there is no folder yet."""
    storage = storage_for(url)
    with storage_errors(f"read {url}"):
        found = storage.stat(url)
        if found and not found.is_dir:
            raise StorageError(f"{url} is a file, not a folder")
        return [entry.name for entry in storage.list(url)] if found else []
