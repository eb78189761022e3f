"""The folder that outlives a run: its plan, manifest, journal and report."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from raybulk.errors import StorageError
from raybulk.run.documents import read_document, storage_errors, write_document
from raybulk.run.journal import Journal
from raybulk.run.lock import Lock, lock_for
from raybulk.run.manifest import Manifest
from raybulk.storage import absolute, join


class RunFolder:
    """On a local disk, HDFS or S3. The first write makes it. A pickled copy holds no lock."""

    def __init__(self, url: str | Path) -> None:
        self.url = absolute(url)
        self.journal = Journal(self.url, self._check_lock)
        self._lock: Lock | None = None

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self.url,)

    def read(self, name: str) -> dict[str, Any] | None:
        return read_document(join(self.url, f"{name}.json"))

    def write(self, name: str, document: Mapping[str, Any]) -> None:
        self._check_lock()
        write_document(self.url, f"{name}.json", document)

    def seal(self, manifest: Manifest) -> None:
        self.write("manifest", manifest.to_json())

    def manifest(self) -> Manifest | None:
        document = self.read("manifest")
        try:
            return None if document is None else Manifest.from_json(document)
        except (KeyError, TypeError, ValueError):
            raise StorageError(f"{join(self.url, 'manifest.json')} is damaged") from None

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Raises RunBusyError while a living process holds it."""
        lock = lock_for(self.url)
        with storage_errors(f"lock {self.url}"):
            lock.acquire()
        self._lock = lock
        try:
            yield
        finally:
            self._lock = None
            lock.release()

    def _check_lock(self) -> None:
        if self._lock:
            with storage_errors(f"keep the lock on {self.url}"):
                self._lock.check()
