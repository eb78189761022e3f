"""Local, HDFS and S3 files behind one interface."""

import contextlib
import re
import shutil
from pathlib import Path

from raybulk.errors import UsageError
from raybulk.storage.access import (
    Configuration,
    configuration,
    configure,
    hadoop_user,
    settings_for,
    use_site,
)
from raybulk.storage.base import PRIVATE_FILE, PRIVATE_FOLDER, Entry, Storage
from raybulk.storage.local import LocalStorage, local_path

__all__ = [
    "PRIVATE_FILE",
    "PRIVATE_FOLDER",
    "Configuration",
    "Entry",
    "Storage",
    "absolute",
    "configuration",
    "configure",
    "copy",
    "hadoop_user",
    "is_local",
    "join",
    "storage_for",
    "use_site",
]

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+]*)://([^/]*)(.*)", re.DOTALL)
_HDFS_SCHEMES = ("hdfs", "viewfs")
_S3_SCHEMES = ("s3", "s3a")
_COPY_BYTES = 4 << 20


def is_local(url: str) -> bool:
    parts = _URL.match(url)
    return not parts or parts[1].lower() == "file"


def absolute(url: str | Path) -> str:
    """The same place, named so that a process with another working folder or site files finds it."""
    url = str(url)
    if is_local(url):
        return str(local_path(url).expanduser().absolute())
    return "".join(_root_and_path(url)).rstrip("/")


def join(url: str, *names: str) -> str:
    return "/".join([url.rstrip("/"), *names])


def storage_for(url: str) -> Storage:
    if is_local(url):
        return LocalStorage()
    root, _ = _root_and_path(url)
    if root.startswith(_S3_SCHEMES):
        from raybulk.storage.s3 import S3Storage

        return S3Storage(root)
    from raybulk.storage.hdfs import HdfsStorage

    return HdfsStorage(root)


def copy(source: str, destination: str, *, private: bool = False) -> Entry:
    """Copies one file to a new one, on any file systems. A copy that fails is removed."""
    storage = storage_for(destination)
    with storage_for(source).open(source) as reader:
        writer = storage.create(destination, private)
        try:
            with writer:
                shutil.copyfileobj(reader, writer, _COPY_BYTES)
        except BaseException:
            with contextlib.suppress(OSError):
                storage.delete(destination)
            raise
        copied = storage.stat(destination)
        if copied is None or copied.size != reader.tell():
            raise OSError(f"{destination} changed while {source} was copied to it")
    return copied


def _root_and_path(url: str) -> tuple[str, str]:
    scheme, name, path = _URL.findall(url)[0]
    scheme = scheme.lower()
    if scheme not in _HDFS_SCHEMES + _S3_SCHEMES:
        raise UsageError(f"unknown scheme {scheme}://; use a local path, hdfs:// or s3://")
    # A secret key may hold a slash, so its @ can come later than the host's place.
    if "@" in name or (re.search(r":(?!\d+$)[^\]]*$", name) and "@" in path):
        raise UsageError(f"{scheme}:// URLs take no user name or key; set them in the environment")
    if name:
        return f"{scheme}://{name}", path
    default = settings_for("").get("fs.defaultFS", "").rstrip("/")
    if not default.startswith(f"{scheme}://"):
        raise UsageError(f"{url} names no host or bucket, and no core-site.xml in HADOOP_CONF_DIR gives one")
    return default, path
