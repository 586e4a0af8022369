"""The page's plots for the search track. They show gaps in percent, on a scale that is logarithmic but near 0."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FixedLocator, FuncFormatter, NullLocator

from mapgym.graphs.interface import printable
from mapgym.leaderboard.ranking.curves import LearningCurve
from mapgym.leaderboard.ranking.rows import OverallRow, ScoreRow
from mapgym.leaderboard.ranking.tables import ScoreTable
from mapgym.leaderboard.reports import plots
from mapgym.leaderboard.reports.plots import Colours
from mapgym.leaderboard.store.runs import Run

LINEAR_RANGE = 0.01  # the scale is linear for gaps up to this
CURVE_HEIGHT = 3.4
MOST_TICKS = 9


def _gap_axis(axes: Axes, axis: Axis, label: str) -> None:
    """Call it when all is drawn. The axis always shows 0."""
    is_x = axis is axes.xaxis
    (axes.set_xscale if is_x else axes.set_yscale)("symlog", linthresh=LINEAR_RANGE, linscale=0.7)
    (axes.axvline if is_x else axes.axhline)(0, color=plots.INK, linewidth=0.8)
    least, most = axis.get_data_interval()
    scale = axis.get_transform()
    ends = scale.transform(np.array([min(least, 0), max(most, LINEAR_RANGE / 10)]))
    low, high = scale.inverted().transform(ends + np.ptp(ends) * np.array([-0.04, 0.04]))
    (axes.set_xlim if is_x else axes.set_ylim)(low, high)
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


def gaps(rows: Sequence[ScoreRow | OverallRow], colours: Colours, salt: str) -> str:
    """Each agent's gap with its interval, and each seed's as a tick."""

    def paint(axes: Axes) -> None:
        for place, row in enumerate(rows):
            gap = 1 - np.array([row.ci_high, row.score, row.ci_low], float)
            plots.interval(axes, place, gap.tolist(), colours[row.agent], _marker(row))
            if isinstance(row, ScoreRow):
                plots.seed_ticks(axes, place, [1 - score for score in row.score_by_seed])
        plots.list_agents(axes, rows)
        _gap_axis(axes, axes.xaxis, "gap")

    return plots.to_svg(paint, plots.height_for(rows), salt)


def differences(rows: Sequence[ScoreRow | OverallRow], colours: Colours, salt: str) -> str:
    def paint(axes: Axes) -> None:
        for place, row in enumerate(rows):
            excess = -np.array([row.behind_high, row.behind, row.behind_low], float)
            plots.interval(axes, place, excess.tolist(), colours[row.agent], _marker(row))
        plots.list_agents(axes, rows)
        _gap_axis(axes, axes.xaxis, f"gap less that of {printable(rows[0].agent, plots.LONGEST_TICK_LABEL)}")

    return plots.to_svg(paint, plots.height_for(rows), salt)


def _marker(row: ScoreRow | OverallRow) -> str:
    return "D" if row.solver else "o"


def _anytime(runs: Sequence[Run], costs: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each point's cost, as a mean over the seeds; and each seed's gap there. A seed that ends early stays there."""
    points = max(map(len, costs))

    def padded(array: np.ndarray) -> np.ndarray:
        return np.pad(array, (0, points - len(array)), mode="edge")

    cost = np.mean([padded(array) for array in costs], axis=0)
    by_seed = np.array([padded(1 - run.measurements.curve_scores) for run in runs])
    return cost[cost > 0], by_seed[:, cost > 0]  # the axis is logarithmic


def _curve(axes: Axes, cost: np.ndarray, by_seed: np.ndarray, colour: str) -> Line2D:
    axes.fill_between(cost, by_seed.min(axis=0), by_seed.max(axis=0), color=colour, alpha=0.15, linewidth=0)
    (line,) = axes.plot(cost, by_seed.mean(axis=0), color=colour, marker="o", markevery=[-1], markersize=4)
    return line


def against_steps(table: ScoreTable, colours: Colours, salt: str) -> str | None:
    """Solvers have no place on this axis, so they stand at its right edge."""

    def paint(axes: Axes) -> None:
        lines = {}
        for row in table.ranked:
            runs = table.runs[row.agent]
            colour = colours[row.agent]
            if row.solver:
                gap = 1 - table.estimates[row.agent].value
                edge = axes.get_yaxis_transform()
                (lines[row.agent],) = axes.plot(1, gap, "D", color=colour, markersize=5, transform=edge, clip_on=False)
                axes.axhline(gap, color=colour, linestyle=":", linewidth=0.9)
                axes.update_datalim([(1, gap)])
            else:
                steps = [run.values.steps / len(run.values.units) for run in runs]
                lines[row.agent] = _curve(axes, *_anytime(runs, steps), colour)
        plots.legend(axes, lines)
        axes.set(xscale="log", xlabel="steps per instance")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.minorticks_off()
        _gap_axis(axes, axes.yaxis, "gap")

    return None if all(row.solver for row in table.ranked) else plots.to_svg(paint, CURVE_HEIGHT, salt)


def against_seconds(table: ScoreTable, colours: Colours, salt: str) -> str:
    def paint(axes: Axes) -> None:
        lines = {}
        for row in table.ranked:
            runs = table.runs[row.agent]
            colour = colours[row.agent]
            if row.solver:
                gap = 1 - table.estimates[row.agent].value
                (lines[row.agent],) = axes.plot([row.test_seconds or 0], [gap], "D", color=colour, markersize=5)
            else:
                lines[row.agent] = _curve(axes, *_anytime(runs, [run.curve_seconds for run in runs]), colour)
        plots.legend(axes, lines)
        axes.set(xscale="log", xlabel="seconds on the split")
        low, high = np.log10(axes.get_xlim())
        if high - low < 2:  # too few powers of ten would be in view
            axes.set_xlim(10 ** np.floor(low), 10 ** np.ceil(high))
        axes.xaxis.set_major_formatter(
            FuncFormatter(lambda seconds, _: np.format_float_positional(seconds, 9, trim="-"))
        )
        axes.minorticks_off()
        _gap_axis(axes, axes.yaxis, "gap")

    return plots.to_svg(paint, CURVE_HEIGHT, salt)


def learning(curves: Sequence[LearningCurve], label: str, colours: Colours, salt: str) -> str:
    def paint(axes: Axes) -> None:
        plots.draw_learning(axes, curves, colours, lambda scores: 1 - scores)
        _gap_axis(axes, axes.yaxis, label)

    return plots.to_svg(paint, plots.LEARNING_HEIGHT, salt)
