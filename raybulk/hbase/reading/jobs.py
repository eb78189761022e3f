"""What it means for a job that its sources are tables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from raybulk.errors import UsageError
from raybulk.hbase.model import Family
from raybulk.hbase.reading.source import (
    TableSplit,
    is_table_source,
    plan_table,
    source_families,
    with_all_fields,
)
from raybulk.job.scanning import Scanning
from raybulk.sources.fields import missing_field

if TYPE_CHECKING:
    from raybulk.job.job import Job

# What decides which cells a family keeps, and who can read them.
_KEPT_BY_COPIES = (
    "VERSIONS",
    "MIN_VERSIONS",
    "TTL",
    "KEEP_DELETED_CELLS",
    "NEW_VERSION_BEHAVIOR",
    "ENCRYPTION",
)


def reads_tables(job: Job) -> bool:
    return any(job.format == "hfile" or is_table_source(source) for source in job.sources)


def with_table_defaults(job: Job) -> Job:
    """With no mapping of its own, a job on tables copies their cells."""
    if not reads_tables(job):
        for name in job.model_dump(include=set(Scanning.model_fields), exclude_defaults=True):
            raise UsageError(f"{name} applies only where the source is a table, a snapshot or HFiles")
        return job
    if job.format != "hfile" and not all(map(is_table_source, job.sources)):
        raise UsageError("the sources of one job are either tables or files")
    is_mapped = job.key or job.family or job.columns or job.read_as or job.operation
    return job if is_mapped else job.model_copy(update={"cell_records": True})


def table_splits(job: Job, size: int | None) -> list[TableSplit]:
    """`size` is that of a split; None is as large as they come."""
    return [
        split
        for source in job.sources
        for split in plan_table(
            source, job, is_copy=job.cell_records, split_bytes=lambda whole: size or whole
        )
    ]


def splits_with_fields(job: Job, size: int, named: Sequence[str]) -> list[TableSplit]:
    """Raises unless the records have the `named` fields."""
    splits = with_all_fields(table_splits(job, size))
    for name in named:
        if name not in (fields := splits[0].schema().names):
            raise missing_field(splits[0].name, name, fields)
    return splits


def copied_families(job: Job) -> list[Family]:
    """The attributes that a family made for a copy takes from its source, under its new name."""
    if not (job.cell_records and reads_tables(job)):
        return []
    return [
        Family(
            job.rename_families.get(family.name, family.name),
            {key: value for key in _KEPT_BY_COPIES if (value := family.setting(key))},
        )
        for source in job.sources
        for family in source_families(source)
    ]
