"""The tools that raybulk replaces, each against HBase's own with the same arguments."""

from collections.abc import Callable, Mapping
from functools import partial

from benchmarks.contenders import Task, contender
from benchmarks.contenders.importtsv import mapreduce
from benchmarks.contenders.own import RAYBULK, command, run_cold
from benchmarks.trial import Output, Trial
from benchmarks.workloads import TIMESTAMP, Workload
from raybulk.hbase.model import TableName

# Runs the tool, with -D properties and further arguments, and is timed.
Run = Callable[..., None]
COUNT = Task("Counting rows", writes_every_cell=False)
EXPORT = Task("Export to HDFS")
COPY_SNAPSHOT = Task("Copying a snapshot by bulk load")
_SCANS = {"hbase.client.scanner.caching": 1000, "hbase.export.scanner.caching": 1000}


def _untimed(trial: Trial, *argv: object) -> None:
    trial.run(argv, {**trial.ray.env, **trial.services.hbase.status().env}, timed=False)


def loaded_table(trial: Trial) -> str:
    table = trial.table()
    _untimed(trial, *command(trial, "load", {"to": trial.url(table)}))
    return table


def snapshot(trial: Trial) -> str:
    """Its name, which is also its table's."""
    name = loaded_table(trial)
    trial.hbase.admin.snapshot(name, TableName.parse(name))
    trial.cleanup.callback(trial.hbase.admin.delete_snapshot, name)
    return name


def snapshot_url(trial: Trial) -> str:
    name = snapshot(trial)
    return f"{trial.url(name)}?snapshot={name}"


def exported(trial: Trial) -> str:
    folder = trial.hdfs_folder()
    _untimed(trial, *RAYBULK, "export", loaded_table(trial), folder)
    return folder


def _rowcounter(trial: Trial, run: Run) -> Output:
    rows = trial.workload.rows
    run({"hbase.client.scanner.caching": 10_000}, loaded_table(trial), f"--expectedCount={rows}")
    return Output(rows, 0)


def _export(trial: Trial, run: Run, source: Callable[[Trial], str] = loaded_table) -> Output:
    folder, files = trial.hdfs_folder(), trial.folder / "out"
    run(_SCANS, source(trial), folder)
    _untimed(trial, *RAYBULK, "build", folder, "--cell-records", "--compression=snappy", "--output", files)
    return trial.hfiles_in(files)


def _import(trial: Trial, run: Run) -> Output:
    table = trial.table()
    run({}, table, exported(trial))
    return trial.cells_of(table)


def _import_files(trial: Trial, run: Run) -> Output:
    files = trial.folder / "out"
    options = {"import.bulk.output": files.as_uri(), "mapreduce.task.io.sort.mb": 700}
    run(options, trial.table(), exported(trial))
    return trial.hfiles_in(files)


def _copytable(trial: Trial, run: Run, *options: str) -> Output:
    table = trial.table()
    run({}, *options, "--cacheRow=1000", f"--new.name={table}", loaded_table(trial))
    return trial.cells_of(table)


def _copytable_files(trial: Trial, run: Run) -> Output:
    return _copytable(trial, run, "--bulkload")


def _copytable_snapshot(trial: Trial, run: Run) -> Output:
    table = trial.table()
    run({}, "--snapshot", "--bulkload", f"--new.name={table}", snapshot(trial))
    return trial.cells_of(table)


def _importtsv_puts(trial: Trial, run: Run) -> Output:
    table, columns = trial.table(), ",".join(["HBASE_ROW_KEY", *trial.workload.columns.values()])
    run({"importtsv.columns": columns, "importtsv.timestamp": TIMESTAMP}, table, trial.input.folder.as_uri())
    return trial.cells_of(table)


def _completebulkload(trial: Trial, run: Run) -> Output:
    table, folder = trial.table(), trial.hdfs_folder()
    _untimed(trial, *command(trial, "build", {"to": trial.url(table), "output": folder}))
    run({}, folder, table)
    return trial.cells_of(table)


def is_plain_tsv(workload: Workload) -> bool:
    is_plain = not (workload.is_sparse or workload.is_long_form or workload.own_settings)
    return is_plain and workload.format == "tsv"


def _run_ours(trial: Trial, tool: str, properties: Mapping[str, object], *arguments: object) -> None:
    options = [f"-D{key}={value}" for key, value in properties.items()]
    argv = [*RAYBULK, tool, *options, *map(str, arguments), "--json"]
    run_cold(trial, argv, trial.services.hbase.status().env)


def _add(name: str, java_class: str, task: Task, use: Callable[[Trial, Run], Output]) -> None:
    tool = name.partition("-")[0]

    @contender(f"tool-{name}", task, is_plain_tsv)
    def theirs(trial: Trial) -> Output:
        """HBase 2.6's own tool; a slot for each core; 6 GB heap; scanner caching of 1,000 or more."""

        def run(properties: Mapping[str, object], *arguments: object) -> None:
            trial.services.stop_ray()
            on_hdfs = {
                "fs.defaultFS": trial.services.hbase.status().hdfs_url,
                "hbase.fs.tmp.dir": trial.hdfs_folder(),
            }
            if tool == "completebulkload":
                trial.run(trial.services.java(f"org.apache.hadoop.hbase.tool.{java_class}", *arguments))
            else:
                trial.run(mapreduce(trial, java_class, {**on_hdfs, **properties}, *arguments))

        return use(trial, run)

    @contender(f"raybulk-tool-{name}", task, is_plain_tsv)
    def ours(trial: Trial) -> Output:
        """The whole process of raybulk's tool, with the same arguments, on a Ray cluster that is up."""
        return use(trial, partial(_run_ours, trial, tool))


@contender("raybulk-tool-export-snapshot", EXPORT, is_plain_tsv)
def export_snapshot(trial: Trial) -> Output:
    """The whole process of `raybulk export` on a snapshot of the table, which HBase's Export cannot read."""
    return _export(trial, partial(_run_ours, trial, "export"), snapshot_url)


_add("rowcounter", "RowCounter", COUNT, _rowcounter)
_add("export", "Export", EXPORT, _export)
_add("import", "Import", Task("Import by Puts"), _import)
_add("import-files", "Import", Task("Import to HFiles"), _import_files)
_add("copytable", "CopyTable", Task("Copying a table by Puts"), _copytable)
_add("copytable-files", "CopyTable", Task("Copying a table by bulk load"), _copytable_files)
_add("copytable-snapshot", "CopyTable", COPY_SNAPSHOT, _copytable_snapshot)
_add("importtsv", "ImportTsv", Task("ImportTsv by Puts"), _importtsv_puts)
_add("completebulkload", "BulkLoadHFilesTool", Task("Loading finished files"), _completebulkload)
