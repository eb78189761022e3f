"""Sorted records into HFiles."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from raybulk import _native
from raybulk.storage.uncached import is_uncached
from raybulk.target import Counts, DataFile, RangeWriter, WriterFactory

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
            _native.CellFiles(
                self.layout, self.options, folder, name, self.splits, self.file_size, is_uncached()
            )
        )

    def check(self, url: str) -> None:
        from raybulk.hbase.hfile import check_checksums

        check_checksums(url)


class SeveralWriter:
    """Each table's writer picks its own records."""

    def __init__(self, writers: Mapping[str, RangeWriter]) -> None:
        self._writers = writers

    def _each(self, step: Callable[[RangeWriter], list[DataFile]]) -> list[DataFile]:
        return [
            replace(file, path=f"{folder}/{file.path}")
            for folder, writer in self._writers.items()
            for file in step(writer)
        ]

    def write(self, records: Sorted) -> list[DataFile]:
        return self._each(lambda writer: writer.write(records))

    def close(self) -> list[DataFile]:
        return self._each(lambda writer: writer.close())

    def counts(self) -> Counts:
        total: Counter[str] = Counter()
        for writer in self._writers.values():
            total.update(writer.counts())
        return total


@dataclass(frozen=True)
class SeveralWriters:
    by_folder: Mapping[str, WriterFactory]

    def open(self, folder: str, name: str) -> SeveralWriter:
        return SeveralWriter(
            {own: factory.open(f"{folder}/{own}", name) for own, factory in self.by_folder.items()}
        )

    def check(self, url: str) -> None:
        next(iter(self.by_folder.values())).check(url)
