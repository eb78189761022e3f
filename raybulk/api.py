"""The Python API. Settings have the names that flags and job files use; docs/settings.md lists them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from raybulk.errors import InputError, UsageError, did_you_mean
from raybulk.hbase.reading.jobs import with_table_defaults
from raybulk.hbase.site import Site
from raybulk.hbase.url import TableUrl, is_table_url
from raybulk.job.job import Job, make_job
from raybulk.job.reading import Reading
from raybulk.job.running import FREE_SETTINGS
from raybulk.run.folder import RunFolder
from raybulk.run.lifecycle import Run
from raybulk.run.plan import Command, RunPlan
from raybulk.run.report import Report
from raybulk.sources.inputs import plan_input
from raybulk.storage import absolute, use_site
from raybulk.targets import target_for

if TYPE_CHECKING:
    from ray.data import Dataset

Place = str | os.PathLike[str]

_DATASET_SPLIT_BYTES = 2**26


def load(data: Any = None, to: Any = None, *, config: Place | None = None, **settings: Any) -> Report:
    """Loads paths, a Ray Dataset, a pandas DataFrame or any Arrow stream into the table at `to`."""
    return _run("load", data, config, {**settings, "to": to})


def build(
    data: Any = None, output: Place | None = None, *, config: Place | None = None, **settings: Any
) -> Report:
    """Writes the files of a load to the folder `output`, for `commit` or another tool to load."""
    return _run("build", data, config, {**settings, "output": output})


def commit(folder: Place, to: str | None = None, *, config: Place | None = None, **settings: Any) -> Report:
    """Loads files made earlier, by any tool. They are kept unless `move` is set."""
    return _run("commit", os.fspath(folder), config, {**settings, "to": to})


def resume(run_dir: Place, **settings: Any) -> Report:
    """Finishes an interrupted run. Only settings that leave its result alone may be given."""
    return _stored_run(run_dir, settings).complete()


def abort(run_dir: Place) -> bool:
    """Removes what an unfinished run staged. Returns whether the table may hold a part of it."""
    return _stored_run(run_dir, {}).abort()


def read_files(paths: Place | Sequence[Place], **settings: Any) -> Dataset:
    """A Ray Dataset of these files, read as a load reads them: text as typed, and large files in parts."""
    from raybulk.sources.datasource import dataset_of

    for name in settings.keys() - {*Reading.model_fields, "input_fields"}:
        raise UsageError(f"{name!r} is not a setting for reading{did_you_mean(name, Reading.model_fields)}")
    job = make_job(sources=paths, **settings)
    splits = list(plan_input(job, None, job.input_fields, others=True).splits(_DATASET_SPLIT_BYTES))
    if not splits:
        raise InputError("the input has no rows")
    return dataset_of(splits)


def _run(command: Command, data: Any, config: Place | None, settings: dict[str, Any]) -> Report:
    if isinstance(data, str | os.PathLike | list | tuple):
        data, settings = None, {**settings, "sources": data or None}
    if type(table := settings.get("to")).__module__ == "happybase.table":
        from raybulk.hbase.thrift import url_of

        settings = {**settings, "to": url_of(table)}
    job = _settled(command, make_job(config, **settings), from_memory=data is not None)
    hook_folders = [str(Path(config).absolute().parent)] if config else []
    hook_folders.append(str(Path.cwd()))
    if job.dry_run:
        from raybulk.run.preview import preview

        return preview(command, job, data, hook_folders, target_for)
    run = Run(command, job, hook_folders, target_for)
    run.refuse_other_input(data)
    return run.complete(data)


def _settled(command: Command, job: Job, *, from_memory: bool) -> Job:
    """Fit for the command, and with paths that mean the same from any folder."""
    if command == "build" and not job.output:
        raise UsageError("build needs output, the folder to write to")
    if command != "build" and not job.to:
        raise UsageError(f"{command} needs to, the table's URL")
    if command != "load" and job.mode == "direct":
        raise UsageError(f"{command} works on files; mode = direct is for load")
    if command == "commit" and len(job.sources) != 1:
        raise UsageError("commit takes one folder")
    _use_site_of(job.to)
    places: dict[str, Any] = {
        name: absolute(place)
        for name in ("output", "staging", "scratch", "run_dir")
        if (place := getattr(job, name))
    }
    if command != "build" and job.output:  # one job file may serve both build and commit
        places["output"] = None
    if job.sources:
        places["sources"] = () if from_memory else tuple(map(_absolute_source, job.sources))
    return with_table_defaults(job.model_copy(update=places))


def _use_site_of(to: str | None) -> None:
    """The site files that a table's URL names also say how to reach sources on its HDFS."""
    if to and "conf=" in to and (is_table_url(to) or "://" not in to) and (conf := TableUrl.parse(to).conf):
        use_site(Site.load(conf))


def _absolute_source(source: str) -> str:
    return source if is_table_url(source) else absolute(source)


def _stored_run(run_dir: Place, settings: dict[str, Any]) -> Run:
    folder = RunFolder(os.fspath(run_dir))
    if (plan := RunPlan.read(folder)) is None:
        raise UsageError(f"{folder.url} holds no run")
    given = {name: value for name, value in settings.items() if value is not None}
    for name in given.keys() - FREE_SETTINGS:
        raise UsageError(f"{name} cannot change when a run is resumed")
    job = make_job(**{**plan.job, **given, "run_dir": folder.url})
    _use_site_of(job.to)
    return Run(plan.command, job, [str(Path.cwd())], target_for)
