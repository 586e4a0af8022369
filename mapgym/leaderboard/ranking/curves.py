"""Learning curves: each agent's held-out score against the budget of training steps, from a series of tables."""

from typing import NamedTuple

from mapgym.leaderboard.ranking.rows import ScoreRow
from mapgym.leaderboard.ranking.statistics import TIE, Estimate
from mapgym.leaderboard.ranking.tables import Series


class LearningCurve(NamedTuple):
    agent: str
    rows: dict[int, ScoreRow]  # by budget, the smallest first. An agent need not have been entered at all of them
    estimates: list[Estimate]  # of its `points`

    @property
    def points(self) -> dict[int, ScoreRow]:
        """The rows that have a score."""
        return {budget: row for budget, row in self.rows.items() if row.score is not None}

    @property
    def change(self) -> Estimate | None:
        """The score at its largest budget less that at its smallest, paired on the instances."""
        if self.is_level or len(self.estimates) < 2:
            return None
        return self.estimates[-1].minus(self.estimates[0])

    @property
    def is_level(self) -> bool:
        """Whether the budget is nothing to the agent: it took no training step here, and always has the same score."""
        scores = [estimate.value for estimate in self.estimates]
        took_no_step = all(row.pretrained or row.train_steps == 0 for row in self.points.values())
        return bool(scores) and took_no_step and max(scores) - min(scores) <= TIE


def learning_curves(series: Series) -> list[LearningCurve]:
    """Best first at the largest budget. There are none unless the series has two budgets."""
    tables = series.by_budget
    if len(tables) < 2:
        return []
    curves = []
    for agent in dict.fromkeys(row.agent for table in reversed(tables.values()) for row in table.rows):
        rows = {budget: row for budget, table in tables.items() for row in table.rows if row.agent == agent}
        estimates = [table.estimates[agent] for table in tables.values() if agent in table.estimates]
        curves.append(LearningCurve(agent, rows, estimates))
    return curves
