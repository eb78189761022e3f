"""What commands print."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from raybulk.run.report import Report

_BAR = 40
_MOST_BARS = 64


def say(line: str, stream: TextIO | None = None) -> None:
    """One line, in which names and values from the data cannot steer the terminal."""
    shown = "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in line)
    print(shown, file=stream or sys.stdout, flush=True)


def show_report(report: Report, as_json: bool) -> None:
    if as_json:
        print(json.dumps(report.to_dict(), indent=2))
        return
    for line in (_preview if report.status == "dry_run" else _summary)(report):
        say(line)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _size(count: float) -> str:
    power = min(4, max(0, int(count).bit_length() - 1) // 10)
    return f"{count / 1024**power:,.{bool(power):d}f} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def _table(title: str, entries: dict[str, Any]) -> Iterator[str]:
    if entries:
        yield title
        width = min(40, max(map(len, entries)))
        yield from (f"  {name:<{width}}  {value}" for name, value in entries.items())


def _summary(report: Report) -> Iterator[str]:
    if report.already_done:
        yield "This run had already finished; nothing was done."
    where = f"to {report.details.get('output') or report.details.get('to')}"
    files = f" in {counted(report.files, 'file')}, {_size(report.bytes_written)}," * bool(report.files)
    phases = ", ".join(f"{name} {spent:.1f}" for name, spent in report.seconds.items() if name != "total")
    left_out = {
        "rejected": report.rows_rejected,
        "superseded": report.rows_superseded,
        "without cells": report.rows_without_cells,
    }
    lost = "".join(f", {count:,} {name}" for name, count in left_out.items() if count)
    encodings = list(report.encodings.items())
    entries = {
        "rows": report.stages and f"{report.rows_read:,} read, {report.rows_written:,} written{lost}",
        "duplicates": report.duplicates and counted(report.duplicates, "cell"),
        "nulls": report.nulls and f"{report.nulls:,}",
        "columns": ", ".join(f"{name} ({how})" for name, how in encodings[:12])
        + ", ..." * (len(encodings) > 12),
        "bad rows": report.reject_files and f"{report.run_dir}/rejects",
        "seconds": f"{report.seconds['total']:.1f} ({phases})",
        "run folder": report.run_dir,
        "roll back": report.details.get("rollback"),
    }
    title = f"{report.status.capitalize()} {counted(report.cells_written, 'cell')}{files} {where}"
    yield from _table(title, {name: text for name, text in entries.items() if text})


def _preview(report: Report) -> Iterator[str]:
    details = report.details
    about = "" if details["exact"] else "about "
    yield "First cells"
    for cell in details["preview"]:
        yield "  " + "  ".join(
            f"{name}={str(value)[:80]}"
            for name, value in cell.items()
            if value is not None and (value != "" or name == "value")
        )
    yield from _table("Encodings", report.encodings)
    regions = details["regions"]
    step = -(-len(regions) // _MOST_BARS) or 1
    rows = {
        f"from {regions[first]['start'] or 'the start'}": sum(
            region["rows"] for region in regions[first:][:step]
        )
        for first in range(0, len(regions), step)
    }
    most = max(rows.values(), default=0) or 1
    bars = {start: f"{'#' * round(count * _BAR / most):<{_BAR}} {count:,}" for start, count in rows.items()}
    yield from _table("Rows per region" if step == 1 else f"Rows per {step} regions", bars)
    yield from _table("Checks", report.checks)
    estimate = details["estimate"]
    files = f" in {counted(estimate['files'], 'file')}, {_size(estimate['bytes'])}" * bool(estimate["files"])
    if details["size_is_known"]:
        amount = f"{counted(estimate['rows'], 'row')} and {counted(estimate['cells'], 'cell')}"
        yield f"Would write {about}{amount}{files}."
    bad = f", {report.rows_rejected:,} of them bad" * bool(report.rows_rejected)
    share = "all" if details["exact"] else "a sample of"
    yield f"Dry run: read {share} {counted(report.rows_read, 'row')}{bad}; wrote nothing."
