"""Hadoop SequenceFiles, split at their sync markers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from raybulk import _native
from raybulk.errors import InputError
from raybulk.sources.fields import missing_field
from raybulk.sources.parts import Part, RecordTooLongError, parse_chunks
from raybulk.sources.records import StoredBatch
from raybulk.sources.sequence_header import EXPORT_CLASSES, MAX_HEADER, SequenceHeader, read_header
from raybulk.sources.streams import TYPICAL_COMPRESSION, read_stored

if TYPE_CHECKING:
    from raybulk.sources.fields import Spellings
    from raybulk.sources.listing import Partition
    from raybulk.sources.request import Request
    from raybulk.storage import Entry

_SIMPLE = ("Null", "Bytes", "Boolean", "Byte", "Short", "Int", "Long", "VInt", "VLong", "Float", "Double")
_WRITABLES = {
    "org.apache.hadoop.io.Text": "text",
    EXPORT_CLASSES[0]: "bytes",
    **{f"org.apache.hadoop.io.{name}Writable": name.lower() for name in _SIMPLE},
    **{
        f"org.apache.hadoop.hive.serde2.io.{name}Writable": name.lower()
        for name in ("Byte", "Short", "Double")
    },
}
_ESCAPE = b"\xff" * 4
_LOOK = 128 << 10


@dataclass(frozen=True)
class SequenceFile:
    url: str
    stored_size: int
    header: SequenceHeader
    body: int
    writables: tuple[str, str] | None  # None for an HBase export
    partition: Partition

    @property
    def size(self) -> int:
        return self.stored_size * (TYPICAL_COMPRESSION if self.header.codec_class else 1)

    def splits(self, split_bytes: int, spellings: Spellings) -> list[SequenceSplit]:
        return [SequenceSplit(self, part) for part in Part.all(self.size, split_bytes)]

    def parse(self, data: bytes, last: bool) -> _native.SequenceChunk:
        try:
            return _native.SequenceParser(*self.header.layout, self.writables).parse(data, last)
        except ValueError as error:
            raise InputError(f"{self.url}: {error}") from None


@dataclass(frozen=True)
class SequenceSplit:
    file: SequenceFile
    part: Part

    @property
    def name(self) -> str:
        return self.file.url

    @property
    def size(self) -> int:
        return self.file.size // self.part.count

    def read(self) -> Iterator[StoredBatch]:
        file, limit = self.file, _native.SequenceParser.MAX_UNIT
        bounds = self.part.bounds(file.body, file.stored_size, self._first_marker)
        if bounds is None:
            return
        # Counting the records of earlier parts would mean reading them.
        unit = (f"from byte {bounds[0]}, " if self.part.index else "") + (
            "record" if file.writables else "cell"
        )
        rows = 0
        try:
            for _, chunk in parse_chunks(read_stored(file.url, *bounds), file.parse, limit):
                data = _native.with_constants(chunk.data, file.partition)
                yield StoredBatch(data, chunk.data, file.url, unit, rows)
                rows += data.num_rows
        except RecordTooLongError:
            raise InputError(f"{file.url}: has a block larger than the limit of {limit >> 20} MiB") from None

    def _first_marker(self, start: int, limit: int) -> int | None:
        marker, seen = _ESCAPE + self.file.header.marker, b""
        end = min(limit + len(marker) - 1, self.file.stored_size)
        for chunk in read_stored(self.file.url, start, end, _LOOK):
            seen = seen[1 - len(marker) :] + chunk
            start += len(chunk)
            if (at := seen.find(marker)) >= 0:
                return start - len(seen) + at
        return None


def probe_sequence(entry: Entry, request: Request) -> SequenceFile:
    start = b"".join(read_stored(entry.url, 0, min(entry.size, MAX_HEADER)))
    header, body = read_header(entry.url, start)
    writables = None
    if header.classes != EXPORT_CLASSES:
        key, value = (_writable(entry.url, name, request.reading.encoding) for name in header.classes)
        writables = key, value
    file = SequenceFile(entry.url, entry.size, header, body, writables, request.partition(entry.url))
    fields = _native.field_names(file.parse(start[body : body + _LOOK], last=False).data)
    for name in request.required(entry.url):
        if name not in fields:
            advice = "" if writables else "; it is an HBase export, for --cell-records"
            raise missing_field(entry.url, name, fields, advice)
    return file


def _writable(url: str, java_class: str, encoding: str) -> str:
    kind = _WRITABLES.get(java_class, "raw")
    if kind not in ("text", "raw"):
        return kind
    if encoding == "bytes":
        return "rawtext" if kind == "text" else kind
    if kind == "raw":
        raise InputError(
            f"{url}: holds {java_class[:200]!a}, which is not a common Writable; "
            "use --encoding bytes to get it as it was serialized, and decode it in a map hook"
        )
    if encoding != "utf-8":
        raise InputError(f"{url}: a SequenceFile's Text is read as utf-8 or as bytes, not as {encoding}")
    return kind
