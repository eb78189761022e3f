"""A Ray cluster of several nodes on this machine's loopback, and jobs submitted to it."""

from __future__ import annotations

import contextlib
import itertools
import os
import secrets
import shlex
import site
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from raybulk.errors import ClusterError, UsageError
from raybulk.sandbox.processes import LOOPBACK, Processes, Server, free_port
from raybulk.shuffle.session import LOOPBACK_ENVIRONMENT

_POLL_SECONDS = 0.2
_POLLS_PER_LOG = 5


@dataclass(frozen=True)
class RayCluster:
    address: str
    jobs_url: str
    token_file: Path  # of this cluster alone; it keeps the machine's other users from submitting jobs
    processes: Processes  # `node-0` is the head

    @property
    def env(self) -> dict[str, str]:
        """What makes a process on this machine join the cluster."""
        addresses = {"RAY_ADDRESS": self.address, "RAY_API_SERVER_ADDRESS": self.jobs_url}
        return {**_member_env(self.token_file), **addresses}

    def run_job(
        self,
        command: Sequence[str],
        show: Callable[[str], object],
        runtime_env: Mapping[str, Any] | None = None,
    ) -> int:
        """Submits the command through Ray's job API, passes its log to `show`, and returns its exit code.

        It runs in the current folder, unless the runtime environment ships a working folder.
        """
        from unittest.mock import patch

        from ray.job_submission import JobSubmissionClient

        runtime_env = dict(runtime_env or {})
        runtime_env["env_vars"] = {"HOME": str(Path.home()), **runtime_env.get("env_vars", {})}
        entrypoint = shlex.join(command)
        if "working_dir" not in runtime_env:
            entrypoint = f"cd {shlex.quote(str(Path.cwd()))} && {entrypoint}"
        authorization = {"Authorization": f"Bearer {self.token_file.read_text()}"}
        with patch.dict(os.environ, self.env):  # to Ray's client, these outrank its argument
            client = JobSubmissionClient(self.jobs_url, headers=authorization)
        try:
            job = client.submit_job(entrypoint=entrypoint, runtime_env=runtime_env)
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            raise ClusterError(f"Ray refused the job: {str(error).strip().splitlines()[-1]}") from None
        shown = 0
        for poll in itertools.count(1):
            info = client.get_job_info(job)
            if info.status.is_terminal() or poll % _POLLS_PER_LOG == 0:
                log = client.get_job_logs(job)
                show(log[shown:])
                shown = len(log)
            if info.status.is_terminal():
                break
            time.sleep(_POLL_SECONDS)
        if info.status == "SUCCEEDED":
            return 0
        if not info.driver_exit_code:
            raise ClusterError(f"the job did not run to its end: {' '.join(str(info.message).split())}")
        return int(info.driver_exit_code)


def laptop_cores(workers: int = 2, cores: int | None = None) -> list[int]:
    """Each node's cores: none for the head, and an even share of the machine's for each worker."""
    return [0, *[max(1, (cores or os.cpu_count() or 1) // workers)] * workers]


@contextlib.contextmanager
def ray_cluster(
    folder: Path, cores: Sequence[int], object_store_bytes: int | None = None
) -> Iterator[RayCluster]:
    """A node for each entry of `cores`, the head first. `folder` gets their logs, scratch and spill."""
    if not find_spec("aiohttp_cors"):
        raise UsageError("Ray's job server is not installed: pip install 'raybulk[jobs]'")
    port, jobs_port = free_port(), free_port()
    head = ["--head", f"--port={port}", f"--dashboard-host={LOOPBACK}", f"--dashboard-port={jobs_port}"]
    head += [f"--ray-client-server-port={free_port()}", "--disable-usage-stats", "--no-monitor"]
    store = [f"--object-store-memory={object_store_bytes}"] if object_store_bytes else []
    # Ray keeps sockets there, and a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="raybulk-", dir="/tmp", ignore_cleanup_errors=True) as session:
        # Unless its home has this file, the head asks cloud metadata services about the machine.
        Path(session, "ray_bootstrap_config.yaml").write_text("{}")
        addresses = f"{LOOPBACK}:{port}", f"http://{LOOPBACK}:{jobs_port}"
        cluster = RayCluster(*addresses, Path(session, "token"), Processes(folder / "logs"))
        cluster.token_file.write_text(secrets.token_hex(32))
        roles = [head, *[[f"--address={cluster.address}"]] * (len(cores) - 1)]
        nodes = [
            _node(f"node-{number}", folder, cluster.token_file, [*role, f"--num-cpus={count}", *store])
            for number, (role, count) in enumerate(zip(roles, cores, strict=True))
        ]
        try:
            cluster.processes.start(nodes[0])
            cluster.processes.start(*nodes[1:])
            yield cluster
        finally:
            cluster.processes.kill_all()


def _member_env(token_file: Path) -> dict[str, str]:
    token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": "", "RAY_AUTH_TOKEN_PATH": str(token_file)}
    return {**LOOPBACK_ENVIRONMENT, **token}


def _node(name: str, folder: Path, token_file: Path, options: Sequence[str]) -> Server:
    session = str(token_file.parent)
    scratch, spill = folder / "scratch" / name, folder / "spill" / name
    for each in (scratch, spill):
        each.mkdir(parents=True, exist_ok=True)
    argv = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", *options]
    argv += [f"--node-name={name}", f"--node-ip-address={LOOPBACK}", f"--object-spilling-directory={spill}"]
    argv += [f"--dashboard-agent-listen-port={free_port()}", "--min-worker-port=0", "--max-worker-port=0"]
    env = {
        **_member_env(token_file),
        "HOME": session,
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONUNBUFFERED": "1",
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
        "RAY_TMPDIR": session,
        "RAYBULK_SCRATCH": str(scratch),
    }
    return Server(name, argv, ready="Ray runtime started", env=env)
