"""Settings for a source that is an HBase table, a snapshot or a folder of HFiles."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from raybulk.job.base import Settings, as_list
from raybulk.job.cells import Cells


def _as_escaped(value: Any) -> Any:
    if isinstance(value, bytes):
        from raybulk._native import printable

        return printable(value)
    return value


def _as_millis(value: Any) -> Any:
    if isinstance(value, date) or (isinstance(value, str) and not re.fullmatch(r"-?[0-9]+", value)):
        try:
            time = datetime.fromisoformat(str(value))
        except ValueError:
            raise ValueError(f"{value!r} is neither epoch milliseconds nor an ISO 8601 time") from None
        since_epoch = time.replace(tzinfo=time.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)
        # Rounded up, a bound has the same cells on each side of it.
        return -(-since_epoch // timedelta(milliseconds=1))
    return value


def _as_versions(value: Any) -> Any:
    if value is None or value == "all":
        return value
    if not re.fullmatch(r"[0-9]{1,10}", str(value)) or not 0 < int(value) < 2**31:
        raise ValueError(f"must be a number from 1 up, or all, not {value!r}")
    return int(value)


Escaped = Annotated[str, BeforeValidator(_as_escaped)]
Millis = Annotated[int, BeforeValidator(_as_millis), Field(ge=0, lt=2**63)]


class Scanning(Settings):
    start_row: Escaped = Field("", description=r"The first row key to read from a table. \xNN is a byte.")
    stop_row: Escaped = Field("", description="The row key to stop reading before.")
    row_prefix: Escaped = Field("", description="Read only rows whose keys start with this.")
    row_regex: str | None = Field(
        None, description="Read only rows whose keys have a match of this Java pattern. Live tables only."
    )
    select: Annotated[tuple[Escaped, ...], BeforeValidator(as_list)] = Field(
        (), description="What to read from a table, as FAMILY or FAMILY:QUALIFIER. Default: everything."
    )
    start_time: Millis | None = Field(
        None, description="Read only cells from this time on: ISO 8601 (UTC) or epoch milliseconds."
    )
    end_time: Millis | None = Field(None, description="Read only cells from before this time.")
    versions: Annotated[int | Literal["all"] | None, BeforeValidator(_as_versions)] = Field(
        None, description="How many versions of a cell to read, or all. Default: all for a copy, else 1."
    )
    raw: bool = Field(False, description="Read delete markers too, and the cells that they hide.")
    read_as: Cells | None = Field(
        None,
        description="Read a table as typed rows, through the key, family and columns that loaded it. "
        "Default: a record for each cell.",
    )
