"""`raybulk load`, `build`, `commit`, `resume` and `abort`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

import raybulk
from raybulk.cli.flags import as_settings, with_flags
from raybulk.cli.output import say, show_report
from raybulk.errors import RaybulkError
from raybulk.job.cells import Cells
from raybulk.job.job import Job
from raybulk.job.reading import Reading
from raybulk.job.running import FREE_SETTINGS
from raybulk.job.scanning import Scanning

app = typer.Typer()

Sources = Annotated[
    list[str] | None,
    typer.Argument(metavar="SOURCE...", help=Job.model_fields["sources"].description, show_default=False),
]
RunDir = Annotated[str, typer.Argument(metavar="RUN_DIR", help="The run's folder.")]
Config = Annotated[Path | None, typer.Option("--config", help="A TOML job file. Flags override it.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]
PrintJob = Annotated[
    bool, typer.Option("--print-job", help="Do a dry run, and print a job file with every encoding pinned.")
]

_ALL = Job.model_fields.keys() - {"sources", "read_as"}
_FOR_ROWS = {*Cells.model_fields, *Reading.model_fields, "map", "reduce", "reduce_by", "batch_format"}
_FOR_ROWS |= {*Scanning.model_fields}
_FOR_ROWS |= {"input_fields", "max_errors", "output", "mode", "rate_limit", "workers", "memory"}


@app.command()
@with_flags(_ALL - {"output", "move"})
def load(
    sources: Sources = None,
    config: Config = None,
    as_json: AsJson = False,
    print_job: PrintJob = False,
    **flags: Any,
) -> None:
    """Load files or a table into a table."""
    _start("load", sources, config, as_json, print_job, flags)


@app.command()
@with_flags(_ALL - {"move", "mode", "rate_limit", "staging", "read_back"})
def build(
    sources: Sources = None,
    config: Config = None,
    as_json: AsJson = False,
    print_job: PrintJob = False,
    **flags: Any,
) -> None:
    """Write the files of a load to a folder. Needs no cluster."""
    _start("build", sources, config, as_json, print_job, flags)


@app.command()
@with_flags(_ALL - _FOR_ROWS)
def commit(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A folder of HFiles or SSTables.")],
    config: Config = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Load files made earlier, by any tool. DIR is kept unless --move."""
    _start("commit", folder, config, as_json, False, flags)


@app.command()
@with_flags(FREE_SETTINGS - {"run_dir"})
def resume(run_dir: RunDir, as_json: AsJson = False, **flags: Any) -> None:
    """Finish an interrupted run."""
    with running():
        report = raybulk.resume(run_dir, **as_settings(flags))
    show_report(report, as_json)


@app.command()
def abort(run_dir: RunDir) -> None:
    """Remove what an interrupted run staged."""
    is_touched = raybulk.abort(run_dir)
    say(f"Aborted. {'What it had loaded stays' if is_touched else 'The table is untouched'}.")


def _start(
    command: str, data: Any, config: Path | None, as_json: bool, print_job: bool, flags: dict[str, Any]
) -> None:
    settings = as_settings(flags) | ({"dry_run": True} if print_job else {})
    with running():
        report = getattr(raybulk, command)(data, config=config, **settings)
    if print_job and not as_json:
        print(report["job_file"], end="")
    else:
        show_report(report, as_json)


@contextmanager
def running() -> Iterator[None]:
    """Shows progress, keeps standard output for the report, and lets Ray say nothing after it."""
    from raybulk.run.progress import shown_by_default

    shown_by_default.set(True)
    try:
        with redirect_stdout(sys.stderr):
            try:
                yield
            finally:
                if ray := sys.modules.get("ray"):
                    ray.shutdown()
    except (KeyboardInterrupt, SystemExit) as signalled:
        error = RaybulkError("interrupted")
        vars(error).update(vars(signalled))
        raise error from None
