"""Plans the reading of files: lists them, checks each one's fields, and cuts them into splits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from raybulk.sources.fields import Spellings
from raybulk.sources.header import probe_delimited
from raybulk.sources.jsonl import JsonFile, check_json_fields, probe_json
from raybulk.sources.listing import list_files
from raybulk.sources.request import ProbedFile, Request
from raybulk.sources.sequence import probe_sequence
from raybulk.sources.streams import read_errors, split_codec
from raybulk.storage import Entry, storage_for
from raybulk.threads import in_threads

if TYPE_CHECKING:
    from raybulk.job.reading import Reading
    from raybulk.sources.base import Split

_BY_EXTENSION = {
    "tsv": "tsv",
    "tab": "tsv",
    "csv": "csv",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "jsonl",
    "log": "lines",
    "parquet": "parquet",
    "orc": "orc",
    "seq": "sequencefile",
}
# Each goes past the format's magic word, which a header row could start with too.
_BY_START = {
    b"PAR1\x15": "parquet",
    b"ORC": "orc",
    **{b"SEQ" + bytes([version]): "sequencefile" for version in range(1, 7)},
}


@dataclass(frozen=True)
class FileInput:
    splits: list[Split]
    files: list[Entry]
    # Whether batches have only the fields that their rows happen to use. A field that a row lacks is then
    # null in one batch and absent from another, so nulls must not stand for anything.
    open_ended: bool
    resplit: Callable[[int], list[Split]]  # the same rows, in splits of another size


def plan_files(
    paths: Sequence[str],
    reading: Reading,
    named: Sequence[str],
    *,
    others: bool,
    split_bytes: Callable[[int], int],
) -> FileInput:
    """`named` must be in every file; `others` asks for the remaining fields too.

    `split_bytes` gives the wanted size of a split from the size of the whole input.
    """
    request = Request(reading, tuple(dict.fromkeys(named)), others)
    files = list_files(paths)
    found = in_threads(lambda file: _probe(file, request), [file for file in files if file.size])
    probed = [file for file in found if file is not None]
    json_files = [file for file in probed if isinstance(file, JsonFile)]
    check_json_fields(json_files)
    size = max(1, split_bytes(sum(file.size for file in probed)))
    spellings = Spellings(request.named)

    def split(size: int) -> list[Split]:
        return [split for file in probed for split in file.splits(size, spellings)]

    return FileInput(split(size), files, open_ended=bool(json_files) and others, resplit=split)


def _probe(file: Entry, request: Request) -> ProbedFile | None:
    """None for a file without rows."""
    match file_format := request.reading.format or _format_of(file):
        case "parquet" | "orc":
            from raybulk.sources.columnar import probe_columnar

            return probe_columnar(file, file_format, request)
        case "sequencefile":
            return probe_sequence(file, request)
        case "jsonl":
            return probe_json(file, request)
        case _:
            return probe_delimited(file, file_format, request)


def _format_of(file: Entry) -> str | None:
    """None for text whose header has to tell more."""
    stem = split_codec(file.name)[0]
    if "." in stem and (by_extension := _BY_EXTENSION.get(stem.rpartition(".")[2].lower())):
        return by_extension
    with read_errors(file.url), storage_for(file.url).open(file.url) as stream:
        start = stream.read(8)
        by_start = next((name for magic, name in _BY_START.items() if start.startswith(magic)), None)
        if by_start == "orc":
            stream.seek(max(0, file.size - 4))
            return by_start if stream.read(3) == b"ORC" else None
    return by_start
