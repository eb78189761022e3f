"""Loads on one node whose object store is too small for them, so that their runs wait in scratch files."""

import json
import os
import random
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from raybulk.sandbox.ray_cluster import ray_cluster
from raybulk.shuffle.spill import make_room
from tests.pipeline.files import as_table, built, write_tsv
from tests.pipeline.gated import Load

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, Ray spills the runs")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ray")
    with ray_cluster(folder, [2], 80 * 2**20) as started:
        yield started, folder


@pytest.fixture
def load(cluster, tmp_path, hbase_url, table_name):
    with closing(Load(cluster, tmp_path, f"{hbase_url}/{table_name}", value_bytes=1600)) as load:
        load.reach_the_shuffle()
        yield load


def scratch_files(cluster):
    return [path for path in (cluster[1] / "scratch").rglob("*") if path.is_file()]


def test_killed_workers_and_writers_lose_no_run(load, cluster, thrift, table_name):
    load.kill("sort_block")
    load.kill("Writer")
    load.reach_the_write()
    load.kill("Writer")
    shuffle = load.check(thrift.table(table_name))["shuffle"]
    assert shuffle["bytes_in_files"] >= shuffle["bytes"]
    assert not scratch_files(cluster)


def test_a_flipped_byte_in_a_run_leaves_the_table_untouched(load, cluster, thrift, table_name):
    run = load.wait_for(lambda: [path for path in scratch_files(cluster) if path.stat().st_size > 50_000])[0]
    with run.open("r+b") as file:
        file.seek(1000)  # within the first record's long value
        file.write(b"?")
    (load.folder / "gate").touch()
    assert load.process.wait(200) == 1
    assert table_name.encode() not in thrift.tables()
    assert not scratch_files(cluster)


def test_merged_runs_give_the_same_cells(cluster, tmp_path):
    chance = random.Random(1)
    rows = [(chance.randbytes(8).hex(), str(n), chance.randbytes(1500).hex()) for n in range(20_000)]
    write_tsv(tmp_path / "in.tsv", rows)
    job = ["in.tsv", "--key=id", "--family=f", "--regions=3", "--memory=2MiB", "--output=out", "--json"]
    command, env = [sys.executable, "-m", "raybulk", "build", *job], {**os.environ, **cluster[0].env}
    done = subprocess.run(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE, check=True)
    shuffle = json.loads(done.stdout)["shuffle"]
    assert shuffle["bytes_in_files"] > 1.2 * shuffle["bytes"], "merges write records again"
    assert built(tmp_path / "out") == as_table(rows)
    assert not scratch_files(cluster)


def test_a_folder_in_memory_takes_no_runs(tmp_path):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as in_memory:
        assert make_room(Path(in_memory, "run", "runs")) == 0
    assert make_room(tmp_path / "run" / "runs") > 0
