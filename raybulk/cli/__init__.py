"""The `raybulk` command. Its modules import what is slow only inside the command that needs it."""

import gc
import os
import signal
import sys
import traceback
from typing import Annotated

import typer

import raybulk
from raybulk.cli import inspect, rollback, runs, sandbox, tools, verify
from raybulk.cli.output import say
from raybulk.errors import RaybulkError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.add_typer(runs.app)
app.add_typer(tools.app)
app.add_typer(verify.app)
app.add_typer(inspect.app)
app.add_typer(rollback.app)
app.add_typer(sandbox.app, name="sandbox")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"raybulk {raybulk.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Bulk load HBase and Cassandra with Ray."""


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports make many objects and no garbage. Searching them at the usual rate, and at exit, is wasted.
    gc.set_threshold(50_000)
    try:
        app(prog_name="raybulk")
    except RaybulkError as error:
        if os.environ.get("RAYBULK_DEBUG"):
            traceback.print_exc()
        # The cause comes last, where the tail of a job's log shows it.
        for line in (*getattr(error, "__notes__", ()), f"error: {error}"):
            say(line, sys.stderr)
        sys.exit(error.exit_code)
    finally:
        gc.freeze()
