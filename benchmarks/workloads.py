"""What is loaded: the rows, the files that hold them, and the table that takes them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks import rows as shapes

TIMESTAMP = 1_700_000_000_000


def _sixteenths(prefix: str = "") -> tuple[str, ...]:
    return tuple(f"{prefix}{digit:x}" for digit in range(1, 16))


@dataclass(frozen=True)
class Workload:
    name: str
    about: str
    shape: Callable[[shapes.Numbers, np.random.Generator], pa.Table] = shapes.reference
    rows: int = 10_000_000
    files: int = 10
    format: str = "tsv"  # also the files' extension
    splits: tuple[str, ...] = _sixteenths()
    extra_cuts: tuple[str, ...] = ()  # where an expert would cut a large region, for a peer that can
    compression: str = "snappy"
    encoding: str = "none"
    object_store_bytes: int | None = None
    own_settings: Mapping[str, Any] = field(default_factory=dict)  # a job that no peer here can run

    @property
    def schema(self) -> pa.Schema:
        """As it is read: in text, every field is a string."""
        typed = self.shape(np.arange(1, dtype=np.uint64), np.random.default_rng(0)).schema
        return pa.schema(dict.fromkeys(typed.names, pa.string())) if self.is_text else typed

    @property
    def is_text(self) -> bool:
        return self.format.startswith(("tsv", "csv"))

    @property
    def is_sparse(self) -> bool:
        return self.shape is shapes.wide

    @property
    def is_long_form(self) -> bool:
        return self.shape is shapes.long_form

    @property
    def columns(self) -> dict[str, str]:
        """Each field but the key, and its FAMILY:QUALIFIER."""
        if self.is_long_form:
            return {"value": "d:*"}
        return {name: f"{name[0] if self.is_sparse else 'd'}:{name}" for name in self.schema.names[1:]}

    @property
    def families(self) -> list[str]:
        return sorted({column.partition(":")[0] for column in self.columns.values()})

    def cell_settings(self) -> dict[str, Any]:
        """raybulk's settings for turning rows into cells."""
        settings: dict[str, Any] = {"key": "key", "timestamp": TIMESTAMP}
        if self.is_long_form:
            settings["columns"] = {"d:*": {"qualifier": "qualifier", "field": "value"}}
        elif self.is_sparse:
            settings["columns"] = {column: name for name, column in self.columns.items()}
        else:
            settings["family"] = "d"
        return {**settings, **self.own_settings}

    def file_settings(self) -> dict[str, Any]:
        """raybulk's settings for reading the files, which have no header."""
        return {"names": self.schema.names, "null_markers": [""] * self.is_sparse} if self.is_text else {}

    def layout_settings(self) -> dict[str, Any]:
        """raybulk's settings for a build with no table to ask."""
        family = {"compression": self.compression, "encoding": self.encoding, "bloom": "row"}
        regions = {"splits": list(self.splits)} if self.splits else {"regions": 1}
        return {**regions, "families": dict.fromkeys(self.families, family)}


_REFERENCE = Workload("reference", "a random 16-character key and five text fields; 16 regions; Snappy")


def _variant(name: str, about: str, **changes: Any) -> Workload:
    return replace(_REFERENCE, name=name, about=about, **changes)


def _own(name: str, about: str, **settings: Any) -> Workload:
    return _variant(name, about, own_settings=settings)


_SALT = {"salt": "java_hash", "of": ["key"], "buckets": 10, "digits": 1}

WORKLOADS = {
    workload.name: workload
    for workload in (
        _REFERENCE,
        _variant("parquet", "the reference rows as Parquet, two fields as longs", format="parquet"),
        _variant("one-tsv", "the reference rows in one file", files=1),
        _variant("one-parquet", "the Parquet rows in one file", format="parquet", files=1),
        _variant(
            "prefix-keys",
            "keys that share their first 24 bytes",
            shape=shapes.prefix_keys,
            splits=_sixteenths(shapes.KEY_PREFIX),
        ),
        _variant("skewed", "90% of the rows in one region", shape=shapes.skewed, extra_cuts=_sixteenths("0")),
        _variant("one-region", "a table with one region", splits=(), extra_cuts=_sixteenths()),
        _variant(
            "wide",
            "200 sparse columns in three families; FAST_DIFF",
            shape=shapes.wide,
            rows=2_000_000,
            encoding="fast_diff",
        ),
        _variant(
            "long-form",
            "(row, qualifier, value) records, a quarter of them in one row",
            shape=shapes.long_form,
            rows=20_000_000,
        ),
        _variant("blobs", "100 KB values", shape=shapes.blobs, rows=10_000),
        _variant("small", "a few reference rows", rows=10_000, files=1),
        _variant(
            "ten-times",
            "the reference rows, with a 2 GB object store",
            rows=100_000_000,
            files=100,
            object_store_bytes=2 * 10**9,
        ),
        _variant("ascending", "keys in order, all in one region", shape=shapes.ascending),
        *(
            _variant(f"format-{name}", f"the reference rows as {name}", format=name)
            for name in ("csv", "tsv.gz", "jsonl", "orc")
        ),
        *(
            _variant(f"codec-{name}", f"the reference rows; compression {name}", compression=name)
            for name in ("none", "gz", "lz4", "zstd")
        ),
        *(
            _variant(f"encoding-{name}", f"the reference rows; encoding {name}", encoding=name)
            for name in ("prefix", "diff", "fast_diff", "row_index_v1")
        ),
        _own("key-salted", "a salt before the key", key=[_SALT, {"field": "key"}]),
        _own(
            "key-md5",
            "the key's MD5 as the key",
            key=[{"salt": "md5", "of": ["key"], "digits": 32}],
            exclude=["key"],
        ),
        _own(
            "key-composite",
            "the key, then a time as a descending long",
            key=[{"field": "key"}, {"field": "ts", "as": "long", "descending": True}],
            columns={"d:ts": "ts"},
        ),
        _own("hook-pandas", "a map hook on DataFrames", map="benchmarks.hooks:shout_frame"),
        _own("hook-arrow", "a map hook on Arrow", map="benchmarks.hooks:shout_table", batch_format="arrow"),
        _own("hook-rows", "a map hook on dicts", map="benchmarks.hooks:shout_rows", batch_format="rows"),
        replace(
            _own(
                "hook-reduce",
                "a reduce hook on dicts",
                reduce="benchmarks.hooks:shout_rows",
                batch_format="rows",
            ),
            rows=1_000_000,
        ),
    )
}
