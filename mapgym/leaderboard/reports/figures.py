"""Which plots each section of the page has, and their captions. Importing it imports Matplotlib, which is slow."""

import itertools
from collections.abc import Iterator, Sequence

from mapgym.leaderboard.ranking.curves import learning_curves
from mapgym.leaderboard.ranking.rows import OverallRow, ScoreRow
from mapgym.leaderboard.ranking.tables import OverallTable, ScoreTable, Series
from mapgym.leaderboard.reports import gap_plots, plots
from mapgym.leaderboard.reports.columns import quantity
from mapgym.leaderboard.reports.plots import Colours

Figures = Iterator[tuple[str | None, str]]  # each one's SVG, if it has anything to show, and its caption


def figures(part: OverallTable | ScoreTable | Series, agents: Sequence[str], salt: str) -> Figures:
    """`agents` are all of the page's, so that each has one colour throughout."""
    colours = dict(zip(agents, itertools.cycle(plots.COLOURS), strict=False))
    if isinstance(part, Series):
        yield from _learning_plots(part, colours, salt)
        return
    ranked: Sequence[ScoreRow | OverallRow] = part.ranked if isinstance(part, ScoreTable) else part.rows
    if ranked:
        draw = _gap_plots if part.objective.IS_GIVEN else _score_plots
        yield from draw(part, ranked, colours, salt)


def _learning_plots(series: Series, colours: Colours, salt: str) -> Figures:
    curves = learning_curves(series)
    if any(curve.points for curve in curves):
        table = series.last
        label = f"{quantity(table.objective)} on the {table.setting.split} split"
        draw = gap_plots.learning if table.objective.IS_GIVEN else plots.learning
        yield (
            draw(curves, label, colours, salt),
            f"The {label} after training afresh with each budget, with its 95% interval. Agents that take no training "
            "steps are level lines: dashed, or dotted for a ceiling.",
        )


def _score_plots(
    part: OverallTable | ScoreTable, ranked: Sequence[ScoreRow | OverallRow], colours: Colours, salt: str
) -> Figures:
    label = part.objective.LABEL
    ticks = " Ticks are single seeds." if isinstance(part, ScoreTable) else ""
    yield plots.scores(ranked, label, colours, f"{salt}a"), f"{label} with its 95% interval.{ticks}"
    if len(ranked) > 1:
        yield (
            plots.differences(ranked, label, colours, f"{salt}b"),
            "The paired difference from the first agent, with its 95% interval. "
            f"The scale is compressed beyond {plots.LINEAR_RANGE}.",
        )
    if isinstance(part, ScoreTable):
        yield (
            plots.search(part, colours, f"{salt}d"),
            f"Search: the {label} of the current states against the proposals scored so far. Dashed agents score none.",
        )


def _gap_plots(
    part: OverallTable | ScoreTable, ranked: Sequence[ScoreRow | OverallRow], colours: Colours, salt: str
) -> Figures:
    ticks = " Ticks are single seeds." if isinstance(part, ScoreTable) else ""
    yield (
        gap_plots.gaps(ranked, colours, f"{salt}a"),
        f"The gap with its 95% interval.{ticks} Diamonds are solvers. In all these plots the scale "
        f"of gaps is logarithmic beyond {gap_plots.LINEAR_RANGE:.0%}.",
    )
    if len(ranked) > 1:
        yield (
            gap_plots.differences(ranked, colours, f"{salt}b"),
            "The paired difference from the first agent, with its 95% interval.",
        )
    if not isinstance(part, ScoreTable):
        return
    yield (
        gap_plots.against_steps(part, colours, f"{salt}c"),
        f"The gap from the best state so far to the {part.reference} value, against steps. Mean and range over seeds. "
        "Solvers stand at the right edge.",
    )
    yield (
        gap_plots.against_seconds(part, colours, f"{salt}d"),
        "The same gap against seconds. Solvers are single points.",
    )
