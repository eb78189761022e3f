"""Local, HDFS and S3 files behind one interface."""

import re
from pathlib import Path

from raybulk.errors import UsageError
from raybulk.storage.base import Entry, Storage
from raybulk.storage.local import LocalStorage, local_path

__all__ = ["Entry", "Storage", "absolute", "is_local", "join", "storage_for"]


def _scheme(url: str) -> str:
    match = re.match(r"([A-Za-z][A-Za-z0-9+]*)://", url)
    return match[1].lower() if match else "file"


def is_local(url: str) -> bool:
    return _scheme(url) == "file"


def absolute(url: str | Path) -> str:
    """The same place, named so that a process with another working folder finds it."""
    url = str(url)
    return str(local_path(url).expanduser().absolute()) if is_local(url) else url.rstrip("/")


def join(url: str, *names: str) -> str:
    return "/".join([url.rstrip("/"), *names])


def storage_for(url: str) -> Storage:
    if is_local(url):
        return LocalStorage()
    raise UsageError(f"{url}: unknown scheme; use a local path, hdfs:// or s3://")
