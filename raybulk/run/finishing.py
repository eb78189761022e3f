"""The part of a run after its manifest is sealed. It needs no Ray, and may be repeated."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from raybulk.errors import InputError, ReadBackError
from raybulk.run.documents import storage_errors, write_document
from raybulk.run.folder import RunFolder
from raybulk.run.manifest import BUILD_MANIFEST, Manifest
from raybulk.run.plan import RunPlan, names_in
from raybulk.run.progress import Progress
from raybulk.storage import is_local, join, storage_for
from raybulk.target import Target
from raybulk.threads import in_threads

_UNFINISHED = "_raybulk-"


def build_staging(output: str, run_id: str) -> str:
    """Inside the output, so that a rename publishes a file, and so that an unfinished build shows."""
    return join(output, _UNFINISHED + run_id)


def require_empty(output: str, run_id: str) -> None:
    for name in names_in(output):
        if name != _UNFINISHED + run_id:
            holds = "an unfinished build; resume or abort it" if name.startswith(_UNFINISHED) else name
            raise InputError(f"the output folder {output} is not empty: it holds {holds}")


def publish(manifest: Manifest, output: str) -> None:
    storage = storage_for(output)

    def move(path: str) -> None:
        source, destination = join(manifest.folder, path), join(output, path)
        if storage.stat(destination) is None:
            storage.make_dirs(destination.rpartition("/")[0])
            storage.rename(source, destination)

    paths = [path for file in manifest.files for path in (*file.companions, file.path)]
    with storage_errors(f"write to {output}"):
        list(map(move, paths)) if is_local(output) else in_threads(move, paths)
    write_document(output, BUILD_MANIFEST, replace(manifest, folder=output, disposable=False).to_json())


def finish(
    folder: RunFolder,
    plan: RunPlan,
    target: Target,
    read_back: bool,
    progress: Progress,
    seconds: Callable[[], dict[str, float]],
) -> dict[str, Any]:
    """Returns the report. A read-back that differs is recorded too, as the load itself is complete."""
    with folder.lock():
        if report := folder.read("report"):
            return {**report, "already_done": True}
        manifest = folder.manifest()
        assert manifest
        report = {
            "run_dir": folder.url,
            "timestamp_ms": manifest.timestamp_ms,
            **manifest.counts,
            **manifest.notes,
        }
        if plan.command == "build":
            publish(manifest, plan.job["output"])
            report |= {"status": "built", "output": plan.job["output"]}
        else:
            with progress.phase("load", len(manifest.files)) as advance:
                report |= {
                    "status": "loaded",
                    "to": plan.job["to"],
                    **target.commit(folder, manifest, advance),
                }
            if read_back:
                try:
                    with progress.timed("read_back"):
                        report |= target.read_back(folder, manifest)
                except ReadBackError as error:
                    report["read_back_error"] = str(error)
        if manifest.disposable:
            with storage_errors(f"remove {manifest.folder}"):
                storage_for(manifest.folder).delete(manifest.folder)
        report["seconds"] = seconds()
        folder.write("report", report)
        return report
