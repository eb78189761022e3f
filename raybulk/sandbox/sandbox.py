"""A folder of throwaway servers: starting them, describing them and stopping them."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from raybulk.errors import ClusterError, UsageError
from raybulk.sandbox.java import check_java, find_java
from raybulk.sandbox.processes import Processes
from raybulk.sandbox.setup import Setup


class Part(Protocol):
    """One service. Every part is configured, in order, and then each is started, in order."""

    def configure(self, setup: Setup) -> None: ...

    def start(self, sandbox: Sandbox) -> None: ...


@dataclass(frozen=True)
class Status:
    running: bool
    folder: str
    servers: dict[str, int | None] = field(default_factory=dict)  # pids; None for one that died
    hbase_url: str | None = None
    thrift_port: int | None = None
    hdfs_url: str | None = None
    cassandra_port: int | None = None
    classpath: str | None = None
    jvm_options: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)


class Sandbox:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.conf = self.folder / "conf"
        self.data = self.folder / "data"
        self.processes = Processes(self.folder / "logs")
        self._state_file = self.folder / "sandbox.json"
        self._lock_file = self.folder / "sandbox.lock"  # also marks the folder as ours to clear

    def up(self, parts: Sequence[Part]) -> Status:
        """Starts the parts with no data, unless they are running already."""
        names = [type(part).__name__ for part in parts]
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        if not self._lock_file.exists() and any(self.folder.iterdir()):
            raise UsageError(f"{self.folder} holds other files; a sandbox needs a folder of its own")
        with self._locked():
            if not self.status().running:
                self._clear()
                try:
                    self._start(parts)
                    self._write_state({**self._state(), "started": names})
                except BaseException:
                    self._clear()
                    raise
            elif not set(names).intersection(self._state()["started"]):
                self._add(parts, names)
            elif missing := [name for name in names if name not in self._state()["started"]]:
                raise UsageError(
                    f"the sandbox is running without {', '.join(missing)}; `raybulk sandbox down` stops it"
                )
        return self.status()

    def status(self) -> Status:
        state, servers = self._state(), self.processes.pids()
        running = "started" in state and all(servers.values())
        return Status(running, str(self.folder), servers, **state.get("status", {}))

    def down(self) -> None:
        """Stops the servers and deletes their data. The logs stay."""
        if self._lock_file.exists():
            with self._locked():
                self._clear()

    def java(
        self, main: str | Path, *arguments: object, heap: str = "1g", options: Sequence[str] = ()
    ) -> list[str]:
        """The command that runs a main class, or one .java file, as a client of these servers."""
        status = self.status()
        if status.classpath is None:
            raise ClusterError(f"no sandbox is running in {self.folder}; `raybulk sandbox up` starts one")
        jvm = [find_java(), f"-Xmx{heap}", *status.jvm_options, *options, "-cp", status.classpath]
        return [*jvm, str(main), *map(str, arguments)]

    def _add(self, parts: Sequence[Part], names: list[str]) -> None:
        """HBase and Cassandra share nothing, so either can start beside the other."""
        state, servers = self._state(), self.processes.pids()
        try:
            self._start(parts)
            state = {**self._state(), "started": state["started"] + names}
        except BaseException:
            self.processes.kill_all(but=servers)
            raise
        finally:
            self._write_state(state)

    def _start(self, parts: Sequence[Part]) -> None:
        check_java()
        self.conf.mkdir(exist_ok=True)
        self.data.mkdir(exist_ok=True)
        setup = Setup(self.conf, self.data, classpath=[str(self.conf)])
        setup.jvm_options += ["-Djava.net.preferIPv4Stack=true", f"-Djava.io.tmpdir={self.data}"]
        for part in parts:
            part.configure(setup)
        setup.write_sites()
        clients: dict[str, Any] = {
            "classpath": os.pathsep.join(setup.classpath),
            "jvm_options": setup.jvm_options,
        }
        clients["env"] = setup.env
        earlier = self._state().get("status", {})
        # The classpath, options and environment are HBase's wherever it runs.
        status = {**clients, **earlier} if "hbase_url" in earlier else {**earlier, **clients}
        self._write_state({"status": {**status, **setup.addresses}})
        for part in parts:
            part.start(self)

    def _clear(self) -> None:
        self.processes.kill_all()
        self._state_file.unlink(missing_ok=True)
        for folder in (self.conf, self.data):
            if folder.exists():
                shutil.rmtree(folder)

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        with self._lock_file.open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _state(self) -> dict[str, Any]:
        return json.loads(self._state_file.read_text()) if self._state_file.exists() else {}

    def _write_state(self, state: dict[str, Any]) -> None:
        draft = self._state_file.with_suffix(".new")
        draft.write_text(json.dumps(state, indent=2))
        draft.replace(self._state_file)
