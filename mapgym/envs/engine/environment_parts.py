"""The parts that an environment is made of. `envs.parts.assemble` makes them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mapgym.envs.engine.rewards import Reward
from mapgym.envs.objectives import Objective
from mapgym.envs.observations import RowObserver
from mapgym.envs.options import Options
from mapgym.graphs.interface import Gold, Instance, Proposals
from mapgym.tasks.task import Dataset, Example


@dataclass(frozen=True)
class Parts:
    options: Options
    instances: Sequence[Instance]
    golds: Sequence[Gold] | None  # None when blind
    auxiliary: Dataset | None  # labelled examples outside the splits, which the featurizer learned from
    fresh: Callable[[int], Example] | None  # makes an instance for each reset. `instances` is then a sample of those.
    proposals: Proposals
    all_columns: tuple[str, ...]  # that the structure writes
    columns: tuple[str, ...]  # that a row shows
    objective: Objective
    observer: RowObserver
    reward: Reward
