"""Times a run's phases, and shows them on standard error: bars in a terminal, plain lines in a log."""

from __future__ import annotations

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]

shown_by_default = ContextVar("shown_by_default", default=False)

_LOG_SECONDS = 10


class Progress:
    def __init__(self, shown: bool | None = None) -> None:
        self._shown = (shown_by_default.get() or sys.stderr.isatty()) if shown is None else shown
        self._started = time.monotonic()
        self._seconds: dict[str, float] = defaultdict(float)

    def seconds(self) -> dict[str, float]:
        spent = {**self._seconds, "total": time.monotonic() - self._started}
        return {phase: round(seconds, 3) for phase, seconds in spent.items()}

    @contextmanager
    def timed(self, name: str) -> Iterator[None]:
        started = time.monotonic()
        try:
            yield
        finally:
            self._seconds[name] += time.monotonic() - started

    @contextmanager
    def phase(self, name: str, total: int | None = None) -> Iterator[Advance]:
        with self.timed(name):
            if not self._shown:
                yield lambda _: None
            else:
                with (_bar if sys.stderr.isatty() else _lines)(name, total) as advance:
                    yield advance


@contextmanager
def _bar(name: str, total: int | None) -> Iterator[Advance]:
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn())
    with progress.Progress(
        f"{name:<10}", *columns, console=Console(stderr=True), refresh_per_second=4
    ) as bar:
        task = bar.add_task(name, total=total or None)
        yield lambda done: bar.advance(task, done)
        bar.update(task, total=1, completed=1)


@contextmanager
def _lines(name: str, total: int | None) -> Iterator[Advance]:
    started = said = time.monotonic()
    done = 0

    def advance(more: int) -> None:
        nonlocal done, said
        done += more
        if time.monotonic() - said >= _LOG_SECONDS:
            said = time.monotonic()
            share = f"{min(1, done / total):.0%}" if total else f"{done / 2**20:,.0f} MiB"
            print(f"{name}: {share} after {said - started:.0f} s", file=sys.stderr, flush=True)

    yield advance
    print(f"{name}: done in {time.monotonic() - started:.1f} s", file=sys.stderr, flush=True)
