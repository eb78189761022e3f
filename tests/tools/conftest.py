import os
import re
import subprocess
import uuid
from pathlib import Path

import pytest

from raybulk.hbase.client import Cluster
from raybulk.hbase.model import Family, Table, TableName
from raybulk.threads import in_threads
from raybulk.tools.tool import prepare


class Theirs:
    """HBase's own tools and client."""

    def __init__(self, process, log):
        self._process, self._log = process, log

    def __call__(self, *words, exit_code=0):
        """The counters that the tool logged."""
        _, log = self._ask(words, exit_code)
        return {name: int(count) for name, count in re.findall(r"^\t+([\w ]+)=(\d+)$", log, re.MULTILINE)}

    def cells(self, table):
        """Row, family, qualifier, timestamp, type, value and tags of every version and marker."""
        return [tuple(line.split("\t")) for line in self._ask(["dump", table], 0)[0]]

    def _ask(self, words, exit_code):
        print(*words, sep="\0", file=self._process.stdin, flush=True)
        lines = []
        while not re.fullmatch(r"(=-?\d+\n)?", line := self._process.stdout.readline()):
            lines.append(line.removesuffix("\n"))
        log = self._log.read()
        assert line == f"={exit_code}\n", log[-5000:]
        return lines, log


@pytest.fixture(scope="package")
def theirs(sandbox, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    command = sandbox.java(str(Path(__file__).with_name("HBaseTools.java")))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with (
        (folder / "log").open("w") as written,
        (folder / "log").open(errors="replace") as log,
        subprocess.Popen(
            command, stderr=written, cwd=folder, env=os.environ | sandbox.status().env, **pipes
        ) as java,
    ):
        yield Theirs(java, log)


@pytest.fixture
def site(sandbox, tmp_path, monkeypatch):
    """The environment of a script that runs HBase's tools."""
    monkeypatch.chdir(tmp_path)
    for name, value in sandbox.status().env.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def ours(site, ray_session):
    def run(tool, *words, **settings):
        work, _ = prepare(tool, words, settings)
        return work()

    return run


class Tables:
    def __init__(self, cluster):
        self.cluster, self.prefix = cluster, f"t{uuid.uuid4().hex[:12]}"

    def name(self):
        return f"{self.prefix}_{uuid.uuid4().hex[:6]}"

    def new(self, count, families="ab", splits=(b"r20",)):
        families = {name: Family(name, {"VERSIONS": "5"}) for name in families}
        tables = [Table(TableName.parse(self.name()), families) for _ in range(count)]
        in_threads(lambda table: self.cluster.admin.create_table(table, splits), tables)
        return [str(table.name) for table in tables]

    def drop(self, table):
        self.cluster.admin.disable(table)
        self.cluster.admin.delete_table(table)


@pytest.fixture(scope="package")
def tables(hbase_url):
    with Cluster(f"{hbase_url}/any") as cluster:
        made = Tables(cluster)
        yield made
        in_threads(made.drop, [name for name in cluster.list_tables() if str(name).startswith(made.prefix)])


@pytest.fixture(scope="package")
def filled(theirs, tables):
    [name] = tables.new(1, splits=[b"r10", b"r30"])
    theirs("fill", name)
    return name


@pytest.fixture(scope="package")
def snapshot_url(tables, filled, hbase_url):
    """Of the filled table."""
    name = tables.name()
    tables.cluster.admin.snapshot(name, TableName.parse(filled))
    yield f"{hbase_url}/{filled}?snapshot={name}"
    tables.cluster.admin.delete_snapshot(name)
