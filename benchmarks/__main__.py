"""python -m benchmarks: generates workloads, times contenders, checks their cells and prints the ratios."""

import contextlib
import os
import signal
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from datetime import date
from fnmatch import fnmatch
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import chart, report
from benchmarks.contenders import Contender, all_contenders
from benchmarks.inputs import Input, generate
from benchmarks.results import Case, Contest, Result, load_contests, this_machine
from benchmarks.services import Services
from benchmarks.trial import new_trial
from benchmarks.workloads import WORKLOADS, Workload
from raybulk.errors import RaybulkError, did_you_mean

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

Results = Annotated[Path, typer.Option(help="Where results are kept. A new one replaces its like.")]
_RESULTS = Path(__file__).parent / "results"
_WORK = Path(tempfile.gettempdir(), "raybulk-benchmarks")
_DAY = date.today().isoformat()  # one for all results of a run, even past midnight


@app.command()
def run(
    workloads: Annotated[str, typer.Argument(help="Names or patterns, with commas.")] = "reference",
    contenders: Annotated[
        str, typer.Option("--contenders", "-c", help="Names or patterns, with commas; or `peers`.")
    ] = "importtsv-stock,importtsv-tuned,raybulk-cold",
    rows: Annotated[int | None, typer.Option(min=1, help="In place of each workload's own.")] = None,
    scale: Annotated[float, typer.Option(min=0, help="Multiplies the number of rows.")] = 1.0,
    repeats: Annotated[int, typer.Option(min=1)] = 3,
    seed: Annotated[int, typer.Option(min=0, max=2**23)] = 1,
    laptop: Annotated[bool, typer.Option("--laptop", help="Give raybulk a head and two workers.")] = False,
    sandbox: Annotated[Path | None, typer.Option(help="The folder of a running sandbox to use.")] = None,
    work: Annotated[Path, typer.Option(help="For inputs, which are kept, and for all else.")] = _WORK,
    results: Results = _RESULTS,
) -> None:
    """Time contenders, and compare them with every result kept for the same input, machine and day."""
    known = {each.name: each for each in all_contenders()}
    peers = ",".join(name for name, each in known.items() if each.is_peer)
    chosen = [known[name] for name in _matching(contenders.replace("peers", peers), known)]
    sized = [
        replace(WORKLOADS[name], rows=max(1, round((rows or WORKLOADS[name].rows) * scale)))
        for name in _matching(workloads, WORKLOADS)
    ]
    cases = {Case(each.name, each.rows, seed, this_machine()): each for each in sized}
    work.mkdir(parents=True, exist_ok=True)
    failures = 0
    with (
        tempfile.TemporaryDirectory(dir=work.absolute()) as folder,
        contextlib.closing(Services(Path(folder), sandbox, laptop)) as services,
    ):
        for case, workload in cases.items():
            for contender in (each for each in chosen if each.takes(workload)):
                input = generate(workload, seed, work.absolute() / "inputs")
                try:
                    _time(contender, case, workload, input, services, repeats).save(results)
                except RaybulkError as error:
                    typer.echo(f"{contender.name} failed at {workload.name}: {error}", err=True)
                    failures += 1
                services.stop_ray()
    contests = [contest for contest in _publish(results) if contest.case in cases]
    typer.echo(report.markdown(contests))
    raise typer.Exit(0 if contests and not failures and all(each.agrees for each in contests) else 1)


@app.command("report")
def show_report(results: Results = _RESULTS) -> None:
    """Print every result kept, and write README.md and a chart for each workload beside them."""
    typer.echo(report.markdown(_publish(results)))


@app.command("list")
def list_all() -> None:
    """Show the workloads and the contenders."""
    for workload in WORKLOADS.values():
        typer.echo(f"{workload.name:<28}{workload.rows:,} rows: {workload.about}")
    typer.echo()
    for contender in all_contenders():
        typer.echo(f"{contender.name:<28}{contender.settings}")


def _matching(patterns: str, names: Iterable[str]) -> list[str]:
    found = []
    for pattern in patterns.split(","):
        if not (matches := [name for name in names if fnmatch(name, pattern)]):
            raise typer.BadParameter(f"nothing is named {pattern!r}{did_you_mean(pattern, names)}")
        found += matches
    return list(dict.fromkeys(found))


def _time(
    contender: Contender, case: Case, workload: Workload, input: Input, services: Services, repeats: int
) -> Result:
    trials, made = [], set()
    for _ in range(repeats):
        with new_trial(workload, input, services) as trial:
            output = contender.run(trial)
        typer.echo(f"{workload.name}: {contender.name} {trial.usage.wall_s:.2f} s", err=True)
        if output and contender.task.writes_every_cell and output.cells != input.cells:
            raise RaybulkError(f"it made {output.cells:,} cells of {input.cells:,}")
        made.add((output.cells, f"{output.digest:016x}") if output else (None, None))
        if reported := trial.details.pop("report", None):  # the rest names this machine's folders
            trial.details["phases_s"] = reported.get("seconds")
            trial.usage.spilled_bytes += reported.get("shuffle", {}).get("bytes_in_files", 0)
        trials.append({**asdict(trial.usage), "output_bytes": output.size if output else 0, **trial.details})
    if len(made) > 1:
        raise RaybulkError("its cells differ from one run to the next")
    name = contender.name + "-laptop" * (services.uses_laptop and not contender.is_peer)
    about = (contender.task.title, name, contender.is_peer, contender.settings, _DAY)
    return Result(case, *about, input.size, *made.pop(), trials)


def _publish(results: Path) -> Sequence[Contest]:
    contests = load_contests(results)
    if contests:
        page = ["# Results\n\n`python -m benchmarks report` writes this page.\n", report.markdown(contests)]
        (results / "README.md").write_text("\n".join([*page, report.settings(contests)]))
    for workload in {contest.case.workload for contest in contests if contest.peers}:
        drawn = chart.svg([contest for contest in contests if contest.case.workload == workload])
        (results / f"{workload}.svg").write_text(drawn)
    return contests


if __name__ == "__main__":
    # Workers and child processes import raybulk, the hooks and the contenders from this checkout.
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the servers are stopped
    app(prog_name="python -m benchmarks")
