"""The parts that an environment is made of. `envs.parts.assemble` makes them."""

from collections.abc import Sequence
from dataclasses import dataclass

from mapgym.envs.engine.rewards import Reward
from mapgym.envs.objectives import Objective
from mapgym.envs.observations import RowObserver
from mapgym.envs.options import Options
from mapgym.graphs.interface import Gold, Instance, Proposals
from mapgym.tasks.task import Dataset


@dataclass(frozen=True)
class Parts:
    options: Options
    instances: Sequence[Instance]
    golds: Sequence[Gold] | None  # None when blind
    auxiliary: Dataset | None  # labelled examples outside the splits, which the featurizer learned from
    proposals: Proposals
    objective: Objective
    observer: RowObserver
    reward: Reward
