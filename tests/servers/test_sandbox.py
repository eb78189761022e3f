"""What the sandbox says when it cannot start, and what it leaves alone."""

import os
import shutil
import subprocess
import sys

import psutil
import pytest

from raybulk.errors import ClusterError, UsageError
from raybulk.sandbox import HBase, Hdfs, Sandbox
from raybulk.sandbox.processes import Server
from raybulk.sandbox.ray_cluster import read_runtime_env


class Script:
    """A server that is a line of Python."""

    def __init__(self, name, code):
        self.server = Server(name, [sys.executable, "-u", "-c", code], ready="listening")
        self.pids = {}

    def configure(self, setup):
        pass

    def start(self, sandbox):
        sandbox.processes.start(self.server)
        self.pids = sandbox.processes.pids()


def sleeper():
    return Script("sleeper", "import time; print('listening'); time.sleep(600)")


def has_ended(pid):
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """An empty PATH and an empty cache."""
    (tmp_path / "bin").mkdir()
    java = shutil.which("java")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    return lambda: (tmp_path / "bin/java").symlink_to(java)


def test_a_missing_jdk_gets_one_line_that_says_what_to_install(programs, tmp_path):
    command = [sys.executable, "-m", "raybulk", "sandbox", "up", "--dir", tmp_path / "sandbox"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ)
    assert done.returncode == 1
    assert "apt install openjdk-17" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


def test_a_missing_maven_is_named(programs, tmp_path):
    programs()
    with pytest.raises(ClusterError, match="apt install maven"):
        Sandbox(tmp_path / "sandbox").up([Hdfs(), HBase()])


def test_an_old_jdk_is_named(programs, tmp_path):
    (tmp_path / "bin/java").write_text("#!/bin/sh\necho 'openjdk version \"1.8.0_392\"' >&2\n")
    (tmp_path / "bin/java").chmod(0o755)
    with pytest.raises(ClusterError, match=r"needs JDK 17.* is 8: .*JAVA_HOME"):
        Sandbox(tmp_path / "sandbox").up([Hdfs(), HBase()])


def test_a_server_that_dies_is_quoted_and_the_others_are_stopped(tmp_path):
    first, sandbox = sleeper(), Sandbox(tmp_path)
    with pytest.raises(ClusterError, match=r"^broken stopped as it started: OSError: no room .*broken\.log"):
        sandbox.up([first, Script("broken", "raise OSError('no room')")])
    assert has_ended(first.pids["sleeper"])
    assert not sandbox.status().running


def test_up_twice_starts_once_and_down_ends_it(tmp_path):
    sandbox = Sandbox(tmp_path)
    try:
        servers = sandbox.up([sleeper()]).servers
        assert sandbox.up([sleeper()]).servers == servers
    finally:
        sandbox.down()
    assert has_ended(servers["sleeper"])
    assert not sandbox.data.exists()


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "data").mkdir()
    with pytest.raises(UsageError, match="holds other files"):
        Sandbox(tmp_path).up([sleeper()])
    Sandbox(tmp_path).down()
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


@pytest.mark.parametrize("text", ["", "[1]", "a: [", "env_vars: 3"])
def test_a_wrong_runtime_environment_is_refused(text, tmp_path):
    (tmp_path / "env.yaml").write_text(text)
    with pytest.raises(UsageError, match=r"^\S+env.yaml .*$"):
        read_runtime_env(tmp_path / "env.yaml")
