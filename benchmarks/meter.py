"""Wall time, CPU, memory and spill of every process that this one started."""

import contextlib
import os
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

_CPU_INTERVAL = 0.2
_MEMORY_INTERVAL = 1.0
# Reading PSS walks every process's pages, which takes CPU from the contender. It gets this share of a core.
_MEMORY_SHARE = 0.02


@dataclass
class Usage:
    """Of one or more stretches of time."""

    wall_s: float = 0.0
    cpu_s: float = 0.0  # the contender's own processes, Ray's included
    server_cpu_s: float = 0.0
    peak_pss_bytes: int = 0  # summed over the contender's processes
    spilled_bytes: int = 0


@contextlib.contextmanager
def metered(usage: Usage, server_pids: Iterable[int], spill: Path) -> Iterator[None]:
    """Adds the block's usage to `usage`."""
    samples, stop = _Samples([psutil.Process(pid) for pid in server_pids], spill), threading.Event()

    def watch() -> None:
        due = time.monotonic() + 2 * _CPU_INTERVAL
        while not stop.wait(_CPU_INTERVAL):
            started, with_memory = time.thread_time(), time.monotonic() >= due
            samples.take(with_memory)
            if with_memory:
                due = time.monotonic() + max(_MEMORY_INTERVAL, (time.thread_time() - started) / _MEMORY_SHARE)

    samples.take(with_memory=False)
    cpu, server_cpu, spilled, reaped = samples.cpu, samples.server_cpu, samples.spilled, _reaped_cpu()
    watcher = threading.Thread(target=watch)
    watcher.start()
    started = time.perf_counter()
    try:
        yield
        usage.wall_s += time.perf_counter() - started
    finally:
        stop.set()
        watcher.join()
    samples.take(with_memory=True)
    # Samples miss the last moments of a process; the kernel's count misses those that nobody waits for.
    usage.cpu_s += max(samples.cpu - cpu, _reaped_cpu() - reaped)
    usage.server_cpu_s += samples.server_cpu - server_cpu
    usage.peak_pss_bytes = max(usage.peak_pss_bytes, samples.peak_pss)
    usage.spilled_bytes += samples.spilled - spilled


def _reaped_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


class _Samples:
    def __init__(self, servers: list[psutil.Process], spill: Path) -> None:
        self._servers, self._spill = servers, spill
        self._cpu: dict[psutil.Process, float] = {}
        self._spill_files: dict[Path, int] = {}
        self.peak_pss = 0

    @property
    def cpu(self) -> float:
        return sum(self._cpu.values())

    @property
    def server_cpu(self) -> float:
        return sum(sum(server.cpu_times()[:2]) for server in self._servers)

    @property
    def spilled(self) -> int:
        return sum(self._spill_files.values())

    def take(self, with_memory: bool) -> None:
        pss = 0
        for process in set(psutil.Process().children(recursive=True)) - set(self._servers):
            with contextlib.suppress(psutil.Error):
                self._cpu[process] = sum(process.cpu_times()[:2])
                if with_memory:
                    memory = process.memory_full_info()
                    pss += getattr(memory, "pss", memory.uss)  # only Linux has PSS
        self.peak_pss = max(self.peak_pss, pss)
        self._find_spill_files()

    def _find_spill_files(self) -> None:
        """Each file counts once, at the last size seen. Hadoop also puts its jars there."""
        for folder, _, names in os.walk(self._spill):
            for name in (name for name in names if not name.endswith(".jar")):
                with contextlib.suppress(FileNotFoundError):
                    path = Path(folder, name)
                    self._spill_files[path] = path.lstat().st_size
