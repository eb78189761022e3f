"""A Ray cluster of several nodes on this machine's loopback, and jobs submitted to it."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import secrets
import shlex
import site
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from raybulk.errors import ClusterError, UsageError
from raybulk.sandbox.processes import LOOPBACK, Processes, Server, free_port
from raybulk.shuffle.session import LOOPBACK_ENVIRONMENT

_POLL_SECONDS = 0.2
_POLLS_PER_LOG = 5


class RayCluster:
    """Its nodes are the servers `node-0` (the head), `node-1` and so on."""

    def __init__(self, folder: Path, session: Path, object_store_bytes: int | None) -> None:
        self._folder, self._session, self._object_store_bytes = folder, session, object_store_bytes
        self._port, self._jobs_port = free_port(), free_port()
        self._numbers = itertools.count()
        self._token = secrets.token_hex(32)  # keeps the machine's other users from running code here
        self.address = f"{LOOPBACK}:{self._port}"
        self.jobs_url = f"http://{LOOPBACK}:{self._jobs_port}"
        self.processes = Processes(folder / "logs")

    @property
    def env(self) -> dict[str, str]:
        """What makes a process on this machine join the cluster."""
        return {**self._member_env(), "RAY_ADDRESS": self.address, "RAY_API_SERVER_ADDRESS": self.jobs_url}

    def start_head(self, cores: int) -> None:
        (self._session / "token").write_text(self._token)
        # Unless its home has this file, the head asks cloud metadata services about the machine.
        (self._session / "ray_bootstrap_config.yaml").write_text("{}")
        parameters = self._parameters(cores) | {
            "port": self._port,
            "dashboard_host": LOOPBACK,
            "dashboard_port": self._jobs_port,
            "ray_client_server_port": free_port(),
        }
        argv = [sys.executable, "-m", "ray.scripts.scripts", "start", "--head", "--block", "--no-monitor"]
        argv += [f"--{name.replace('_', '-')}={value}" for name, value in parameters.items()]
        self.processes.start(self._node(str(parameters["node_name"]), argv))

    def add_workers(self, cores: Sequence[int], python: Sequence[str] = (sys.executable,)) -> None:
        """`python` is the command that runs their Python."""
        script = [*python, "-P", str(Path(__file__).with_name("ray_worker.py"))]
        nodes = [self._parameters(count) | {"gcs_address": self.address} for count in cores]
        for node in nodes:  # by default, nodes on one machine would share these
            node["runtime_env_dir_name"] = f"runtime_resources_{node['node_name']}"
            for name in ("raylet_socket_name", "plasma_store_socket_name"):
                node[name] = str(self._session / f"{node['node_name']}-{name}")
        self.processes.start(*(self._node(each["node_name"], [*script, json.dumps(each)]) for each in nodes))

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
        authorization = {"Authorization": f"Bearer {self._token}"}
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

    def _member_env(self) -> dict[str, str]:
        token = {"RAY_AUTH_TOKEN": "", "RAY_AUTH_TOKEN_PATH": str(self._session / "token")}
        return {**LOOPBACK_ENVIRONMENT, "RAY_AUTH_MODE": "token", **token}

    def _parameters(self, cores: int) -> dict[str, Any]:
        name = f"node-{next(self._numbers)}"
        return {
            "node_name": name,
            "node_ip_address": LOOPBACK,
            "num_cpus": cores,
            "node_manager_port": 0,
            "min_worker_port": 0,
            "max_worker_port": 0,
            "dashboard_agent_listen_port": free_port(),
            "object_spilling_directory": self._own_folder("spill", name),
            **({"object_store_memory": self._object_store_bytes} if self._object_store_bytes else {}),
        }

    def _own_folder(self, purpose: str, node: str) -> str:
        folder = self._folder / purpose / node
        folder.mkdir(parents=True, exist_ok=True)
        return str(folder)

    def _node(self, name: str, argv: Sequence[str]) -> Server:
        env = {
            **self._member_env(),
            "HOME": str(self._session),
            "PYTHONUSERBASE": site.getuserbase(),
            "PYTHONUNBUFFERED": "1",
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
            "RAY_USAGE_STATS_REPORT_URL": "",  # the head would report that statistics are off
            "RAY_TMPDIR": str(self._session),
            "RAYBULK_SCRATCH": self._own_folder("scratch", name),
        }
        return Server(name, argv, ready="Ray runtime started", env=env)


def read_runtime_env(file: Path) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(file.read_bytes())
    except yaml.YAMLError as error:
        raise UsageError(f"{file} is not YAML or JSON: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("env_vars", {}), dict):
        raise UsageError(f"{file} must hold a runtime environment, such as `working_dir: .`")
    return settings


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
    # Ray keeps sockets there, and a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="raybulk-", dir="/tmp", ignore_cleanup_errors=True) as session:
        cluster = RayCluster(folder, Path(session), object_store_bytes)
        try:
            cluster.start_head(cores[0])
            cluster.add_workers(cores[1:])
            yield cluster
        finally:
            cluster.processes.kill_all()
