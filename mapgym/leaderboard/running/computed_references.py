"""Reference values for generated search instances of a size for which none are shipped.

Each is the best answer of a fixed amount of seeded annealing, so every agent is scored against the same value,
whoever else is in its table. It is no part of the id's data, and it can be beaten.
"""

import functools
from typing import Any

import numpy as np

from mapgym import registry
from mapgym.data.cache import cached
from mapgym.envs.search import SearchEnv
from mapgym.graphs.capabilities import Crossable
from mapgym.graphs.interface import Assignment
from mapgym.graphs.walks.cooling import COLD, SingleMoves
from mapgym.progress import say

RUNS = 10
SWEEPS = 400  # of each run
HOTS = (0.3, 1.2)  # the range of a run's first temperature, in the instance's unit
FROZEN = 0.01  # the temperature at which a run ends
FREEZING_SHARE = 0.1  # of a run, from COLD to FROZEN
SLOW_FROM = 5000  # items in a split


def computed_references(env_id: str, scoring_env: SearchEnv, own_instances: object) -> np.ndarray | None:
    """None unless the environment has one of mapgym's generated splits, and no reference values."""
    lacks_them = scoring_env.objective.IS_GIVEN and scoring_env.scoring_golds is None
    if not lacks_them or own_instances is not None or registry.ENVIRONMENTS[env_id].is_outside:
        return None
    instances: list[Any] = list(scoring_env.instances)

    def compute() -> np.ndarray:
        if sum(instance.size for instance in instances) >= SLOW_FROM:
            say(f"mapgym: annealing {len(instances)} instances for their reference values, which are then cached.")
        return np.array([annealed_value(instance) for instance in instances])

    method = [RUNS, SWEEPS, HOTS, FROZEN, FREEZING_SHARE]
    return cached("references", [method, [instance.digest for instance in instances]], compute)


def annealed_value(instance: Any) -> float:
    """Each run's answer is crossed with the best so far, which keeps the better part of each in a sparse model."""
    rng = np.random.default_rng(0)
    anneal = functools.partial(_annealed, rng)
    best = anneal(instance, instance.start("random", rng), HOTS)
    for _ in range(RUNS - 1):
        answers = [best, anneal(instance, instance.start("random", rng), HOTS)]
        if isinstance(instance, Crossable):
            answers.append(instance.crossed(answers[0], answers[1], anneal))
        best = max(answers, key=instance.penalised_objective)
    return float(instance.penalised_objective(best))


def _annealed(rng: np.random.Generator, model: Any, start: Assignment, hots: tuple[float, float]) -> Assignment:
    cooling = SingleMoves(model.position(start), rng)
    proposals = SWEEPS * cooling.sweep
    hot = hots[0] * (hots[1] / hots[0]) ** rng.random()
    cooling.advance(proposals, hot * model.unit, COLD * model.unit)
    cooling.advance(round(FREEZING_SHARE * proposals), COLD * model.unit, FROZEN * model.unit)
    return model.local_optimum(cooling.best())
