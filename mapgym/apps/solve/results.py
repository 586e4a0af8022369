"""What `solve` returns and raises."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from mapgym.errors import MapgymError
from mapgym.graphs.interface import Assignment
from mapgym.graphs.walks.instance import WalkInstance


@dataclass(frozen=True, eq=False)
class SolveResult:
    """A valid answer to a model."""

    assignment: Assignment  # a label or a cluster for each item. Clusters are numbered from 0, as they first appear.
    objective: float
    proven: bool  # that no answer is better
    bound: float | None  # no answer has a higher objective. None if the method gives no bound.
    seconds: float  # that counted towards the limit
    model: WalkInstance = field(repr=False)

    @property
    def named(self) -> dict[Hashable, Hashable]:
        """Each item's label or cluster, under the model's own names where it has them."""
        model = self.model
        return dict(zip(model.names or range(model.size), model.group_names(self.assignment), strict=True))


class NoValidAnswer(MapgymError):
    """Every answer that was found has probability zero. If `proven`, every answer has."""

    def __init__(self, message: str, proven: bool = False) -> None:
        super().__init__(message)
        self.proven = proven


class Interrupted(KeyboardInterrupt):
    """Ctrl-C has ended `solve`. `result` is the best answer so far, or None if there is no valid one yet."""

    def __init__(self, result: SolveResult | None) -> None:
        super().__init__()
        self.result = result
