"""Copies of files that the servers cannot take as they are."""

from __future__ import annotations

import secrets
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from raybulk import storage
from raybulk.errors import InputError
from raybulk.hbase import hfile
from raybulk.hbase.load.ledger import Staged
from raybulk.run.documents import storage_errors
from raybulk.target import DataFile


def splits_within(file: DataFile, splits: Sequence[bytes]) -> Sequence[bytes]:
    return splits[bisect_right(splits, file.first_key) : bisect_right(splits, file.last_key)]


def cut(
    staged: Staged, splits: Sequence[bytes], folder: str, block_size: int, codec: str | None
) -> list[DataFile]:
    """One new file in `folder` for each region that the file has rows in. The file itself stays."""
    file, edges = staged.file, splits_within(staged.file, splits)
    if not edges and not codec:
        return [copy(staged.url, file, folder)]
    pieces, options = [], {"block_size": block_size, **({"compression": codec} if codec else {})}
    for start, stop in zip([b"", *edges], [*edges, b""], strict=True):
        path = _new_path(file)
        if made := hfile.copy_range(staged.url, storage.join(folder, path), start, stop, options):
            pieces.append(data_file(path, file.family, made))
    cells, digest = sum(piece.cells for piece in pieces), sum(piece.digest for piece in pieces) % 2**64
    if cells != file.cells or (file.rows and digest != file.digest):
        raise InputError(f"{staged.url} no longer holds the cells that the manifest lists for it")
    return pieces


def copy(url: str, file: DataFile, folder: str) -> DataFile:
    path = _new_path(file)
    with storage_errors(f"copy {url} to {folder}"):
        storage.copy(url, storage.join(folder, path), private=True)
    return replace(file, path=path)


def data_file(path: str, family: str, summary: hfile.Summary) -> DataFile:
    first, last = summary.first_row, summary.last_row
    return DataFile(path, family, first, last, summary.rows, summary.cells, summary.size, summary.digest)


def _new_path(file: DataFile) -> str:
    return f"{file.family}/{secrets.token_hex(16)}"
