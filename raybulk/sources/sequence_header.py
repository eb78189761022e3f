"""The header of a Hadoop SequenceFile.

"SEQ" 6 | key class | value class | is compressed | has blocks | [codec class] | metadata | sync marker
"""

from __future__ import annotations

from dataclasses import dataclass
from io import BytesIO

from raybulk.errors import InputError

MAX_HEADER = 1 << 20
EXPORT_CLASSES = (
    "org.apache.hadoop.hbase.io.ImmutableBytesWritable",
    "org.apache.hadoop.hbase.client.Result",
)
CODECS = {
    f"org.apache.hadoop.io.compress.{name}Codec": codec
    for name, codec in {
        "Default": "zlib",
        "Deflate": "zlib",
        "Gzip": "gzip",
        "BZip2": "bzip2",
        "ZStandard": "zstd",
        "Snappy": "snappy",
        "Lz4": "lz4",
    }.items()
}
_MAGIC = b"SEQ"
_VERSION = 6


@dataclass(frozen=True)
class SequenceHeader:
    classes: tuple[str, str]
    codec_class: str | None
    blocks: bool
    marker: bytes

    @property
    def layout(self) -> tuple[bytes, str | None, bool]:
        """What the native reader and writer take."""
        return self.marker, CODECS[self.codec_class] if self.codec_class else None, self.blocks

    def to_bytes(self) -> bytes:
        """For class names under 128 bytes, whose length takes one."""
        names = (*self.classes, self.codec_class)
        key, value, codec = (bytes([len(name)]) + name.encode() if name else b"" for name in names)
        flags = bytes([bool(codec), self.blocks])
        return _MAGIC + bytes([_VERSION]) + key + value + flags + codec + bytes(4) + self.marker


def read_header(url: str, start: bytes) -> tuple[SequenceHeader, int]:
    """The header and its length, from the first bytes of a file."""
    stream = BytesIO(start)

    def take(length: int) -> bytes:
        if length > len(start) - stream.tell():
            raise InputError(f"{url}: the SequenceFile's header is truncated or corrupt")
        return stream.read(length)

    def text() -> str:
        [first] = take(1)
        return take(first if first < 0x80 else int.from_bytes(take((0x90 - first) % 0x100))).decode("latin-1")

    if not start.startswith(_MAGIC):
        raise InputError(f"{url}: is not a SequenceFile")
    if (version := take(4)[-1]) != _VERSION:
        raise InputError(
            f"{url}: is a SequenceFile of version {version}; only version {_VERSION} can be read"
        )
    classes = text(), text()
    compressed, blocks = take(2)
    codec_class = text() if compressed else None
    for _ in range(2 * int.from_bytes(take(4))):
        text()
    header = SequenceHeader(classes, codec_class, bool(blocks), take(16))
    if codec_class is not None and codec_class not in CODECS:
        known = ", ".join(dict.fromkeys(CODECS.values()))
        raise InputError(f"{url}: is compressed with {codec_class[:100]!a}, which is none of {known}")
    return header, stream.tell()
