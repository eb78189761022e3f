"""Tables, families, regions and cells as plain values. Nothing here touches the network."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from raybulk.errors import UsageError

LATEST_TIMESTAMP = 2**63 - 1
ALL_VERSIONS = 2**31 - 1
FOREVER = 2**31 - 1  # the TTL of a family whose cells never expire

_TABLE_NAME = re.compile(r"(?:(\w+):)?(\w[\w.-]*)")
_COPROCESSOR_KEY = re.compile(r"coprocessor\$\d+", re.IGNORECASE)


@dataclass(frozen=True, order=True)
class TableName:
    namespace: str
    qualifier: str

    @classmethod
    def parse(cls, text: str) -> TableName:
        match = _TABLE_NAME.fullmatch(text)
        if not match:
            raise UsageError(
                f"{text!r} is not an HBase table name: use [namespace:]table, in letters, digits and _ . -"
            )
        return cls(match[1] or "default", match[2])

    def __str__(self) -> str:
        return self.qualifier if self.namespace == "default" else f"{self.namespace}:{self.qualifier}"


@dataclass(frozen=True)
class Family:
    """A column family. `attributes` has HBase's own keys, such as `{"COMPRESSION": "SNAPPY"}`."""

    name: str
    attributes: Mapping[str, str] = field(default_factory=dict)
    configuration: Mapping[str, str] = field(default_factory=dict)

    def setting(self, key: str) -> str | None:
        """The server reads a setting from either map, and an attribute wins."""
        return self.attributes.get(key, self.configuration.get(key))

    @property
    def compression(self) -> str:
        return self.attributes.get("COMPRESSION", "NONE").upper()

    @property
    def encoding(self) -> str:
        return self.attributes.get("DATA_BLOCK_ENCODING", "NONE").upper()

    @property
    def bloom(self) -> str:
        return self.attributes.get("BLOOMFILTER", "ROW").upper()

    @property
    def bloom_prefix_length(self) -> int | None:
        length = self.setting("RowPrefixBloomFilter.prefix_length")
        return None if length is None else int(length)

    @property
    def block_size(self) -> int:
        return int(self.attributes.get("BLOCKSIZE", 65536))

    @property
    def versions(self) -> int:
        return int(self.attributes.get("VERSIONS", 1))

    @property
    def min_versions(self) -> int:
        return int(self.attributes.get("MIN_VERSIONS", 0))

    @property
    def ttl_seconds(self) -> int | None:
        ttl = int(self.attributes.get("TTL", FOREVER))
        return None if ttl in (FOREVER, -1) else ttl

    @property
    def is_replicated(self) -> bool:
        return self.attributes.get("REPLICATION_SCOPE", "0") != "0"

    @property
    def is_encrypted(self) -> bool:
        return bool(self.attributes.get("ENCRYPTION"))

    @property
    def is_mob(self) -> bool:
        return self.attributes.get("IS_MOB", "").lower() == "true"


@dataclass(frozen=True)
class Table:
    """A table's descriptor."""

    name: TableName
    families: Mapping[str, Family]
    attributes: Mapping[str, str] = field(default_factory=dict)
    configuration: Mapping[str, str] = field(default_factory=dict)

    def setting(self, key: str) -> str | None:
        return self.attributes.get(key, self.configuration.get(key))

    @property
    def coprocessors(self) -> list[str]:
        """Class names. Each is stored as `jar|class|priority|arguments`."""
        specs = (spec for key, spec in self.attributes.items() if _COPROCESSOR_KEY.fullmatch(key))
        return [spec.split("|")[1 if "|" in spec else 0].strip() for spec in specs]


class Server(NamedTuple):
    host: str
    port: int
    start_code: int = 0  # tells one life of a server from the next

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Region:
    """The rows from `start_key` up to, but not including, `end_key`. An empty key is an open end."""

    table: TableName
    name: bytes
    start_key: bytes
    end_key: bytes
    server: Server | None  # None until the region has first opened

    @property
    def encoded_name(self) -> str:
        """The hash at the end of the name, which is also the name of the region's folder."""
        return self.name[-33:-1].decode()

    def contains(self, row: bytes) -> bool:
        return self.start_key <= row and (not self.end_key or row < self.end_key)


@dataclass(frozen=True)
class RegionLoad:
    """What a region's server reports of it. Counts are over all of the region's families."""

    stores: int
    store_files: int
    store_file_megabytes: int
    locality: float  # the share of its bytes on the server's own DataNode


class CellType(IntEnum):
    PUT = 4
    DELETE = 8
    DELETE_FAMILY_VERSION = 10
    DELETE_COLUMN = 12
    DELETE_FAMILY = 14


class Cell(NamedTuple):
    row: bytes
    family: bytes
    qualifier: bytes
    timestamp: int
    type: CellType
    value: bytes
    tags: bytes = b""  # files carry them; scans strip them


@dataclass(frozen=True)
class Selection:
    """Which cells of a row a Get or a scan returns."""

    columns: Mapping[bytes, Sequence[bytes]] = field(default_factory=dict)  # no qualifiers: the whole family
    versions: int = 1
    time_range: tuple[int, int] | None = None  # the end is left out
