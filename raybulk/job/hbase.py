"""Settings for HBase's tables and files."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ByteSize, Field, field_validator, model_validator

from raybulk.job.base import Settings
from raybulk.job.cells import Duration

ALL_FAMILIES = "*"
_LONGEST_ROW = 32767


def _lowercase(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _comma_separated(value: Any) -> Any:
    items = [value] if isinstance(value, str) else value
    if isinstance(items, list | tuple) and len(items) == 1 and isinstance(items[0], str):
        return items[0].split(",")
    return items


def unescape(key: str) -> bytes:
    r"""Reads HBase's \xNN notation."""
    return re.sub(rb"\\x([0-9A-Fa-f]{2})", lambda match: bytes.fromhex(match[1].decode()), key.encode())


_AnyCase = BeforeValidator(_lowercase)
Compression = Annotated[Literal["none", "snappy", "gz", "lz4", "zstd", "zstd_framed"] | None, _AnyCase]
SkippableCheck = Literal["ttl", "width", "replication", "grants"]


class FamilyOptions(Settings):
    compression: Compression = Field(None, description="The codec of blocks.")
    encoding: Annotated[Literal["none", "prefix", "diff", "fast_diff", "row_index_v1"] | None, _AnyCase] = (
        Field(None, description="The data block encoding.")
    )
    bloom: Annotated[Literal["none", "row", "rowcol", "rowprefix_fixed_length"] | None, _AnyCase] = Field(
        None, description="The bloom filter."
    )
    bloom_prefix_length: int | None = Field(
        None, ge=1, le=_LONGEST_ROW, description="The bytes of a row that a prefix bloom filter takes."
    )
    block_size: ByteSize | None = Field(None, ge=1024, le=16 << 20, description="The size of a block.")
    versions: int | None = Field(None, ge=1, lt=2**31, description="The versions that a new family keeps.")
    ttl: Duration = Field(None, description="How long a new family's cells live, such as 30d.")


class HBase(Settings):
    like: str | None = Field(None, description="A table whose families, settings and regions to copy.")
    regions: int | None = Field(
        None, ge=1, le=100_000, description="How many regions a new table gets. Default: by the data's size."
    )
    splits: Annotated[tuple[str, ...], BeforeValidator(_comma_separated)] = Field(
        (), description=r"The first keys of a new table's regions, separated by commas; \xNN is a byte."
    )
    families: dict[str, FamilyOptions] = Field(
        {},
        description="Options of new families, or of the files for existing ones, as FAMILY.OPTION=VALUE: "
        "compression, encoding, bloom, bloom_prefix_length, block_size, versions, ttl. * is every family.",
    )
    compression: Compression = Field(
        None, description="The codec of every family that states none. Default: the family's own."
    )
    file_size: ByteSize = Field(
        ByteSize(2 << 30), ge=1024, description="The size at which a file ends and the next begins."
    )
    exclude_from_compaction: bool = Field(False, description="Keep the files out of minor compactions.")
    skip_checks: Annotated[tuple[SkippableCheck, ...], BeforeValidator(_comma_separated)] = Field(
        (), description="Checks that should not stop the load: ttl, width, replication or grants."
    )
    file_check: Literal["full", "checksums", "trailer"] | None = Field(
        None,
        description="How much of each file to check before loading. Default: another tool's files in full, "
        "and the checksums of our own unless they were just checked.",
    )
    recut: bool = Field(True, description="Cut a file that spans regions into pieces, instead of stopping.")
    max_store_files: int | None = Field(
        None, ge=2, description="The most files to leave in a store. Default: one less than stalls writes."
    )
    compaction_wait: Duration = Field("30m", description="How long to wait for room in a full store.")
    durability: Annotated[Literal["default", "skip_wal", "async_wal", "sync_wal", "fsync_wal"], _AnyCase] = (
        Field(
            "default", description="How direct writes reach the write-ahead log. Default: as the table says."
        )
    )
    replace: bool = Field(False, description="Replace all that the table holds, and keep a snapshot of it.")
    max_shrink: float = Field(
        0.5, ge=0, le=1, description="The share of its rows that a replaced table may lose, such as 10%."
    )

    @field_validator("splits", mode="before")
    @classmethod
    def _bytes_as_text(cls, splits: Any) -> Any:
        if not isinstance(splits, list | tuple):
            return splits
        return [
            "".join(rf"\x{byte:02X}" for byte in key) if isinstance(key, bytes) else key for key in splits
        ]

    @field_validator("splits")
    @classmethod
    def _check_splits(cls, splits: tuple[str, ...]) -> tuple[str, ...]:
        keys = sorted(map(unescape, splits))
        if not all(0 < len(key) <= _LONGEST_ROW for key in keys):
            raise ValueError(f"a split key has 1 to {_LONGEST_ROW} bytes")
        if any(left == right for left, right in pairwise(keys)):
            raise ValueError("a split key is given twice")
        return splits

    @field_validator("families", mode="before")
    @classmethod
    def _from_flags(cls, given: Any) -> Any:
        if not isinstance(given, str | list | tuple):
            return given
        families: dict[str, dict[str, str]] = {}
        for item in [given] if isinstance(given, str) else given:
            match = re.fullmatch(r"(.+)\.(\w+)=(.*)", str(item))
            if not match:
                raise ValueError(f"{item!r} is not FAMILY.OPTION=VALUE, such as d.compression=snappy")
            families.setdefault(match[1], {})[match[2]] = match[3]
        return families

    @field_validator("max_shrink", mode="before")
    @classmethod
    def _from_percent(cls, share: Any) -> Any:
        return float(share[:-1]) / 100 if isinstance(share, str) and share.endswith("%") else share

    @model_validator(mode="after")
    def _check_regions(self) -> Self:
        if self.regions and self.splits:
            raise ValueError("give regions or splits, not both")
        return self

    def family_options(self, family: str) -> FamilyOptions:
        """What is stated for the family, over what is stated for all."""
        stated: dict[str, Any] = {"compression": self.compression}
        for name in (ALL_FAMILIES, family):
            if name in self.families:
                stated |= self.families[name].model_dump(exclude_none=True)
        return FamilyOptions(**stated)
