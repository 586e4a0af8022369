"""What the panels of the search track have of their own."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean

from mapgym.envs.objectives import percent
from mapgym.graphs.interface import printable
from mapgym.leaderboard.ranking.rows import BEST_FOUND, ScoreRow
from mapgym.leaderboard.ranking.tables import ScoreTable
from mapgym.leaderboard.reports import columns
from mapgym.leaderboard.reports.panel import EMPTY, Column, Panel, PanelCell, numbers

PROVEN = "the share of instances on which the agent says that it proved its answer optimal"
BOUND = "how far above the reference the optimum can lie, by the agent's own upper bounds"
FALSE_BOUND = 1e-3  # as a gap. Published references are rounded, so a true bound can lie a little below one.


def further_columns(table: ScoreTable) -> list[Column]:
    """The most useful first."""
    rows = table.rows
    is_relative = table.reference == BEST_FOUND
    return [
        Column("mean objective", [_mean_objective(row) if is_relative else EMPTY for row in rows]),
        numbers("proven", (row.proven for row in rows), ".0%").explained(PROVEN),
        _percents("bound", (row.bound for row in rows), "+").explained(BOUND),
        columns.beats_next(rows),
        numbers("score", (row.score for row in rows), ".4f"),
    ]


def further_notes(table: ScoreTable) -> list[str]:
    return [*_solver_notes(table), *_false_bound_notes(table.rows)]


def family_panels(table: ScoreTable) -> list[Panel]:
    """One, if the instances are of several families."""
    rows = table.finished
    names = dict.fromkeys(name for row in rows for name in table.runs[row.agent][0].measurements.breakdown)
    if not names:
        return []
    gaps = [_percents(printable(name.removesuffix("_gap")), (row.extra.get(name) for row in rows)) for name in names]
    agents = columns.agents({row.agent: [row] for row in rows}, table.own_agents)
    return [Panel("", "Gap by family", [agents, *gaps], [], wraps=True)]


def _percents(heading: str, shares: Iterable[float | None], sign: str = "-") -> Column:
    return Column(
        heading, [EMPTY if share is None else PanelCell(percent(share, sign), 100 * share) for share in shares]
    )


def _mean_objective(row: ScoreRow) -> PanelCell:
    if not row.objectives_by_seed:
        return EMPTY
    mean = fmean(map(fmean, row.objectives_by_seed))
    return PanelCell(f"{mean:.7g}", mean if math.isfinite(mean) else None)


def _false_bound_notes(rows: Sequence[ScoreRow]) -> list[str]:
    """An agent's own claims are not verified, but a bound below values that were reached cannot be right."""
    return [
        f"{printable(row.agent)} reports bounds that lie below the references, so do not trust its bounds or proofs."
        for row in rows
        if row.bound is not None and row.bound < -FALSE_BOUND
    ]


def _solver_notes(table: ScoreTable) -> list[str]:
    if any(row.solver for row in table.rows) and not table.is_timed:
        return ["A solver reads the model, or does not keep to one episode's steps, so compare it by its seconds."]
    return []
