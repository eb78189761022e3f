"""HBase's ImportTsv on Hadoop's local job runner."""

from collections.abc import Mapping

from benchmarks.contenders import BUILD, LOAD, contender
from benchmarks.services import CORES
from benchmarks.trial import Output, Trial
from benchmarks.workloads import TIMESTAMP, Workload

_TOOLS = "org.apache.hadoop.hbase"
_SPLIT_BYTES = 128 * 2**20


def mapreduce(trial: Trial, tool: str, settings: Mapping[str, object], *arguments: object) -> list[str]:
    """The command for one of HBase's MapReduce tools, with a slot for each core."""
    local = {
        "fs.defaultFS": "file:///",
        "hbase.fs.tmp.dir": trial.folder / "hbase",
        "mapreduce.cluster.local.dir": trial.services.spill / "hadoop",
        "mapreduce.local.map.tasks.maximum": CORES,
        "mapreduce.local.reduce.tasks.maximum": CORES,
    }
    options = [f"-D{name}={value}" for name, value in {**local, **settings}.items()]
    return trial.services.java(f"{_TOOLS}.mapreduce.{tool}", *options, *arguments)


def _reads(workload: Workload) -> bool:
    return workload.is_text and not workload.is_long_form


def _import(trial: Trial, table: str, output: str, tuning: Mapping[str, object]) -> None:
    workload = trial.workload
    settings = {
        "importtsv.columns": ",".join(["HBASE_ROW_KEY", *workload.columns.values()]),
        "importtsv.timestamp": TIMESTAMP,
        "importtsv.bulk.output": output,
        "importtsv.skip.empty.columns": str(workload.is_sparse).lower(),
        **({"importtsv.separator": ","} if workload.format == "csv" else {}),
    }
    trial.run(mapreduce(trial, "ImportTsv", {**settings, **tuning}, table, trial.input.folder))


def _tuning(trial: Trial) -> dict[str, object]:
    tuning: dict[str, object] = {"mapreduce.input.fileinputformat.split.minsize": _SPLIT_BYTES}
    if trial.input.size > _SPLIT_BYTES:  # clearing so large a buffer would slow a small job
        tuning["mapreduce.task.io.sort.mb"] = min(700, 2800 // CORES)
    if not trial.workload.is_sparse:  # its reducer would write the empty columns
        tuning["importtsv.mapper.class"] = f"{_TOOLS}.mapreduce.TsvImporterTextMapper"
    return tuning


@contender("importtsv-stock", BUILD, _reads)
def stock(trial: Trial) -> Output:
    """HBase 2.6 ImportTsv with bulk output; a map and a reduce slot for each core; 6 GB heap, ParallelGC."""
    _import(trial, trial.table(), str(trial.folder / "out"), {})
    return trial.hfiles_in(trial.folder / "out")


@contender("importtsv-tuned", BUILD, _reads)
def tuned(trial: Trial) -> Output:
    """As stock, with TsvImporterTextMapper (unless columns are sparse), a 700 MB sort buffer and splits of
    128 MB, which is one for each reference file."""
    _import(trial, trial.table(), str(trial.folder / "out"), _tuning(trial))
    return trial.hfiles_in(trial.folder / "out")


@contender("importtsv-load", LOAD, _reads)
def tuned_and_loaded(trial: Trial) -> Output:
    """Tuned ImportTsv onto HDFS, then completebulkload."""
    table, staging = trial.table(), trial.hdfs_folder()
    _import(trial, table, staging, _tuning(trial))
    trial.details["importtsv_s"] = trial.usage.wall_s
    trial.run(trial.services.java(f"{_TOOLS}.tool.BulkLoadHFilesTool", staging, table))
    return trial.cells_of(table)
