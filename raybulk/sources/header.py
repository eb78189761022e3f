"""Finds the header row and the separator of delimited text. The fields that the job names tell both."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from raybulk import _native
from raybulk.errors import InputError, did_you_mean
from raybulk.sources.fields import MAX_FIELDS, Spellings, fold, missing_field, require_distinct
from raybulk.sources.request import Request
from raybulk.sources.text import Delimited, TextFile, TextSplit
from raybulk.sources.top import Top, read_top
from raybulk.storage import Entry

MAX_TITLE_LINES = 100
_SEPARATORS = ("\t", ",", ";", "|", "\x01")
_UNDECODED = re.compile("[\0\udc80-\udcff]")


@dataclass(frozen=True)
class _Line:
    """A line near the top of a file, under one separator."""

    index: int
    start: int
    end: int
    separator: str
    fields: list[str]

    @property
    def names(self) -> list[str]:
        return [field.strip() for field in self.fields]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.names))


@dataclass(frozen=True)
class DelimitedFile:
    file: TextFile
    syntax: Delimited
    request: Request

    @property
    def size(self) -> int:
        return self.file.size

    def splits(self, split_bytes: int, spellings: Spellings) -> list[TextSplit]:
        names = spellings.apply(self.syntax.names)
        for name in self.request.required(self.file.url):
            if name not in names:
                raise missing_field(self.file.url, name, names)
        # A field that --names leaves empty is one that the user does not want.
        readable = (position for position, name in enumerate(names) if name or self.syntax.header)
        taken = tuple(position for position in readable if self.request.takes(names[position]))
        require_distinct(self.file.url, filter(None, (names[position] for position in taken)))
        return replace(self.file, syntax=replace(self.syntax, names=names, taken=taken)).splits(split_bytes)


def probe_delimited(file: Entry, file_format: str | None, request: Request) -> DelimitedFile | None:
    reading = request.reading
    encoding = "bytes" if file_format == "importtsv" else reading.encoding
    top = read_top(file.url, encoding, reading.skip_lines)
    prober = _Prober(file.url, top, file_format, request)
    header: _Line | None = None
    if file_format == "lines":
        separator, names = "", ["line"]
    elif file_format == "importtsv" and reading.names:
        separator, names = reading.separator or "\t", list(reading.names)
    elif reading.names:
        separator, header = prober.under_names(reading.names)
        names = list(reading.names)
    elif header := prober.find_header():
        separator, names = header.separator, header.names
    elif top.offset + len(top.text) == file.size or not top.text.strip():
        return None
    else:
        raise InputError(f"{file.url}: has no header row in its first {MAX_TITLE_LINES} lines")
    header_line = top.text[header.start : header.end] if header else b""
    above = top.text[: header.end] if header else b""
    syntax = Delimited(
        separator=separator,
        padded=header is not None and prober.is_padded(header),
        newline=top.newline,
        style=prober.style(separator),
        names=tuple(names),
        taken=(),
        null_markers=tuple(marker.encode(errors="surrogateescape") for marker in reading.null_markers),
        header=header_line.rstrip(b"\r\n") if len(names) > 1 else b"",
        binary=encoding == "bytes",
    )
    text_file = TextFile(
        url=file.url,
        stored_size=file.size,
        encoding=encoding,
        syntax=syntax,
        partition=request.partition(file.url),
        body=top.offset + len(above),
        lines_above=reading.skip_lines + above.count(top.newline),
        preamble=top.skipped + header_line,
    )
    return DelimitedFile(text_file, syntax, request)


class _Prober:
    def __init__(self, url: str, top: Top, file_format: str | None, request: Request) -> None:
        self._url = url
        self._top = top
        self._format = file_format
        self._reading = request.reading
        self._required = request.required(url)
        usual = "," if file_format == "csv" else "\t"
        stated = request.reading.separator
        self._separators = [stated] if stated else list(dict.fromkeys([usual, *_SEPARATORS]))

    def style(self, separator: str) -> str:
        if self._format == "importtsv":
            return "importtsv"
        if not separator or self._reading.quoting is False:
            return "unquoted"
        if self._reading.quoting or self._format == "csv" or separator.strip() in (",", ";"):
            return "quoted"
        return "presumed_unquoted"

    def under_names(self, names: Sequence[str]) -> tuple[str, _Line | None]:
        """The separator, and the first line if it only repeats the names."""
        for readings in self._lines():
            line = next((line for line in readings if len(line.fields) == len(names)), readings[0])
            if len(readings[0].fields) > 1 or len(names) == 1:
                line = readings[0]
            repeats = len(names) > 1 and list(map(fold, line.fields)) == list(map(fold, names))
            return line.separator, line if repeats else None
        return self._separators[0], None

    def find_header(self) -> _Line | None:
        """None if there are only blank lines."""
        wanted = set(map(fold, self._required))
        above: list[list[_Line]] = []
        for readings in self._lines():
            fitting = [line for line in readings if wanted <= set(map(fold, line.fields))]
            if fitting:
                header = next((line for line in fitting if len(line.fields) > 1), fitting[0])
                self._check(header, [line for lines in above for line in lines])
                return header
            above.append(readings)
        if not above:
            return None
        raise self._no_header([line for lines in above for line in lines])

    def is_padded(self, header: _Line) -> bool:
        """Whether the header and the first row have a space between each separator and a bare field."""
        if " " in header.separator or self._reading.names:
            return False

        def bare_starts(start: int, end: int) -> set[bytes]:
            line = re.sub(rb'"[^"]*"', b"", self._top.text[start:end]).rstrip(b"\r\n")
            return {field[:1] for field in line.split(header.separator.encode())[1:] if field}

        row = self._split(0, header.end, header.separator)
        return bare_starts(header.start, header.end) == {b" "} >= bare_starts(row.start, row.end)

    def _lines(self) -> Iterator[list[_Line]]:
        """Each line that is not blank, as each separator would have it."""
        start = 0
        for index in range(MAX_TITLE_LINES + 1):
            readings = [self._split(index, start, separator) for separator in self._separators]
            if all(line.filled for line in readings):
                yield readings
            start = self._line_end(start)
            if start == len(self._top.text):
                return

    def _line_end(self, start: int) -> int:
        return self._top.text.find(self._top.newline, start) + 1 or len(self._top.text)

    def _split(self, index: int, start: int, separator: str) -> _Line:
        text, end = self._top.text, self._line_end(start)
        quoted = self.style(separator) == "quoted" and b'"' in text[start:end]
        if quoted and (
            record := _native.first_record(text[start:], separator, self._top.newline, MAX_FIELDS)
        ):
            fields, end = record[0], start + record[1]
        else:
            fields = text[start:end].rstrip(b"\r\n").split(separator.encode(), MAX_FIELDS)
        if len(fields) > MAX_FIELDS:
            raise InputError(f"{self._place(index)}: has more fields than the limit of {MAX_FIELDS}")
        return _Line(
            index, start, end, separator, [field.decode(errors="surrogateescape") for field in fields]
        )

    def _place(self, index: int) -> str:
        return f"{self._url}, line {self._reading.skip_lines + index + 1}"

    def _check(self, header: _Line, above: Sequence[_Line]) -> None:
        self._check_readable(header)
        for line in above:
            if line.separator == header.separator and line.filled >= header.filled > 1:
                skip = self._reading.skip_lines + header.index
                raise InputError(
                    f"{self._place(line.index)}: looks like a row, but stands above the header on line "
                    f"{skip + 1}; use --skip-lines {skip} to ignore it, or --names if the file has no header"
                )

    def _check_readable(self, header: _Line) -> None:
        if _UNDECODED.search("".join(header.fields)):
            encoding = self._reading.encoding.replace("bytes", "utf-8").upper()
            raise InputError(
                f"{self._place(header.index)}: is not {encoding} "
                "text; state the file's --encoding (such as cp1252) or its --format"
            )
        wrapped = any(len(name) > 1 and name[0] == name[-1] == '"' for name in header.names)
        if wrapped and self.style(header.separator) == "presumed_unquoted":
            raise InputError(
                f"{self._place(header.index)}: has fields wrapped in quotes; "
                "use --quoting to remove them, or --no-quoting to keep them"
            )

    def _no_header(self, lines: Sequence[_Line]) -> InputError:
        """Explains by the line that comes nearest to being the header."""
        wanted = set(map(fold, self._required))

        def nearness(line: _Line) -> tuple[int, bool, int]:
            found = len(wanted.intersection(fold(name.strip('"')) for name in line.names))
            near = line.index < 10 and any(did_you_mean(name, line.names[:1000]) for name in self._required)
            return found, near and line.filled > 1, -line.index * MAX_FIELDS + line.filled

        line = max(lines, key=nearness)
        self._check_readable(line)
        missing = next(name for name in self._required if fold(name) not in map(fold, line.names))
        if line.names[0].startswith("{"):
            advice = "; for JSON Lines use --format jsonl"
        elif len(line.names) == 1:
            advice = "; check --separator, or use --names if it has no header row"
        else:
            advice = "; use --names if it has no header row"
        return missing_field(self._url, missing, line.names, advice)
