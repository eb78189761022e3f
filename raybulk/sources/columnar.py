"""Parquet and ORC files, split between their row groups or stripes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, BinaryIO

import pyarrow as pa

from raybulk.errors import InputError
from raybulk.sources.fields import Spellings, leads_to_named, select_fields
from raybulk.sources.records import StoredBatch
from raybulk.sources.streams import CHUNK, first_line, read_errors
from raybulk.storage import Entry, storage_for

if TYPE_CHECKING:
    import pyarrow.parquet as pq

    from raybulk.sources.listing import Partition
    from raybulk.sources.request import Request

_BATCH_BYTES = 2 << 20
_MAX_BATCH_ROWS = 1 << 16
# A dictionary hides how large values are; none is assumed to be smaller than this.
_LEAST_VALUE_BYTES = 8
# Spark writes the latest times with a negative day and negative nanoseconds. Arrow takes both as unsigned,
# and comes out this many microseconds too high, which wraps to a time before any that INT96 can hold.
_DAY = 86_400 * 10**6
_JULIAN_DAY_ZERO = -2_440_588 * _DAY
_UNSIGNED_EXCESS = (2**32 * _DAY + 2**64 // 1000) % 2**64


@contextmanager
def _opened(url: str, file_format: str) -> Iterator[BinaryIO]:
    with read_errors(url), storage_for(url).open(url) as stream:
        try:
            yield stream
        except (pa.ArrowException, OSError, UnicodeError) as error:
            kind = "ORC" if file_format == "orc" else "Parquet"
            raise InputError(f"{url}: cannot be read as {kind}: {first_line(error)}") from error


@dataclass(frozen=True)
class _Group:
    """A row group or a stripe."""

    index: int
    rows: int  # 0 for a stripe, whose count Arrow does not give
    size: int


@dataclass(frozen=True)
class ColumnarSplit:
    name: str
    file_format: str
    groups: tuple[_Group, ...]
    columns: tuple[str, ...] | None  # those to read, as the file spells them; None for all
    renames: dict[str, str]
    partition: Partition
    named: tuple[str, ...]
    others: bool
    rows_before: int = 0

    @property
    def size(self) -> int:
        return sum(group.size for group in self.groups)

    def read(self) -> Iterator[StoredBatch]:
        # ORC rows are placed by stripe, since the rows in earlier stripes are not known.
        is_orc = self.file_format == "orc"
        row = self.rows_before
        with _opened(self.name, self.file_format) as stream:
            reader = self._stripes(stream) if is_orc else self._row_groups(stream)
            for group, batches in zip(self.groups, reader, strict=True):
                row = 0 if is_orc else row
                for batch in batches:
                    place = f"stripe {group.index + 1}, row" if is_orc else "row"
                    yield StoredBatch(self.select(batch), batch, self.name, place, row)
                    row += batch.num_rows

    def select(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        batch = batch.rename_columns([self.renames.get(name, name) for name in batch.schema.names])
        for name, value in self.partition:
            if name not in batch.schema.names:
                batch = batch.append_column(name, pa.repeat(pa.scalar(value, pa.string()), batch.num_rows))
        return select_fields(batch, self.named, others=self.others, origin=self.name)

    def _stripes(self, stream: BinaryIO) -> Iterator[list[pa.RecordBatch]]:
        from pyarrow import orc

        file = orc.ORCFile(stream)
        for group in self.groups:
            stripe = file.read_stripe(group.index, self.columns and list(self.columns))
            step = _batch_rows(stripe.num_rows, stripe.nbytes)
            yield [stripe.slice(start, step) for start in range(0, stripe.num_rows, step)]

    def _row_groups(self, stream: BinaryIO) -> Iterator[Iterator[pa.RecordBatch]]:
        file = _parquet(stream, "us")
        has_int96 = any(column.physical_type == "INT96" for column in file.schema)
        in_nanos = _parquet(stream, "ns") if has_int96 else None
        for group in self.groups:
            options = (_batch_rows(group.rows, group.size), [group.index], self.columns, False)
            batches = file.iter_batches(*options)
            yield map(_exact_times, batches, in_nanos.iter_batches(*options)) if in_nanos else batches


def _batch_rows(rows: int, size: int) -> int:
    return max(1, min(_MAX_BATCH_ROWS, rows * _BATCH_BYTES // max(1, size)))


def _parquet(stream: BinaryIO, int96_unit: str) -> pq.ParquetFile:
    import pyarrow.parquet as pq

    return pq.ParquetFile(
        stream,
        buffer_size=CHUNK,
        pre_buffer=False,
        coerce_int96_timestamp_unit=int96_unit,
        page_checksum_verification=True,
    )


def _exact_times(in_micros: pa.RecordBatch, in_nanos: pa.RecordBatch) -> pa.RecordBatch:
    """Hive's and Spark's INT96 times fit no Arrow unit: nanoseconds wrap after 2262, and microseconds drop
    digits. Takes nanoseconds for a column that has such digits."""
    columns = zip(in_micros.schema.names, in_micros.columns, in_nanos.columns, strict=True)
    return pa.record_batch([_exact_column(*column) for column in columns], in_micros.schema.names)


def _exact_column(name: str, micros: pa.Array, nanos: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    if micros.type == nanos.type:
        return micros
    if not pa.types.is_timestamp(micros.type):  # the times are nested in it
        try:
            return micros if micros.cast(nanos.type) == nanos else nanos
        except pa.ArrowInvalid:  # a year that nanoseconds cannot hold
            return micros
    whole, fine = micros.cast(pa.int64()), nanos.cast(pa.int64())
    whole = pc.if_else(pc.less(whole, _JULIAN_DAY_ZERO), pc.subtract(whole, _UNSIGNED_EXCESS), whole)
    fits = pc.less(pc.abs(whole), 2**63 // 1000)
    if not pc.any(pc.and_(fits, pc.not_equal(pc.multiply(whole, 1000), fine))).as_py():
        return whole.cast(micros.type)
    if not pc.all(fits).as_py():
        raise pa.ArrowInvalid(f"field {name!r} has both nanoseconds and years past 1678 to 2262")
    return nanos


@dataclass(frozen=True)
class ColumnarFile:
    url: str
    file_format: str
    schema: pa.Schema
    groups: Sequence[_Group]
    request: Request

    @property
    def size(self) -> int:
        return sum(group.size for group in self.groups)

    def splits(self, split_bytes: int, spellings: Spellings) -> list[ColumnarSplit]:
        request = self.request
        names = dict(zip(self.schema.names, spellings.apply(self.schema.names), strict=True))
        columns = [
            old for old, new in names.items() if request.takes(new) or leads_to_named(new, request.named)
        ]
        whole = ColumnarSplit(
            name=self.url,
            file_format=self.file_format,
            groups=(),
            columns=tuple(columns) if 0 < len(columns) < len(names) else None,
            renames={old: new for old, new in names.items() if old != new},
            partition=request.partition(self.url),
            named=request.named,
            others=request.others or not request.named,
        )
        whole.select(
            pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in self.schema], self.schema.names)
        )
        # A group goes to the part that its middle falls in, which keeps the parts even.
        size = max(1, self.size)
        count = max(1, round(size / split_bytes))
        parts: dict[int, list[_Group]] = {}
        offset = 0
        for group in self.groups:
            parts.setdefault((offset + group.size // 2) * count // size, []).append(group)
            offset += group.size
        splits, rows = [], 0
        for groups in parts.values():
            splits.append(replace(whole, groups=tuple(groups), rows_before=rows))
            rows += sum(group.rows for group in groups)
        return splits


def probe_columnar(file: Entry, file_format: str, request: Request) -> ColumnarFile | None:
    with _opened(file.url, file_format) as stream:
        schema, groups = _orc_footer(stream) if file_format == "orc" else _parquet_footer(stream)
    return ColumnarFile(file.url, file_format, schema, groups, request) if groups else None


def _parquet_footer(stream: BinaryIO) -> tuple[pa.Schema, list[_Group]]:
    file = _parquet(stream, "us")
    groups = []
    for index in range(file.metadata.num_row_groups):
        group = file.metadata.row_group(index)
        least = group.num_rows * group.num_columns * _LEAST_VALUE_BYTES
        groups.append(_Group(index, group.num_rows, max(group.total_byte_size, least)))
    return file.schema_arrow, [group for group in groups if group.rows]


def _orc_footer(stream: BinaryIO) -> tuple[pa.Schema, list[_Group]]:
    from pyarrow import orc

    file = orc.ORCFile(stream)
    size = max(2 * file.content_length, file.nrows * len(file.schema) * _LEAST_VALUE_BYTES)
    return file.schema, [_Group(index, 0, size // file.nstripes) for index in range(file.nstripes)]
