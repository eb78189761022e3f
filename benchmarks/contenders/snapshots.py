"""Reading a snapshot, straight from HDFS. For all cells, the output's digest is the bytes of their values."""

import sys
from pathlib import Path

from benchmarks import snapshot_read
from benchmarks.contenders import Task, contender
from benchmarks.contenders.own import RAYBULK
from benchmarks.contenders.tools import COUNT, snapshot, snapshot_url
from benchmarks.services import CORES
from benchmarks.trial import Output, Trial

READ = Task("Reading every cell of a snapshot")


def _url_and_environment(trial: Trial) -> tuple[str, dict[str, str]]:
    return snapshot_url(trial), {**trial.ray.env, **trial.services.hbase.status().env}


def _printed(output: str) -> Output:
    return Output(*map(int, output.splitlines()[-1].split()))


def _input_format(trial: Trial, unit: str) -> Output:
    name, services = snapshot(trial), trial.services
    classpath = services.compiled("SnapshotRead", services.hbase.status().classpath)
    options = [
        f"-Dmapreduce.local.map.tasks.maximum={CORES}",
        f"-Dmapreduce.cluster.local.dir={services.spill / 'hadoop'}",
        "-Dmapreduce.client.completion.pollinterval=100",
    ]
    arguments = [*options, name, trial.hdfs_folder(), unit]
    services.stop_ray()
    command = services.java("SnapshotRead", *arguments, classpath=classpath, options=services.hbase_jvm())
    return _printed(trial.run(command))


@contender("snapshot-mapreduce", READ)
def input_format(trial: Trial) -> Output:
    """HBase 2.6 TableSnapshotInputFormat, map only; a slot for each core; streaming reads; 6 GB heap."""
    return _input_format(trial, "cells")


@contender("snapshot-rows-mapreduce", COUNT)
def input_format_rows(trial: Trial) -> Output:
    """TableSnapshotInputFormat, set up as for all cells, with the FirstKeyOnlyFilter that RowCounter uses."""
    return Output(_input_format(trial, "rows").cells, 0)


@contender("raybulk-snapshot-rows", COUNT)
def rowcounter(trial: Trial) -> Output:
    """The whole process of `raybulk rowcounter` on a snapshot."""
    url, environment = _url_and_environment(trial)
    return Output(int(trial.run([*RAYBULK, "rowcounter", url], environment).rpartition("ROWS=")[2]), 0)


@contender("empty-dataset", READ)
def empty_dataset(trial: Trial) -> None:
    """A whole process that maps a Ray Dataset of two rows, on a cluster that is up."""
    program = "import ray.data; ray.data.range(2).map_batches(lambda rows: rows).take_all()"
    trial.run([sys.executable, "-c", program], trial.ray.env)


@contender("raybulk-snapshot-warm", READ)
def warm(trial: Trial) -> Output:
    """The second call of read_hbase, with map_batches over its cell records."""
    url, environment = _url_and_environment(trial)
    call = trial.python(environment)
    call(snapshot_read.totals, url)
    with trial.timed():
        return Output(*call(snapshot_read.totals, url))


@contender("raybulk-snapshot-cold", READ)
def cold(trial: Trial) -> Output:
    """The same as a whole new process, on a Ray cluster that is already up."""
    url, environment = _url_and_environment(trial)
    return _printed(trial.run([sys.executable, Path(snapshot_read.__file__), url], environment))
