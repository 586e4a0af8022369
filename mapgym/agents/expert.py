"""The agent that is told each row's true reward: a teacher for imitation, and a ceiling for the others."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.envs.engine.meter import ROW_REWARDS
from mapgym.envs.engine.transition import KEEP
from mapgym.envs.observations import Observation
from mapgym.envs.search import SearchEnv
from mapgym.errors import UsageError
from mapgym.learning.ranking import best_row
from mapgym.training.builtin import BuiltinAgent

ROUNDING = 1e-12  # a smaller advantage over keeping is none


@dataclass(kw_only=True, eq=False)
class Expert(BuiltinAgent):
    """Takes the row with the best true reward, and keeps when no row is better than that. It is not ranked.

    The rewards are in no observation, so it asks the environment. To play step by step, call `attach(env)` once and
    then `act(observation)` with that environment's latest observation. `fit` and `solve` attach it too.

    On the search track the rewards need no gold, so there it is an ordinary agent, which climbs.
    """

    NAME = "expert"
    supervision = ROW_REWARDS
    reads_gold = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._env: SearchEnv | None = None

    def attach(self, env: gym.Env) -> None:
        search = core(env)
        if search.blind and search.reward_needs_gold:
            raise UsageError("expert reads the true rewards, and a blind environment has none. Make it with its gold.")
        if isinstance(search.options.reward, str) and search.options.reward == "goal":
            raise UsageError("reward='goal' is -1 for every row, so expert has nothing to choose by. Use 'distance'.")
        self._env = search
        self.reads_gold = not search.objective.IS_GIVEN

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        self.attach(env)
        return {}

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        self.attach(env)
        return super()._solve(env, observation, seed)

    def act(self, observation: Observation) -> int:
        if self._env is None:
            raise UsageError("expert asks an environment for the true rewards. Call attach(env) first.")
        rewards = self._env.move_rewards()
        row = best_row(rewards, self._env.action_masks())
        return row if rewards[row] > rewards[KEEP] + ROUNDING else KEEP
