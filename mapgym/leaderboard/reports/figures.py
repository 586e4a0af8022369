"""Which plots each part of a report has, and their captions. Importing it imports Matplotlib, which is slow."""

from collections.abc import Iterator, Sized
from typing import NamedTuple

from mapgym.leaderboard.ranking.curves import learning_curves
from mapgym.leaderboard.ranking.tables import OverallTable, ScoreTable, Series
from mapgym.leaderboard.reports import gap_plots, interval_plot, score_plots
from mapgym.leaderboard.reports.columns import quantity
from mapgym.leaderboard.reports.drawing import Drawing, pens_for

INTERVALS = "intervals"


class Figure(NamedTuple):
    kind: str  # it ends the names of its files
    drawing: Drawing
    caption: str


def figures(part: OverallTable | ScoreTable | Series) -> Iterator[Figure]:
    if isinstance(part, Series):
        yield from _learning(part)
    elif isinstance(part, OverallTable):
        label = f"mean {quantity(part.objective)}"
        yield Figure(INTERVALS, interval_plot.interval_plot(part.rows, part.own_agents, label), interval_plot.CAPTION)
    elif part.ranked:
        yield intervals(part)
        if not part.objective.IS_GIVEN:
            yield from _score_curves(part)
        elif not part.is_timed:  # there, only the best attempt has a curve
            yield from _gap_curves(part)


def intervals(table: ScoreTable) -> Figure:
    drawing = interval_plot.interval_plot(table.ranked, table.own_agents, quantity(table.objective))
    return Figure(INTERVALS, drawing, interval_plot.CAPTION)


def _selection(drawn: Sized, agents: Sized) -> str:
    return f" It shows {len(drawn)} of the {len(agents)} agents: yours, and the best." * (len(drawn) < len(agents))


def _learning(series: Series) -> Iterator[Figure]:
    curves = [curve for curve in learning_curves(series) if curve.points]
    if not curves:
        return
    table = series.main
    pens = pens_for((curve.agent for curve in curves), table.own_agents)
    label = f"{quantity(table.objective)} on the {table.setting.split} split"
    draw = gap_plots.learning if table.objective.IS_GIVEN else score_plots.learning
    yield Figure(
        "learning",
        draw([curve for curve in curves if curve.agent in pens], label, pens),
        f"The {label} after training afresh with each budget, with its 95% interval. Agents that take no training "
        f"steps are level lines: dashed, or dotted if they read the gold.{_selection(pens, curves)}",
    )


def _score_curves(table: ScoreTable) -> Iterator[Figure]:
    pens = pens_for((row.agent for row in table.ranked), table.own_agents)
    if any(row.proposals for row in table.ranked if row.agent in pens):
        yield Figure(
            "search",
            score_plots.search(table, pens),
            f"The {table.objective.LABEL} of the current states against the proposals scored so far. Dashed agents "
            f"score none.{_selection(pens, table.ranked)}",
        )


def _gap_curves(table: ScoreTable) -> Iterator[Figure]:
    pens = pens_for((row.agent for row in table.ranked), table.own_agents)
    if not all(row.solver for row in table.ranked if row.agent in pens):
        yield Figure(
            "steps",
            gap_plots.against_steps(table, pens),
            f"The gap from the best state so far to the {table.reference} value, against steps: the mean and range "
            f"over seeds. Solvers stand at the right edge. The scale is logarithmic beyond "
            f"{gap_plots.LINEAR_RANGE:.0%}.{_selection(pens, table.ranked)}",
        )
    agents = _of_one_machine(table)
    if agents:
        elsewhere = " Agents that ran on another machine are left out." * (len(agents) < len(table.ranked))
        yield Figure(
            "seconds",
            gap_plots.against_seconds(table, {agent: pen for agent, pen in pens.items() if agent in agents}),
            f"The gap against seconds. Solvers are single points.{elsewhere}",
        )


def _of_one_machine(table: ScoreTable) -> list[str]:
    """The ranked agents whose seconds compare with those of the user's best agent, or else of the first.

    No published row is among them, since those come from machines of different speeds.
    """
    agents = [row.agent for row in table.ranked if not row.published]
    if not agents:
        return []
    chosen = next((agent for agent in agents if agent in table.own_agents), agents[0])
    machine = table.runs[chosen][0].machine
    return [agent for agent in agents if all(run.machine == machine for run in table.runs[agent])]
