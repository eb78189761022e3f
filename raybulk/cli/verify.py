"""`raybulk verify`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from raybulk.cli.output import say
from raybulk.errors import ReadBackError

app = typer.Typer()

_MOST_SHOWN = 20


@app.command()
def verify(
    source: Annotated[str, typer.Argument(metavar="DIR", help="A folder of HFiles, or a run's folder.")],
    to: Annotated[
        str | None, typer.Option("--to", help="The table to compare with. Default: a run's own.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Check files in full, or a table against what was loaded into it."""
    from raybulk.hbase import verify as hbase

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
