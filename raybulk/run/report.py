"""What a run did."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from raybulk.errors import RaybulkError


@dataclass(frozen=True)
class Report:
    """Its entries can be read as attributes or by name; `to_dict` gives what `--json` prints."""

    status: str  # loaded, built or dry_run
    run_dir: str | None = None
    rows_read: int = 0
    rows_rejected: int = 0
    rows_written: int = 0
    rows_superseded: int = 0
    rows_without_cells: int = 0
    cells_written: int = 0
    duplicates: int = 0
    nulls: int = 0
    files: int = 0
    bytes_written: int = 0
    seconds: dict[str, float] = field(default_factory=dict)
    stages: list[dict[str, Any]] = field(default_factory=list)
    encodings: dict[str, str] = field(default_factory=dict)
    checks: dict[str, str] = field(default_factory=dict)
    reject_files: list[str] = field(default_factory=list)
    already_done: bool = False  # an earlier call finished this run
    details: dict[str, Any] = field(default_factory=dict)  # what only some targets and commands report

    @classmethod
    def from_dict(cls, entries: Mapping[str, Any]) -> Report:
        known = {entry.name for entry in fields(cls)}
        details = {name: value for name, value in entries.items() if name not in known}
        return cls(**{name: entries[name] for name in known & entries.keys()}, details=details)

    def to_dict(self) -> dict[str, Any]:
        entries = asdict(self)
        details = entries.pop("details")
        return {**entries, **details}

    def __getitem__(self, name: str) -> Any:
        return self.to_dict()[name]


def balanced_stages(counts: Counter[str]) -> list[dict[str, Any]]:
    """Each stage takes the rows that the one before gave. Raises if a row is not accounted for."""
    stages: list[dict[str, Any]] = []
    rows = counts["rows_read"]

    def add(name: str, rows_out: int, **accounted: int) -> None:
        nonlocal rows
        nothing = dict.fromkeys(("rejected", "superseded", "without_cells"), 0)
        stages.append({"stage": name, "rows_in": rows, "rows_out": rows_out, **nothing, **accounted})
        rows = rows_out

    add("read", rows - counts["rows_unparsed"], rejected=counts["rows_unparsed"])
    for hook in ("map", "reduce"):
        if (made := counts.get(f"rows_from_{hook}")) is not None:
            add(hook, made, without_cells=max(0, rows - made), added=max(0, made - rows))
    rejected, empty = counts["rows_rejected"] - counts["rows_unparsed"], counts["rows_without_cells"]
    add("cells", rows - rejected - empty, rejected=rejected, without_cells=empty)
    if rows != counts["rows_written"] + counts["rows_superseded"]:
        raise RaybulkError(
            f"{rows:,} rows were mapped, but {counts['rows_written']:,} were written and "
            f"{counts['rows_superseded']:,} superseded; this is a fault in raybulk"
        )
    add("write", counts["rows_written"], superseded=counts["rows_superseded"])
    return stages
