"""Folders on the cluster's own file system, from which the servers take files by renaming them."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from raybulk.errors import ClusterError, StorageError
from raybulk.hbase.model import Region
from raybulk.hbase.rpc.errors import TransientError
from raybulk.run.documents import storage_errors
from raybulk.storage import absolute, is_local, join, storage_for

if TYPE_CHECKING:
    from raybulk.hbase.client import Cluster

_AUTHORITY = re.compile(r"[\w+]+://[^/]*")


def _split(url: str) -> tuple[str, str]:
    """The file system and the path."""
    match = _AUTHORITY.match(url)
    return (match[0], url[match.end() :]) if match else ("file://", url)


def server_url(url: str) -> str:
    """A URL from a server, or for one. Hadoop writes file:/path, and takes a bare path to be on HDFS."""
    return re.sub("^(file:)?/+", "file:///", url)


def default_staging(cluster: Cluster) -> str:
    root = cluster.file_system_url()
    if is_local(root):
        return join(root.rpartition("/")[0], "raybulk-staging")
    return join(_split(root)[0], "user", cluster.user, ".raybulk-staging")


def on_cluster(cluster: Cluster, folder: str) -> str | None:
    """The folder as the servers name it, or None if it is on another file system.

    One NameNode has many names, so this looks for the same folder under the servers' name for it.
    """
    root = cluster.file_system_url()
    if is_local(root) != is_local(folder):
        return None
    theirs = _split(root)[0] + _split(absolute(folder))[1]
    if theirs == folder:
        return theirs
    with storage_errors(f"read {folder}"):
        ours, same = (storage_for(url).stat(url) for url in (folder, theirs))
    return theirs if ours and same and ours.modified_ns == same.modified_ns else None


def make_private_folder(cluster: Cluster, staging: str, name: str) -> str:
    """The servers act as the caller when they take a file, so nobody else needs access."""
    folder, root = join(absolute(staging), name), cluster.file_system_url()
    elsewhere = StorageError(
        f"the staging folder {staging} is not on HBase's file system, {_split(root)[0]}; "
        "set --staging to a folder there, or leave it out"
    )
    if is_local(root) != is_local(folder):
        raise elsewhere
    with storage_errors(f"write to the staging folder {staging} (--staging names another)"):
        storage_for(folder).make_dirs(folder, 0o700)
        if theirs := on_cluster(cluster, folder):
            return theirs
        storage_for(folder).delete(folder)
    raise elsewhere


def relay(cluster: Cluster, staging: str | None) -> str | None:
    """`staging`, if it is on S3 and HBase is not. Workers write there, and the commit copies from it."""
    is_on_s3 = staging is not None and staging.lower().startswith(("s3://", "s3a://"))
    return staging if is_on_s3 and not cluster.file_system_url().startswith("s3") else None


def make_relay_folder(staging: str, name: str) -> str:
    folder = join(absolute(staging), name)
    with storage_errors(f"write to the staging folder {staging}"):
        storage_for(folder).make_dirs(folder)
    return folder


def prove_usable(cluster: Cluster, region: Region, folder: str) -> None:
    """Asks for a token, which takes the right to load, and moves an empty folder the way files will go."""
    token = cluster.prepare_bulk_load(region)
    probe, storage = join(folder, "_probe"), storage_for(folder)
    try:
        storage.make_dirs(probe)
        storage.rename(probe, join(server_url(token), "probe"))
    except OSError as error:
        with suppress(OSError):
            storage.delete(probe)
        raise ClusterError(
            f"HBase could not take files from {folder}: a move to its own staging folder fails with "
            f"{error.strerror or error}; set --staging to a folder in the same volume and encryption zone"
        ) from error
    finally:
        with suppress(TransientError):
            cluster.cleanup_bulk_load(region, token)
