"""Times each mapping and HFile feature against the plain path: features.py [--rows N] [NAME...].

One process on one core takes Arrow batches through the mapper, the sort, the merge and the HFile writer, with
no codec. Reading and Ray, which cost every feature the same, are left out, so a whole job's ratios are lower.
Exits with 1 if a feature takes over 1.5 times as long per cell as the plain path.

Plain rows have five cells. Long form whose rows are scattered must sort each cell by itself, so its ratio is
against plain rows of one cell; its times show how it compares with the rest.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raybulk._native import Records, Sorted
from raybulk.job.cells import Cells
from raybulk.mapping import cell_format

LIMIT = 1.5
BATCH_ROWS = 8192
BLOCK_BYTES = 32 << 20
RANGES = 16
NOW = 1_800_000_000_000
VALUES = ["url", "name", "city", "views", "ts"]


def reference_rows(count: int) -> pa.Table:
    """A random 16-digit hex key and five text fields."""
    rng = np.random.default_rng(1)
    vocabulary = pa.array([bytes(rng.integers(97, 123, size, "u1")) for size in rng.integers(3, 10, 20_000)])

    def words() -> pa.Array:
        return vocabulary.take((rng.zipf(1.3, count) - 1) % len(vocabulary)).cast(pa.string())

    digits = np.frombuffer(b"0123456789abcdef", "u1")[rng.integers(0, 16, (count, 16))]
    return pa.table(
        {
            "key": pa.array(digits.view("S16").ravel()).cast(pa.string()),
            "url": pc.binary_join_element_wise("https://example.org", words(), words(), words(), "/"),
            "name": pc.binary_join_element_wise(words(), words(), " "),
            "city": words(),
            "views": pa.array(rng.integers(0, 10**6, count)).cast(pa.string()),
            "ts": pa.array(rng.integers(16 * 10**11, 17 * 10**11, count)).cast(pa.string()),
        }
    )


Change = Callable[[pa.Table], pa.Table]


def having(name: str, make: Callable[[pa.Table], Any]) -> Change:
    return lambda rows: rows.select([n for n in rows.column_names if n != name]).append_column(
        name, make(rows)
    )


def cycle(name: str, *values: Any) -> Change:
    return having(name, lambda rows: pa.array(values).take(np.arange(len(rows)) % len(values)))


def longs(rows: pa.Table, name: str = "ts") -> Any:
    return rows[name].cast(pa.int64())


def times(rows: pa.Table) -> Any:
    return longs(rows).cast(pa.timestamp("ms"))


def prices(rows: pa.Table) -> Any:
    return pc.binary_join_element_wise(rows["views"], "25", ".")


def repeated_keys(rows: pa.Table) -> Any:
    """A tenth of the rows have another row's key."""
    index = np.arange(len(rows))
    return rows["key"].take(np.where(index % 10 == 9, (index // 10 * 7919) % len(rows) // 10 * 10, index))


def long_form(rows: pa.Table) -> pa.Table:
    """A record for each cell, a row's records together."""
    index = np.arange(len(rows) * len(VALUES))
    row, column = index // len(VALUES), index % len(VALUES)
    values = pa.concat_arrays([rows[name].combine_chunks() for name in VALUES])
    return pa.table(
        {
            "row": rows["key"].take(row),
            "qualifier": pa.array(VALUES).take(column),
            "value": values.take(column * len(rows) + row),
        }
    )


def shuffled(rows: pa.Table) -> pa.Table:
    return rows.take(np.random.default_rng(2).permutation(len(rows)))


def one_cell_rows(rows: pa.Table) -> pa.Table:
    """The values of the long form, each under a key of its own."""
    values = shuffled(long_form(rows))["value"]
    return pa.table({"key": reference_rows(len(values))["key"], "value": values})


def as_map(rows: pa.Table) -> pa.Table:
    cells = long_form(rows).combine_chunks()
    offsets = pa.array(np.arange(len(rows) + 1, dtype="i4") * len(VALUES))
    entries = pa.MapArray.from_arrays(offsets, cells["qualifier"].chunk(0), cells["value"].chunk(0))
    return pa.table({"key": rows["key"], "entries": entries})


@dataclass
class Feature:
    job: dict[str, Any] = field(default_factory=dict)
    change: Change = lambda rows: rows
    options: dict[str, Any] = field(default_factory=dict)
    plain: Change = lambda rows: rows  # makes the input of the plain path that it is held against


def keyed(*parts: Any) -> Feature:
    return Feature({"key": parts, "columns": {f"f:{name}": name for name in VALUES}})


def stored(name: str, encoding: str, make: Callable[[pa.Table], Any] | None = None, **more: Any) -> Feature:
    job = {"columns": {f"f:{name}": {"as": encoding, **more}}}
    return Feature(job, having(name, make)) if make else Feature(job)


def duplicates(rule: str, **more: Any) -> Feature:
    return Feature({"duplicates": rule, **more}, having("key", repeated_keys))


LONG_FORM = {"key": "row", "columns": {"f:*": {"qualifier": "qualifier", "field": "value"}}}
FEATURES = {
    "plain": Feature(),
    "key of several fields": keyed("key", {"literal": ":"}, {"field": "views", "width": 8}),
    "key with binary numbers": keyed("key", {"field": "views", "as": "ordered_int"}),
    "key with a reversed time": keyed("key", {"field": "ts", "as": "long", "descending": True}),
    "key reversed": keyed({"field": "key", "reverse": True}),
    "key from hex": keyed({"field": "key", "as": "hex"}),
    "salt md5": keyed({"salt": "md5", "digits": 4}, "key"),
    "salt murmur3": keyed({"salt": "murmur3", "bytes": 2}, "key"),
    "salt crc32": keyed({"salt": "crc32", "buckets": 256}, "key"),
    "salt java_hash": keyed({"salt": "java_hash", "buckets": 100, "digits": 2}, "key"),
    "long from text": stored("ts", "long"),
    "long from int64": stored("ts", "long", longs),
    "text from int64": stored("ts", "text", longs),
    "double from text": stored("views", "double", prices),
    "text from double": stored("views", "text", lambda rows: prices(rows).cast(pa.float64())),
    "decimal from text": stored("views", "decimal", prices),
    "boolean from text": Feature(stored("views", "boolean").job, cycle("views", "true", "false")),
    "epoch from timestamp": stored("ts", "epoch_millis", times),
    "epoch from ISO text": stored("ts", "epoch_millis", lambda rows: times(rows).cast(pa.string())),
    "epoch from a date format": stored(
        "ts", "epoch_days", lambda rows: pc.strftime(times(rows), "%d/%m/%Y"), format="%d/%m/%Y"
    ),
    "ISO text from timestamp": stored("ts", "iso", times),
    "bytes from base64": stored("ts", "base64", lambda rows: rows["key"]),
    "JSON from a struct": stored("name", "json", lambda rows: pc.make_struct(rows["city"], longs(rows))),
    "three families": Feature({"columns": {"a:url": "url", "z:ts": "ts"}}),
    "constant": Feature({"columns": {"f:source": {"value": "web"}}}),
    "map column": Feature({"columns": {"f:*": {"map": "entries"}}}, as_map),
    "long form": Feature(LONG_FORM, long_form),
    "long form, rows scattered": Feature(
        LONG_FORM, lambda rows: shuffled(long_form(rows)), plain=one_cell_rows
    ),
    "cell records": Feature(
        {"key": "row", "family": None, "cell_records": True},
        lambda rows: cycle("family", "f")(long_form(rows)),
    ),
    "timestamp from a field": Feature({"timestamp": "field:at"}, having("at", lambda rows: rows["ts"])),
    "versions": Feature(
        {"timestamp": "field:at"},
        lambda rows: having("key", repeated_keys)(having("at", lambda rows: rows["ts"])(rows)),
    ),
    "ttl": Feature({"ttl": "7d"}),
    "ttl from a field": Feature({"ttl": "field:life"}, cycle("life", "3600", "86400")),
    "nulls delete": Feature({"nulls": "delete"}, cycle("city", "oslo", None, "lima")),
    "operation field": Feature(
        {"operation": "field:op"}, cycle("op", *["put"] * 8, "delete_row", "delete_column")
    ),
    "replace row": Feature({"operation": "replace_row"}),
    "duplicates last": duplicates("last"),
    "duplicates greatest": duplicates("greatest:ts"),
    "duplicates sum": duplicates("last", columns={"f:views": {"as": "long", "keep": "sum"}}),
    **{name: Feature(options={"encoding": name}) for name in ("prefix", "diff", "fast_diff", "row_index_v1")},
    "bloom rowcol": Feature(options={"bloom": "rowcol"}),
    "bloom prefix": Feature(options={"bloom": "rowprefix_fixed_length", "bloom_prefix_length": 8}),
}


def measure(feature: Feature, batches: list[pa.RecordBatch]) -> list[float]:
    """Nanoseconds a cell to map, to sort and merge, and to write. Cells that lose to a duplicate count."""
    cells = cell_format(Cells(**{"key": "key", "family": "f", **feature.job}), NOW)
    mapper, spent, runs, edges = cells.mapper(), [0.0] * 3, [], []

    def timed(phase: int, work: Callable[..., Any], *arguments: Any) -> Any:
        started = time.process_time()
        result = work(*arguments)
        spent[phase] += time.process_time() - started
        return result

    records = Records(0, BLOCK_BYTES * 5 // 4)
    for batch in batches:
        assert not timed(0, mapper.add, batch, "the benchmark", records)
        if records.size >= BLOCK_BYTES or batch is batches[-1]:
            edges = edges or [cells.row_start(key) for key in _quantiles(records)]
            runs.append(timed(1, list, timed(1, timed(1, records.sort).cut_at, edges)))
            records = Records(len(runs), BLOCK_BYTES * 5 // 4)

    options = {name: {"bloom": "row", **feature.options} for name in cells.families_in(mapper.facts())}
    with tempfile.TemporaryDirectory() as folder:
        writer = cells.writers(mapper.facts(), [], options, 1 << 40).open(folder, "0" * 24)
        for pieces in zip(*runs, strict=True):
            timed(2, writer.write, timed(1, Sorted.merge, pieces))
        written = sum(file.cells for file in timed(2, writer.close))
    count = written + writer.counts()["cells_superseded"] + writer.counts()["duplicates"]
    return [seconds * 1e9 / count for seconds in spent]


def _quantiles(records: Records) -> list[bytes]:
    keys = sorted(records.sample(records.size // 1024 + 1, 0))
    return [keys[len(keys) * part // RANGES] for part in range(1, RANGES)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=300_000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("names", nargs="*", help="run only the features whose names contain one of these")
    arguments = parser.parse_args()
    rows = reference_rows(arguments.rows)
    measure(FEATURES["plain"], rows.to_batches(BATCH_ROWS))
    print(f"{'ns per cell':<28}{'map':>7}{'sort':>7}{'write':>7}{'ratio':>7}")
    worst = 0.0
    for name, feature in FEATURES.items():
        if arguments.names and not any(wanted in name for wanted in arguments.names):
            continue
        batches, plain = (
            make(rows).combine_chunks().to_batches(BATCH_ROWS) for make in (feature.change, feature.plain)
        )
        # Each timing has its own plain one beside it, so that a busy machine moves both.
        pairs = [
            (measure(feature, batches), measure(FEATURES["plain"], plain)) for _ in range(arguments.repeats)
        ]
        phases = [statistics.median(phase) for phase in zip(*(own for own, _ in pairs), strict=True)]
        ratio = statistics.median(sum(own) / sum(usual) for own, usual in pairs)
        print(
            f"{name:<28}{''.join(f'{phase:7.1f}' for phase in phases)}{ratio:7.2f}{' over' * (ratio > LIMIT)}"
        )
        worst = max(worst, ratio)
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
