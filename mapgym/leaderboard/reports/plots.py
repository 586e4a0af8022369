"""The page's plots, as SVG."""

import io
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from mapgym.graphs.interface import printable
from mapgym.leaderboard.ranking.curves import LearningCurve
from mapgym.leaderboard.ranking.rows import OverallRow, ScoreRow
from mapgym.leaderboard.ranking.tables import ScoreTable

COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#7f3c8d",
    "#555555",
    "#8c564b",
    "#a3a500",
    "#000000",
    "#b2182b",
    "#1b4d3e",
    "#9e9ac8",
)
INK = "#222222"
WIDTH = 5.6  # inches
CURVE_HEIGHT = 2.9
LEARNING_HEIGHT = 3.6
STAGGER = 0.06  # the share of a learning curve's width over which the agents' intervals are spread
LEVELS_IN_VIEW = 0.1  # level lines this far below the learners' intervals are always drawn
LONGEST_REMARK = 60
LINEAR_RANGE = 0.05  # of the axis of differences, which is logarithmic beyond
LONGEST_TICK_LABEL = 28
LONGEST_LEGEND_LABEL = 20
_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
}
Colours = Mapping[str, str]  # by agent


class Curve(NamedTuple):
    x: np.ndarray
    y: np.ndarray


def to_svg(paint: Callable[[Axes], None], height: float, salt: str) -> str:
    """The `salt` keeps the ids of one plot's elements apart from those of the others on the page."""
    written = io.StringIO()
    with matplotlib.rc_context(_STYLE | {"svg.hashsalt": salt}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not")  # the browser draws the text
        figure = Figure((WIDTH, height), layout="constrained")
        paint(figure.subplots())
        figure.savefig(written, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    document = written.getvalue()
    element = document[document.index("<svg") :]
    return re.sub(r' xmlns(:\w+)?="[^"]*"', "", element, count=2)


def height_for(rows: Sequence[ScoreRow | OverallRow]) -> float:
    return 0.9 + 0.27 * len(rows)


def list_agents(axes: Axes, rows: Sequence[ScoreRow | OverallRow]) -> None:
    axes.set_yticks(range(len(rows)), [printable(row.agent, LONGEST_TICK_LABEL) for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)


def interval(axes: Axes, place: int, low_value_high: Sequence[float | None], colour: str, marker: str = "o") -> None:
    low, value, high = np.array(low_value_high, float)
    axes.plot([low, high], [place, place], color=colour, linewidth=2)
    axes.plot(value, place, marker, color=colour)


def seed_ticks(axes: Axes, place: int, values: Sequence[float]) -> None:
    axes.plot(values, [place] * len(values), "|", color=INK, markersize=9, alpha=0.6)


def scores(rows: Sequence[ScoreRow | OverallRow], label: str, colours: Colours, salt: str) -> str:
    """Each agent's score with its interval, and each seed's as a tick."""

    def paint(axes: Axes) -> None:
        for place, row in enumerate(rows):
            interval(axes, place, (row.ci_low, row.score, row.ci_high), colours[row.agent])
            if isinstance(row, ScoreRow):
                seed_ticks(axes, place, row.score_by_seed)
        list_agents(axes, rows)
        axes.set_xlabel(label)

    return to_svg(paint, height_for(rows), salt)


def differences(rows: Sequence[ScoreRow | OverallRow], label: str, colours: Colours, salt: str) -> str:
    """Each agent's score less the first agent's, with its paired interval."""

    def paint(axes: Axes) -> None:
        for place, row in enumerate(rows):
            interval(axes, place, (row.behind_low, row.behind, row.behind_high), colours[row.agent])
        list_agents(axes, rows)
        axes.set_xlabel(f"{label} less that of {printable(rows[0].agent, LONGEST_TICK_LABEL)}")
        axes.axvline(0, color=INK, linewidth=0.8)
        axes.set_xscale("symlog", linthresh=LINEAR_RANGE, linscale=1.2)
        ticks = _difference_ticks(*axes.get_xlim())
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.minorticks_off()

    return to_svg(paint, height_for(rows), salt)


def _difference_ticks(low: float, high: float) -> list[float]:
    sizes = [0.025, 0.05, 0.15, 0.5, 1.5, 5]
    if high - low < 2 * LINEAR_RANGE:  # only then is there room for it
        sizes.append(0.01)
    ticks = [0, *sizes, *(-size for size in sizes)]
    return sorted(tick for tick in ticks if low <= tick <= high)


def band(axes: Axes, curves: Sequence[Curve], colour: str) -> Line2D:
    """The mean of the seeds' curves, and their range. Each holds its last value."""
    grid = np.unique(np.concatenate([curve.x for curve in curves]))
    values = np.array([np.interp(grid, curve.x, curve.y) for curve in curves])
    axes.fill_between(grid, values.min(axis=0), values.max(axis=0), color=colour, alpha=0.15, linewidth=0)
    (line,) = axes.plot(grid, values.mean(axis=0), color=colour, marker="o", markevery=[len(grid) - 1], markersize=4)
    return line


def legend(axes: Axes, lines: Mapping[str, Line2D]) -> None:
    box = axes.figure.legend(lines.values(), ["agent"] * len(lines), loc="outside right upper", frameon=False)
    for text, name in zip(box.get_texts(), lines, strict=True):  # a label that begins with _ would be dropped
        text.set_text(printable(name, LONGEST_LEGEND_LABEL))


def draw_learning(
    axes: Axes, curves: Sequence[LearningCurve], colours: Colours, shown: Callable[[np.ndarray], np.ndarray]
) -> None:
    """`shown` turns scores into heights. The agents stand a little apart, so that each one's interval can be seen."""
    budgets = sorted({budget for curve in curves for budget in curve.rows})
    learners = [curve.agent for curve in curves if curve.points and not curve.is_level]
    spread = np.linspace(-STAGGER / 2, STAGGER / 2, len(learners) + 2)[1:-1]
    shifts = dict(zip(learners, (budgets[-1] / budgets[0]) ** spread, strict=True))
    lines = {}
    for curve in curves:
        if not curve.points:
            continue
        colour = colours[curve.agent]
        rows = list(curve.points.values())
        lows, values, highs = shown(np.array([(row.ci_low, row.score, row.ci_high) for row in rows], float)).T
        if curve.is_level:
            style = ":" if rows[0].ceiling else "--"
            lines[curve.agent] = axes.axhline(values[0], color=colour, linestyle=style, linewidth=1.1)
            axes.update_datalim([(budgets[0], values[0])])
        else:
            steps = np.array(list(curve.points)) * shifts[curve.agent]
            axes.vlines(steps, lows, highs, color=colour, linewidth=1.2, alpha=0.6)
            (lines[curve.agent],) = axes.plot(steps, values, "o-", color=colour, markersize=4, zorder=3)
    legend(axes, lines)
    margin = (budgets[-1] / budgets[0]) ** STAGGER
    axes.set(xscale="log", xlabel="budget of training steps", xlim=(budgets[0] / margin, budgets[-1] * margin))
    axes.set_xticks(budgets[:: 1 + len(budgets) // 9])
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.minorticks_off()


def learning(curves: Sequence[LearningCurve], label: str, colours: Colours, salt: str) -> str:
    """A level line far below the learners, such as that of `random`, would flatten their curves, so it is left out."""
    learnt = [row for curve in curves if not curve.is_level for row in curve.points.values()]
    ends = np.array([(row.ci_low, row.ci_high) for row in learnt], float)
    floor = ends.min() - max(np.ptp(ends) / 2, LEVELS_IN_VIEW) if learnt else -np.inf
    below = [curve.agent for curve in curves if curve.is_level and curve.estimates[0].value < floor]

    def paint(axes: Axes) -> None:
        draw_learning(axes, [curve for curve in curves if curve.agent not in below], colours, lambda scores: scores)
        axes.set_ylabel(label)
        if below:
            axes.set_title(printable(f"Far below: {', '.join(below)}", LONGEST_REMARK), loc="left", fontsize=8)

    return to_svg(paint, LEARNING_HEIGHT, salt)


def search(table: ScoreTable, colours: Colours, salt: str) -> str | None:
    def paint(axes: Axes) -> None:
        lines = {}
        for row in table.ranked:
            curves = []
            for run in table.runs[row.agent]:
                measured = run.measurements
                shown = measured.curve_proposals > 0  # the axis is logarithmic
                if shown.any():
                    curves.append(Curve(measured.curve_proposals[shown], measured.curve_scores[shown]))
            if curves:
                lines[row.agent] = band(axes, curves, colours[row.agent])
            else:
                score = table.estimates[row.agent].value
                lines[row.agent] = axes.axhline(score, color=colours[row.agent], linestyle="--", linewidth=1)
        legend(axes, lines)
        axes.set(xscale="log", xlabel="proposals scored on the split", ylabel=table.objective.LABEL)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.minorticks_off()

    return to_svg(paint, CURVE_HEIGHT, salt) if any(row.proposals for row in table.ranked) else None
