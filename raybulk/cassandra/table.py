"""A table's columns and options, from a cluster or from its CREATE statement."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from raybulk.cassandra.cql import MARSHAL, CqlType, UserTypes, java_class, quote
from raybulk.errors import UsageError

PARTITIONERS = {
    "murmur3": "org.apache.cassandra.dht.Murmur3Partitioner",
    "random": "org.apache.cassandra.dht.RandomPartitioner",
}


@dataclass(frozen=True)
class Column:
    name: str
    type: CqlType
    descending: bool = False


@dataclass(frozen=True)
class Table:
    keyspace: str | None
    name: str
    partitioner: str
    key: tuple[Column, ...]
    clustering: tuple[Column, ...]
    statics: tuple[Column, ...]
    regulars: tuple[Column, ...]
    user_types: UserTypes
    options: Mapping[str, Any]  # as CQL names them

    def __str__(self) -> str:
        return self.folder.replace("/", ".")

    @property
    def quoted(self) -> str:
        return f"{quote(str(self.keyspace))}.{quote(self.name)}"

    @property
    def folder(self) -> str:
        """Where sstableloader expects the table's files."""
        return f"{self.keyspace}/{self.name}" if self.keyspace else self.name

    @property
    def columns(self) -> dict[str, Column]:
        every = (*self.key, *self.clustering, *self.statics, *self.regulars)
        return {column.name: column for column in every}

    def classes(self) -> dict[str, Any]:
        """As native/sstable's `Classes`. Raises UsageError for a type that cannot be loaded."""
        key = [self._class(column) for column in self.key]
        return {
            "partitioner": self.partitioner,
            "key": key[0] if len(key) == 1 else f"{MARSHAL}CompositeType({','.join(key)})",
            "clustering": [self._class(column) for column in self.clustering],
            "statics": [(column.name, self._class(column)) for column in self.statics],
            "regulars": [(column.name, self._class(column)) for column in self.regulars],
        }

    def file_options(self) -> dict[str, Any]:
        leveled = "Leveled" in str(self.options.get("compaction"))
        try:
            chunk = int(dict(self.options.get("compression") or {}).get("chunk_length_in_kb", 16))
            interval = int(self.options.get("min_index_interval", 128))
            chance = float(self.options.get("bloom_filter_fp_chance", 0.1 if leveled else 0.01))
            if chunk.bit_count() != 1 or not (
                0 < chunk <= 2**16 and 0 < interval < 2**31 and 0 < chance <= 1
            ):
                raise ValueError
        except (TypeError, ValueError):
            raise UsageError(
                f"{self}: chunk_length_in_kb, min_index_interval or bloom_filter_fp_chance is out of range"
            ) from None
        return {"chunk_size": chunk * 1024, "index_interval": interval, "filter_chance": chance}

    def _class(self, column: Column) -> str:
        try:
            spelled = java_class(column.type, self.keyspace, self.user_types)
        except UsageError as error:
            raise UsageError(f"column {column.name!r} of {self}: {error}") from None
        return f"{MARSHAL}ReversedType({spelled})" if column.descending else spelled
