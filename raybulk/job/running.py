"""Settings that say what a run reads, where it writes, and how it runs."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ByteSize, Field, PlainSerializer, field_validator

from raybulk.hooks.loading import hook_name
from raybulk.job.base import Settings, as_list

# These change how a run goes, and not what it leaves in the table.
FREE_SETTINGS = frozenset(
    {
        "run_dir",
        "scratch",
        "workers",
        "memory",
        "progress",
        "read_back",
        "rate_limit",
        "stream_rate",
        "stream_timeout",
    }
)
_PERCENTAGE = re.compile(r"([0-9]+(\.[0-9]*)?|\.[0-9]+) ?%")


def _as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


Place = Annotated[str, BeforeValidator(_as_text), Field(min_length=1)]
Names = Annotated[tuple[str, ...], BeforeValidator(as_list)]
Hook = Annotated[
    Annotated[str, Field(pattern=r"^[\w.]+:[\w.]+$")] | Callable[..., Any], PlainSerializer(hook_name)
]


class Running(Settings):
    sources: Annotated[tuple[Place, ...], BeforeValidator(as_list)] = Field(
        (), description="Files, folders or globs, local or on hdfs:// or s3://, or one HBase table's URL."
    )
    to: str | None = Field(
        None, description="The table: hbase://zk:2181/namespace:table or cassandra://host/keyspace.table."
    )
    output: Place | None = Field(None, description="The new or empty folder that `build` writes to.")
    create: bool = Field(False, description="Make the table, pre-split from a sample, if there is none.")
    mode: Literal["files", "direct"] = Field(
        "files",
        description="Bulk load files, or send writes; a direct load that fails leaves a part written.",
    )
    rate_limit: float | None = Field(None, gt=0, description="The most rows a second, in direct mode.")
    move: bool = Field(
        False, description="Let `commit` move the files into the table instead of copying them."
    )
    dry_run: bool = Field(False, description="Check and preview the job, and write nothing.")
    max_errors: int | str = Field(
        0, description="How many bad rows may go to reject files: a count, or a percentage such as 0.1%."
    )
    min_rows: int = Field(1, ge=0, description="Stop if the input has fewer good rows than this.")
    read_back: bool = Field(True, description="After the load, compare a sample with the table.")

    map: Hook | None = Field(None, description="A function from a batch to a batch, as module:function.")
    reduce: Hook | None = Field(
        None, description="A function from all records of one key to the rows to write, as module:function."
    )
    reduce_by: Names = Field((), description="The fields that group records for reduce. Default: the key's.")
    batch_format: Literal["pandas", "arrow", "rows"] = Field(
        "pandas", description="What hooks receive: a DataFrame, an Arrow table or a list of dicts."
    )
    input_fields: Names = Field(
        (), description="Fields that the input of a hook must have, such as Hive partition fields."
    )

    run_dir: Place | None = Field(
        None,
        description="The folder for the run's manifest, journal, rejects and report. Giving the same one "
        "again resumes the run. Default: a new folder in ./raybulk-runs.",
    )
    staging: Place | None = Field(
        None, description="Where files wait to be loaded. Default: on the cluster's own file system."
    )
    scratch: Place | None = Field(
        None,
        description="Each node's folder for unfinished files. Default: $RAYBULK_SCRATCH, else $TMPDIR.",
    )
    workers: int | None = Field(None, ge=1, description="The most cores to use. Default: all of Ray's.")
    memory: ByteSize = Field(
        ByteSize(2**30), ge=2**16, description="Working memory for each core, such as 512MiB. Default: 1GiB."
    )
    progress: bool | None = Field(
        None, description="Show progress on standard error. Default: on, but from Python only in a terminal."
    )

    @field_validator("max_errors")
    @classmethod
    def _check_budget(cls, budget: int | str) -> int | str:
        text = str(budget).strip()
        if text.isdecimal():
            return int(text)
        if not (percentage := _PERCENTAGE.fullmatch(text)) or float(percentage[1]) > 100:
            raise ValueError("must be a count, or a percentage such as 0.1%")
        return text

    def bad_rows_allowed(self, rows: int | None = None) -> float:
        """Among that many rows. A percentage sets no bound until they are all counted."""
        if isinstance(self.max_errors, int):
            return self.max_errors
        share = float(self.max_errors.rstrip("% "))
        if rows is None:
            return math.inf if share else 0
        return round(rows * share / 100, 9)
