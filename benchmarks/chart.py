"""Wall times as an SVG bar chart."""

from collections.abc import Sequence
from xml.sax.saxutils import escape

from benchmarks.results import Contest

_WIDTH, _LABELS, _LONGEST_BAR, _LINE = 760, 210, 470, 24
_OURS, _PEERS = "#1f6feb", "#9aa4af"


def svg(contests: Sequence[Contest]) -> str:
    """A group of bars for each contest whose contenders agree, each group to its own scale."""
    shapes, y = [], _LINE // 2
    for contest in (each for each in contests if each.agrees):
        case, y = contest.case, y + _LINE
        title = f"{case.workload}, {case.rows:,} rows. {contest.task}"
        shapes.append(f'<text x="12" y="{y - 8}" font-weight="bold">{escape(title)}</text>')
        for result in contest.results:
            length = _LONGEST_BAR * result.seconds / (contest.results[0].seconds or 1)
            colour = _PEERS if result.is_peer else _OURS
            shapes += [
                f'<text x="{_LABELS - 8}" y="{y + 14}" text-anchor="end">{escape(result.contender)}</text>',
                f'<rect x="{_LABELS}" y="{y}" width="{length:.1f}" height="18" fill="{colour}"/>',
                f'<text x="{_LABELS + length + 6:.1f}" y="{y + 14}">{result.seconds:,.2f} s</text>',
            ]
            y += _LINE
        y += _LINE // 2
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y}" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">'
    )
    return "\n".join([opening, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"])
