"""The writer actor: merges ranges, encodes them to scratch, and uploads each finished file."""

from __future__ import annotations

import secrets
import shutil
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

import ray

from raybulk import storage
from raybulk._native import Sorted
from raybulk.errors import StorageError
from raybulk.run.documents import storage_errors
from raybulk.run.scratch import scratch_errors, scratch_folder
from raybulk.shuffle.nodes import own_node
from raybulk.shuffle.pieces import Range
from raybulk.shuffle.spill import make_room
from raybulk.shuffle.stretches import Reading, Stretch
from raybulk.shuffle.worker import WorkerSettings
from raybulk.storage.uncached import uncached
from raybulk.target import Counts, DataFile, WriterFactory

# Closing an HDFS file idles for half a second, so many uploads are open at once.
_UPLOADS_PER_CORE = 16


@dataclass(frozen=True)
class Destination:
    folder: str  # a URL; empty when writers send their records instead
    scratch: str | None
    run_id: str
    private: bool  # whether other users must not read the files
    worker: WorkerSettings = field(default_factory=WorkerSettings)

    def scratch_folder(self) -> Path:
        return scratch_folder(self.scratch, self.folder, self.run_id)

    def spill_folder(self) -> Path:
        """Not beside a local destination, which may well be on a network disk."""
        return scratch_folder(self.scratch, "", self.run_id) / "runs"

    def receive(self, file: Path, path: str) -> storage.Entry | None:
        url = storage.join(self.folder, path)
        if storage.is_local(url):
            Path(url).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, url)
            return storage.storage_for(url).stat(url)
        try:
            staged = storage.copy(str(file), url, private=self.private)
        except FileExistsError:  # left by an earlier execution of this range
            storage.storage_for(url).delete(url)
            staged = storage.copy(str(file), url, private=self.private)
        file.unlink()
        return staged


@dataclass(frozen=True)
class Written:
    files: list[DataFile]
    counts: Counts
    records: int
    digest: int
    node: str
    reading: Reading | None


# No CPU is reserved: a lost piece is rebuilt by a task that needs one while the writer waits for it.
# Calls to a dead node use up retries until Ray declares it dead, so only the restarts have a bound.
@ray.remote(num_cpus=0, max_restarts=10, max_task_retries=-1)
class Writer:
    """One process serves several cores, as the encoder releases the GIL. A restart loses nothing."""

    def __init__(self, cores: int) -> None:
        self._cores = threading.Semaphore(cores)
        self._next_up = threading.Lock()
        self._uploader = ThreadPoolExecutor(cores * _UPLOADS_PER_CORE)
        self._is_stopped = False

    def prepare(self, destination: Destination, needed: int) -> None:
        """Checks the scratch space, and loads the storage client while the sort still runs."""
        destination.worker.apply()
        scratch = destination.scratch_folder()
        with scratch_errors(scratch):
            scratch.mkdir(0o700, parents=True, exist_ok=True)
            free = shutil.disk_usage(scratch).free
        if free < needed:
            raise StorageError(
                f"the scratch folder {scratch.parent} has {free:,} bytes free and needs {needed:,}; "
                "free some, or set scratch"
            )
        if destination.folder:
            with storage_errors(f"reach {destination.folder} from a worker"):
                storage.storage_for(destination.folder).stat(destination.folder)

    def open_spill(self, destination: Destination) -> tuple[Path, int]:
        return destination.spill_folder(), make_room(destination.spill_folder())

    def write(
        self, destination: Destination, factory: WriterFactory, keys: Range | Stretch, index: int, count: int
    ) -> Written:
        destination.worker.apply()
        name = f"{index:06x}{count:06x}{secrets.token_hex(6)}"
        folder = destination.scratch_folder() / name
        uploads: list[Future[DataFile]] = []
        records = digest = 0
        # Files that are uploaded and removed hand their pages on to the next, and need never reach the disk.
        is_uncached = keys.is_spilled and storage.is_local(destination.folder)

        def upload(files: list[DataFile]) -> None:
            self._raise_if_stopped()
            uploads.extend(
                self._uploader.submit(_stage, destination, factory, folder, file, is_uncached)
                for file in files
            )

        try:
            with self._turn(keys) as windows, scratch_errors(folder.parent):
                folder.parent.mkdir(0o700, parents=True, exist_ok=True)
                folder.mkdir()
                with uncached(is_uncached):
                    writer = factory.open(str(folder), name)
                for window in windows:
                    records, digest = records + len(window), digest + (window.digest or 0)
                    upload(writer.write(window))
                upload(writer.close())
        finally:
            wait(uploads)
            shutil.rmtree(folder, ignore_errors=True)
        files = [staged.result() for staged in uploads]
        return Written(files, dict(writer.counts()), records, digest, own_node(), keys.reading)

    @contextmanager
    def _turn(self, keys: Range | Stretch) -> Iterator[Iterator[Sorted]]:
        """Holds a core. The range that is next up fetches its first window while it waits for one."""
        with self._next_up:
            self._raise_if_stopped()
            later = keys.windows()
            windows = chain(iter([*islice(later, 1)]), later)  # a spent iterator lets go of its list
            self._cores.acquire()
        try:
            self._raise_if_stopped()
            yield windows
        finally:
            self._cores.release()

    def _raise_if_stopped(self) -> None:
        if self._is_stopped:
            raise CancelledError

    def stop(self) -> None:
        """Makes every call to `write` end soon."""
        self._is_stopped = True

    def clean(self, destination: Destination) -> None:
        for folder in (destination.scratch_folder(), destination.spill_folder().parent):
            shutil.rmtree(folder, ignore_errors=True)


def _stage(
    destination: Destination, factory: WriterFactory, folder: Path, file: DataFile, is_uncached: bool
) -> DataFile:
    with uncached(is_uncached):
        factory.check(str(folder / file.path))
    with storage_errors(f"write to {destination.folder}"):
        for path in (*file.companions, file.path):
            staged = destination.receive(folder / path, path)
    if staged is None:
        raise StorageError(f"{file.path} vanished from {destination.folder} after it was written")
    return replace(file, modified_ns=staged.modified_ns)
