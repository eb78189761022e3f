"""The writer actor: merges ranges, encodes them to scratch, and uploads each finished file."""

from __future__ import annotations

import os
import secrets
import shutil
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import ray

from raybulk import storage
from raybulk.errors import StorageError
from raybulk.run.documents import storage_errors
from raybulk.shuffle.pieces import Range
from raybulk.shuffle.worker import WorkerSettings
from raybulk.target import Counts, DataFile, WriterFactory

# Closing an HDFS file idles for half a second, so many uploads are open at once.
_UPLOADS_PER_CORE = 16


@dataclass(frozen=True)
class Destination:
    folder: str  # a URL
    scratch: str | None
    run_id: str
    private: bool  # whether other users must not read the files

    def scratch_folder(self) -> Path:
        """On the calling node. Beside a local destination by default, where a rename replaces the copy."""
        root = self.scratch or (self.folder if storage.is_local(self.folder) else None)
        return Path(
            root or os.environ.get("RAYBULK_SCRATCH") or tempfile.gettempdir(), f"_raybulk-{self.run_id}"
        )


@dataclass(frozen=True)
class Written:
    files: list[DataFile]
    counts: Counts
    records: int
    digest: int
    node: str


# No CPU is reserved: a lost piece is rebuilt by a task that needs one while the writer waits for it.
@ray.remote(num_cpus=0, max_restarts=3, max_task_retries=3)
class Writer:
    """One process serves several cores, as the encoder releases the GIL. It keeps no state."""

    def __init__(self, worker: WorkerSettings, destination: Destination, cores: int) -> None:
        self._worker, self._destination = worker, destination
        self._cores = threading.Semaphore(cores)
        self._uploader = ThreadPoolExecutor(cores * _UPLOADS_PER_CORE)
        self._scratch = destination.scratch_folder()

    def prepare(self, needed: int) -> int:
        """Returns the free scratch space. Also loads the storage client while the sort still runs."""
        self._worker.apply()
        with self._scratch_errors():
            self._scratch.mkdir(0o700, parents=True, exist_ok=True)
            free = shutil.disk_usage(self._scratch).free
        if free < needed:
            raise StorageError(
                f"the scratch folder {self._scratch.parent} has {free:,} bytes free and needs {needed:,}; "
                "free some, or set scratch"
            )
        if self._destination.folder:
            with storage_errors(f"reach {self._destination.folder} from a worker"):
                storage.storage_for(self._destination.folder).stat(self._destination.folder)
        return free

    def write(self, factory: WriterFactory, keys: Range, index: int, count: int) -> Written:
        self._worker.apply()
        name = f"{index:06x}{count:06x}{secrets.token_hex(6)}"
        folder = self._scratch / name
        uploads: list[Future[DataFile]] = []
        records = digest = 0

        def upload(files: list[DataFile]) -> None:
            uploads.extend(self._uploader.submit(self._stage, factory, folder, file) for file in files)

        try:
            with self._cores, self._scratch_errors():
                self._scratch.mkdir(0o700, parents=True, exist_ok=True)
                folder.mkdir()
                writer = factory.open(str(folder), name)
                for window in keys.windows():
                    records, digest = records + len(window), digest + (window.digest or 0)
                    upload(writer.write(window))
                upload(writer.close())
            files = [staged.result() for staged in uploads]
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        return Written(files, dict(writer.counts()), records, digest, ray.get_runtime_context().get_node_id())

    def clean(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _stage(self, factory: WriterFactory, folder: Path, file: DataFile) -> DataFile:
        factory.check(str(folder / file.path))
        destination = self._destination
        with storage_errors(f"write to {destination.folder}"):
            for path in (*file.companions, file.path):
                url = storage.join(destination.folder, path)
                if storage.is_local(url):
                    Path(url).parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(folder / path, url)
                else:
                    _upload(folder / path, url, destination.private)
            staged = storage.storage_for(url).stat(url)
        if staged is None:
            raise StorageError(f"{url} vanished after it was written")
        return replace(file, modified_ns=staged.modified_ns)

    @contextmanager
    def _scratch_errors(self) -> Iterator[None]:
        with storage_errors(
            f"write to the scratch folder {self._scratch.parent} (the setting scratch moves it)"
        ):
            yield


def _upload(file: Path, url: str, private: bool) -> None:
    try:
        storage.copy(str(file), url, private=private)
    except FileExistsError:  # left by an earlier execution of this range
        storage.storage_for(url).delete(url)
        storage.copy(str(file), url, private=private)
    file.unlink()
