"""What one frame of an episode shows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from mapgym.envs.engine.trajectory import Trajectory
from mapgym.graphs.interface import Assignment


class Scene(NamedTuple):
    instance: Any
    assignment: Assignment
    gold: Any  # None when blind
    scores: Sequence[float]  # at the start, and after each step
    metric: str
    label: str = "F1"  # the objective's name for its values
    trajectory: Trajectory | None = None  # on the search track, where it takes the place of `scores`
