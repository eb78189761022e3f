"""The servers and Ray clusters that contenders run on, each started when first asked for."""

import contextlib
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from raybulk.errors import UsageError
from raybulk.sandbox import HBase, Hdfs, Part, Sandbox
from raybulk.sandbox.java import find_java
from raybulk.sandbox.ray_cluster import RayCluster, laptop_cores, ray_cluster
from raybulk.sandbox.setup import QUICK_START, Setup

CORES = os.cpu_count() or 1
PEER_JVM = ("-Xmx6g", "-XX:+UseParallelGC")


class FullSpeed:
    """Gives the servers the optimizing compiler, which a sandbox leaves out to start sooner."""

    def configure(self, setup: Setup) -> None:
        setup.jvm_options[:] = _at_full_speed(setup.jvm_options)

    def start(self, sandbox: Sandbox) -> None:
        pass


def _at_full_speed(options: Sequence[str]) -> list[str]:
    return [option for option in options if option not in QUICK_START]


@dataclass
class Services:
    folder: Path
    running_sandbox: Path | None  # to use in place of a new one
    laptop: bool  # three Ray nodes in place of one

    def __post_init__(self) -> None:
        self._sandboxes: dict[str, Sandbox] = {}
        self._ray: RayCluster | None = None
        self._ray_stack = contextlib.ExitStack()
        self.spill = self.folder / "spill"

    def sandbox(self, name: str, parts: Sequence[Part]) -> Sandbox:
        """These servers, running until the benchmarks end."""
        if name not in self._sandboxes:
            self._sandboxes[name] = Sandbox(self.folder / name)
            self._sandboxes[name].up([FullSpeed(), *parts])
        return self._sandboxes[name]

    @cached_property
    def hbase(self) -> Sandbox:
        if self.running_sandbox is None:
            return self.sandbox("hbase", [Hdfs(), HBase(heap="4g")])
        if not Sandbox(self.running_sandbox).status().running:
            raise UsageError(f"no sandbox is running in {self.running_sandbox}")
        return Sandbox(self.running_sandbox)

    def server_pids(self) -> list[int]:
        given = [Sandbox(self.running_sandbox)] if self.running_sandbox else []
        sandboxes = [*self._sandboxes.values(), *given]
        return [pid for sandbox in sandboxes for pid in sandbox.processes.pids().values() if pid]

    def ray(self, object_store_bytes: int | None) -> RayCluster:
        if self._ray is None:
            cores = laptop_cores(cores=CORES) if self.laptop else [CORES]
            each_store = object_store_bytes and object_store_bytes // sum(map(bool, cores))
            self._ray = self._ray_stack.enter_context(ray_cluster(self.folder, cores, each_store))
        return self._ray

    @property
    def uses_laptop(self) -> bool:
        return self.laptop and self._ray is not None

    def stop_ray(self) -> None:
        """An idle cluster would count towards the next contender's memory."""
        self._ray = None
        self._ray_stack.close()

    def close(self) -> None:
        self.stop_ray()
        for sandbox in self._sandboxes.values():
            sandbox.down()

    def hbase_jvm(self) -> list[str]:
        return _at_full_speed(self.hbase.status().jvm_options)

    def java(
        self, main: str, *arguments: object, classpath: str = "", options: Sequence[str] = ()
    ) -> list[str]:
        """A peer's command. By default it is a client of the HBase sandbox."""
        if not classpath:
            classpath, options = self.hbase.status().classpath, [*self.hbase_jvm(), *options]
        return [find_java(), *PEER_JVM, *options, "-cp", classpath, main, *map(str, arguments)]

    def compiled(self, name: str, classpath: str) -> str:
        """`classpath`, with the class that benchmarks/java/NAME.java defines."""
        classes, source = self.folder / "classes", Path(__file__).parent / "java" / f"{name}.java"
        if not (classes / f"{name}.class").exists():
            javac = Path(find_java()).with_name("javac")
            subprocess.run(
                [javac, "-nowarn", "-proc:none", "-cp", classpath, "-d", classes, source], check=True
            )
        return f"{classes}{os.pathsep}{classpath}"
