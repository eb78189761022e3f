"""A file's bytes, decompressed, and turned into UTF-8 where another encoding is stated."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from raybulk.errors import InputError
from raybulk.storage import storage_for

# A batch made from this much text stays in the processor's cache while it is encoded.
CHUNK = 1 << 20
TYPICAL_COMPRESSION = 4

# Arrow's gzip codec also reads zlib, which is what Hadoop's DefaultCodec writes.
_CODECS = {"gz": "gzip", "deflate": "gzip", "bz2": "bz2", "zst": "zstd", "zstd": "zstd", "snappy": "snappy"}
# Where any bytes are valid text, these would load as garbage.
_UNREADABLE = ("7z", "lz4", "lzo", "lzo_deflate", "tar", "tgz", "xls", "xlsx", "xz", "zip")
_MAX_SNAPPY_BLOCK = 64 << 20


@contextmanager
def read_errors(url: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{url}: cannot be read: {error.strerror or first_line(error)}") from error


def first_line(error: Exception) -> str:
    line = str(error).strip().partition("\n")[0][:300]
    return line if line.isprintable() else ascii(line)[1:-1]


def split_codec(name: str) -> tuple[str, str | None]:
    """A file's name without its compression suffix, and the codec that the suffix stands for."""
    stem, _, suffix = name.rpartition(".")
    codec = _CODECS.get(suffix.lower()) if stem else None
    return (stem, codec) if codec else (name, None)


def require_text(url: str) -> None:
    _, dot, suffix = split_codec(url)[0].rpartition(".")
    if dot and suffix.lower() in _UNREADABLE:
        raise InputError(
            f"{url}: a .{suffix} file cannot be read; give text, plain or as .{', .'.join(_CODECS)}"
        )


def is_transcoded(encoding: str) -> bool:
    return encoding not in ("utf-8", "bytes")


def is_seekable(url: str, encoding: str) -> bool:
    """Whether an offset in the text is the same offset in the file."""
    return split_codec(url)[1] is None and not is_transcoded(encoding)


def read_stored(url: str, start: int, end: int | None, size: int = CHUNK) -> Iterator[bytes]:
    """The file's own bytes, in pieces that are never empty."""
    with read_errors(url), storage_for(url).open(url) as file:
        file.seek(start)
        while chunk := file.read(size if end is None else min(size, end - start)):
            start += len(chunk)
            yield chunk
        if end is not None and start < end:
            raise InputError(f"{url}: the file became shorter while it was being read")


def read_chunks(
    url: str, encoding: str, start: int = 0, end: int | None = None, size: int = CHUNK
) -> Iterator[bytes]:
    """The text from offset `start`, in pieces that are never empty. `end` is for seekable files only."""
    if is_seekable(url, encoding):
        yield from read_stored(url, start, end, size)
        return
    with read_errors(url), storage_for(url).open(url) as file:
        chunks = _decompressed(file, split_codec(url)[1], size)
        for chunk in _as_utf8(chunks, url, encoding) if is_transcoded(encoding) else chunks:
            if start < len(chunk):
                yield chunk[start:]
            start = max(0, start - len(chunk))


def as_written(text: bytes, encoding: str) -> str:
    """Undoes transcoding. Encode the result with `surrogateescape` to get the file's own bytes."""
    return text.decode("utf-8", "surrogatepass" if is_transcoded(encoding) else "surrogateescape")


def _as_utf8(chunks: Iterator[bytes], url: str, encoding: str) -> Iterator[bytes]:
    # A byte that the encoding lacks comes out as invalid UTF-8, so only its own row is bad.
    try:
        for text in codecs.iterdecode(chunks, encoding, "surrogateescape"):
            yield text.encode("utf-8", "surrogatepass")
    except UnicodeError as error:
        raise InputError(f"{url}: is not {encoding} text, as --encoding says: {first_line(error)}") from None


def _decompressed(file: BinaryIO, codec: str | None, size: int) -> Iterator[bytes]:
    if codec == "snappy":
        return _hadoop_snappy(file)
    if codec:
        import pyarrow as pa

        file = pa.CompressedInputStream(file, codec)
    return iter(lambda: file.read(size), b"")


def _hadoop_snappy(file: BinaryIO) -> Iterator[bytes]:
    """Each block is its length, then one or more raw Snappy pieces, each after its own length."""
    import snappy

    def length(prefix: bytes) -> int:
        value = int.from_bytes(prefix)
        if len(prefix) < 4 or value > _MAX_SNAPPY_BLOCK:
            raise OSError("truncated, or not Snappy in Hadoop's framing")
        return value

    while prefix := file.read(4):
        remaining = length(prefix)
        while remaining:
            piece = file.read(length(file.read(4)))
            try:
                if not 0 < _stated_length(piece) <= remaining:
                    raise snappy.UncompressError
                text: bytes = snappy.uncompress(piece)
            except snappy.UncompressError:
                raise OSError("a Snappy block is truncated or corrupt") from None
            remaining -= len(text)
            yield text


def _stated_length(piece: bytes) -> int:
    length = 0
    for index, byte in enumerate(piece[:5]):
        length |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            break
    return length
