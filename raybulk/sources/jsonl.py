"""Plans JSON Lines files, which have no header to check the job's fields against."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from raybulk import _native
from raybulk.errors import InputError, did_you_mean
from raybulk.sources.fields import Spellings, missing_field
from raybulk.sources.parts import Part
from raybulk.sources.request import Request
from raybulk.sources.text import JsonLines, TextFile, TextSplit
from raybulk.sources.top import read_top
from raybulk.storage import Entry

_SEARCHED_BYTES = 64 << 20


@dataclass(frozen=True)
class JsonFile:
    file: TextFile
    required: list[str]

    @property
    def size(self) -> int:
        return self.file.size

    def splits(self, split_bytes: int, spellings: Spellings) -> list[TextSplit]:
        return self.file.splits(split_bytes)


def probe_json(file: Entry, request: Request) -> JsonFile:
    reading, required = request.reading, request.required(file.url)
    top = read_top(file.url, reading.encoding, reading.skip_lines)
    if top.text.lstrip().startswith(b"["):
        raise InputError(f"{file.url}: is a JSON array; JSON Lines has one object on each line (jq -c '.[]')")
    text_file = TextFile(
        url=file.url,
        stored_size=file.size,
        encoding=reading.encoding,
        syntax=JsonLines(tuple(required), request.others or not request.named, top.newline),
        partition=request.partition(file.url),
        body=top.offset,
        lines_above=reading.skip_lines,
        preamble=top.skipped,
    )
    return JsonFile(text_file, required)


def check_json_fields(files: Sequence[JsonFile]) -> None:
    """Reads until each named field has been met, since a mistyped one would load as nulls.

    A field may be rare, so in a large input one that is not met soon is refused only if it looks mistyped.
    """
    missing = dict.fromkeys(name for file in files for name in file.required)
    met: dict[str, None] = {}
    searched = 0
    for file in files:
        if not missing:
            return
        # Asking for `path.` opens the objects on the way to `path`, and leaves out the keys that are absent.
        paths = tuple(name.rpartition(".")[0] + "." for name in missing)
        syntax = JsonLines(paths, others=True, newline=file.file.syntax.newline)
        for batch in TextSplit(replace(file.file, syntax=syntax, partition=()), Part(0, 1)).read():
            names = [name for name in _native.field_names(batch.data) if name not in syntax.named]
            met.update(dict.fromkeys(names))
            opened = {name[:at] for name in names for at, letter in enumerate(name) if letter == "."}
            missing = {name: None for name in missing if name not in met and name not in opened}
            searched += batch.chunk.consumed
            if not missing or searched > _SEARCHED_BYTES:
                break
        if searched > _SEARCHED_BYTES:
            unnamed = [name for name in met if name not in file.required]
            missing = {name: None for name in missing if did_you_mean(name, unnamed)}
            break
    # With no field met, every row is bad, and the first one's own message says more.
    if missing and met:
        raise missing_field(files[0].file.url, next(iter(missing)), list(met))
