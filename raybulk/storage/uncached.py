"""Keeps local files out of the page cache, for a load too large for the cache to help.

Left alone, such a load pushes out what the machine's other programs use, and pays for a new page with each
one that it reads or writes.
"""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

# The kernel keeps a large page that lies only partly in the stretch to drop.
_OVERLAP = 4 << 20

_is_on = ContextVar("is_uncached", default=False)
is_uncached = _is_on.get


@contextmanager
def uncached(is_on: bool) -> Iterator[None]:
    """For the local files that this thread opens meanwhile to read, and for the HFiles that it starts."""
    before = _is_on.set(is_on)
    try:
        yield
    finally:
        _is_on.set(before.old_value is True)  # `reset` refuses a generator that another thread closes


class UncachedFile(io.FileIO):
    def readinto(self, buffer: WriteableBuffer) -> int:
        start = max(0, self.tell() - _OVERLAP)
        count = super().readinto(buffer) or 0
        os.posix_fadvise(self.fileno(), start, self.tell() - start, os.POSIX_FADV_DONTNEED)
        return count
