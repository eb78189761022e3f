"""Keeps a finished run's actors for a while, since starting one costs more than a small load."""

from __future__ import annotations

import threading
from collections.abc import Hashable
from typing import Any

import ray

_KEPT_SECONDS = 60

_lock = threading.Lock()
_kept: dict[object, tuple[Hashable, Any]] = {}


def _in_this_session(kind: Hashable) -> Hashable:
    return kind, ray.get_runtime_context().get_worker_id(), ray.get_runtime_context().get_job_id()


def take(kind: Hashable) -> Any | None:
    wanted = _in_this_session(kind)
    with _lock:
        ticket = next((ticket for ticket, (kept, _) in _kept.items() if kept == wanted), None)
        return None if ticket is None else _kept.pop(ticket)[1]


def keep(kind: Hashable, actor: Any) -> None:
    """Ray ends the actor once its handle is dropped."""
    ticket = object()

    def drop() -> None:
        with _lock:
            _kept.pop(ticket, None)

    with _lock:
        _kept[ticket] = _in_this_session(kind), actor
    timer = threading.Timer(_KEPT_SECONDS, drop)
    timer.daemon = True
    timer.start()
