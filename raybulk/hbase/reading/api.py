"""`raybulk.read_hbase`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from raybulk.errors import UsageError, did_you_mean
from raybulk.hbase.reading.source import plan_table, with_all_fields
from raybulk.hbase.reading.tasks import task_bytes
from raybulk.job.cells import Cells
from raybulk.job.job import make_job
from raybulk.job.scanning import Scanning

if TYPE_CHECKING:
    import ray.data


def read_hbase(
    source: Any, *, config: str | os.PathLike[str] | None = None, **settings: Any
) -> ray.data.Dataset:
    """A table, a snapshot or a folder of HFiles as a Ray Dataset, with a task or more for each region.

    Each record is a cell: row, family, qualifier, timestamp, type, value and tags. Given the `key`, `family`
    and `columns` that loaded the table, or its job file as `config`, each is a row with typed fields.
    docs/reading-hbase.md lists the settings that choose rows, columns, times and versions.
    """
    known = [*Scanning.model_fields, *Cells.model_fields]
    for name in settings.keys() - set(known):
        raise UsageError(f"read_hbase has no setting {name!r}{did_you_mean(name, known)}")
    if config is None and "key" not in settings and isinstance(settings.get("columns"), list | tuple | str):
        settings = {"select": settings.pop("columns"), **settings}
    scanning = make_job(**{name: value for name, value in settings.items() if name in Scanning.model_fields})
    mapping = {name: value for name, value in settings.items() if name in Cells.model_fields}
    if mapping or config is not None:
        scanning = scanning.model_copy(update={"read_as": make_job(config and Path(config), **mapping)})
    if not isinstance(source, str | os.PathLike):
        source = _address_of(source)
    splits = plan_table(os.fspath(source), scanning, is_copy=False, split_bytes=task_bytes)

    from raybulk.sources.datasource import dataset_of

    splits = with_all_fields(splits)
    return dataset_of(splits, splits[0].schema())


def _address_of(table: Any) -> str:
    import happybase

    from raybulk.hbase.thrift import url_of

    if not isinstance(table, happybase.Table):
        raise UsageError(f"read_hbase takes a URL, a path or a happybase Table, not a {type(table).__name__}")
    return url_of(table)
