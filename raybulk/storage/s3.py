"""S3 and its lookalikes, through pyarrow. The usual AWS variables, files and roles give the credentials."""

from __future__ import annotations

import contextlib
import errno
import io
import os
from collections.abc import Iterator
from functools import cache
from typing import BinaryIO, cast

from pyarrow import fs

from raybulk.storage.base import Entry

_BUFFER_BYTES = 1 << 20


class S3Storage:
    """One bucket, such as s3://events. A folder is a prefix; who may read is the bucket's affair."""

    def __init__(self, root: str) -> None:
        self._scheme, _, bucket = root.partition("://")
        variables = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
        with _naming(root):
            self._files = _file_system(bucket, variables)

    def stat(self, url: str) -> Entry | None:
        with _naming(url):
            found = self._files.get_file_info(_path(url))
        return None if found.type == fs.FileType.NotFound else self._entry(found)

    def list(self, url: str) -> list[Entry]:
        with _naming(url):
            children = self._files.get_file_info(fs.FileSelector(_path(url)))
        return sorted(map(self._entry, children), key=lambda child: child.url)

    def open(self, url: str) -> BinaryIO:
        with _naming(url):
            return io.BufferedReader(self._files.open_input_file(_path(url)), _BUFFER_BYTES)

    def create(self, url: str, private: bool = False) -> BinaryIO:
        if self.stat(url):
            raise OSError(errno.EEXIST, os.strerror(errno.EEXIST), url)
        with _naming(url):
            return cast(BinaryIO, self._files.open_output_stream(_path(url), compression=None))

    def make_dirs(self, url: str, mode: int | None = None) -> None:
        with _naming(url):
            self._files.create_dir(_path(url))

    def chmod(self, url: str, mode: int) -> None:
        """Objects have no modes."""

    def rename(self, source: str, destination: str) -> None:
        with _naming(source):
            self._files.move(_path(source), _path(destination))

    def delete(self, url: str) -> None:
        if found := self.stat(url):
            with _naming(url):
                (self._files.delete_dir if found.is_dir else self._files.delete_file)(_path(url))

    def _entry(self, found: fs.FileInfo) -> Entry:
        is_dir = found.type == fs.FileType.Directory
        return Entry(f"{self._scheme}://{found.path}", is_dir, found.size or 0, found.mtime_ns or 0)


@cache
def _file_system(bucket: str, variables: frozenset[tuple[str, str]]) -> fs.S3FileSystem:
    given = dict(variables)
    endpoint = given.get("AWS_ENDPOINT_URL_S3") or given.get("AWS_ENDPOINT_URL")
    region = given.get("AWS_REGION") or given.get("AWS_DEFAULT_REGION") or "us-east-1"
    return fs.S3FileSystem(
        region=region if endpoint else fs.resolve_s3_region(bucket), endpoint_override=endpoint
    )


def _path(url: str) -> str:
    return url.partition("://")[2].rstrip("/")


@contextlib.contextmanager
def _naming(url: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise OSError(errno.ENOENT, os.strerror(errno.ENOENT), url) from None
    except (OSError, ValueError) as error:
        raise OSError(errno.EACCES if "ACCESS_DENIED" in str(error) else errno.EIO, str(error), url) from None
