"""Store files read straight from storage, with the result that a region server would give."""

from __future__ import annotations

import json
import re
import time
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, TypeVar

from raybulk import _native
from raybulk.errors import InputError, StorageError, UsageError
from raybulk.hbase import hfile
from raybulk.hbase.model import LATEST_TIMESTAMP, Family
from raybulk.hbase.reading.scan import Part, Rows, Scan

if TYPE_CHECKING:
    from raybulk._native import ArrowBatch

T = TypeVar("T")

_BATCH_BYTES = 1 << 20
_LOADED_WITH_ID = re.compile(r"_SeqId_([0-9]{1,18})_")


@dataclass(frozen=True)
class StoreFile:
    urls: tuple[str, ...]  # the places where it may be, in the order that HBase moves a file through them
    family: bytes
    rows: Rows
    size: int  # before compression
    sequence_id: int | None  # of all its cells, where it was bulk loaded
    age: tuple[int, int, int, str]  # of two cells with one key and sequence id, the greater age wins

    @classmethod
    def of(cls, urls: tuple[str, ...], found: hfile.Metadata, half: Rows | None = None) -> StoreFile:
        """`half` is the part of the file that a reference stands for."""
        name = urls[0].rpartition("/")[2]
        in_name = _LOADED_WITH_ID.search(name)
        loaded_at = found.info.get(b"BULKLOAD_TIMESTAMP")
        sequence_id = int(in_name[1]) if in_name else int.from_bytes(found.info.get(b"MAX_SEQ_ID_KEY", b""))
        sequence_id += half is not None and not half.stop
        is_loaded = bool(in_name or loaded_at) and not any(found.info.get(b"SKIP_RESET_SEQ_ID", b""))
        return cls(
            urls,
            found.family,
            Rows(found.first_row, found.last_row + b"\0") & (Rows() if half is None else half),
            max(found.raw_size, found.size) if half is None else found.raw_size // 2,
            min(sequence_id, 2**63) if is_loaded else None,
            (sequence_id, -found.size, int.from_bytes(loaded_at) if loaded_at else LATEST_TIMESTAMP, name),
        )


def at_first_place(urls: Sequence[str], use: Callable[[str], T]) -> T:
    """A compaction may move a snapshot's file to the archive at any moment."""
    for url in urls:
        try:
            return use(url)
        except StorageError as error:
            if not isinstance(error.__cause__, FileNotFoundError):
                raise
    raise StorageError(f"{urls[-1]}: no such file{', there or in the table' * (len(urls) > 1)}")


@dataclass(frozen=True)
class StoredReader:
    files: Sequence[StoreFile]  # oldest first
    query: str

    def read(self, rows: Rows) -> Iterator[ArrowBatch]:
        scan = _native.StoredScan(self.query)
        with ExitStack() as opened:

            def add(url: str, file: StoreFile, wanted: Rows) -> None:
                with hfile.naming(url):
                    source = opened.enter_context(hfile.source(url))
                    scan.add(url, source, (wanted.start, wanted.stop), file.sequence_id)

            for file in self.files:
                if wanted := rows & file.rows:
                    at_first_place(file.urls, partial(add, file=file, wanted=wanted))
            yield from iter(partial(scan.next_batch, _BATCH_BYTES), None)


def make_query(source: str, families: Iterable[Family], scan: Scan) -> str:
    """Times to live are judged as of now, so that reading a part twice gives the same cells."""
    if scan.row_regex is not None:
        raise UsageError(f"row_regex is applied by region servers, and {source} is read without them")
    selection, now = scan.selection, time.time_ns() // 1_000_000
    rules = {}
    for family in families:
        name = family.name
        if selection.columns and name.encode() not in selection.columns:
            continue
        if (family.setting("NEW_VERSION_BEHAVIOR") or "").lower() == "true" and not scan.raw:
            raise InputError(
                f"family {name!r} of {source} has NEW_VERSION_BEHAVIOR, which only a live scan applies"
            )
        rules[name] = {
            "versions": selection.versions if scan.raw else min(selection.versions, family.versions),
            "min_versions": family.min_versions,
            "oldest": -(2**63) if family.ttl_seconds is None or scan.raw else now - 1000 * family.ttl_seconds,
            "keeps_deleted": (family.setting("KEEP_DELETED_CELLS") or "false").lower() != "false",
            "qualifiers": [list(qualifier) for qualifier in selection.columns.get(name.encode(), ())],
        }
    time_range = selection.time_range or (0, LATEST_TIMESTAMP)
    return json.dumps(
        {
            "families": rules,
            "time_range": time_range,
            "raw": scan.raw,
            "first_cells": scan.first_cells,
            "now": now,
        }
    )


def cut_into_parts(rows: Rows, files: Sequence[StoreFile], query: str, part_bytes: int) -> list[Part]:
    """Of about `part_bytes` each, as far as the files' indexes tell."""
    files = sorted((file for file in files if rows & file.rows), key=lambda file: file.age)
    marks: list[tuple[bytes, int]] = []  # a key, and the bytes from there to its file's next
    for file in files:
        keys = [file.rows.start]
        if (count := 8 * file.size // part_bytes) > 1:
            keys += at_first_place(file.urls, partial(hfile.split_rows, parts=count))
        keys = [key for key in keys if file.rows & Rows(key, key + b"\0")]
        marks += [(key, file.size // len(keys)) for key in keys]
    marks = sorted(mark for mark in marks if not rows.stop or mark[0] < rows.stop)
    marks = marks[max(0, bisect_left(marks, (rows.start, 0)) - len(files)) :]
    total = sum(size for _, size in marks)
    count = max(1, round(total / part_bytes))
    before = list(accumulate((size for _, size in marks), initial=0))
    edges = (bisect_left(before, total * part // count) for part in range(1, count))
    pieces = rows.cut(marks[edge][0] for edge in edges if edge < len(marks) and marks[edge][0] > marks[0][0])
    return [
        Part(piece, total // len(pieces), StoredReader([file for file in files if piece & file.rows], query))
        for piece in pieces
    ]
