"""Results as Markdown tables."""

from collections.abc import Sequence
from itertools import groupby

from benchmarks.results import Contest, Result
from benchmarks.workloads import WORKLOADS

# A figure's heading, its unit, and its decimals.
_FIGURES = {
    "wall_s": ("Wall s", 1, 2),
    "cpu_s": ("CPU s", 1, 1),
    "idle_cpu_s": ("Of it, idle Ray's", 1, 1),
    "server_cpu_s": ("Servers' CPU s", 1, 1),
    "peak_pss_bytes": ("Peak PSS GB", 1e9, 2),
    "spilled_bytes": ("Spilled GB", 1e9, 2),
    "output_bytes": ("Output MB", 1e6, 1),
    "get_ms": ("Get ms", 1, 2),
}


def markdown(contests: Sequence[Contest]) -> str:
    parts = []
    for case, grouped in groupby(contests, lambda contest: contest.case):
        group = list(grouped)
        size = group[0].results[0].input_bytes / 1e6
        about = f": {WORKLOADS[case.workload].about}" if case.workload in WORKLOADS else ""
        parts.append(f"## {case.workload}")
        parts.append(f"{case.rows:,} rows, {size:,.0f} MB, seed {case.seed}{about}. On {case.machine}.")
        for contest in group:
            parts += [f"### {contest.task}", _contest_table(contest), _verdict(contest)]
    return "\n\n".join(parts) + "\n"


def settings(contests: Sequence[Contest]) -> str:
    stated = {result.contender: result.settings for contest in contests for result in contest.results}
    return f"## Settings\n\n{_table(['Contender', 'How it runs'], sorted(map(list, stated.items())))}\n"


def _contest_table(contest: Contest) -> str:
    figures = [name for name in _FIGURES if any(result.median(name) for result in contest.results)]
    peers = contest.peers if contest.agrees else []
    headings = ["Contender", "Day", "Runs", *(_FIGURES[name][0] for name in figures)]
    headings += [f"Speed against {peer.contender}" for peer in peers]
    rows = [
        [result.contender, result.date, str(len(result.trials))]
        + [_figure(result, name) for name in figures]
        + [_ratio(result, peer) for peer in peers]
        for result in contest.results
    ]
    return _table(headings, rows)


def _figure(result: Result, name: str) -> str:
    _, unit, decimals = _FIGURES[name]
    median = result.median(name)
    return f"{median / unit:,.{decimals}f}" if median else ""


def _ratio(result: Result, peer: Result) -> str:
    """A virtual machine's speed changes from day to day, though its description does not."""
    is_comparable = result.seconds and not result.is_peer and result.date == peer.date
    return f"{peer.seconds / result.seconds:.2f}x" if is_comparable else ""


def _verdict(contest: Contest) -> str:
    made = [result for result in contest.results if result.cells is not None]
    if not contest.agrees:
        each = "; ".join(f"{result.contender} {result.cells:,}, digest {result.digest}" for result in made)
        return f"**Their cells differ, so no time counts:** {each}."
    if len(made) < 2:
        return "Medians. No other contender's cells are here to compare with."
    return f"Medians. All made the same {made[0].cells:,} cells (digest {made[0].digest})."


def _table(headings: list[str], rows: Sequence[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])
