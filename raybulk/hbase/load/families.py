"""Between a family's attributes, the job's options and the options of a file."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from raybulk.errors import UsageError
from raybulk.hbase.model import Family
from raybulk.job.cells import duration_millis

if TYPE_CHECKING:
    from raybulk.hbase.client import Cluster
    from raybulk.job.hbase import FamilyOptions

ZSTD_FORMS = ("zstd", "zstd_framed")
_PREFIX_LENGTH = "RowPrefixBloomFilter.prefix_length"
_TABLES_ASKED = 20


def shows_server_settings(cluster: Cluster) -> bool:
    """Whether a setting that we do not find is one that the servers do not have."""
    return cluster.setting("hbase.rootdir") is not None


class Codecs:
    """What the servers can decompress. HBase has no call that tells."""

    def __init__(self, cluster: Cluster | None) -> None:
        self._cluster = cluster

    @cached_property
    def default(self) -> str:
        """Snappy where there is evidence for it. Every JVM has gzip."""
        cluster = self._cluster
        if cluster is None:
            return "none"
        # Hadoop's own Snappy needs no native library from 3.3.1, which these builds bring.
        if cluster.setting("hbase.io.compress.snappy.codec") or re.match(
            r"2\.([6-9]|\d\d)\..*hadoop3|[3-9]\.", cluster.version()
        ):
            return "snappy"
        tables = map(cluster.describe, cluster.list_tables()[:_TABLES_ASKED])
        in_use = any(family.compression == "SNAPPY" for table in tables for family in table.families.values())
        return "snappy" if in_use else "gz"

    @cached_property
    def zstd(self) -> str | None:
        """Which of the two forms that share this codec's number the servers read, if we can tell."""
        if self._cluster is None:
            return None
        if codec := self._cluster.setting("hbase.io.compress.zstd.codec"):
            return "zstd_framed" if ".hbase." in codec else "zstd"
        return "zstd" if shows_server_settings(self._cluster) else None

    def for_files(self, family: Family, stated: str | None) -> str:
        """A file need not have its family's codec, so one that we cannot write safely gives way."""
        codec = stated or family.compression.lower()
        if codec == "zstd":
            return self.zstd or stated or self.default
        return codec if codec in ("none", "snappy", "gz", "lz4", "zstd_framed") else self.default


def with_options(family: Family, options: FamilyOptions) -> Family:
    stated = {
        "COMPRESSION": options.compression and options.compression.removesuffix("_framed"),
        "DATA_BLOCK_ENCODING": options.encoding,
        "BLOOMFILTER": options.bloom,
        "BLOCKSIZE": options.block_size and int(options.block_size),
        "VERSIONS": options.versions,
        "TTL": options.ttl and -(-duration_millis(options.ttl) // 1000),
    }
    attributes = {**family.attributes, **{key: str(value).upper() for key, value in stated.items() if value}}
    prefix = {_PREFIX_LENGTH: str(options.bloom_prefix_length)} if options.bloom_prefix_length else {}
    family = replace(family, attributes=attributes, configuration={**family.configuration, **prefix})
    if family.bloom == "ROWPREFIX_FIXED_LENGTH" and not family.bloom_prefix_length:
        raise UsageError(f"the bloom filter of the family {family.name!r} needs a bloom_prefix_length")
    return family


def new_family(name: str, codec: str) -> Family:
    return Family(name, {"COMPRESSION": codec.removesuffix("_framed").upper(), "BLOOMFILTER": "ROW"})


def file_options(family: Family, codec: str) -> Mapping[str, Any]:
    return {
        "compression": codec,
        "encoding": family.encoding.lower(),
        "bloom": family.bloom.lower(),
        "bloom_prefix_length": family.bloom_prefix_length or 0,
        "block_size": family.block_size,
    }
