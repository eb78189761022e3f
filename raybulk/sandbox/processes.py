"""Servers that outlive the command that started them, found again by their records on disk."""

import contextlib
import json
import os
import random
import re
import socket
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from raybulk.errors import ClusterError

LOOPBACK = "127.0.0.1"
_START_SECONDS = 300
_CAUSE = re.compile(r"Caused by: |Unrecognized |\[ERROR\] (Failed|Plugin)|[\w.$]*(Error|Exception)\b")
_CAUSE_LENGTH = 300
# Above Ray's worker ports and below those that the kernel hands out, so none is taken before its use.
_PORTS = range(20000, 32768)
_ports_given: set[int] = set()


def free_port() -> int:
    while True:
        port = random.SystemRandom().choice(_PORTS)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((LOOPBACK, port))
            if port not in _ports_given:
                _ports_given.add(port)
                return port


def cause_in(log: Path) -> str:
    """The line of a failed program's log that most likely says why, and where the rest is."""
    lines = [line.strip() for line in log.read_text(errors="replace").splitlines() if line.strip()]
    causes = [line for line in lines if _CAUSE.match(line)] or lines or ["it printed nothing"]
    return f"{causes[-1][:_CAUSE_LENGTH]} (see {log})"


@dataclass(frozen=True)
class Server:
    name: str
    argv: Sequence[str]
    ready: int | str  # a port that accepts, or a text that its log shows
    env: Mapping[str, str] = field(default_factory=dict)


def _birth(process: psutil.Process) -> float:
    """Tells a process from a later one with its pid. Counted from boot, as the clock may be set."""
    return process.create_time() - psutil.boot_time()


def _is_alive(process: psutil.Process) -> bool:
    try:
        # A killed process shows as a zombie while its other threads still hold its ports.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.NoSuchProcess:
        return False


class Processes:
    """A record and a log for each server, by name, in one folder. Only recorded processes are signalled."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def log(self, name: str) -> Path:
        return self.folder / f"{name}.log"

    def run(self, name: str, argv: Sequence[str], env: Mapping[str, str] | None = None) -> None:
        """Runs a set-up step to its end."""
        if self._spawn(name, argv, env or {}).wait() != 0:
            raise ClusterError(f"{name} failed: {cause_in(self.log(name))}")

    def start(self, *servers: Server) -> None:
        """Starts them side by side, and returns when all are ready."""
        children = []
        for server in servers:
            child = self._spawn(server.name, server.argv, server.env)
            record = {"pid": child.pid, "birth": _birth(psutil.Process(child.pid)), "server": asdict(server)}
            self._record(server.name).write_text(json.dumps(record))
            children.append(child)
        deadline = time.monotonic() + _START_SECONDS
        for server, child in zip(servers, children, strict=True):
            while not self._is_ready(server):
                if child.poll() is not None:
                    raise ClusterError(
                        f"{server.name} stopped as it started: {cause_in(self.log(server.name))}"
                    )
                if time.monotonic() > deadline:
                    raise ClusterError(
                        f"{server.name} is not ready after {_START_SECONDS} s; see {self.log(server.name)}"
                    )
                time.sleep(0.1)

    def pids(self) -> dict[str, int | None]:
        """Every recorded server; None for one that has ended."""
        found = {record.stem: self._find(record.stem) for record in sorted(self.folder.glob("*.process"))}
        return {name: process.pid if process else None for name, process in found.items()}

    def kill(self, name: str) -> None:
        """Ends a server and its children without grace, as a crash would."""
        if (process := self._find(name)) is None:
            return
        with contextlib.suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            for member in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.kill()
            while any(map(_is_alive, family)):
                time.sleep(0.02)

    def restart(self, name: str) -> None:
        self.kill(name)
        self.start(Server(**json.loads(self._record(name).read_text())["server"]))

    def kill_all(self, but: Iterable[str] = ()) -> None:
        for name in self.pids().keys() - set(but):
            self.kill(name)
            self._record(name).unlink()

    def _record(self, name: str) -> Path:
        return self.folder / f"{name}.process"

    def _find(self, name: str) -> psutil.Process | None:
        record = json.loads(self._record(name).read_text())
        try:
            process = psutil.Process(record["pid"])
            return process if abs(_birth(process) - record["birth"]) < 0.1 and _is_alive(process) else None
        except psutil.NoSuchProcess:
            return None

    def _spawn(self, name: str, argv: Sequence[str], env: Mapping[str, str]) -> subprocess.Popen[bytes]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.log(name).open("wb") as log:
            return subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env={**os.environ, **env},
                start_new_session=True,
            )

    def _is_ready(self, server: Server) -> bool:
        if isinstance(server.ready, str):
            return server.ready.encode() in self.log(server.name).read_bytes()
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, server.ready)) == 0
