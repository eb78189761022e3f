"""The six commands that take the arguments of HBase's MapReduce tools."""

import json
import sys
from typing import Any

import typer

from raybulk.cli.flags import as_settings, with_flags
from raybulk.cli.output import say, show_report
from raybulk.cli.runs import AsJson, running

app = typer.Typer()

_COMMIT = {"run_dir", "staging", "progress", "read_back", "skip_checks"}
_LOAD = {*_COMMIT, "mode", "create", "scratch", "workers", "memory", "rate_limit"}
# With no short options of our own, -Dkey=value comes through whole.
_PASS_THROUGH = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": ["--help"]}


def _add(name: str, usage: str, summary: str, own_flags: set[str]) -> None:
    @app.command(
        name, help=summary, options_metavar=f"[-Dkey=value]... {usage}", context_settings=_PASS_THROUGH
    )
    @with_flags(own_flags)
    def command(context: typer.Context, as_json: AsJson = False, **flags: Any) -> None:
        from raybulk.tools.tool import prepare

        work, unused = prepare(name, context.args, as_settings(flags))
        if unused:
            say(f"Not used, and the result does not depend on them: {' '.join(unused)}", sys.stderr)
        with running():
            outcome = work()
        if outcome.report:
            show_report(outcome.report, as_json)
        elif as_json:
            print(json.dumps({"rows_read": outcome.counters["ROWS"]}))
        for counter, value in outcome.counters.items():
            say(f"{counter}={value}", sys.stderr if as_json else None)
        if outcome.complaint:
            say(f"error: {outcome.complaint}", sys.stderr)
        raise typer.Exit(outcome.exit_code)


_add("importtsv", "TABLE INPUT", "Load delimited text, as HBase's ImportTsv does.", _LOAD)
_add(
    "completebulkload",
    "FOLDER TABLE [-loadTable]",
    "Move HFiles into a table, as HBase's tool does.",
    _COMMIT,
)
_add(
    "export",
    "TABLE OUTPUT [VERSIONS [START_TIME [END_TIME [^REGEX|PREFIX]]]]",
    "Write a table to files, as HBase's Export does.\n\nWith --format parquet, each cell is a record.",
    {"format", "workers"},
)
_add("import", "TABLE INPUT", "Load an export, as HBase's Import does.", {*_LOAD, "map", "batch_format"})
_add(
    "copytable",
    "[--new.name=TABLE] [--peer.adr=HOSTS:PORT:ZNODE] [--startrow= --stoprow= --starttime= --endtime= "
    "--versions= --families=] [--all.cells] [--bulkload] [--snapshot] TABLE",
    "Copy a table or a snapshot, as HBase's CopyTable does.",
    _LOAD,
)
_add(
    "rowcounter",
    "TABLE [--starttime= --endtime= --range=START,STOP;... --expectedCount=] [FAMILY[:QUALIFIER]...]",
    "Count a table's rows, as HBase's RowCounter does.",
    set(),
)
