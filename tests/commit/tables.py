"""Folders of HFiles, and what a table should hold once they are loaded."""

import json
import os
import subprocess
import sys
from pathlib import Path

from raybulk import storage
from raybulk.hbase import hfile
from raybulk.hbase.model import Cell, CellType, Family, Table


def puts(rows, family="a", timestamps=(1000,)):
    """Rows are numbers, and their keys three digits."""
    return [
        Cell(b"%03d" % row, family.encode(), b"q", time, CellType.PUT, b"%d at %d" % (row, time))
        for row in rows
        for time in sorted(timestamps, reverse=True)
    ]


def write_files(folder, files, options=None):
    """`files` maps paths to cells. Returns all of the cells."""
    for path, cells in files.items():
        hfile.write(f"{folder}/{path}", path.split("/")[-2].encode(), cells, options)
    return [cell for cells in files.values() for cell in cells]


def write_two_families(folder):
    """Rows 0 to 99 in two versions, and in two files a family."""
    files = {
        f"{family}/{family}{first}": puts(range(first, first + 50), family, (1000, 2000))
        for family in "ab"
        for first in (0, 50)
    }
    return write_files(folder, files)


def make_table(cluster, splits=(b"050",), configuration=None, **attributes):
    """Compactions are put off, so that a file that was loaded twice shows."""
    families = {name: Family(name, {"VERSIONS": "5", **attributes}) for name in "ab"}
    settings = {"hbase.hstore.compaction.min": "100", **(configuration or {})}
    cluster.admin.create_table(Table(cluster.url.table, families, {}, settings), splits)


def returned(thrift, table):
    """Every version that HBase's own client sees, in the form of `as_returned`."""
    table = thrift.table(str(table))
    return sorted(
        (row, column, timestamp, value)
        for row, columns in table.scan()
        for column in columns
        for value, timestamp in table.cells(row, column, versions=100, include_timestamp=True)
    )


def as_returned(cells):
    return sorted(
        (cell.row, cell.family + b":" + cell.qualifier, cell.timestamp, cell.value) for cell in cells
    )


def stored_cells(cluster):
    """How many cells the table's files hold. A scan would hide those that were loaded twice."""
    urls = [url for region in cluster.regions(cluster.url.table) for url in cluster.store_files(region)]
    return sum(hfile.metadata(url).cells for url in urls)


def assert_holds_exactly(cluster, thrift, cells):
    assert returned(thrift, cluster.url.table) == as_returned(cells)
    assert stored_cells(cluster) == len(cells)
    assert leftovers(cluster) == []


def leftovers(cluster):
    """The table's tokens and copies."""
    root = cluster.file_system_url()
    hdfs = storage.storage_for(root)
    folders = (f"{root}/staging", f"{root.removesuffix('/hbase')}/user/{cluster.user}/.raybulk-staging")
    entries = (entry for folder in folders if hdfs.stat(folder) for entry in hdfs.list(folder))
    return [entry.url for entry in entries if cluster.url.table.qualifier in entry.name]


def flip_byte(url, offset=60):
    files = storage.storage_for(url)
    with files.open(url) as file:
        data = bytearray(file.read())
    data[offset] ^= 1
    files.delete(url)
    with files.create(url) as file:
        file.write(data)


def run_command(*arguments, die_at=None, prefix=(), **variables):
    if die_at:
        paths = [str(Path(__file__).parent / "dying"), *filter(None, [os.environ.get("PYTHONPATH")])]
        variables |= {"DIE_AT": die_at, "PYTHONPATH": os.pathsep.join(paths)}
        # As under `ray job submit`, the command's actors get them too.
        for_actors = {"env_vars": {name: variables[name] for name in ("DIE_AT", "PYTHONPATH")}}
        variables["RAY_JOB_CONFIG_JSON_ENV_VAR"] = json.dumps({"runtime_env": for_actors, "metadata": {}})
    command = [*prefix, sys.executable, "-m", "raybulk", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables, timeout=600)


def moments(run_dir):
    """Just before and just after each entry of a finished run's journal."""
    steps = [path.name.rpartition("-")[0] for path in sorted(Path(run_dir, "journal").iterdir())]
    return [f"{moment}:{step}" for step in steps for moment in ("before", "after")]
