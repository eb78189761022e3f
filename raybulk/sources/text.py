"""Splits of text files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from raybulk import _native
from raybulk.errors import InputError
from raybulk.sources.parts import Part, RecordTooLongError, parse_chunks
from raybulk.sources.streams import TYPICAL_COMPRESSION, is_seekable, read_chunks, split_codec

if TYPE_CHECKING:
    from raybulk._native import ArrowData
    from raybulk.sources.base import Fault
    from raybulk.sources.listing import Partition

MAX_RECORD = 64 << 20
_FIRST_LOOK = 64 << 10


@dataclass(frozen=True)
class Delimited:
    """The arguments of the native parser."""

    separator: str
    padded: bool
    newline: int
    style: str
    names: tuple[str, ...]
    taken: tuple[int, ...]
    null_markers: tuple[bytes, ...]
    header: bytes
    binary: bool

    def parser(self) -> _native.DelimitedParser:
        return _native.DelimitedParser(**vars(self))


@dataclass(frozen=True)
class JsonLines:
    named: tuple[str, ...]
    others: bool
    newline: int

    def parser(self) -> _native.JsonLinesParser:
        return _native.JsonLinesParser(self.named, self.others, self.newline)


@dataclass(frozen=True)
class TextFile:
    url: str
    stored_size: int
    encoding: str
    syntax: Delimited | JsonLines
    partition: Partition
    body: int  # the offset of the first row
    lines_above: int
    preamble: bytes  # what must stand above rows for the same settings to read them

    @property
    def size(self) -> int:
        return self.stored_size * (TYPICAL_COMPRESSION if split_codec(self.url)[1] else 1)

    def splits(self, split_bytes: int) -> list[TextSplit]:
        parts = Part.all(self.size, split_bytes) if is_seekable(self.url, self.encoding) else [Part(0, 1)]
        return [TextSplit(self, part) for part in parts]


@dataclass(frozen=True)
class TextSplit:
    file: TextFile
    part: Part

    @property
    def name(self) -> str:
        return self.file.url

    @property
    def size(self) -> int:
        return self.file.size // self.part.count

    def read(self) -> Iterator[TextBatch]:
        file = self.file
        bounds = self.part.bounds(file.body, file.stored_size, self._first_record)
        if bounds is None:
            return
        chunks, lines = read_chunks(file.url, file.encoding, *bounds), 0
        try:
            for text, chunk in parse_chunks(chunks, file.syntax.parser().parse, MAX_RECORD):
                yield TextBatch(file, bounds[0], lines, text, chunk)
                lines += _native.count_lines(text, file.syntax.newline, chunk.consumed)
        except RecordTooLongError:
            place = f"{file.url}, line {LineNumbers().at(file, bounds[0]) + lines}"
            raise InputError(f"{place}: is longer than the limit of {MAX_RECORD >> 20} MiB") from None

    def _first_record(self, start: int, limit: int) -> int | None:
        file = self.file
        parser = file.syntax.parser()
        text, last, wanted = b"", False, _FIRST_LOOK
        while not last and wanted <= MAX_RECORD:
            end = min(start + wanted, file.stored_size)
            text += b"".join(read_chunks(file.url, file.encoding, start + len(text), end, wanted))
            last = end == file.stored_size
            found = parser.sure_start(text, last)
            if found is not None:
                return start + found if start + found <= limit else None
            wanted += min(3 * wanted, wanted // 2 + (4 << 20))
        return None


@dataclass(frozen=True)
class TextBatch:
    file: TextFile
    split_start: int
    lines_before: int  # in its split
    text: bytes
    chunk: _native.TextChunk

    @property
    def data(self) -> ArrowData:
        data = self.chunk.data
        return _native.with_constants(data, self.file.partition) if self.file.partition else data

    @property
    def unparsed(self) -> int:
        return self.chunk.unparsed

    def rejects(self, faults: Sequence[Fault]) -> TextRejects:
        rows, causes = self.chunk.rejects(self.text, self.file.syntax.newline, faults)
        return TextRejects(self.file, self.split_start, self.lines_before, rows, causes)


@dataclass(frozen=True)
class TextRejects:
    file: TextFile
    split_start: int
    lines_before: int
    rows: bytes
    causes: list[Fault]  # by line within the batch

    def __len__(self) -> int:
        return len(self.causes)

    def first_line(self, numbers: LineNumbers) -> int:
        """The number of the batch's first line."""
        return numbers.at(self.file, self.split_start) + self.lines_before

    def describe_first(self) -> str:
        line, field, cause = self.causes[0]
        return describe(f"{self.file.url}, line {self.first_line(LineNumbers()) + line}", field, cause)


def describe(place: str, field: str | None, cause: str) -> str:
    return f"{place}: {cause}" if field is None else f"{place}, field {field!r}: {cause}"


class LineNumbers:
    """Counts the lines above a split. That takes a pass over the file, so it is done only for bad rows."""

    def __init__(self) -> None:
        self._known: dict[str, dict[int, int]] = {}

    def at(self, file: TextFile, offset: int) -> int:
        known = self._known.setdefault(file.url, {file.body: file.lines_above + 1})
        if offset not in known:
            start = max(earlier for earlier in known if earlier < offset)
            chunks = read_chunks(file.url, file.encoding, start, offset)
            lines = sum(_native.count_lines(chunk, file.syntax.newline, len(chunk)) for chunk in chunks)
            known[offset] = known[start] + lines
        return known[offset]
