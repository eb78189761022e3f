"""Fixtures for tests on real servers. Set RAYBULK_SANDBOX_DIR to reuse a running sandbox."""

import os
import subprocess
import sys
import uuid
from functools import partial
from pathlib import Path

import pytest

from raybulk.sandbox import HBase, Hdfs, Sandbox
from tests.support.servers import connect_thrift, drop_tables, run_java, running, running_s3


@pytest.fixture(scope="session")
def sandbox(tmp_path_factory):
    folder = os.environ.get("RAYBULK_SANDBOX_DIR")
    if folder and Sandbox(folder).status().running:
        yield Sandbox(folder)
    else:
        with running(tmp_path_factory.mktemp("sandbox"), [Hdfs(), HBase()]) as started:
            yield started


@pytest.fixture(scope="session")
def hbase_url(sandbox):
    """hbase://host:port, to which a test adds /table."""
    return sandbox.status().hbase_url


@pytest.fixture(scope="session")
def thrift(sandbox):
    connection = connect_thrift(sandbox)
    yield connection
    connection.close()


@pytest.fixture
def table_name(thrift):
    """An unused name. Every table whose name starts with it is dropped afterwards."""
    name = f"t{uuid.uuid4().hex[:12]}"
    yield name
    drop_tables(thrift, name)


@pytest.fixture
def hdfs_folder(sandbox):
    """The URL of a folder that does not exist yet. It is deleted afterwards."""
    from raybulk.storage import storage_for

    url = f"{sandbox.status().hdfs_url}/tests/{uuid.uuid4().hex[:12]}"
    yield url
    storage_for(url).delete(url)


@pytest.fixture(scope="session")
def _s3_server(tmp_path_factory):
    with running_s3(tmp_path_factory.mktemp("s3")) as started:
        yield started


@pytest.fixture
def s3_folder(_s3_server, monkeypatch):
    """The URL of an unused folder on a local S3 server, which the AWS variables point to meanwhile."""
    bucket_url, env = _s3_server
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    return f"{bucket_url}/{uuid.uuid4().hex[:12]}"


@pytest.fixture(scope="session")
def java(sandbox):
    """Runs a main class or a .java file against the sandbox; see `run_java`."""
    return partial(run_java, sandbox)


@pytest.fixture(scope="session")
def shared_data():
    """Public files written by other tools, kept outside the repository."""
    beside = Path(__file__).parents[2] / "shared" / "data"
    if not beside.is_dir():
        pytest.skip(f"no test data in {beside}")
    return beside


@pytest.fixture(scope="session")
def ray_session():
    import ray

    from raybulk.shuffle.session import connect

    connect()
    yield
    ray.shutdown()


@pytest.fixture(autouse=True, scope="session")
def _runs_outside_the_checkout(tmp_path_factory):
    os.environ["RAYBULK_RUNS"] = str(tmp_path_factory.mktemp("runs"))


@pytest.fixture(scope="session")
def cli(ray_session):
    """Runs `raybulk` as a new process on the session's Ray, and checks its exit code, unless None."""
    import ray

    def run(*arguments, code=0, env=(), cwd=None):
        done = subprocess.run(
            [sys.executable, "-m", "raybulk", *map(str, arguments)],
            capture_output=True,
            text=True,
            cwd=cwd,
            env={**os.environ, "RAY_ADDRESS": ray.get_runtime_context().gcs_address, **dict(env)},
            timeout=300,
        )
        assert code in (None, done.returncode), f"exit code {done.returncode}:\n{done.stderr[-4000:]}"
        return done

    return run
