"""`raybulk verify`."""

import json
from dataclasses import asdict
from typing import Annotated, Any

import typer

from raybulk.cli.compare import compare
from raybulk.cli.flags import as_settings, with_flags
from raybulk.cli.output import counted, say
from raybulk.errors import ReadBackError, UsageError
from raybulk.job.cassandra import Cassandra
from raybulk.job.scanning import Scanning

app = typer.Typer()

_MOST_SHOWN = 20
_FOR_CASSANDRA = [name for name in Cassandra.model_fields if name.startswith(("cassandra_", "consistency"))]


@app.command()
@with_flags({*Scanning.model_fields, *_FOR_CASSANDRA} - {"read_as"})
def verify(
    source: Annotated[
        str,
        typer.Argument(metavar="DIR|URL", help="A folder of HFiles or SSTables, a run's folder, or a table."),
    ],
    to: Annotated[
        str | None, typer.Option("--to", help="The table to compare with. Default: a run's own.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    **flags: Any,
) -> None:
    """Check files, or a table.

    Files are read in full. A table is compared with what was loaded into it, or with another table.
    """
    from raybulk.cassandra import verify as cassandra
    from raybulk.hbase import verify as hbase
    from raybulk.hbase.reading.source import is_table_source

    access = as_settings({name: flags.pop(name) for name in _FOR_CASSANDRA})
    if is_table_source(source):
        if not to:
            raise UsageError("name the other table with --to")
        compare(source, to, as_json, **flags)
        return
    if given := as_settings(flags):
        raise UsageError(f"--{min(given).replace('_', '-')} applies only to a comparison of two tables")
    result = (
        cassandra.verify(source, to, access)
        if cassandra.is_for_cassandra(source, to)
        else hbase.verify(source, to)
    )
    if as_json:
        print(json.dumps(asdict(result), indent=2))
    else:
        if result.files_checked:
            say(f"Sound: {counted(result.files, 'file')} with {counted(result.cells, 'cell')}.")
        if result.table and not result.differences:
            say(f"{result.table} holds all {result.cells:,} cells{' of the sample' * result.is_sample}.")
        for difference in result.differences[:_MOST_SHOWN]:
            say(difference)
    if result.differences:
        raise ReadBackError(f"{result.table} differs from {source}: {result.differences[0]}")
