"""Runs that a one-node cluster keeps in scratch files, as its object store cannot hold them.

Ray would spill them too, but through the store, another process and the page cache, and back the same way.
With several nodes that cost buys their transport, and their rebuilding when a node is lost.
"""

from __future__ import annotations

import os
import secrets
import shutil
import sys
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import ray

from raybulk._native import Records, SavedRun
from raybulk.run.scratch import scratch_errors

if TYPE_CHECKING:
    from raybulk._native import Run

# Ray starts to spill when its store is this full, and records are somewhat larger than their input.
_SHARE_OF_STORE = 0.8 / 1.25
_TRANSFERS = 3


@dataclass(frozen=True)
class RunFile:
    path: Path
    size: int

    def load(self) -> SavedRun:
        with scratch_errors(self.path.parents[1], "read"):
            return SavedRun(str(self.path), self.size)


def save_runs(runs: Iterable[Run], folder: Path) -> Iterator[RunFile | None]:
    """A file for each run that has records. The disk works while the next runs are packed."""

    def save(run: Run) -> RunFile | None:
        path = folder / secrets.token_hex(12)
        with scratch_errors(folder.parent):
            return RunFile(path, run.save(str(path))) if run.records else None

    saving: deque[Future[RunFile | None]] = deque()
    with ThreadPoolExecutor(_TRANSFERS) as threads:
        for run in runs:
            saving.append(threads.submit(save, run))
            if len(saving) > _TRANSFERS:
                yield saving.popleft().result()
        yield from (saved.result() for saved in saving)


def make_room(folder: Path) -> int:
    """Empties the folder, and returns how many bytes of runs it may take: none if it is unfit."""
    if sys.platform != "linux":
        return 0
    shutil.rmtree(folder, ignore_errors=True)
    try:
        folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        folder.mkdir()
        next(Records().sort().cut_evenly(1)).save(str(folder / "probe"))
        # The other half is for the files that are made from them.
        return 0 if _is_in_memory(folder) else shutil.disk_usage(folder).free // 2
    except OSError:  # as from a file system with no direct transfers
        return 0


def _is_in_memory(folder: Path) -> bool:
    device = folder.stat().st_dev
    mounts = Path("/proc/self/mountinfo").read_bytes().splitlines()
    own = b" %d:%d " % (os.major(device), os.minor(device))
    return any(own in mount and b" - tmpfs " in mount for mount in mounts)


class Spill:
    """The driver's side: says when to use files, and removes each once nothing here refers to it."""

    def __init__(self, open_folder: Callable[[], tuple[Path, int]] | None) -> None:
        """`open_folder` gives the folder and its room. Without it, all is left to Ray."""
        first, *others = (node for node in ray.nodes() if node["Alive"])
        self._store = first["Resources"].get("object_store_memory", 0)
        # A head with no CPUs has yet to scale up, and its tasks will run elsewhere.
        self._open_folder = None if others or first["Resources"].get("CPU", 0) < 1 else open_folder
        self._held = self.written = 0
        self._is_needed = False

    @cached_property
    def _folder_and_room(self) -> tuple[Path | None, int]:
        return self._open_folder() if self._open_folder else (None, 0)

    def expect(self, total: int) -> None:
        """Notes that the sort has at least this many bytes."""
        self._is_needed |= total > _SHARE_OF_STORE * self._store

    def folder(self) -> Path | None:
        """Where the next task puts its runs; None for the object store."""
        if not self._is_needed:
            return None
        folder, room = self._folder_and_room
        return folder if self._held < room else None

    def adopt(self, file: RunFile) -> RunFile:
        self._held += file.size
        self.written += file.size
        weakref.finalize(file, self._remove, file.path, file.size)
        return file

    def _remove(self, path: Path, size: int) -> None:
        with suppress(OSError):  # the writer removes the whole folder in the end
            path.unlink()
            self._held -= size
