"""The columns with which the tables of both tracks lead. On the search track they show a score as its gap."""

from collections.abc import Container, Mapping, Sequence

from mapgym.envs.objectives import Objective, percent
from mapgym.graphs.interface import printable
from mapgym.leaderboard.ranking.rows import OverallRow, ScoreRow
from mapgym.leaderboard.reports.panel import EMPTY, FLAGGED, LEADING, OWN, UNRANKED, Column, PanelCell, probability
from mapgym.leaderboard.store.runs import UNCOUNTED_STEPS

RANK = "rank"
INTERVAL = "95% interval"
VERSUS_FIRST = "vs first"
FAILED = PanelCell("failed")
SOLVER_MARK = "a solver read the model, or did not reach its answers by steps within the budget"
SEARCH_GAP = "on the search track, (reference - objective) / |reference|, as a mean over instances; 1 less the score"


def quantity(objective: type[Objective]) -> str:
    """What a table shows of a score."""
    return "gap" if objective.IS_GIVEN else objective.LABEL


def style_of(row: ScoreRow | OverallRow) -> str:
    if row.flags:
        return FLAGGED
    if row.rank is None:
        return UNRANKED
    return LEADING if row.rank_high == 1 and row.beats else ""


def rank_cell(row: ScoreRow | OverallRow) -> PanelCell:
    """Such as "1-4". It sorts by the score."""
    if row.rank is None:
        return EMPTY
    text = str(row.rank_low) if row.rank_low == row.rank_high else f"{row.rank_low}-{row.rank_high}"
    return PanelCell(text, row.rank)


def agents(rows_by_agent: Mapping[str, Sequence[ScoreRow | OverallRow]], own: Container[str]) -> Column:
    cells = [_name_cell(agent, rows, agent in own) for agent, rows in rows_by_agent.items()]
    has_solvers = any(row.solver for rows in rows_by_agent.values() for row in rows)
    return Column("agent", cells, numeric=False, meaning=SOLVER_MARK if has_solvers else "")


def _name_cell(agent: str, rows: Sequence[ScoreRow | OverallRow], is_own: bool) -> PanelCell:
    """The name, with the marks that any of these rows of the agent has."""
    sighted = [row for row in rows if isinstance(row, ScoreRow) and row.reads_gold]
    text = printable(agent)
    if any(isinstance(row, ScoreRow) and row.timed_out for row in rows):
        text += " *"
    marks = {
        "solver": any(row.solver for row in rows),
        "ceiling": bool(sighted) and all(row.ceiling for row in sighted),
        "reads gold": not all(row.ceiling for row in sighted),
        "flagged": any(row.flags for row in rows),
    }
    if held := [mark for mark, holds in marks.items() if holds]:
        text += f" ({', '.join(held)})"
    return PanelCell(text, style=FLAGGED if marks["flagged"] else OWN if is_own else "")


def score_cell(row: ScoreRow | OverallRow) -> PanelCell:
    if row.score is None:
        return FAILED
    if row.shows_gap:
        return PanelCell(percent(1 - row.score), 100 * (1 - row.score), style=style_of(row))
    return PanelCell(f"{row.score:.3f}", row.score, style=style_of(row))


def ranked_score_cell(row: ScoreRow | None) -> PanelCell:
    """The score with its ranks beside it, for a panel that has a column for each table."""
    if row is None:
        return EMPTY
    return score_cell(row)._replace(aside="" if row.rank is None else rank_cell(row).text)


def difference_cell(value: float, interval: tuple[float, float], as_gap: bool) -> PanelCell:
    """Of two scores."""
    low, high = interval
    if as_gap:
        return PanelCell(percent(-value, "+"), -100 * value, f"{percent(-high, '+')} to {percent(-low, '+')}")
    return PanelCell(f"{value:+.3f}", value, f"{low:+.3f} to {high:+.3f}")


def _interval_cell(row: ScoreRow | OverallRow) -> PanelCell:
    if not row.has_interval or row.ci_low is None or row.ci_high is None:
        return EMPTY
    if row.shows_gap:
        return PanelCell(f"{percent(1 - row.ci_high)} to {percent(1 - row.ci_low)}", 100 * (1 - row.ci_high))
    return PanelCell(f"{row.ci_low:.3f} to {row.ci_high:.3f}", row.ci_low)


def _versus_cell(row: ScoreRow | OverallRow, first: ScoreRow | OverallRow) -> PanelCell:
    if row.behind is None or row.behind_low is None or row.behind_high is None:
        return EMPTY
    if row is first:
        return PanelCell(EMPTY.text, 0)
    cell = difference_cell(row.behind, (row.behind_low, row.behind_high), row.shows_gap)
    return cell if row.has_interval and first.has_interval else cell._replace(aside="")


def _seconds_cell(seconds: float | None) -> PanelCell:
    if seconds is None:
        return EMPTY
    if seconds == 0:
        return PanelCell("0", 0)
    decimals = 3 if seconds < 0.1 else 2 if seconds < 10 else 1
    return PanelCell(f"{seconds:,.{decimals}f}", seconds)


def _steps_cell(row: ScoreRow) -> PanelCell:
    is_uncounted = UNCOUNTED_STEPS in row.flags
    if row.train_steps is None:
        return PanelCell("unknown", style=FLAGGED) if is_uncounted else EMPTY
    if is_uncounted:
        return PanelCell(f"says {row.train_steps:,.0f}", row.train_steps, style=FLAGGED)
    return PanelCell(f"{row.train_steps:,.0f}", row.train_steps)


def leading(rows: Sequence[ScoreRow | OverallRow], objective: type[Objective], own: Container[str]) -> list[Column]:
    return [
        Column(
            RANK,
            list(map(rank_cell, rows)),
            meaning="the best and the worst that the paired test allows, so agents that tie share a range",
        ),
        agents({row.agent: [row] for row in rows}, own),
        Column(quantity(objective), list(map(score_cell, rows)), meaning=SEARCH_GAP if objective.IS_GIVEN else ""),
        Column(
            INTERVAL,
            list(map(_interval_cell, rows)),
            meaning="over seeds, and over instances or the sectors or documents that they share",
        ),
        Column(
            VERSUS_FIRST,
            [_versus_cell(row, rows[0]) for row in rows],
            meaning="the row's figure less the first agent's, with its interval, paired by instance",
        ),
        Column(
            "test s",
            [_seconds_cell(row.test_seconds) for row in rows],
            meaning="the seconds for the whole split, without loading instances or compiling kernels",
        ),
    ]


def training(rows: Sequence[ScoreRow]) -> list[Column]:
    return [
        Column("train s", [_seconds_cell(row.train_seconds) for row in rows]),
        Column("train steps", list(map(_steps_cell, rows))),
    ]


def beats_next(rows: Sequence[ScoreRow | OverallRow]) -> Column:
    cells = [EMPTY] * len(rows)
    for place, row in enumerate(rows[:-1]):
        if row.has_interval:
            cells[place] = probability(row.beats.get(rows[place + 1].agent))
    meaning = "the confidence that it is better than the next row: 1 less the one-sided p-value"
    return Column("beats next", cells, meaning=meaning)
