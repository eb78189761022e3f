"""Keeps two processes from working on one run."""

import fcntl
import secrets
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Protocol

from raybulk.errors import RaybulkError
from raybulk.storage import Entry, is_local, join, storage_for
from raybulk.storage.local import local_path

LEASE_SECONDS = 20.0


class RunBusyError(RaybulkError):
    def __init__(self, run_url: str) -> None:
        super().__init__(f"another process is working on the run in {run_url}")
        self._run_url = run_url

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self._run_url,)


class Lock(Protocol):
    def acquire(self) -> None: ...

    def check(self) -> None:
        """Raises if another process may have taken over."""

    def release(self) -> None: ...


def lock_for(run_url: str) -> Lock:
    return FileLock(run_url) if is_local(run_url) else Lease(run_url)


class FileLock:
    """The kernel frees it when its holder dies."""

    _file: BinaryIO

    def __init__(self, run_url: str) -> None:
        self._run_url = run_url

    def acquire(self) -> None:
        folder: Path = local_path(self._run_url)
        folder.mkdir(parents=True, exist_ok=True)
        self._file = (folder / ".lock").open("ab")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._file.close()
            raise RunBusyError(self._run_url) from None

    def check(self) -> None:
        pass

    def release(self) -> None:
        self._file.close()


class Lease:
    """A claim file that its holder keeps replacing, for stores that have no locks.

    A process writes its claim and then lists the others, so of two that race at least one sees the other.
    Ages compare the store's own timestamps, so the machines' clocks need not agree.
    """

    def __init__(self, run_url: str, seconds: float = LEASE_SECONDS) -> None:
        self._run_url = run_url
        self._url = join(run_url, ".lock")
        self._storage = storage_for(run_url)
        self._seconds = seconds
        self._owner = secrets.token_hex(8)
        self._renewals = 0
        self._renewed_at = 0.0
        self._renewing = threading.Lock()
        self._released = threading.Event()
        self._keeper = threading.Thread(target=self._keep, daemon=True)

    def acquire(self) -> None:
        waited_for: set[str] | None = None
        while rivals := self._claim():
            self._storage.delete(self._claim_url())
            names = {rival.name for rival in rivals}
            # A claim that is new since the last look has a living owner.
            if waited_for is not None and names - waited_for:
                raise RunBusyError(self._run_url)
            waited_for = names
            time.sleep(self._seconds / 20)
        self._keeper.start()

    def check(self) -> None:
        if time.monotonic() - self._renewed_at > self._seconds / 2:
            self._renew()

    def release(self) -> None:
        self._released.set()
        self._keeper.join()
        with suppress(OSError):  # it expires anyway
            self._storage.delete(self._claim_url())

    def _claim_url(self) -> str:
        return join(self._url, f"{self._owner}-{self._renewals}")

    def _claim(self) -> list[Entry]:
        """Writes our claim, removes those that have expired, and returns the rest."""
        started = time.monotonic()
        self._storage.create(self._claim_url()).close()
        claims = self._storage.list(self._url)
        expired_before = max(claim.modified_ns for claim in claims) - self._seconds * 1e9
        rivals = [claim for claim in claims if not claim.name.startswith(self._owner)]
        for rival in rivals:
            if rival.modified_ns < expired_before:
                self._storage.delete(rival.url)
        self._renewed_at = started
        return [rival for rival in rivals if rival.modified_ns >= expired_before]

    def _renew(self) -> None:
        with self._renewing:
            started, old = time.monotonic(), self._claim_url()
            new = join(self._url, f"{self._owner}-{self._renewals + 1}")
            self._storage.delete(new)  # left by a renewal that failed halfway
            self._storage.create(new).close()
            if self._storage.stat(old) is None:  # a successor removed it
                self._storage.delete(new)
                raise RunBusyError(self._run_url)
            self._renewals += 1
            self._renewed_at = started
            self._storage.delete(old)

    def _keep(self) -> None:
        while not self._released.wait(self._seconds / 5):
            with suppress(OSError, RunBusyError):  # `check` reports it if it lasts
                self._renew()
