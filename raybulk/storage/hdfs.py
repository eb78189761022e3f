"""HDFS, through hdfs-native."""

from __future__ import annotations

import contextlib
import errno
import io
import os
import posixpath
import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, BinaryIO, cast

import hdfs_native

from raybulk.hbase.rpc.kerberos import Login, is_required
from raybulk.hbase.site import Site
from raybulk.storage import delegation
from raybulk.storage.access import hadoop_user, settings_for
from raybulk.storage.base import PRIVATE_FILE, Entry

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

_DEFAULT_PORT = 8020
_BUFFER_BYTES = 1 << 16
# The library retries for minutes, to outlast a failover. A lone NameNode gets a few seconds.
_WITHOUT_FAILOVER = {"dfs.client.failover.max.attempts": "4", "dfs.client.failover.sleep.base.millis": "125"}
_REMOTE_ERROR = re.compile(r'RPCError\("[\w.$]*?(\w+)", "(.*?)(?:\\n|"\))', re.DOTALL)
_ERROR_NUMBERS = {
    "AccessControlException": errno.EACCES,
    "ParentNotDirectoryException": errno.ENOTDIR,
    "DSQuotaExceededException": errno.EDQUOT,
    "NSQuotaExceededException": errno.EDQUOT,
    "FileNotFoundError": errno.ENOENT,
    "FileExistsError": errno.EEXIST,
}


class HdfsStorage:
    """One file system, such as hdfs://namenode:8020."""

    def __init__(self, root: str) -> None:
        self._root = root
        scheme, _, name = root.partition("://")
        settings = settings_for(name)
        is_logical = scheme == "viewfs" or f"dfs.ha.namenodes.{name}" in settings
        if not is_logical and not re.search(r":\d+$", name):
            name = settings.get(f"dfs.namenode.rpc-address.{name}", f"{name}:{_DEFAULT_PORT}")
        user = Login.find(settings) if is_required(Site(settings), "hadoop") else hadoop_user()
        if not is_logical:
            settings = {**_WITHOUT_FAILOVER, **settings}
        with _as_os_errors(root):
            self._client = _client(f"{scheme}://{name}", frozenset(settings.items()), user)

    def stat(self, url: str) -> Entry | None:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError), _as_os_errors(url):
            return self._entry(self._client.get_file_info(_path(url)), _path(url))
        return None

    def list(self, url: str) -> list[Entry]:
        with _as_os_errors(url):
            children = sorted(self._client.list_status(_path(url)), key=lambda child: child.path)
        if children and children[0].path == _path(url):
            raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), url)
        return [self._entry(child, child.path) for child in children]

    def open(self, url: str) -> BinaryIO:
        with _as_os_errors(url):
            return io.BufferedReader(_Reader(self._client.read(_path(url)), url), _BUFFER_BYTES)

    def create(self, url: str, private: bool = False) -> BinaryIO:
        options = hdfs_native.WriteOptions(permission=PRIVATE_FILE if private else 0o644, create_parent=True)
        with _as_os_errors(url):
            return cast(BinaryIO, _Writer(self._client.create(_path(url), options), url))

    def make_dirs(self, url: str, mode: int | None = None) -> None:
        with _as_os_errors(url):
            if mode is not None:  # HDFS would give it to the missing parents too
                self._client.mkdirs(posixpath.dirname(_path(url)), 0o755, create_parent=True)
            self._client.mkdirs(_path(url), 0o755 if mode is None else mode, create_parent=True)

    def chmod(self, url: str, mode: int) -> None:
        with _as_os_errors(url):
            self._client.set_permission(_path(url), mode)

    def chown(self, url: str, owner: str) -> None:
        with _as_os_errors(url):
            self._client.set_owner(_path(url), owner)

    def grant(self, url: str, user: str, permissions: hdfs_native._internal.FsAction) -> None:
        """Lets one more user in, by an ACL entry such as "rw-"."""
        entry = hdfs_native.AclEntry("user", "access", permissions, user)
        with _as_os_errors(url):
            self._client.modify_acl_entries(_path(url), [entry])

    def rename(self, source: str, destination: str) -> None:
        with _as_os_errors(source):
            self._client.rename(_path(source), _path(destination), overwrite=True)

    def delete(self, url: str) -> None:
        with _as_os_errors(url):
            self._client.delete(_path(url), recursive=True)

    def _entry(self, status: hdfs_native.FileStatus, path: str) -> Entry:
        modified_ns = status.modification_time * 1_000_000
        return Entry(
            self._root + path, status.isdir, status.length, modified_ns, status.permission, status.owner
        )


class _Reader(io.RawIOBase):
    def __init__(self, file: hdfs_native.FileReader, url: str) -> None:
        self._file = file
        self._position = 0
        self.name = url

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._file.size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL), self.name)
        self._position = position
        return position

    def readinto(self, buffer: WriteableBuffer) -> int:
        view = memoryview(buffer).cast("B")
        filled = 0
        for packet in self._packets(len(view)):
            view[filled : filled + len(packet)] = packet
            filled += len(packet)
        return filled

    def readall(self) -> bytes:
        return b"".join(self._packets(self._file.size))

    def _packets(self, most: int) -> Iterator[bytes]:
        """Asked for the range whole, the library would copy it twice, each time into fresh pages."""
        size = min(most, self._file.size - self._position)  # the library panics past the end
        if size > 0:
            with _as_os_errors(self.name):
                for packet in self._file.read_range_stream(self._position, size):
                    self._position += len(packet)
                    yield packet


class _Writer(io.RawIOBase):
    def __init__(self, file: hdfs_native.FileWriter, url: str) -> None:
        self._file = file
        self._position = 0
        self.name = url

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: ReadableBuffer) -> int:
        with _as_os_errors(self.name):
            written = self._file.write(bytes(data))  # the library copies any other buffer slowly
        self._position += written
        return written

    def close(self) -> None:
        if not self.closed:
            super().close()
            with _as_os_errors(self.name):
                self._file.close()


@cache
def _client(root: str, settings: frozenset[tuple[str, str]], user: str | Login) -> hdfs_native.Client:
    """A connection stays with the user who opened it. The settings are whole: no folder adds to them."""
    site = dict(settings)
    login = delegation.log_in(root, Site(site), user) if isinstance(user, Login) else {}
    return hdfs_native.Client(root, site, config_dir=os.devnull, **login)


def _path(url: str) -> str:
    return posixpath.normpath("/" + url.partition("://")[2].partition("/")[2].lstrip("/"))


@contextlib.contextmanager
def _as_os_errors(url: str) -> Iterator[None]:
    """The library raises RuntimeError for most failures, with a Java stack trace as the message."""
    try:
        yield
    except (RuntimeError, OSError) as error:
        remote = _REMOTE_ERROR.match(str(error))
        kind, message = remote.groups() if remote else (type(error).__name__, str(error).partition("\n")[0])
        number = _ERROR_NUMBERS.get(kind, errno.EIO)
        if number in (errno.ENOENT, errno.EEXIST):
            message = os.strerror(number)
        raise OSError(number, message.replace('\\"', '"'), url) from None
