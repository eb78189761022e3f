"""`raybulk sandbox`: real servers on this machine."""

import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from raybulk.sandbox import Sandbox, Status

app = typer.Typer(help="Run a real HBase on HDFS, or Cassandra, on this machine.", no_args_is_help=True)

Folder = Annotated[
    Path | None,
    typer.Option(
        "--dir",
        envvar="RAYBULK_SANDBOX_DIR",
        help="Where the sandbox keeps its data and logs.",
        show_default="~/.cache/raybulk/sandbox",
    ),
]
WithKerberos = Annotated[bool, typer.Option("--kerberos", help="Secure HDFS and HBase with a KDC and ACLs.")]
WithCassandra = Annotated[bool, typer.Option("--cassandra", help="Cassandra, instead of HBase and HDFS.")]
Nodes = Annotated[int, typer.Option(min=1, max=9, help="How many Cassandra nodes.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the status as JSON.")]


@app.command()
def up(
    folder: Folder = None,
    kerberos: WithKerberos = False,
    cassandra: WithCassandra = False,
    nodes: Nodes = 1,
    as_json: AsJson = False,
) -> None:
    """Start the servers, empty. The first start fetches their jars with Maven."""
    from raybulk.sandbox import Cassandra, HBase, Hdfs, Part
    from raybulk.sandbox.kerberos import secured

    parts: list[Part] = secured(Hdfs(), HBase()) if kerberos else [Hdfs(), HBase()]
    if cassandra and not kerberos:
        parts = [Cassandra(nodes)]
    elif cassandra or nodes > 1:
        raise typer.BadParameter("--nodes goes with --cassandra, and --kerberos does not")
    sandbox = _sandbox(folder)
    if not sandbox.status().running:
        typer.echo(f"Starting the sandbox; its logs are in {sandbox.processes.folder}", err=True)
    _show(sandbox.up(parts), as_json)


@app.command()
def status(folder: Folder = None, as_json: AsJson = False) -> None:
    """Show how to reach the servers. Exits with 1 unless all of them run."""
    found = _sandbox(folder).status()
    _show(found, as_json)
    raise typer.Exit(0 if found.running else 1)


@app.command()
def down(folder: Folder = None) -> None:
    """Stop the servers and delete their data."""
    _sandbox(folder).down()


@app.command()
def fetch(cassandra: WithCassandra = False) -> None:
    """Fetch the jars and start nothing, so that `up` needs no network."""
    from raybulk.sandbox import Cassandra, HBase

    typer.echo((Cassandra if cassandra else HBase).jars.fetch())


@app.command(context_settings={"allow_interspersed_args": False})
def submit(
    command: Annotated[list[str], typer.Argument(metavar="COMMAND...", help="Such as: raybulk load ...")],
    workers: Annotated[int, typer.Option(min=1, max=16, help="Worker nodes, which share the cores.")] = 2,
    runtime_env: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="A YAML or JSON file: Ray's runtime environment."),
    ] = None,
) -> None:
    """Start a Ray cluster on this machine, run COMMAND as a job on it, and stop it."""
    import tempfile

    from raybulk.sandbox.ray_cluster import laptop_cores, ray_cluster, read_runtime_env

    shipped = read_runtime_env(runtime_env) if runtime_env else {}
    typer.echo(f"Starting a Ray head and {workers} workers", err=True)
    with (
        tempfile.TemporaryDirectory(prefix="raybulk-nodes-") as folder,
        ray_cluster(Path(folder), laptop_cores(workers)) as cluster,
    ):
        code = cluster.run_job(command, lambda text: typer.echo(text, nl=False), shipped)
    raise typer.Exit(code)


def _sandbox(folder: Path | None) -> "Sandbox":
    from raybulk.sandbox import Sandbox
    from raybulk.sandbox.java import cache_folder

    return Sandbox(folder or cache_folder() / "sandbox")


def _show(found: "Status", as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps(asdict(found), indent=2))
    elif found.running:
        addresses = {
            "HBase": found.hbase_url,
            "Thrift port": found.thrift_port,
            "HDFS": found.hdfs_url,
            "Cassandra port": found.cassandra_port,
            "Environment": " ".join(f"{name}={shlex.quote(value)}" for name, value in found.env.items()),
        }
        for label, address in addresses.items():
            if address:
                typer.echo(f"{label:<16}{address}")
    elif dead := [name for name, pid in found.servers.items() if pid is None]:
        typer.echo(f"Not running: {', '.join(dead)}. `raybulk sandbox up` starts afresh.")
    else:
        typer.echo(f"No sandbox is running in {found.folder}")
