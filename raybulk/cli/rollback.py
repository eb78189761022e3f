"""`raybulk rollback`."""

from typing import Annotated

import typer

from raybulk.cli.output import say
from raybulk.errors import UsageError

app = typer.Typer()


@app.command()
def rollback(
    url: Annotated[str, typer.Argument(metavar="URL", help="The table, with ?snapshot=NAME.")],
) -> None:
    """Give a table the rows that it had before a --replace."""
    from raybulk.hbase.client import Cluster
    from raybulk.hbase.load.replace import roll_back
    from raybulk.hbase.url import TableUrl

    named = TableUrl.parse(url)
    table, snapshot = named.table, named.snapshot
    if not snapshot:
        raise UsageError("name the snapshot, as in 'hbase://zk/table?snapshot=NAME'")
    with Cluster(named.with_table(table)) as cluster:
        kept = roll_back(cluster, table, snapshot)
    say(f"{table} is as the snapshot {snapshot} has it.")
    if kept:
        say(f"What it held until now is in the snapshot {kept}.")
