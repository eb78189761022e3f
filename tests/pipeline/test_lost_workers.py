"""Workers, writers and nodes killed during a load. Each load must end with exactly the input's cells."""

import contextlib
import json
import os
import random
import subprocess
import sys
import time
from collections import Counter

import psutil
import pytest

from raybulk.sandbox.ray_cluster import ray_cluster
from tests.pipeline.files import write_tsv

FILES, ROWS = 12, 1500
# May give each batch a random tag, so that no two executions agree. After some batches it waits at a gate.
HOOK = """
import os, pathlib, time, uuid

def tag(rows):
    here, execution = pathlib.Path({folder!r}), uuid.uuid4().hex
    (here / "seen" / f"{{os.getpid()}}-{{execution}}").touch()
    while len(os.listdir(here / "seen")) > 6 and not (here / "gate").exists():
        time.sleep(0.05)
    return [{{**row, "tag": f"{{execution}} {{len(rows)}}"}} for row in rows] if {tagged} else rows
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Each test may kill one worker node."""
    folder = tmp_path_factory.mktemp("ray")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_health_check_period_ms", "1000")
        with ray_cluster(folder, [0, 1, 1, 1], 2**28) as started:
            yield started, folder


class Load:
    def __init__(self, cluster, folder, url, tagged):
        (self.cluster, self.nodes), self.folder, self.tagged = cluster, folder, tagged
        generator = random.Random(3)
        self.rows = {
            generator.randbytes(8).hex(): (str(n // ROWS), generator.randbytes(900).hex())
            for n in range(FILES * ROWS)
        }
        listed = [(key, *values) for key, values in self.rows.items()]
        for part in range(FILES):
            write_tsv(folder / f"in/{part:02}.tsv", listed[part * ROWS :][:ROWS])
        (folder / "seen").mkdir()
        (folder / "gated.py").write_text(HOOK.format(folder=str(folder), tagged=tagged))
        job = "--key id --family f --create --regions 12 --compression gz --map gated:tag --batch-format rows"
        command = [
            sys.executable,
            "-m",
            "raybulk",
            "load",
            "in",
            "--to",
            url,
            *job.split(),
            "--memory=48MiB",
            "--json",
        ]
        env = {**os.environ, **self.cluster.env}
        self.process = subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE)

    def wait_for(self, find):
        while not (found := find()):
            assert self.process.poll() is None, "the load ended too soon"
            time.sleep(0.01)
        return found

    def reach_the_shuffle(self):
        self.wait_for(lambda: len([*(self.folder / "seen").iterdir()]) > 7)

    def reach_the_write(self):
        """Returns the node that has begun a file."""
        (self.folder / "gate").touch()

        def writing():
            with contextlib.suppress(FileNotFoundError):
                return [
                    node for node in self.workers() if any((self.nodes / "scratch" / node).glob("*/*/f/*"))
                ]

        return self.wait_for(writing)[0]

    def workers(self):
        return {name: pid for name, pid in self.cluster.processes.pids().items() if pid and name != "node-0"}

    def processes(self, title):
        found = []
        for pid in self.workers().values():
            for child in psutil.Process(pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    found += [child] * " ".join(child.cmdline()).startswith(f"ray::{title}")
        return found

    def kill(self, title):
        for process in self.wait_for(lambda: self.processes(title)):
            process.kill()

    def check(self, table):
        (self.folder / "gate").touch()
        report = json.loads(self.process.communicate(timeout=400)[0])
        cells = dict(table.scan(batch_size=2000))
        assert {
            key.decode(): (row[b"f:a"].decode(), row[b"f:b"].decode()) for key, row in cells.items()
        } == self.rows
        # The count is of the files that were loaded, so a second copy or version would show.
        assert report["cells_written"] == len(self.rows) * (3 if self.tagged else 2)
        if self.tagged:
            for tag, rows in Counter(row[b"f:tag"] for row in cells.values()).items():
                assert int(tag.split()[1]) == rows, "two executions of a batch were mixed"


@pytest.fixture
def start(cluster, tmp_path, hbase_url, table_name):
    loads = []

    def start(tagged=False):
        loads.append(Load(cluster, tmp_path, f"{hbase_url}/{table_name}", tagged))
        return loads[-1]

    yield start
    for load in loads:
        load.process.kill()
        load.process.wait()


def test_workers_and_writers_killed_in_the_shuffle_and_in_the_write(start, thrift, table_name):
    load = start()
    load.reach_the_shuffle()
    load.kill("sort_block")
    load.kill("Writer")
    load.reach_the_write()
    load.kill("Writer")
    load.check(thrift.table(table_name))


def test_a_node_killed_in_the_write(start, thrift, table_name):
    load = start()
    load.cluster.processes.kill(load.reach_the_write())
    load.check(thrift.table(table_name))


def test_a_node_killed_in_the_shuffle_never_mixes_two_executions_of_a_hook(start, thrift, table_name):
    load = start(tagged=True)
    load.reach_the_shuffle()
    load.cluster.processes.kill(max(load.workers()))
    load.check(thrift.table(table_name))
