"""Local Ray, the laptop cluster and the sandbox listen on loopback, and call nothing else."""

import ipaddress
import os
import shlex
import sys

import pytest

from raybulk.sandbox.java import cache_folder
from tests.pipeline.files import as_table, built, numbered_rows, write_tsv
from tests.support.network import listening_addresses, traced

RAYBULK = f"{shlex.quote(sys.executable)} -m raybulk"
BUILD = f"{RAYBULK} build rows.tsv --key id --family f --output out"
ROWS = numbered_rows(100)


@pytest.fixture
def run(tmp_path):
    """As a new user would: with an empty home, and none of the variables that quieten Ray."""
    write_tsv(tmp_path / "rows.tsv", ROWS)
    (tmp_path / "home").mkdir()
    env = {name: value for name, value in os.environ.items() if not name.startswith("RAY")}
    env |= {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(cache_folder().parent)}

    def run(script):
        output, calls = traced(script, tmp_path, env)
        assert {call for call, _, _ in calls} >= {"listen", "connect"}
        assert [call for call in calls if not ipaddress.ip_address(call[1]).is_loopback] == []
        return output

    return run


def test_local_ray(run, tmp_path):
    run(BUILD)
    assert built(tmp_path / "out") == as_table(ROWS)


@pytest.mark.slow
def test_the_laptop_cluster(run, tmp_path):
    """The trace ends only when every process has, so this also shows that the command leaves none."""
    assert "100 written" in run(f"{RAYBULK} sandbox submit {BUILD}")
    assert built(tmp_path / "out") == as_table(ROWS)


@pytest.mark.slow
def test_a_load_into_the_sandbox(run, sandbox):
    script = f"""
        export RAYBULK_SANDBOX_DIR=sandbox
        trap {shlex.quote(f"{RAYBULK} sandbox down")} EXIT
        url=$({RAYBULK} sandbox up | grep -o 'hbase://.*')
        {RAYBULK} load rows.tsv --to "$url/rows" --create --key id --family f --json
    """
    assert '"cells_written": 200' in run(script)


def test_the_running_sandbox_listens_only_on_loopback(sandbox):
    assert listening_addresses(sandbox.status().servers.values()) == {"127.0.0.1"}
