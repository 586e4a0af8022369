"""The search track's curves. They show gaps in percent, on a scale that is logarithmic but near 0."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, FixedLocator, FuncFormatter, NullLocator

from mapgym.leaderboard.ranking.curves import LearningCurve
from mapgym.leaderboard.ranking.tables import ScoreTable
from mapgym.leaderboard.reports.drawing import INK, Drawing, legend
from mapgym.leaderboard.reports.score_plots import LEARNING_HEIGHT, Pens, draw_learning, mean_and_range
from mapgym.leaderboard.store.runs import Run

LINEAR_RANGE = 0.01  # the scale is linear for gaps up to this
CURVE_HEIGHT = 3.4
MOST_TICKS = 9


def _gap_axis(axes: Axes, label: str) -> None:
    """Call it when all is drawn. The axis always shows 0."""
    axis = axes.yaxis
    axes.set_yscale("symlog", linthresh=LINEAR_RANGE, linscale=0.7)
    axes.axhline(0, color=INK, linewidth=0.8)
    least, most = axis.get_data_interval()
    scale = axis.get_transform()
    ends = scale.transform(np.array([min(least, 0), max(most, LINEAR_RANGE / 10)]))
    low, high = scale.inverted().transform(ends + np.ptp(ends) * np.array([-0.04, 0.04]))
    axes.set_ylim(low, high)
    axis.set_major_locator(FixedLocator(_ticks(low, high)))
    axis.set_major_formatter(FuncFormatter(lambda gap, _: f"{100 * gap:,g}%"))
    axis.set_minor_locator(NullLocator())
    axis.set_label_text(label)


def _ticks(low: float, high: float) -> list[float]:
    """The finest of several ladders that is not crowded."""
    decades = LINEAR_RANGE * 10.0 ** np.arange(12)
    ladders = [
        LINEAR_RANGE * np.array([0.05, 0.1, 0.15, 0.2]) if high < LINEAR_RANGE / 4 else None,
        LINEAR_RANGE * np.array([0.2, 0.4, 0.6, 0.8, 1, 1.5]) if high < 2 * LINEAR_RANGE else None,
        np.append(LINEAR_RANGE / 2, np.outer(decades, [1, 2, 5])),
        np.append(LINEAR_RANGE / 2, np.outer(decades, [1, 3])),
        decades,
        decades[::3],
    ]
    for ladder in ladders:
        if ladder is not None:
            ticks = sorted(tick for tick in [0.0, *ladder.tolist(), *(-ladder).tolist()] if low <= tick <= high)
            if len(ticks) <= MOST_TICKS:
                break
    return ticks


def _anytime(runs: Sequence[Run], costs: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each point's cost, as a mean over the seeds; and each seed's gap there. A seed that ends early stays there."""
    points = max(map(len, costs))

    def padded(array: np.ndarray) -> np.ndarray:
        return np.pad(array, (0, points - len(array)), mode="edge")

    cost = np.mean([padded(array) for array in costs], axis=0)
    by_seed = np.array([padded(1 - run.measurements.curve_scores) for run in runs])
    return cost[cost > 0], by_seed[:, cost > 0]  # the axis is logarithmic


def against_steps(table: ScoreTable, pens: Pens) -> Drawing:
    """Solvers have no place on this axis, so they stand at its right edge."""

    def paint(axes: Axes) -> None:
        lines = {}
        for row in (row for row in table.ranked if row.agent in pens):
            runs, pen = table.runs[row.agent], pens[row.agent]
            if row.solver:
                gap = 1 - table.estimates[row.agent].value
                edge = axes.get_yaxis_transform()
                (lines[row.agent],) = axes.plot(1, gap, "D", color=pen.colour, ms=5, transform=edge, clip_on=False)
                axes.axhline(gap, color=pen.colour, linestyle=":", linewidth=pen.width)
                axes.update_datalim([(1, gap)])
            else:
                steps = [run.values.steps / len(run.values.units) for run in runs]
                lines[row.agent] = mean_and_range(axes, *_anytime(runs, steps), pen)
        legend(axes, lines, pens)
        axes.set(xscale="log", xlabel="steps per instance")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.minorticks_off()
        _gap_axis(axes, "gap")

    return Drawing(paint, CURVE_HEIGHT)


def against_seconds(table: ScoreTable, pens: Pens) -> Drawing:
    def paint(axes: Axes) -> None:
        lines = {}
        for row in (row for row in table.ranked if row.agent in pens):
            runs, pen = table.runs[row.agent], pens[row.agent]
            if row.solver:
                seconds = np.mean([run.curve_seconds[-1] for run in runs])
                gap = 1 - table.estimates[row.agent].value
                (lines[row.agent],) = axes.plot([seconds], [gap], "D", color=pen.colour, markersize=5)
            else:
                lines[row.agent] = mean_and_range(axes, *_anytime(runs, [run.curve_seconds for run in runs]), pen)
        legend(axes, lines, pens)
        axes.set(xscale="log", xlabel="seconds for one answer to each instance")
        low, high = np.log10(axes.get_xlim())
        if high - low < 2:  # too few powers of ten would be in view
            axes.set_xlim(10 ** np.floor(low), 10 ** np.ceil(high))
        axes.xaxis.set_major_formatter(
            FuncFormatter(lambda seconds, _: np.format_float_positional(seconds, 9, trim="-"))
        )
        axes.minorticks_off()
        _gap_axis(axes, "gap")

    return Drawing(paint, CURVE_HEIGHT)


def learning(curves: Sequence[LearningCurve], label: str, pens: Pens) -> Drawing:
    def paint(axes: Axes) -> None:
        draw_learning(axes, curves, pens, lambda scores: 1 - scores)
        _gap_axis(axes, label)

    return Drawing(paint, LEARNING_HEIGHT)
