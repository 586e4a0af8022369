"""Hill climbing on the model's own score: what an agent must beat to show that it has learned anything."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.baselines.decoders import Decoder
from mapgym.envs.engine.transition import KEEP
from mapgym.envs.observations import Observation
from mapgym.graphs.capabilities import HasOwnScore, Needs, require
from mapgym.graphs.interface import Instance
from mapgym.learning.ranking import best_row
from mapgym.training.columns import by_column, column_of, search_names
from mapgym.training.learner import rows_of

ROUNDING = 1e-6  # a smaller gain is none


@dataclass(kw_only=True, eq=False)
class Climb(Decoder):
    """Takes the row that the model's own score likes best, and keeps when none gains. It learns nothing."""

    NAME = "climb"
    NEEDS: ClassVar[Needs] = HasOwnScore

    def __post_init__(self) -> None:
        super().__post_init__()
        self._weights: np.ndarray | None = None

    def _weights_of(self, instance: Instance) -> Mapping[str, float]:
        return require(instance, HasOwnScore, self.NAME).score_weights()

    def _read_model(self, env: gym.Env) -> None:
        search = core(env)
        instance = search.instance if search.has_begun else search.instances[0]
        weights = self._weights_of(instance)
        self._weights = by_column(weights, search.move_feature_names)
        if not self._weights.any() and any(weights.values()):
            column_of(next(name for name in weights if weights[name]), search.move_feature_names, self.NAME)

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        self._read_model(env)
        return {}

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        self._read_model(env)
        return super()._solve(env, observation, seed)

    def act(self, observation: Observation) -> int:
        weights = self._weights_for(observation["moves"])
        gains = rows_of(self, observation, len(weights)) @ weights
        row = best_row(gains, observation["action_mask"])
        return row if gains[row] > min(gains[KEEP], 0) + ROUNDING else KEEP

    def _weights_for(self, moves: np.ndarray) -> np.ndarray:
        if self._weights is None:
            self._weights = by_column({"gain": 1.0}, search_names(moves, self.NAME))
        return self._weights
