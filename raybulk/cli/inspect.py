"""`raybulk inspect`: what an HFile, an SSTable, a folder of them or a run holds."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from raybulk.cli.output import say
from raybulk.errors import UsageError

if TYPE_CHECKING:
    from raybulk.hbase.hfile import Metadata
    from raybulk.run.folder import RunFolder

Json = dict[str, Any]

app = typer.Typer()


@app.command()
def inspect(
    path: Annotated[
        str, typer.Argument(metavar="PATH", help="An HFile, an SSTable, a folder of them, or a run folder.")
    ],
    cells: Annotated[bool, typer.Option("--cells", help="Print every cell, one to a line.")] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Read all of each file: checksums, order of cells, index.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Describe HFiles, SSTables or a run."""
    from raybulk import storage
    from raybulk.cassandra.sstable import find_sstables, is_sstable
    from raybulk.hbase import hfile
    from raybulk.run.folder import RunFolder

    url = storage.absolute(path)
    with hfile.naming(url):
        entry = storage.storage_for(url).stat(url)
    if entry and not entry.is_dir and is_sstable(url):
        return _show_sstables([url], None, cells, check, as_json)
    if entry and not entry.is_dir:
        files = {url: hfile.metadata(url)}
    elif entry and (plan := RunFolder(url).read("plan")):
        if cells or check:
            raise UsageError(f"{url} is a run folder; --cells and --check apply to files")
        return _show(_describe_run(RunFolder(url), plan), as_json)
    elif sstables := find_sstables(url):
        return _show_sstables(sstables, url, cells, check, as_json)
    else:
        from raybulk.hbase.reading.folder import hfiles_in

        files = hfiles_in(url)
    described = [_describe_hfile(file, found, check) for file, found in files.items()]
    if cells:
        sys.stdout.writelines(f"{line}\n" for file in files for line in _cell_lines(file, as_json))
    elif list(files) == [url]:
        _show(described[0], as_json)
    else:
        totals = {name: sum(file[name] for file in described) for name in ("cells", "size")}
        _show({"path": url, **totals, "files": described}, as_json)
    return None


def _show_sstables(urls: list[str], folder: str | None, cells: bool, check: bool, as_json: bool) -> None:
    from raybulk.cassandra.sstable import SSTable

    sstables = list(map(SSTable, urls))
    described = [sstable.metadata() | (sstable.check() if check else {}) for sstable in sstables]
    if cells:
        for cell in (cell for sstable in sstables for cell in sstable.cells()):
            if as_json:
                print(json.dumps(cell))
            else:
                say("  ".join(f"{name}={value}" for name, value in cell.items() if value not in (None, [])))
    elif folder:
        totals = {name: sum(file[name] for file in described) for name in ("partitions", "size")}
        _show({"path": folder, **totals, "files": described}, as_json)
    else:
        _show(described[0], as_json)


def _describe_hfile(url: str, found: Metadata, check: bool) -> Json:
    from raybulk.hbase.hfile import check as check_file
    from raybulk.hbase.hfile import printable

    summary = check_file(url) if check else None
    return {
        "path": url,
        "family": printable(found.family),
        "first_row": printable(found.first_row),
        "last_row": printable(found.last_row),
        **({"rows": summary.rows, "digest": f"{summary.digest:016x}"} if summary else {}),
        "cells": found.cells,
        "size": found.size,
        "uncompressed_size": found.raw_size,
        **{name: found.options[name] for name in ("compression", "encoding", "bloom", "tags")},
        "index_levels": found.index_levels,
        "time_range": found.time_range,
        "info": {printable(name): printable(value) for name, value in found.info.items()},
    }


def _cell_lines(url: str, as_json: bool) -> Iterator[str]:
    from raybulk.hbase.hfile import cells, printable
    from raybulk.hbase.model import CellType

    types = {kind: kind.name.title().replace("_", "") for kind in CellType}
    for cell in cells(url):
        fields = {
            "row": printable(cell.row),
            "family": printable(cell.family),
            "qualifier": printable(cell.qualifier),
            "timestamp": cell.timestamp,
            "type": types[cell.type],
            "value": printable(cell.value),
        }
        if cell.tags:
            fields["tags"] = printable(cell.tags)
        yield json.dumps(fields) if as_json else "\t".join(map(str, fields.values()))


def _describe_run(folder: RunFolder, plan: Json) -> Json:
    manifest, report, journal = folder.manifest(), folder.read("report"), folder.journal.entries()
    states = {
        "aborted": folder.read("aborted") is not None,
        "finished": report is not None,
        "loading; the table may hold a part of it": bool(journal),
        "files written; the table is untouched": manifest is not None,
        "writing files; the table is untouched": True,
    }
    started = datetime.fromtimestamp(plan.get("started_ms", 0) // 1000, UTC)
    return {
        "path": folder.url,
        "run_id": plan.get("run_id"),
        "command": plan.get("command"),
        "started": started.isoformat(),
        "state": next(state for state, holds in states.items() if holds),
        "job": plan.get("job"),
        "files_in": manifest and manifest.folder,
        "counts": manifest and manifest.counts,
        "journal": dict(Counter(entry["step"] for entry in journal)),
        "report": report,
    }


def _show(description: Json, as_json: bool) -> None:
    if as_json:
        print(json.dumps(description, indent=2))
        return
    for line in _outline(description):
        say(line)


def _outline(entries: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    width = max(map(len, entries), default=0)
    for name, value in entries.items():
        if value is None or value in ({}, []):
            continue
        if isinstance(value, dict):
            yield f"{indent}{name}"
            yield from _outline(value, indent + "  ")
        elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
            yield f"{indent}{name}"
            for item in value:
                yield f"{indent}  " + "  ".join(
                    f"{key}={part}" for key, part in item.items() if key != "info"
                )
        else:
            yield f"{indent}{name:<{width}}  {value}"
