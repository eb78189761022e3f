"""Writes bad rows to a folder that the same job can load once they are fixed."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Hashable
from contextlib import ExitStack
from functools import lru_cache
from typing import BinaryIO

from raybulk.run.documents import storage_errors
from raybulk.sources.base import Fault, Rejects
from raybulk.sources.records import RecordRejects
from raybulk.sources.streams import as_written, is_transcoded, split_codec
from raybulk.sources.text import LineNumbers, TextFile, TextRejects
from raybulk.storage import join, storage_for

CAUSES = "_causes.jsonl"
_MAX_OPEN = 32


class _TextWriter:
    def __init__(self, url: str, source: TextFile) -> None:
        self.url, self.rows = url, 0
        self._encoding = source.encoding
        self._encoder = None
        if is_transcoded(source.encoding):
            self._encoder = codecs.getincrementalencoder(source.encoding)("surrogateescape")
        self._file = storage_for(url).create(url)
        self._write(source.preamble)

    def _write(self, text: bytes) -> None:
        self._file.write(self._encoder.encode(as_written(text, self._encoding)) if self._encoder else text)

    def write(self, rejects: TextRejects) -> None:
        self._write(rejects.rows)

    def close(self) -> None:
        self._file.close()


class _ParquetWriter:
    def __init__(self, url: str, first: RecordRejects) -> None:
        import pyarrow.parquet as pq

        self.url, self.rows = url, 0
        self._file = storage_for(url).create(url)
        self._writer = pq.ParquetWriter(self._file, first.rows.schema)

    def write(self, rejects: RecordRejects) -> None:
        self._writer.write_batch(rejects.rows)

    def close(self) -> None:
        with self._file:
            self._writer.close()


class RejectFiles:
    """Each source file's bad rows go to a file of their own: text as it was, anything else as Parquet.

    `_causes.jsonl` has a line for each row. Its name hides it from a load of the folder.
    """

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._urls: list[str] = []
        self._open: dict[Hashable, _TextWriter | _ParquetWriter] = {}
        self._line_numbers = LineNumbers()
        self._causes: BinaryIO | None = None

    def add(self, rejects: Rejects) -> None:
        if not len(rejects):
            return
        with storage_errors(f"write bad rows to {self._folder}"):
            if isinstance(rejects, TextRejects):
                self._add_text(rejects)
            elif isinstance(rejects, RecordRejects):
                self._add_records(rejects)
            else:
                raise TypeError(f"{type(rejects).__name__} has no form in a reject file")

    def close(self) -> list[str]:
        """The files that hold rows."""
        with storage_errors(f"write bad rows to {self._folder}"), ExitStack() as stack:
            while self._open:
                stack.callback(self._open.popitem()[1].close)
            if self._causes:
                stack.callback(self._causes.close)
        return self._urls

    def _add_text(self, rejects: TextRejects) -> None:
        source = rejects.file
        writer = self._open.get(source.url)
        if not isinstance(writer, _TextWriter):
            url = self._new_url(source.url, split_codec(source.url.rpartition("/")[2])[0])
            writer = self._open[source.url] = _TextWriter(url, source)
        writer.write(rejects)
        self._explain(writer, source.url, "line", rejects.first_line(self._line_numbers), rejects.causes)

    def _add_records(self, rejects: RecordRejects) -> None:
        key = (rejects.origin, rejects.rows.schema.serialize().to_pybytes())
        writer = self._open.get(key)
        if not isinstance(writer, _ParquetWriter):
            stem = re.sub(r"[^\w-]+", "_", rejects.origin.rpartition("/")[2].partition(".")[0])
            url = self._new_url(rejects.origin if rejects.unit else "", f"{stem}.parquet")
            writer = self._open[key] = _ParquetWriter(url, rejects)
        writer.write(rejects)
        self._explain(writer, rejects.origin, rejects.unit, 0, rejects.causes)

    def _new_url(self, source: str, name: str) -> str:
        """Keeps the source's partition folders, since they give fields."""
        if len(self._open) == _MAX_OPEN:
            self._open.pop(next(iter(self._open))).close()
        partitions = [folder for folder in source.split("/")[:-1] if "=" in folder[1:]]
        self._urls.append(join(self._folder, *partitions, f"{len(self._urls):05}-{name[-100:]}"))
        return self._urls[-1]

    def _explain(
        self,
        writer: _TextWriter | _ParquetWriter,
        source: str,
        unit: str | None,
        first: int,
        causes: list[Fault],
    ) -> None:
        if self._causes is None:
            url = join(self._folder, CAUSES)
            self._causes = storage_for(url).create(url)
        file, source = _quoted(writer.url.removeprefix(join(self._folder, ""))), _quoted(source)
        lines = []
        for row, (number, field, cause) in enumerate(causes, writer.rows + 1):
            place = f'"{unit} {first + number}"' if unit else "null"
            lines.append(
                f'{{"file": {file}, "row": {row}, "source": {source}, "place": {place}, '
                f'"field": {_quoted(field)}, "cause": {_quoted(cause)}}}\n'
            )
        self._causes.write("".join(lines).encode())
        writer.rows += len(causes)


@lru_cache(maxsize=256)
def _quoted(text: str | None) -> str:
    return json.dumps(text)
