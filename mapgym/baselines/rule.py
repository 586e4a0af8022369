"""The best policy that we can write by hand: what a learner must beat to show that learning was needed."""

from collections.abc import Mapping
from dataclasses import dataclass

import gymnasium as gym
import numpy as np

from mapgym.baselines.climb import ROUNDING, Climb
from mapgym.envs.engine.transition import KEEP
from mapgym.envs.observations import Observation
from mapgym.errors import UsageError
from mapgym.graphs.capabilities import HasRule, require
from mapgym.graphs.interface import Instance
from mapgym.learning.ranking import best_rows
from mapgym.training.learner import batch_rows_of


@dataclass(kw_only=True, eq=False)
class Rule(Climb):
    """Takes the row that the structure's rule likes best. It learns nothing."""

    NAME = "rule"
    NEEDS = HasRule

    def _weights_of(self, instance: Instance) -> Mapping[str, float]:
        return require(instance, HasRule, self.NAME).rule_weights()

    def _weights_for(self, moves: np.ndarray) -> np.ndarray:
        if self._weights is None:
            raise UsageError("Each structure has a rule of its own, so rule must see the environment. Call fit(env).")
        return self._weights

    def before_batches(self, env: gym.Env, seed: int) -> None:
        super().before_batches(env, seed)
        self._read_model(env)

    def act_batch(self, observations: Observation) -> np.ndarray:
        weights = self._weights_for(observations["moves"])
        gains = batch_rows_of(self, observations, len(weights)) @ weights
        rows = best_rows(gains, observations["action_mask"])
        return np.where(gains[np.arange(len(rows)), rows] > np.minimum(gains[:, KEEP], 0) + ROUNDING, rows, KEEP)
