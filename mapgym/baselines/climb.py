"""Hill climbing on the model's own score: what an agent must beat to show that it has learned anything."""

import math
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.baselines.decoders import Decoder
from mapgym.envs.engine.transition import KEEP
from mapgym.envs.observations import Observation
from mapgym.errors import UsageError
from mapgym.graphs.walks.columns import COLUMN_NAMES
from mapgym.learning.ranking import best_row
from mapgym.tracks import SEARCH
from mapgym.training.learner import rows_of

ROUNDING = 1e-6  # a smaller gain is none


@dataclass(kw_only=True, eq=False)
class Climb(Decoder):
    """Takes the row that the model's own score likes best, and keeps when none gains. It learns nothing."""

    NAME = "climb"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._weights: np.ndarray | None = None

    def _read_model(self, env: gym.Env) -> None:
        search = core(env)
        instance = search.instance if search.has_begun else search.instances[0]
        weights = own_weights(instance)
        self._weights = np.array([weights.get(name, 0.0) for name in search.move_feature_names])

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        self._read_model(env)
        return {}

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        self._read_model(env)
        return super()._solve(env, observation, seed)

    def act(self, observation: Observation) -> int:
        weights = self._weights
        if weights is None:
            if np.shape(observation["moves"])[-1] != len(COLUMN_NAMES):
                raise UsageError("On the learning track, climb must see the environment first. Call fit(env).")
            weights = self._weights = np.array([name == "gain" for name in COLUMN_NAMES], float)
        gains = rows_of(self, observation, len(weights)) @ weights
        row = best_row(gains, observation["action_mask"])
        return row if gains[row] > ROUNDING else KEEP


def own_weights(instance: Any) -> dict[str, float]:
    """The weights of the columns whose sum is the change in the model's own score."""
    if instance.TRACK == SEARCH:
        return {"gain": 1.0}
    if instance.STRUCTURE == "labeling":
        weights = instance.default_model().weights or {"local": 1.0}
        return {**weights, "labelled": -_log_odds(instance.threshold)}
    # A pair inside a cluster weighs its log odds, less the threshold's. Without that column, its probability serves.
    column, threshold, background = "probability.sum", instance.threshold, instance.background
    if "logit.sum" in instance.factor_names:
        column, threshold, background = "logit.sum", _log_odds(threshold), _log_odds(background)
    other_pair = min(background - threshold, 0.0)
    return {column: 1.0, "pairs": other_pair, "candidate_pairs": -threshold - other_pair}


def _log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))
