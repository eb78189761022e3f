"""Sorted records into SSTables."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from raybulk import _native
from raybulk.cassandra.sstable import COMPANIONS, DATA, SSTable
from raybulk.target import Counts, DataFile

if TYPE_CHECKING:
    from raybulk._native import Sorted


class SSTableWriter:
    def __init__(self, files: _native.SSTableFiles, table_folder: str) -> None:
        self._files, self._table_folder = files, table_folder

    def write(self, records: Sorted) -> list[DataFile]:
        return self._described(self._files.write(records))

    def close(self) -> list[DataFile]:
        return self._described(self._files.close())

    def counts(self) -> Counts:
        return dict(json.loads(self._files.counts()))

    def _described(self, finished: Sequence[tuple[str, bytes, bytes, int, int, int, int]]) -> list[DataFile]:
        files = []
        for prefix, first, last, rows, cells, size, data_crc in finished:
            digest = SSTable(prefix + DATA).digest(data_crc)
            path = f"{self._table_folder}/{Path(prefix).name}"
            companions = tuple(path + name for name in (*COMPANIONS, "TOC.txt"))
            files.append(
                DataFile(path + DATA, self._table_folder, first, last, rows, cells, size, digest, companions)
            )
        return files


@dataclass(frozen=True)
class SSTableWriters:
    layout: str
    table_folder: str
    file_size: int
    splits: tuple[bytes, ...]

    def open(self, folder: str, name: str) -> SSTableWriter:
        # Cassandra 4.0 numbers its files, so the ranges take numbers in turn.
        index, ranges = int(name[:6], 16), int(name[6:12], 16)
        own = Path(folder, self.table_folder)
        own.mkdir(parents=True, exist_ok=True)
        files = _native.SSTableFiles(self.layout, str(own), 1 + index, ranges, self.file_size, self.splits)
        return SSTableWriter(files, self.table_folder)

    def check(self, url: str) -> None:
        SSTable(url).check_checksum()
