"""Splits of text files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from raybulk import _native
from raybulk.errors import InputError
from raybulk.sources.streams import is_seekable, read_chunks, split_codec

if TYPE_CHECKING:
    from raybulk._native import ArrowData
    from raybulk.sources.base import Fault
    from raybulk.sources.listing import Partition

MAX_RECORD = 64 << 20
LINE_FEED = ord("\n")
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_TYPICAL_COMPRESSION = 4
_FIRST_LOOK = 64 << 10


@dataclass(frozen=True)
class Delimited:
    """The arguments of the native parser."""

    separator: str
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
    newline = LINE_FEED

    def parser(self) -> _native.JsonLinesParser:
        return _native.JsonLinesParser(self.named, self.others)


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
        return self.stored_size * (_TYPICAL_COMPRESSION if split_codec(self.url)[1] else 1)

    def splits(self, split_bytes: int) -> list[TextSplit]:
        count = max(1, round(self.size / split_bytes)) if is_seekable(self.url, self.encoding) else 1
        return [TextSplit(self, index, count) for index in range(count)]


@dataclass(frozen=True)
class TextSplit:
    """One of `count` nearly equal parts of a file. Neighbours work out the cut between them alike."""

    file: TextFile
    index: int
    count: int

    @property
    def name(self) -> str:
        return self.file.url

    @property
    def size(self) -> int:
        return self.file.size // self.count

    def read(self) -> Iterator[TextBatch]:
        start = self._cut(self.index)
        if start is None:
            return
        later_cuts = map(self._cut, range(self.index + 1, self.count))
        end = next((cut for cut in later_cuts if cut is not None), self.file.stored_size)
        parser, newline = self.file.syntax.parser(), self.file.syntax.newline
        chunks = read_chunks(self.name, self.file.encoding, start, end)
        text, lines, last, wanted = b"", 0, False, 1
        while text or not last:
            while len(text) < wanted and not last:
                more = next(chunks, b"")
                text, last = text + more, not more
            chunk = parser.parse(text, last)
            if chunk.consumed:
                yield TextBatch(self.file, start, lines, text, chunk)
                lines += _native.count_lines(text, newline, chunk.consumed)
                text = text[chunk.consumed :]
                wanted = _FIRST_LOOK if len(text) >= _FIRST_LOOK else len(text) + 1
            elif len(text) > MAX_RECORD:
                line = LineNumbers().at(self.file, start) + lines
                raise InputError(
                    f"{self.name}, line {line}: is longer than the limit of {MAX_RECORD >> 20} MiB"
                )
            else:
                wanted = min(2 * len(text), MAX_RECORD + 1)

    def _cut(self, index: int) -> int | None:
        """Where part `index` starts. None if no record is sure to start in it; the part before takes it."""
        file = self.file
        if index == 0:
            return file.body
        start, limit = (
            file.body + (file.stored_size - file.body) * i // self.count for i in (index, index + 1)
        )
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
