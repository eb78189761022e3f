"""raybulk, through each of its interfaces. Every setting is the default, but for what the workload states."""

import json
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import raybulk
from benchmarks.contenders import BUILD, LOAD, contender
from benchmarks.trial import Output, Trial
from benchmarks.workloads import Workload
from raybulk.errors import RaybulkError

RAYBULK = (sys.executable, "-m", "raybulk")
_held: list[Any] = []  # in the child process, the input of its calls


def command(trial: Trial, verb: str, settings: Mapping[str, Any], cells: bool = True) -> list[str]:
    """`raybulk VERB` on the workload's files, with these further settings. `cells` adds HBase's."""
    workload, job_file = trial.workload, trial.folder / "job.toml"
    job = {**workload.file_settings(), **(workload.cell_settings() if cells else {}), **settings}
    job_file.write_text("".join(f"{name} = {_toml(value)}\n" for name, value in job.items()))
    return [*RAYBULK, verb, str(trial.input.folder), "--config", str(job_file), "--json"]


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    return f"[{', '.join(map(_toml, value))}]" if isinstance(value, list) else json.dumps(value)


def build_command(trial: Trial, **changes: Any) -> list[str]:
    output = str(trial.folder / "out")
    return command(trial, "build", {**trial.workload.layout_settings(), "output": output, **changes})


def run_cold(trial: Trial, argv: Sequence[str], env: Mapping[str, str] | None = None) -> None:
    trial.details["report"] = json.loads(trial.run(argv, {**trial.ray.env, **(env or {})}))


def _run_from_nothing(trial: Trial, argv: Sequence[str], env: Mapping[str, str] | None = None) -> None:
    local = {"RAY_ADDRESS": "local", "RAY_object_spilling_directory": str(trial.services.spill)}
    if trial.workload.object_store_bytes:
        local["RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES"] = str(trial.workload.object_store_bytes)
    trial.details["report"] = json.loads(trial.run(argv, {**local, **(env or {})}))


def _run_as_job(trial: Trial, argv: Sequence[str], env: Mapping[str, str] | None = None) -> None:
    import ray.job_submission  # noqa: F401  (the submitter's own start is no part of the job)

    cluster, log = trial.ray, []
    with trial.timed():
        code = cluster.run_job(
            [*argv, "--run-dir", str(trial.folder / "run")], log.append, {"env_vars": dict(env or {})}
        )
    if code != 0:
        raise RaybulkError(f"exit code {code}:\n{''.join(log)[-4000:]}")


def _hold(read: Callable[[Workload, Path], Any], workload: Workload, folder: Path) -> None:
    import ray

    ray.init(logging_level="ERROR")
    _held.append(read(workload, folder))


def _call(verb: str, destination: str, settings: Mapping[str, Any]) -> Any:
    return getattr(raybulk, verb)(_held[0], destination, **settings).to_dict()


def _paths(workload: Workload, folder: Path) -> str:
    return str(folder)


def _text_options(workload: Workload) -> dict[str, Any]:
    from pyarrow import csv

    return {
        "read_options": csv.ReadOptions(column_names=workload.schema.names),
        "parse_options": csv.ParseOptions(delimiter="\t"),
        "convert_options": csv.ConvertOptions(
            column_types=workload.schema, null_values=[""], strings_can_be_null=True
        ),
    }


def _dataset(workload: Workload, folder: Path) -> Any:
    import ray.data

    ray.data.DataContext.get_current().enable_progress_bars = False
    if workload.is_text:
        return ray.data.read_csv(str(folder), file_extensions=None, **_text_options(workload))
    return ray.data.read_parquet(str(folder))


def _frame(workload: Workload, folder: Path) -> Any:
    from pyarrow import dataset

    format = dataset.CsvFileFormat(**_text_options(workload)) if workload.is_text else "parquet"
    return dataset.dataset(folder, format=format).to_table().to_pandas()


def _build_warm(trial: Trial, read: Callable[[Workload, Path], Any], reading: Mapping[str, Any]) -> Output:
    workload, call = trial.workload, trial.python(trial.ray.env)
    settings = {**reading, **workload.cell_settings(), **workload.layout_settings()}
    call(_hold, read, workload, trial.input.folder)
    call(_call, "build", "out", settings)
    shutil.rmtree(trial.folder / "out")
    with trial.timed():
        trial.details["report"] = call(_call, "build", "out", settings)
    return trial.hfiles_in(trial.folder / "out")


def _is_tsv_or_parquet(workload: Workload) -> bool:
    return workload.format in ("tsv", "parquet")


@contender("raybulk-warm", BUILD)
def warm(trial: Trial) -> Output:
    """The second call of raybulk.build, on paths, in a process that is connected to Ray."""
    return _build_warm(trial, _paths, trial.workload.file_settings())


@contender("raybulk-dataset", BUILD, _is_tsv_or_parquet)
def dataset(trial: Trial) -> Output:
    """Warm, on a Dataset from Ray Data's own reader. The time includes its reading."""
    return _build_warm(trial, _dataset, {})


@contender("raybulk-dataframe", BUILD, lambda each: _is_tsv_or_parquet(each) and not each.object_store_bytes)
def dataframe(trial: Trial) -> Output:
    """Warm, on a pandas DataFrame that is already in memory."""
    return _build_warm(trial, _frame, {})


@contender("raybulk-cold", BUILD)
def cold(trial: Trial) -> Output:
    """The whole process of `raybulk build`, on a Ray cluster that is already up."""
    run_cold(trial, build_command(trial))
    return trial.hfiles_in(trial.folder / "out")


@contender("raybulk-from-nothing", BUILD)
def from_nothing(trial: Trial) -> Output:
    """The whole process of `raybulk build`, which also starts and stops a local Ray."""
    _run_from_nothing(trial, build_command(trial))
    return trial.hfiles_in(trial.folder / "out")


@contender("raybulk-job", BUILD)
def job(trial: Trial) -> Output:
    """`raybulk build` through Ray's job API, from submission until the status is final."""
    _run_as_job(trial, build_command(trial))
    return trial.hfiles_in(trial.folder / "out")


def _load(trial: Trial, run: Callable[[Trial, Sequence[str], Mapping[str, str]], None]) -> Output:
    table = trial.table()
    run(trial, command(trial, "load", {"to": trial.url(table)}), trial.services.hbase.status().env)
    return trial.cells_of(table)


@contender("raybulk-load-warm", LOAD)
def load_warm(trial: Trial) -> Output:
    """The second call of raybulk.load, on paths, in a process that is connected to Ray."""
    workload, first, table = trial.workload, trial.table(), trial.table()
    call = trial.python({**trial.ray.env, **trial.services.hbase.status().env})
    settings = {**workload.file_settings(), **workload.cell_settings()}
    call(_hold, _paths, workload, trial.input.folder)
    call(_call, "load", trial.url(first), settings)
    with trial.timed():
        trial.details["report"] = call(_call, "load", trial.url(table), settings)
    return trial.cells_of(table)


@contender("raybulk-load-cold", LOAD)
def load_cold(trial: Trial) -> Output:
    """The whole process of `raybulk load`, on a Ray cluster that is already up."""
    return _load(trial, run_cold)


@contender("raybulk-load-from-nothing", LOAD)
def load_from_nothing(trial: Trial) -> Output:
    """The whole process of `raybulk load`, which also starts and stops a local Ray."""
    return _load(trial, _run_from_nothing)


@contender("raybulk-load-job", LOAD)
def load_job(trial: Trial) -> Output:
    """`raybulk load` through Ray's job API, from submission until the status is final."""
    return _load(trial, _run_as_job)
