"""A load that waits in its shuffle until the test lets it go on."""

import contextlib
import json
import os
import random
import subprocess
import sys
import time
from collections import Counter

import psutil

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


class Load:
    def __init__(self, cluster, folder, url, tagged=False, value_bytes=900):
        (self.cluster, self.nodes), self.folder, self.tagged = cluster, folder, tagged
        generator = random.Random(3)
        self.rows = {
            generator.randbytes(8).hex(): (str(n // ROWS), generator.randbytes(value_bytes).hex())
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
        nodes = self.cluster.processes.pids()
        return {name: pid for name, pid in nodes.items() if pid and (name != "node-0" or len(nodes) == 1)}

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
        return report

    def close(self):
        self.process.kill()
        self.process.wait()
