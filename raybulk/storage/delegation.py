"""HDFS for workers that have no Kerberos login: as in Hadoop's jobs, the driver lends them delegation tokens.

A ticket or a keytab would open every service to them, so neither ever leaves its machine.
"""

from __future__ import annotations

import atexit
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from raybulk.errors import ClusterError
from raybulk.hbase.rpc.errors import AuthenticationError
from raybulk.hbase.rpc.kerberos import Login
from raybulk.hbase.site import Site

if TYPE_CHECKING:
    from raybulk.hbase.rpc.namenode import FileSystem

_TOKEN_FILE_START = b"HDTS\x01"

_lenders: dict[tuple[str, Login], tuple[FileSystem, Site]] = {}
_borrowed: dict[str, bytes] = {}


def log_in(root: str, site: Site, login: Login) -> dict[str, str | None]:
    """hdfs-native's arguments for a secured file system."""
    from raybulk.hbase.rpc.namenode import FileSystem

    scheme, _, name = root.partition("://")
    try:
        principal = login.name()
    except AuthenticationError:
        if name not in _borrowed:
            raise
        _show_borrowed()
        return {}
    if scheme == "hdfs" and (file_system := FileSystem(name, site)).uses_kerberos():
        _lenders[name, login] = file_system, site
        atexit.register(file_system.cancel_tokens)
    return {"kerberos_principal": principal, "kerberos_keytab": login.keytab, "kerberos_cache": login.cache}


def lend() -> dict[str, bytes]:
    """A token for each file system that this process has used under its present login."""
    tokens = {}
    for (name, login), (file_system, site) in list(_lenders.items()):
        if login == Login.find(site):
            try:
                tokens[name] = file_system.token(patient=False).SerializeToString()
            except ClusterError:
                continue  # it may belong to an earlier job, and a worker that needs it says so
    return tokens


def borrow(tokens: Mapping[str, bytes]) -> None:
    is_news = not tokens.items() <= _borrowed.items()
    _borrowed.update(tokens)
    if is_news and os.environ.get("HADOOP_TOKEN_FILE_LOCATION", "").startswith("/proc/self/"):
        _show_borrowed()


def _show_borrowed() -> None:
    """hdfs-native reads tokens only from a file. This one is in memory, and ends with the process."""
    from raybulk.hbase.rpc import wire
    from raybulk.hbase.rpc.hbase_pb2 import DelegationToken
    from raybulk.hbase.rpc.namenode_pb2 import TokenFile

    content = TokenFile()
    for name, encoded in _borrowed.items():
        token = DelegationToken.FromString(encoded)
        if not token.service.startswith("ha-hdfs:"):
            token.service = name  # where Java looks under the address, the library looks under the name
        content.entries.add(alias=name, token=token.SerializeToString())
    file = os.memfd_create("tokens")
    os.write(file, _TOKEN_FILE_START + wire.delimited(content))
    os.environ["HADOOP_TOKEN_FILE_LOCATION"] = f"/proc/self/fd/{file}"
