"""Takes a run from wherever it stands to its end."""

from __future__ import annotations

import shlex
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from raybulk.errors import InputError, PartialLoadError, RaybulkError, ReadBackError, UsageError
from raybulk.run.documents import storage_errors
from raybulk.run.finishing import build_staging, finish, require_empty
from raybulk.run.folder import RunFolder
from raybulk.run.lock import RunBusyError
from raybulk.run.manifest import Manifest
from raybulk.run.plan import Command, RunPlan, default_runs_folder, names_in
from raybulk.run.progress import Progress
from raybulk.run.report import Report
from raybulk.run.scratch import scratch_folder
from raybulk.run.work import Work, plan_work
from raybulk.sources.inputs import current_fingerprints, fingerprints
from raybulk.storage import storage_for

if TYPE_CHECKING:
    from raybulk.job.job import Job
    from raybulk.run.driver import Driver
    from raybulk.target import Target

MakeTarget = Callable[["Job", int], "Target"]


class Run:
    def __init__(self, command: Command, job: Job, hook_folders: list[str], make_target: MakeTarget) -> None:
        """A new run, or the one in `job.run_dir`, which must have the same job."""
        self._job, self._progress = job, Progress(job.progress)
        self._plan = RunPlan(command, job.stated(), hook_folders)
        self.folder = RunFolder(job.run_dir or default_runs_folder() / self._plan.run_id)
        self._stored = RunPlan.read(self.folder)
        if self._stored:
            self._stored.require_same_job(command, job, self.folder)
            if self.folder.read("aborted") is not None:
                raise UsageError(f"the run in {self.folder.url} was aborted; use another run folder")
            self._plan = replace(self._stored, hook_folders=[*hook_folders, *self._stored.hook_folders])
        elif strangers := [name for name in names_in(self.folder.url) if not name.startswith(".")]:
            raise UsageError(f"{self.folder.url} holds {strangers[0]} and no run; give a new or empty folder")
        self._target = make_target(job, self._plan.started_ms)

    def refuse_other_input(self, data: Any) -> None:
        """A repeated command must not report an old run as the load of new data."""
        if not (self._stored and self.folder.manifest()) or self._plan.command == "commit":
            return
        try:
            inputs = current_fingerprints(self._job, data)
        except InputError:  # input may well be deleted once it is staged
            return
        self._stored.require_same_input(inputs, self.folder)

    def complete(self, data: Any = None) -> Report:
        read_back, progress, driver = self._job.read_back, self._progress, None
        with self._explaining_how_to_resume(), ExitStack() as stack:
            if not (manifest := self.folder.manifest()):
                if self._plan.command == "commit":
                    manifest = self._survey()
                else:
                    manifest, driver = self._build(data, stack)
            arguments = (self.folder, self._plan, self._target, read_back, progress)
            entries = (
                driver.finish(*arguments, len(manifest.files))
                if driver
                else finish(*arguments, progress.seconds)
            )
        if differs := entries.get("read_back_error"):
            raise ReadBackError(differs)
        return Report.from_dict(entries)

    def abort(self) -> bool:
        """Returns whether the table may hold a part of the run."""
        with self.folder.lock():
            if self.folder.read("report"):
                raise UsageError(f"the run in {self.folder.url} has finished; there is nothing to abort")
            manifest = self.folder.manifest()
            if self._plan.command == "build" and manifest:
                raise UsageError(f"the build in {self.folder.url} has all its files; resume it instead")
            if self._plan.command != "build":
                self._target.abort(self.folder, manifest)
            self._remove_staging()
            shutil.rmtree(scratch_folder(self._job.scratch, "", self._plan.run_id), ignore_errors=True)
            self.folder.write("aborted", {})
            return self._may_have_loaded()

    @contextmanager
    def _starting(self, inputs: dict[str, list[int]], from_memory: bool = False) -> Iterator[None]:
        with self.folder.lock():
            if RunPlan.read(self.folder) != self._stored or self.folder.manifest():
                raise RunBusyError(f"another process has just used {self.folder.url}; try again")
            if self._stored:
                self._stored.require_same_input(inputs, self.folder)
            else:
                self._plan = self._stored = replace(self._plan, inputs=inputs, from_memory=from_memory)
                self._plan.write(self.folder)
            yield

    def _survey(self) -> Manifest:
        [source], plan = self._job.sources, self._plan
        with self._progress.timed("plan"):
            files = self._target.survey(source)
            if not files and self._job.min_rows:
                raise InputError(f"{source} holds no files to load")
            checks = {check.name: check.outcome for check in self._target.plan()}
        counts = {"files": len(files), "bytes_written": sum(file.size for file in files)}
        counts["cells_written"] = sum(file.cells for file in files)
        layout = self._target.layout()
        manifest = Manifest(
            plan.run_id, source, files, layout, plan.started_ms, counts, False, {"checks": checks}
        )
        with self._starting({}):
            self.folder.seal(manifest)
        return manifest

    def _build(self, data: Any, stack: ExitStack) -> tuple[Manifest, Driver | None]:
        if self._plan.from_memory and data is None:
            raise UsageError("this run's input was in memory; repeat the Python call with the same run_dir")
        with self._progress.timed("plan"):
            if self._job.output:
                require_empty(self._job.output, self._plan.run_id)
            work = plan_work(self._job, data, self._target, self._plan.hook_folders)
            inputs = fingerprints(work.input, in_full=self._job.run_dir is not None)
        with self._starting(inputs, from_memory=data is not None):
            try:
                manifest, driver = self._build_with_ray(work, stack)
            except BaseException:
                with suppress(RaybulkError):
                    self._remove_staging(only_if_empty=self._plan.command == "load")
                raise
            self.folder.seal(manifest)
        return manifest, driver

    def _build_with_ray(self, work: Work, stack: ExitStack) -> tuple[Manifest, Driver | None]:
        with self._progress.timed("start"), ThreadPoolExecutor(1) as beside:
            staging = beside.submit(self._prepare_staging)
            from raybulk.run.building import Builder
            from raybulk.run.driver import Driver
            from raybulk.shuffle.session import connect

            connect()
            builder = Builder(work, self._plan, self.folder, staging.result(), self._progress)
        loads_files = self._plan.command == "load" and self._job.mode == "files"
        driver = stack.enter_context(closing(Driver(self._target))) if loads_files else None
        return builder.build(), driver

    def _prepare_staging(self) -> str:
        if self._job.mode == "direct":
            return ""
        self._remove_staging()
        if self._job.output:
            staging = build_staging(self._job.output, self._plan.run_id)
            with storage_errors(f"write to {self._job.output}"):
                storage_for(staging).make_dirs(staging)
        else:
            staging = self._target.prepare_staging(self._plan.run_id)
        self.folder.write("staging", {"url": staging})
        return staging

    def _remove_staging(self, *, only_if_empty: bool = False) -> None:
        if (staging := self.folder.read("staging")) and not (only_if_empty and names_in(staging["url"])):
            with storage_errors(f"remove {staging['url']}"):
                storage_for(staging["url"]).delete(staging["url"])

    def _may_have_loaded(self) -> bool:
        if self._job.mode == "direct":
            return any(entry["step"] == "send" for entry in self.folder.journal.entries())
        return self._plan.command != "build" and self._target.may_have_loaded(self.folder)

    @contextmanager
    def _explaining_how_to_resume(self) -> Iterator[None]:
        """Whatever failed, the error must not say that the table is untouched when it may not be."""
        try:
            yield
        except BaseException as error:
            if not self._stored or isinstance(error, RunBusyError):
                raise
            advice = f"To resume: raybulk resume {shlex.quote(self.folder.url)}"
            is_touched = True
            with suppress(RaybulkError):
                is_touched = self._may_have_loaded()
            error.add_note(advice)
            if isinstance(error, KeyboardInterrupt | SystemExit):
                vars(error)["exit_code"] = (PartialLoadError if is_touched else RaybulkError).exit_code
            elif is_touched and not isinstance(error, PartialLoadError | ReadBackError):
                partial = PartialLoadError(f"the load may be incomplete: {error}")
                partial.add_note(advice)
                raise partial from error
            raise
