"""`raybulk verify`."""

import json
from dataclasses import asdict
from typing import Annotated, Any

import typer

from raybulk.cli.compare import compare
from raybulk.cli.flags import as_settings, with_flags
from raybulk.cli.output import say
from raybulk.errors import ReadBackError, UsageError
from raybulk.job.scanning import Scanning

app = typer.Typer()

_MOST_SHOWN = 20


@app.command()
@with_flags(Scanning.model_fields.keys() - {"read_as"})
def verify(
    source: Annotated[
        str, typer.Argument(metavar="DIR|URL", help="A folder of HFiles, a run's folder, or a table.")
    ],
    to: Annotated[
        str | None, typer.Option("--to", help="The table to compare with. Default: a run's own.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    **flags: Any,
) -> None:
    """Check files in full; or a table against what was loaded into it, or against another table."""
    from raybulk.hbase import verify as hbase
    from raybulk.hbase.reading.source import is_table_source

    if is_table_source(source):
        if not to:
            raise UsageError("name the other table with --to")
        compare(source, to, as_json, **flags)
        return
    if given := as_settings(flags):
        raise UsageError(f"--{min(given).replace('_', '-')} applies only to a comparison of two tables")
    result = hbase.verify(source, to)
    if as_json:
        print(json.dumps(asdict(result), indent=2))
    else:
        if result.files_checked:
            say(f"{result.files:,} files with {result.cells:,} cells are sound.")
        if result.table and not result.differences:
            say(f"{result.table} holds all {result.cells:,} cells.")
        for difference in result.differences[:_MOST_SHOWN]:
            say(difference)
    if result.differences:
        raise ReadBackError(f"{result.table} differs from {source}: {result.differences[0]}")
