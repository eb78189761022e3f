"""What a run has done to its table, and what it was about to do."""

import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from raybulk.run.documents import read_document, storage_errors, write_document
from raybulk.storage import join, storage_for

_PARALLEL_READS = 16


class Journal:
    """One small file per entry: S3 cannot append, and on HDFS only a closed file is safely written.

    An entry takes half a second on HDFS, so one should speak for many files. Threads may append at once.
    """

    def __init__(self, run_url: str, check_lock: Callable[[], None]) -> None:
        self._run_url = run_url
        self._url = join(run_url, "journal")
        self._check_lock = check_lock

    def append(self, step: str, **data: Any) -> None:
        """Returns once the entry is stored."""
        self._check_lock()
        with storage_errors(f"write {self._url}"):
            # Private, because entries name the folders that the server stages files in.
            storage_for(self._url).make_dirs(self._url, 0o700)
        name = f"{len(self._urls()):06d}-{step}-{secrets.token_hex(4)}.json"
        entry = {"step": step, "time_ms": time.time_ns() // 1_000_000, **data}
        write_document(self._run_url, f"journal/{name}", entry)

    def entries(self) -> list[dict[str, Any]]:
        """Oldest first. Each has `step`, `time_ms` and what was passed to `append`."""
        with ThreadPoolExecutor(_PARALLEL_READS) as pool:
            return [entry for entry in pool.map(read_document, self._urls()) if entry]

    def _urls(self) -> list[str]:
        storage = storage_for(self._url)
        with storage_errors(f"read {self._url}"):
            return [entry.url for entry in storage.list(self._url)] if storage.stat(self._url) else []
