"""A few cells of each file, kept so that the table can be asked for them once the file has gone."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from raybulk.hbase import hfile
from raybulk.hbase.model import ALL_VERSIONS, LATEST_TIMESTAMP, Cell, CellType, Family, Selection, Table

if TYPE_CHECKING:
    from raybulk.hbase.client import Cluster

_TTL_TAG = b"\x00\x09\x08"  # its length and type; eight bytes of milliseconds follow
_FAMILY_MARKERS = (CellType.DELETE_FAMILY, CellType.DELETE_FAMILY_VERSION)
_VERSION_MARKERS = (CellType.DELETE, CellType.DELETE_FAMILY_VERSION)


def fingerprint(value: bytes) -> str:
    """Values stay out of the journal."""
    return hashlib.blake2b(value, digest_size=8).hexdigest()


class Sample(NamedTuple):
    row: bytes
    family: bytes
    qualifier: bytes
    timestamp: int
    type: CellType
    fingerprint: str
    ttl_ms: int | None

    @classmethod
    def of(cls, cell: Cell) -> Sample | None:
        """None for a cell with labels, an ACL or a MOB reference, which a Get does not return as it is."""
        ttl = cell.tags.removeprefix(_TTL_TAG)
        if cell.tags and (ttl == cell.tags or len(ttl) != 8):
            return None
        if not 0 <= cell.timestamp < LATEST_TIMESTAMP:  # no time range takes it in
            return None
        return cls(*cell[:5], fingerprint(cell.value), int.from_bytes(ttl) if ttl else None)

    def to_json(self) -> list[Any]:
        return [self.row.hex(), self.family.hex(), self.qualifier.hex(), *self[3:]]

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> Sample:
        row, family, qualifier = map(bytes.fromhex, fields[:3])
        return cls(row, family, qualifier, fields[3], CellType(fields[4]), *fields[5:])

    def __str__(self) -> str:
        row, family, qualifier = map(hfile.printable, self[:3])
        return f"row {row}, column {family}:{qualifier}, timestamp {self.timestamp}"


def take_samples(url: str, count: int) -> list[Sample]:
    return list(filter(None, map(Sample.of, hfile.sample(url, count))))


class Verdict(StrEnum):
    FOUND = "found"
    EXPIRED = "expired"
    NEWER_VERSION = "hidden_by_newer_version"
    DELETE_MARKER = "hidden_by_delete_marker"
    OTHER_VALUE = "other_value"
    NOT_DELETED = "not_deleted"
    MISSING = "missing"


@dataclass(frozen=True)
class Finding:
    sample: Sample
    verdict: Verdict
    hidden_at: int | None = None  # the timestamp of the version or marker that hides it

    @property
    def is_wrong(self) -> bool:
        """Whether the table could not answer so if it held the cell."""
        return self.verdict in (Verdict.OTHER_VALUE, Verdict.NOT_DELETED, Verdict.MISSING)

    def __str__(self) -> str:
        cause = {
            Verdict.FOUND: "is there",
            Verdict.EXPIRED: "has outlived its TTL",
            Verdict.NEWER_VERSION: f"is hidden by a newer version with the timestamp {self.hidden_at}",
            Verdict.DELETE_MARKER: f"is hidden by a delete marker with the timestamp {self.hidden_at}",
            Verdict.OTHER_VALUE: "has another value: a different cell with the same timestamp wins",
            Verdict.NOT_DELETED: "is a delete marker, yet a cell that it covers is still returned",
            Verdict.MISSING: "is missing, and no newer version, delete marker or TTL explains it",
        }
        return f"{self.sample} {cause[self.verdict]}"


def look_up(cluster: Cluster, table: Table, samples: Sequence[Sample]) -> list[Finding]:
    """Asks by Get, as applications do, so bloom filters and indexes are on trial too."""
    answers = cluster.get_each(table.name, [(sample.row, _selection(sample)) for sample in samples])
    return [_judge(cluster, table, sample, cells) for sample, cells in zip(samples, answers, strict=True)]


def _selection(sample: Sample) -> Selection:
    columns = {sample.family: () if sample.type in _FAMILY_MARKERS else (sample.qualifier,)}
    if sample.type == CellType.PUT:
        return Selection(columns, ALL_VERSIONS, (sample.timestamp, LATEST_TIMESTAMP))
    earliest = sample.timestamp if sample.type in _VERSION_MARKERS else 0
    return Selection(columns, 1, (earliest, sample.timestamp + 1))


def _judge(cluster: Cluster, table: Table, sample: Sample, cells: Sequence[Cell]) -> Finding:
    if sample.type != CellType.PUT:
        return Finding(sample, Verdict.NOT_DELETED if cells else Verdict.FOUND)
    if cells and cells[-1].timestamp == sample.timestamp:
        is_same = fingerprint(cells[-1].value) == sample.fingerprint
        return Finding(sample, Verdict.FOUND if is_same else Verdict.OTHER_VALUE)
    family = table.families[sample.family.decode()]
    if len(cells) >= family.versions:
        return Finding(sample, Verdict.NEWER_VERSION, cells[0].timestamp)
    if _has_expired(sample, family):
        return Finding(sample, Verdict.EXPIRED)
    # No time range: a server loops for ever when a raw scan skips certain markers with an empty qualifier.
    whole = Selection({sample.family: ()}, ALL_VERSIONS)
    for cell in cluster.scan(table.name, sample.row, sample.row + b"\0", whole, raw=True):
        if cell.timestamp >= sample.timestamp and _deletes(cell, sample):
            return Finding(sample, Verdict.DELETE_MARKER, cell.timestamp)
    return Finding(sample, Verdict.MISSING)


def _has_expired(sample: Sample, family: Family) -> bool:
    lives = (sample.ttl_ms, None if family.ttl_seconds is None else family.ttl_seconds * 1000)
    return any(life is not None and sample.timestamp + life <= time.time() * 1000 for life in lives)


def _deletes(cell: Cell, sample: Sample) -> bool:
    """`cell` is of the sample's row and family, and no older."""
    return (
        cell.type != CellType.PUT
        and (cell.type in _FAMILY_MARKERS or cell.qualifier == sample.qualifier)
        and (cell.type not in _VERSION_MARKERS or cell.timestamp == sample.timestamp)
    )
