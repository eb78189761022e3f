"""Joins the caller's Ray session or a running cluster, or starts a private Ray on loopback."""

import logging
import os
import re
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from raybulk.errors import ClusterError

LOOPBACK_ENVIRONMENT = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_CONNECT_SECONDS = 3


def connect() -> None:
    """The session stays open, so that later calls are warm."""
    import ray

    if ray.is_initialized():
        return
    address = _cluster_address()
    try:
        if address is None:
            _start_local()
        else:
            # Or Ray looks for this machine's node under its outside address, and waits for minutes.
            with _on_loopback() if address.startswith(("127.", "localhost:")) else nullcontext():
                ray.init(address, logging_level=logging.ERROR)
    except Exception as error:  # Ray raises the bare class when a node does not start in time
        cause = " ".join(str(error).split())
        raise ClusterError(
            f"cannot {f'join Ray at {address}' if address else 'start Ray'}: {cause}"
        ) from error


def _cluster_address() -> str | None:
    """Where `ray.init()` would look, less its minutes of retries when nothing is there."""
    address = os.environ.get("RAY_ADDRESS")
    if address == "local":
        return None
    if address:
        if not _may_answer(address):
            raise ClusterError(f"no Ray cluster answers at {address} (RAY_ADDRESS)")
        return address
    left_by_ray_start = Path(os.environ.get("RAY_TMPDIR") or tempfile.gettempdir(), "ray/ray_current_cluster")
    try:
        address = left_by_ray_start.read_text().strip()
    except OSError:
        return None
    return address if address and _may_answer(address) else None


def _may_answer(address: str) -> bool:
    if host_and_port := re.fullmatch(r"([\w.-]+):(\d+)", address):
        try:
            socket.create_connection((host_and_port[1], int(host_and_port[2])), _CONNECT_SECONDS).close()
        except (OSError, OverflowError):
            return False
    return True


@contextmanager
def _on_loopback() -> Iterator[None]:
    """Ray reads its switch for this when it is imported, which may have happened already."""
    from unittest.mock import patch

    from ray._private import ray_constants

    with (
        patch.dict(os.environ, LOOPBACK_ENVIRONMENT),
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
    ):
        yield


def _start_local() -> None:
    """Ray has no public switch for these two changes.

    Its API server asks cloud metadata services about the machine, even with usage statistics and the
    dashboard off. That server and the autoscaler cost seconds, and a private node needs neither.
    """
    from unittest.mock import patch

    import ray
    from ray._private import node

    with (
        _on_loopback(),
        patch.object(node.Node, "start_api_server"),
        patch.object(node.Node, "start_monitor"),
    ):
        ray.init(
            "local",
            include_dashboard=False,
            logging_level=logging.ERROR,
            _system_config={"enable_metrics_collection": False},
        )
