"""The floor of every leaderboard."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np

from mapgym.envs.engine.meter import NOTHING
from mapgym.envs.observations import Observation
from mapgym.training.builtin import BuiltinAgent


@dataclass(kw_only=True, eq=False)
class RandomAgent(BuiltinAgent):
    """Takes any valid row, keep included, with equal probability."""

    NAME = "random"
    supervision = NOTHING

    def __post_init__(self) -> None:
        super().__post_init__()
        self._rng = np.random.default_rng(0)

    def act(self, observation: Observation) -> int:
        valid = observation["action_mask"].nonzero()[0]
        return int(valid[int(self._rng.random() * len(valid))])

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        self._rng = np.random.default_rng(seed)
        return super()._solve(env, observation, seed)
