"""The plot that leads a report: each agent's score, with the interval of its paired difference from the first."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from mapgym.graphs.interface import printable
from mapgym.leaderboard.ranking.rows import OverallRow, ScoreRow
from mapgym.leaderboard.reports import columns
from mapgym.leaderboard.reports.drawing import INK, OTHERS_COLOUR, OWN_COLOUR, Drawing

CAPTION = (
    "Each bar is the 95% interval of the paired difference from the first agent, so an agent whose bar misses the "
    "line is significantly behind. Agents far behind stand at the edge, with their figure."
)
LONGEST_LABEL = 32
REACH = 3  # the view goes this many times as far from the first agent as the median bar does
OWN_BAND = "#fdeee3"


class _Bar(NamedTuple):
    """In the plot's units, which on the search track are gaps."""

    value: float
    near: float  # the end towards the first agent
    far: float


def _bar(row: ScoreRow | OverallRow, first: ScoreRow | OverallRow) -> _Bar:
    leads = [row.behind, row.behind_high, row.behind_low] if row.has_interval else [row.behind] * 3
    scores = np.array(leads, float) + (first.score or 0)
    return _Bar(*(1 - scores if row.shows_gap else scores))


def interval_plot(rows: Sequence[ScoreRow | OverallRow], own: Collection[str], label: str) -> Drawing:
    """`rows` are ranked, the first one first."""
    bars = [_bar(row, rows[0]) for row in rows]
    best = bars[0].value
    distances = [abs(bar.far - best) for bar in bars[1:] if bar.far != best]
    reach = REACH * float(np.quantile(distances, 0.5, method="lower")) if distances else np.inf

    def paint(axes: Axes) -> None:
        for place, (row, bar) in enumerate(zip(rows, bars, strict=True)):
            colour = OWN_COLOUR if row.agent in own else OTHERS_COLOUR
            if row.agent in own:
                axes.axhspan(place - 0.5, place + 0.5, color=OWN_BAND, linewidth=0, zorder=0)
            if abs(bar.value - best) > reach:
                _at_the_edge(axes, place, row, colour)
            else:
                axes.plot([bar.near, bar.far], [place, place], color=colour, linewidth=2)
                axes.plot(bar.value, place, "D" if row.solver else "o", color=colour, markersize=5)
        axes.axvline(best, color=INK, linewidth=0.8)
        _list_agents(axes, rows, own)
        axes.set_xlabel(f"{label} ({'lower' if rows[0].shows_gap else 'higher'} is better)")
        if rows[0].shows_gap:
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.locator_params(axis="x", nbins=6)

    return Drawing(paint, 0.7 + 0.21 * len(rows))


def _at_the_edge(axes: Axes, place: int, row: ScoreRow | OverallRow, colour: str) -> None:
    figure = columns.score_cell(row).text
    text, x, side = (f"{figure} →", 1, "right") if row.shows_gap else (f"← {figure}", 0.01, "left")
    axes.text(x, place, text, color=colour, ha=side, va="center", transform=axes.get_yaxis_transform())


def _list_agents(axes: Axes, rows: Sequence[ScoreRow | OverallRow], own: Collection[str]) -> None:
    names = [printable(row.agent, LONGEST_LABEL) + " (solver)" * bool(row.solver) for row in rows]
    axes.set_yticks(range(len(rows)), names)
    for row, name in zip(rows, axes.get_yticklabels(), strict=True):
        if row.agent in own:
            name.set(color=OWN_COLOUR, fontweight="bold")
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(False, axis="y")
