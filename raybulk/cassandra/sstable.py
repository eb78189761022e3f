"""One SSTable on any storage."""

from __future__ import annotations

import hashlib
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, BinaryIO, NamedTuple

from raybulk import _native
from raybulk.cassandra.ring import sort_key_of
from raybulk.errors import InputError
from raybulk.run.documents import storage_errors
from raybulk.storage import storage_for
from raybulk.target import DataFile

DATA = "Data.db"
# What a node needs beside Data.db to take an SSTable as it is.
COMPANIONS = ("Index.db", "CompressionInfo.db", "Statistics.db", "Filter.db", "Summary.db", "Digest.crc32")

_NAME = re.compile(r"(?P<prefix>(?:.*/)?(?P<version>[a-z]{2})-\w+-(?P<format>big|bti)-)\w+\.\w+", re.DOTALL)
_READ_SIZE = 2**20


class Expected(NamedTuple):
    """A row that a read should find. It is plain JSON, so bytes are in hex."""

    described: str
    key: list[str]  # the partition key's parts, then the clustering, which a static row lacks
    expiry: int  # the second at which the first of its cells expires
    columns: list[tuple[str, str, int]]  # name, the value's fingerprint, timestamp


def fingerprint(value: bytes) -> str:
    return hashlib.blake2b(value, digest_size=8).hexdigest()


def _expected(row: tuple[str, list[bytes], int, list[tuple[str, bytes, int]]]) -> Expected:
    described, key, expiry, columns = row
    hashed = [(name, fingerprint(value), timestamp) for name, value, timestamp in columns]
    return Expected(described, [part.hex() for part in key], expiry, hashed)


def is_sstable(url: str) -> bool:
    """Whether it is named as any component of one."""
    return _NAME.fullmatch(url) is not None


def find_sstables(folder: str) -> list[str]:
    """The Data.db files at the top of `folder`, or else below it."""
    with storage_errors(f"list {folder}"):
        top = storage_for(folder).stat(folder)
        listed = storage_for(folder).list(folder) if top and top.is_dir else []
    entries = [entry for entry in listed if entry.name[0] != "."]
    found = [entry.url for entry in entries if entry.name.endswith(f"-{DATA}")]
    return found or [url for entry in entries if entry.is_dir for url in find_sstables(entry.url)]


class SSTable:
    """Errors are InputError or StorageError, and name the file."""

    def __init__(self, url: str) -> None:
        name = _NAME.fullmatch(url)
        if name is None or name["format"] != "big":
            raise InputError(f"{url}: raybulk reads SSTables of the format big, from Cassandra 4.0 on")
        self.version, self._prefix = name["version"], name["prefix"]
        self.url = self._prefix + DATA

    @cached_property
    def sizes(self) -> dict[str, int]:
        """Of the components that are there."""
        with self.errors():
            entries = {name: storage_for(self.url).stat(self._prefix + name) for name in (DATA, *COMPANIONS)}
        return {name: entry.size for name, entry in entries.items() if entry}

    @cached_property
    def reader(self) -> _native.SSTableReader:
        for name in (DATA, "Index.db", "Statistics.db", "Summary.db", "CompressionInfo.db"):
            if name not in self.sizes:
                hint = "; for an uncompressed SSTable, use sstableloader" * name.startswith("Compression")
                raise InputError(f"{self._prefix}{name} is missing{hint}")
        with self.errors():
            parts = self._read("Statistics.db"), self._read("CompressionInfo.db")
            return _native.SSTableReader(self.version, *parts, self.sizes[DATA])

    @cached_property
    def end_keys(self) -> list[tuple[bytes, int]]:
        """The first and last partition key, each with its token."""
        with self.errors():
            return self.reader.end_keys(self._read("Summary.db"))

    def metadata(self) -> dict[str, Any]:
        return {
            "path": self.url,
            "version": self.version,
            "size": self.sizes.get(DATA),
            **json.loads(self.reader.describe()),
            "token_range": [token for _, token in self.end_keys],
        }

    def cells(self) -> Iterator[dict[str, Any]]:
        with self.errors(), self._open(DATA) as data:
            for cells in iter(self.reader.rows(data).next_cells, None):
                yield from json.loads(cells)

    def check(self) -> dict[str, int]:
        """Checks the other components against every row. Gives counts, and a digest of the cells."""
        with self.errors(), self._open(DATA) as data, self._open("Index.db") as index:
            bloom = self._read("Filter.db") if self.sizes.get("Filter.db") else None
            counts: dict[str, int] = json.loads(self.reader.check(data, index, bloom))
        self.check_checksum()
        return counts

    def check_checksum(self) -> None:
        with self.errors():
            if "Digest.crc32" in self.sizes and self._read("Digest.crc32").strip() != b"%d" % self._data_crc:
                raise InputError("it does not match Digest.crc32")

    def digest(self, data_crc: int | None = None) -> int:
        """Of all components. Index.db, Filter.db and Summary.db have no checksum of their own."""
        with self.errors():
            rest = self._crc([name for name in COMPANIONS if name in self.sizes])
            return (self._data_crc if data_crc is None else data_crc) << 32 | rest

    def data_file(self, folder: str) -> DataFile:
        """Checks it, and describes it for a manifest."""
        counts, partitioner = self.check(), self.metadata()["partitioner"]
        first, last = (sort_key_of(partitioner, token) for _, token in self.end_keys)
        prefix = self._prefix.removeprefix(folder).lstrip("/")
        return DataFile(
            prefix + DATA, prefix.rpartition("/")[0], first, last,
            counts["rows"], counts["cells"], self.sizes[DATA], self.digest(),
            tuple(prefix + name for name in self.sizes if name != DATA),
        )  # fmt: skip

    def locate(self, tokens: Sequence[int]) -> list[tuple[int, int]]:
        """For each of the ascending tokens, the position and number of the first partition after it."""
        with self.errors(), self._open("Index.db") as index:
            return self.reader.locate(index, tokens)

    def sample(self, count: int) -> list[Expected]:
        with self.errors(), self._open(DATA) as data, self._open("Index.db") as index:
            return list(map(_expected, self.reader.sample(data, index, count)))

    def expected(self) -> Iterator[Expected]:
        with self.errors(), self._open(DATA) as data:
            yield from map(_expected, iter(self.reader.rows(data).next_expected, None))

    def pieces(self, component: str, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        left = (self.sizes[component] if end is None else end) - start
        with self.errors(), self._open(component) as file:
            file.seek(start)
            while left:
                if not (piece := file.read(min(left, _READ_SIZE))):
                    raise InputError(f"{component} ends too early")
                left -= len(piece)
                yield piece

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            with storage_errors(f"read {self.url}"):
                yield
        except InputError as error:
            raise error if self._prefix in str(error) else InputError(f"{self.url}: {error}") from None

    @cached_property
    def _data_crc(self) -> int:
        return self._crc([DATA])

    def _crc(self, components: Sequence[str]) -> int:
        crc = 0
        for component in components:
            for piece in self.pieces(component):
                crc = zlib.crc32(piece, crc)
        return crc

    def _open(self, component: str) -> BinaryIO:
        return storage_for(self.url).open(self._prefix + component)

    def _read(self, component: str) -> bytes:
        return b"".join(self.pieces(component))
