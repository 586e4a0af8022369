"""Curves of a score: against the budget of training steps, and against the proposals of a search."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from mapgym.graphs.interface import printable
from mapgym.leaderboard.ranking.curves import LearningCurve
from mapgym.leaderboard.ranking.tables import ScoreTable
from mapgym.leaderboard.reports.drawing import Drawing, Pen, legend

CURVE_HEIGHT = 2.9
LEARNING_HEIGHT = 3.6
STAGGER = 0.06  # the share of a learning curve's width over which the agents' intervals are spread
LEVELS_IN_VIEW = 0.1  # level lines this far below the learners' intervals are always drawn
LONGEST_REMARK = 60
Pens = Mapping[str, Pen]  # by agent, for those that are drawn


class Curve(NamedTuple):
    x: np.ndarray
    y: np.ndarray


def _band(axes: Axes, curves: Sequence[Curve], pen: Pen) -> Line2D:
    """The mean of the seeds' curves, and their range. Each holds its last value."""
    grid = np.unique(np.concatenate([curve.x for curve in curves]))
    values = np.array([np.interp(grid, curve.x, curve.y) for curve in curves])
    return mean_and_range(axes, grid, values, pen)


def mean_and_range(axes: Axes, x: np.ndarray, by_seed: np.ndarray, pen: Pen) -> Line2D:
    axes.fill_between(x, by_seed.min(axis=0), by_seed.max(axis=0), color=pen.colour, alpha=0.15, linewidth=0)
    (line,) = axes.plot(x, by_seed.mean(axis=0), "o-", color=pen.colour, linewidth=pen.width, markevery=[-1], ms=4)
    return line


def draw_learning(
    axes: Axes, curves: Sequence[LearningCurve], pens: Pens, shown: Callable[[np.ndarray], np.ndarray]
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
        pen = pens[curve.agent]
        rows = list(curve.points.values())
        lows, values, highs = shown(np.array([(row.ci_low, row.score, row.ci_high) for row in rows], float)).T
        if curve.is_level:
            style = ":" if rows[0].reads_gold else "--"
            lines[curve.agent] = axes.axhline(values[0], color=pen.colour, linestyle=style, linewidth=pen.width)
            axes.update_datalim([(budgets[0], values[0])])
        else:
            steps = np.array(list(curve.points)) * shifts[curve.agent]
            axes.vlines(steps, lows, highs, color=pen.colour, linewidth=1.2, alpha=0.6)
            (lines[curve.agent],) = axes.plot(steps, values, "o-", color=pen.colour, linewidth=pen.width, markersize=4)
    legend(axes, lines, pens)
    margin = (budgets[-1] / budgets[0]) ** STAGGER
    axes.set(xscale="log", xlabel="budget of training steps", xlim=(budgets[0] / margin, budgets[-1] * margin))
    axes.set_xticks(budgets[:: 1 + len(budgets) // 9])
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.minorticks_off()


def learning(curves: Sequence[LearningCurve], label: str, pens: Pens) -> Drawing:
    """A level line far below the learners, such as that of `random`, would flatten their curves, so it is left out."""
    learnt = [row for curve in curves if not curve.is_level for row in curve.points.values()]
    ends = np.array([(row.ci_low, row.ci_high) for row in learnt], float)
    floor = ends.min() - max(np.ptp(ends) / 2, LEVELS_IN_VIEW) if learnt else -np.inf
    below = [curve.agent for curve in curves if curve.is_level and curve.estimates[0].value < floor]

    def paint(axes: Axes) -> None:
        draw_learning(axes, [curve for curve in curves if curve.agent not in below], pens, lambda scores: scores)
        axes.set_ylabel(label)
        if below:
            axes.set_title(printable(f"Far below: {', '.join(below)}", LONGEST_REMARK), loc="left", fontsize=8)

    return Drawing(paint, LEARNING_HEIGHT)


def search(table: ScoreTable, pens: Pens) -> Drawing:
    def paint(axes: Axes) -> None:
        lines = {}
        for agent, pen in pens.items():
            curves = []
            for run in table.runs[agent]:
                measured = run.measurements
                shown = measured.curve_proposals > 0  # the axis is logarithmic
                if shown.any():
                    curves.append(Curve(measured.curve_proposals[shown], measured.curve_scores[shown]))
            if curves:
                lines[agent] = _band(axes, curves, pen)
            else:
                score = table.estimates[agent].value
                lines[agent] = axes.axhline(score, color=pen.colour, linestyle="--", linewidth=pen.width)
        legend(axes, lines, pens)
        axes.set(xscale="log", xlabel="proposals scored on the split", ylabel=table.objective.LABEL)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.minorticks_off()

    return Drawing(paint, CURVE_HEIGHT)
