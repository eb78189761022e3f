"""Cassandra: raybulk, against CQLSSTableWriter and sstableloader."""

import os
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.contenders import Task, contender
from benchmarks.contenders.own import command, run_cold
from benchmarks.services import CORES
from benchmarks.trial import Output, Trial
from benchmarks.workloads import TIMESTAMP, Workload
from raybulk.cassandra.sstable import SSTable, find_sstables
from raybulk.sandbox import Cassandra, Sandbox
from raybulk.sandbox.cassandra import JVM_OPTIONS, Node

FILES = Task("SSTables built")
LIVE = Task("Into a live Cassandra node")

_KEYSPACE = "bench"
_MICROS = TIMESTAMP * 1000


def _is_plain_tsv(workload: Workload) -> bool:
    return workload.format == "tsv" and not (
        workload.is_sparse or workload.is_long_form or workload.own_settings
    )


def _create_table(trial: Trial, table: str) -> str:
    """With no compaction, so that the files stay as they were loaded until they are checked."""
    columns = "".join(f'"{name}" text, ' for name in trial.workload.schema.names)
    compaction = {"class": "SizeTieredCompactionStrategy", "enabled": "false"}
    return f"CREATE TABLE {_KEYSPACE}.{table} ({columns}PRIMARY KEY (key)) WITH compaction = {compaction}"


def _node(trial: Trial) -> Sandbox:
    return trial.services.sandbox("cassandra", [Cassandra(heap="4g")])


def _new_table(trial: Trial) -> str:
    from cassandra.cluster import Cluster

    table = f"t{uuid.uuid4().hex[:12]}"
    cluster = Cluster(["127.0.0.1"], _node(trial).status().cassandra_port)
    session = trial.cleanup.enter_context(cluster).connect()
    replication = {"class": "SimpleStrategy", "replication_factor": 1}
    session.execute(f"CREATE KEYSPACE IF NOT EXISTS {_KEYSPACE} WITH replication = {replication}", timeout=60)
    session.execute(_create_table(trial, table), timeout=60)
    trial.cleanup.callback(session.execute, f"DROP TABLE {_KEYSPACE}.{table}", timeout=60)
    return table


def _sstables_in(*folders: Path) -> Output:
    sstables = [SSTable(url) for folder in folders for url in find_sstables(str(folder))]
    with ThreadPoolExecutor(CORES) as pool:
        checked = list(pool.map(SSTable.check, sstables))
    size = sum(sum(sstable.sizes.values()) for sstable in sstables)
    return Output(
        sum(each["cells"] for each in checked), sum(each["digest"] for each in checked) % 2**64, size
    )


def _on_the_node(trial: Trial, table: str) -> Output:
    return _sstables_in(*(_node(trial).data / "cassandra1" / "data" / _KEYSPACE).glob(f"{table}-*"))


def _side_by_side(trial: Trial, commands: Sequence[Sequence[str]]) -> None:
    with trial.timed(), ThreadPoolExecutor(CORES) as pool:
        list(pool.map(lambda argv: trial.run(argv, timed=False), commands))


def _java(trial: Trial, main: str, *arguments: object) -> list[str]:
    classpath = trial.services.compiled("CqlWriter", Cassandra.jars.classpath())
    options = [*JVM_OPTIONS, f"-Dcassandra.storagedir={trial.folder}"]
    return trial.services.java(main, *arguments, classpath=classpath, options=options)


def _write_with_java(trial: Trial, table: str) -> list[Path]:
    names, files = trial.workload.schema.names, trial.input.files
    columns, marks = ", ".join(f'"{name}"' for name in names), ", ".join("?" * len(names))
    insert = f"INSERT INTO {_KEYSPACE}.{table} ({columns}) VALUES ({marks}) USING TIMESTAMP {_MICROS}"
    folders = [trial.folder / str(nth) / _KEYSPACE / table for nth in range(min(CORES, len(files)))]
    commands = []
    for nth, folder in enumerate(folders):
        folder.mkdir(parents=True)
        own = files[nth :: len(folders)]
        commands.append(_java(trial, "CqlWriter", folder, _create_table(trial, table), insert, *own))
    _side_by_side(trial, commands)
    return folders


def _run_raybulk(trial: Trial, verb: str, **settings: str) -> None:
    run_cold(trial, command(trial, verb, {"timestamp": _MICROS, **settings}, cells=False))


@contender("cqlsstablewriter", FILES, _is_plain_tsv)
def cqlsstablewriter(trial: Trial) -> Output:
    """One process for each core, each with its share of the files; rawAddRow; 128 MiB buffers."""
    return _sstables_in(*_write_with_java(trial, "rows"))


@contender("sstableloader", LIVE, _is_plain_tsv)
def sstableloader(trial: Trial) -> Output:
    """As cqlsstablewriter, then one unthrottled sstableloader for each writer's folder."""
    table, settings = _new_table(trial), Node(_node(trial)).settings
    ports = ("-d", "127.0.0.1", "-p", settings["native_transport_port"], "-sp", settings["storage_port"])
    loader = "org.apache.cassandra.tools.BulkLoader"
    folders = _write_with_java(trial, table)
    _side_by_side(trial, [_java(trial, loader, "--no-progress", *ports, folder) for folder in folders])
    return _on_the_node(trial, table)


@contender("raybulk-sstables", FILES, _is_plain_tsv)
def sstables(trial: Trial) -> Output:
    """The whole process of `raybulk build`, on a Ray cluster that is already up."""
    _run_raybulk(
        trial, "build", output=os.fspath(trial.folder / "out"), create_table=_create_table(trial, "rows")
    )
    return _sstables_in(trial.folder / "out")


@contender("raybulk-cassandra", LIVE, _is_plain_tsv)
def load(trial: Trial) -> Output:
    """The whole process of `raybulk load`, on a Ray cluster that is already up."""
    table = _new_table(trial)
    _run_raybulk(
        trial, "load", to=f"cassandra://127.0.0.1:{_node(trial).status().cassandra_port}/{_KEYSPACE}.{table}"
    )
    return _on_the_node(trial, table)
