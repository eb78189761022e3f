"""The first lines of a text file."""

from codecs import BOM_UTF8
from dataclasses import dataclass

from raybulk.errors import InputError
from raybulk.sources.streams import read_chunks, require_text
from raybulk.sources.text import MAX_RECORD

_ENOUGH = 32 << 10


@dataclass(frozen=True)
class Top:
    text: bytes  # whole lines, after the byte-order mark and the lines to skip
    offset: int
    skipped: bytes
    newline: int


def read_top(url: str, encoding: str, skip_lines: int) -> Top:
    require_text(url)
    text, feeds, returns = bytearray(), 0, 0
    whole_file = False
    for chunk in read_chunks(url, encoding, size=_ENOUGH):
        text += chunk
        feeds += chunk.count(b"\n")
        returns += chunk.count(b"\r") if not feeds else 0
        if len(text) > MAX_RECORD and max(feeds, returns) <= skip_lines:
            raise InputError(f"{url}: has a line longer than the limit of {MAX_RECORD >> 20} MiB")
        if (len(text) >= _ENOUGH and (feeds or returns) > skip_lines + 1) or len(text) > MAX_RECORD:
            break
    else:
        whole_file = True
    # Old Macintosh files, which Excel still offers, end their lines with a carriage return alone.
    newline = ord("\r" if returns and not feeds else "\n")
    first = start = len(BOM_UTF8) if text.startswith(BOM_UTF8) else 0
    end = len(text) if whole_file else text.rfind(newline) + 1
    for _ in range(min(skip_lines, (feeds or returns) + 1)):
        start = text.find(newline, start) + 1 or end
    if encoding == "utf-8" and text.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(f"{url}: is not UTF-8; state its encoding with --encoding, such as utf-16")
    return Top(bytes(text[start:end]), start, bytes(text[first:start]), newline)
