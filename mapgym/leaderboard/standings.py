"""What `compare`, `report` and `merge` return. It stands above the reports, which know only `Standings`."""

from mapgym.leaderboard.reports import terminal
from mapgym.leaderboard.rows import Overall, Row
from mapgym.leaderboard.tables import ScoreTable, Standings

__all__ = ["Leaderboard", "Overall", "Row"]


class Leaderboard(Standings):
    """A list of rows that prints as tables. `overall` is the aggregate, and `failed` holds the failed rows."""

    @property
    def boards(self) -> list[ScoreTable]:
        """The name that `tables` had in mapgym 0.1.0."""
        return self.tables

    def __str__(self) -> str:
        return terminal.to_text(self)
