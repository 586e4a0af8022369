"""Exact inference on the local scores."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.builtin import BuiltinAgent
from mapgym.envs.search import Observation
from mapgym.errors import check_number
from mapgym.graphs.interface import Counts, Solution

THRESHOLDS = (0.5, 0.45, 0.55, 0.4, 0.6, 0.35, 0.3, 0.7, 0.25, 0.2, 0.15, 0.1)  # the first of equals wins


@dataclass(kw_only=True, eq=False)
class Ilp(BuiltinAgent):
    """Correlation clustering under the task's constraints. `solution` holds the last bound, and whether it is proven.

    Hyperparameters:
        threshold: the probability at which a pair's weight is zero. If None, `fit` takes the best on its instances,
            and an agent that was never fitted uses 0.5.
        time_limit: seconds per instance, after which the best answer so far is returned.
    """

    NAME = "ilp"

    threshold: float | None = None
    time_limit: float = 10.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.solution: Solution | None = None

    def _check(self) -> None:
        if self.threshold is not None:
            check_number("threshold", self.threshold, 0, 1, exclusive=True)
        check_number("time_limit", self.time_limit, 0)

    def _shapes(self, columns: int) -> dict[str, tuple[int, ...]]:
        return {"threshold": ()}

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        search = core(env)
        if self.threshold is not None or search.golds is None:
            return {"threshold": np.array(self.threshold or 0.5)}
        examples = list(zip(search.instances, search.golds, strict=True))

        def f1(threshold: float) -> float:
            # Given no time, the solver returns its first incumbent, which is near enough to compare thresholds.
            answers = ((instance, gold, instance.optimise(threshold, 0).assignment) for instance, gold in examples)
            return Counts.pooled(gold.counts(instance, answer, search.metric) for instance, gold, answer in answers).f1

        return {"threshold": np.array(max(THRESHOLDS, key=f1))}

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        search = core(env)
        threshold = self.threshold or float(self.learned.get("threshold", 0.5))
        self.solution = search.instance.optimise(threshold, self.time_limit, search.assignment)
        return self.solution.assignment

    def report(self) -> dict[str, float]:
        if self.solution is None:
            return {}
        return {
            "objective": self.solution.objective,
            "bound": self.solution.bound,
            "proven": float(self.solution.proven),
        }
