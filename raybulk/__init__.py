"""Bulk loads HBase and Cassandra with Ray. Each name is imported when first used, so this import is quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from raybulk.errors import (
    ClusterError,
    InputError,
    PartialLoadError,
    RaybulkError,
    ReadBackError,
    StorageError,
    UsageError,
)

if TYPE_CHECKING:
    from raybulk.api import abort, build, commit, load, read_files, resume
    from raybulk.hbase.reading.api import read_hbase
    from raybulk.run.report import Report

__version__ = "0.1.0"
__all__ = [
    "ClusterError",
    "InputError",
    "PartialLoadError",
    "RaybulkError",
    "ReadBackError",
    "Report",
    "StorageError",
    "UsageError",
    "abort",
    "build",
    "commit",
    "load",
    "read_files",
    "read_hbase",
    "resume",
]

_MODULES = {
    **dict.fromkeys(("abort", "build", "commit", "load", "read_files", "resume"), "raybulk.api"),
    "read_hbase": "raybulk.hbase.reading.api",
    "Report": "raybulk.run.report",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'raybulk' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
