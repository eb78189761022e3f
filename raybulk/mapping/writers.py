"""Sorted records into HFiles."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

from raybulk import _native
from raybulk.target import Counts, DataFile

if TYPE_CHECKING:
    from raybulk._native import Sorted


class HFileWriter:
    def __init__(self, files: _native.CellFiles) -> None:
        self._files = files

    def write(self, records: Sorted) -> list[DataFile]:
        return [DataFile(*fields) for fields in self._files.write(records)]

    def close(self) -> list[DataFile]:
        return [DataFile(*fields) for fields in self._files.close()]

    def counts(self) -> Counts:
        return dict(json.loads(self._files.counts()))


@dataclass(frozen=True)
class HFileWriters:
    layout: str
    options: str
    splits: tuple[bytes, ...]
    file_size: int

    def open(self, folder: str, name: str) -> HFileWriter:
        return HFileWriter(
            _native.CellFiles(self.layout, self.options, folder, name, self.splits, self.file_size)
        )

    def check(self, url: str) -> None:
        from raybulk.hbase.hfile import check_checksums

        check_checksums(url)
