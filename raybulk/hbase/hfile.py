"""HFiles on any storage. A damaged file raises InputError, and an unreadable one StorageError."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from raybulk import _native, storage
from raybulk._native import printable
from raybulk.errors import InputError, StorageError
from raybulk.hbase.model import Cell, CellType
from raybulk.storage.local import local_path
from raybulk.storage.uncached import is_uncached

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

__all__ = [
    "Metadata",
    "Summary",
    "cells",
    "check",
    "check_checksums",
    "copy_range",
    "is_hfile",
    "metadata",
    "naming",
    "printable",
    "sample",
    "source",
    "split_rows",
    "summarize_cell_block",
    "write",
]

# The fields of `Options` in native/hfile/src/options.rs, each of them optional.
Options = Mapping[str, Any]


class Summary(NamedTuple):
    cells: int
    rows: int
    size: int
    first_row: bytes
    last_row: bytes
    digest: int  # a sum modulo 2**64 of each cell's hash, tags aside


@dataclass(frozen=True)
class Metadata:
    """What a file says of itself. The family and rows are empty where it has no cells."""

    family: bytes
    first_row: bytes
    last_row: bytes
    cells: int
    size: int
    raw_size: int  # before compression
    index_levels: int
    time_range: tuple[int, int] | None  # both ends included
    options: Options  # what writes a file like it, block sizes aside
    info: Mapping[bytes, bytes]  # the file info block, whole


@contextmanager
def naming(url: str) -> Iterator[None]:
    """Adds the file's name to the errors of a block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{url}: {error}") from None
    except OSError as error:
        raise StorageError(f"{url}: {error.strerror or error}") from error


@contextmanager
def source(url: str) -> Iterator[str | BinaryIO]:
    """The file as `_native` takes it."""
    if storage.is_local(url) and not is_uncached():
        yield str(local_path(url))
    else:
        with storage.storage_for(url).open(url) as stream:
            yield stream


def is_hfile(url: str) -> bool:
    """Whether the file ends as an HFile does. A truncated one does not."""
    with naming(url), source(url) as file:
        return _native.is_hfile(file)


def metadata(url: str) -> Metadata:
    """Reads only the end of the file."""
    with naming(url), source(url) as file:
        fields = _native.hfile_metadata(file)
    return Metadata(**fields | {"options": json.loads(fields["options"])})


def check_checksums(url: str) -> None:
    """Reads every block, and decompresses none."""
    with naming(url), source(url) as file:
        _native.check_hfile_checksums(file)


def check(url: str) -> Summary:
    """Checksums, the order of cells, and that the index, trailer and file info agree with the cells."""
    with naming(url), source(url) as file:
        return Summary(*_native.check_hfile(file))


def cells(url: str, start: bytes = b"", stop: bytes = b"") -> Iterator[Cell]:
    """The cells of the rows from `start` up to, but without, `stop`. An empty key is an open end."""
    with naming(url), source(url) as file:
        yield from map(_cell, _native.HFileCells(file, start, stop))


def sample(url: str, count: int, seed: int = 0) -> list[Cell]:
    """Up to `count` cells in order, one from each equal part of the file."""
    with naming(url), source(url) as file:
        return list(map(_cell, _native.sample_hfile(file, count, seed)))


def split_rows(url: str, parts: int) -> list[bytes]:
    """Keys that cut the file into about equal parts, from its index alone."""
    with naming(url), source(url) as file:
        return _native.hfile_split_rows(file, parts)


def copy_range(
    url: str, destination: str, start: bytes = b"", stop: bytes = b"", options: Options | None = None
) -> Summary | None:
    """Writes a range of rows to a new file like the old one but for `options`. No cells make no file."""
    found = metadata(url)
    with naming(url), source(url) as file:
        in_range = _native.HFileCells(file, start, stop)
        if not in_range:
            return None
        with _new_file(destination) as sink:
            return Summary(
                *in_range.copy_to(sink, found.family, json.dumps({**found.options, **(options or {})}))
            )


def write(url: str, family: bytes, cells: Iterable[Cell], options: Options | None = None) -> Summary:
    """Writes a new file from cells in HBase's order. Loads do not come this way: it is slow."""
    with naming(url), _new_file(url) as sink:
        return Summary(*_native.write_hfile(sink, family, cells, json.dumps(dict(options or {}))))


def summarize_cell_block(block: ReadableBuffer) -> Summary:
    """Of the cells in a reply to a scan. Digests of the same cells agree, in files and in replies."""
    return Summary(*_native.summarize_cell_block(block))


@contextmanager
def _new_file(url: str) -> Iterator[BinaryIO]:
    """A file that is removed again if writing it fails."""
    files = storage.storage_for(url)
    sink = files.create(url)
    try:
        with sink:
            yield sink
    except BaseException:
        files.delete(url)
        raise


def _cell(fields: tuple[bytes, bytes, bytes, int, int, bytes, bytes]) -> Cell:
    row, family, qualifier, timestamp, code, value, tags = fields
    return Cell(row, family, qualifier, timestamp, CellType(code), value, tags)
