"""The local disk."""

import io
import os
import re
import shutil
import stat
from pathlib import Path
from typing import BinaryIO

from raybulk.storage.base import PRIVATE_FILE, Entry
from raybulk.storage.uncached import UncachedFile, is_uncached


def local_path(url: str) -> Path:
    return Path(re.sub(r"(?i)^file:(//(localhost(?=/))?|(?=/))", "", url))


class LocalStorage:
    def stat(self, url: str) -> Entry | None:
        try:
            return self._entry(local_path(url))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def _entry(self, path: Path) -> Entry:
        found = path.stat()
        is_dir, mode = stat.S_ISDIR(found.st_mode), stat.S_IMODE(found.st_mode)
        return Entry(str(path), is_dir, found.st_size, found.st_mtime_ns, mode, str(found.st_uid))

    def list(self, url: str) -> list[Entry]:
        return [self._entry(child) for child in sorted(local_path(url).iterdir())]

    def open(self, url: str) -> BinaryIO:
        path = local_path(url)
        return io.BufferedReader(UncachedFile(path)) if is_uncached() else path.open("rb")

    def create(self, url: str, private: bool = False) -> BinaryIO:
        path = local_path(url)
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = PRIVATE_FILE if private else 0o666
        return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))

    def make_dirs(self, url: str, mode: int | None = None) -> None:
        local_path(url).mkdir(0o777 if mode is None else mode, parents=True, exist_ok=True)

    def chmod(self, url: str, mode: int) -> None:
        local_path(url).chmod(mode)

    def rename(self, source: str, destination: str) -> None:
        local_path(source).replace(local_path(destination))

    def delete(self, url: str) -> None:
        path = local_path(url)
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
