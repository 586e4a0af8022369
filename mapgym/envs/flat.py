"""Observations as one vector, for libraries that take no `Dict`: the rows of `moves`, then `state`, then the mask.

Any further arrays follow, in the order of the observation space.

A saved `EnvSpec` names these wrappers by their module, so they must stay in it.
"""

from collections.abc import Iterable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import batch_space

from mapgym.envs.vector_wrapper import AnyModeObservationWrapper
from mapgym.errors import UsageError

ROW_KEYS = ("moves", "state", "action_mask")


def flatten(observation: dict[str, np.ndarray], keys: Iterable[str] = ROW_KEYS) -> np.ndarray:
    """One observation, or a batch of them. With the keys of its space, the order is that of Gymnasium's `flatten`."""
    batch = observation["state"].shape[:-1]
    return np.concatenate([observation[key].reshape(*batch, -1) for key in keys], axis=-1, dtype=np.float32)


def _flat_space(space: gym.Space) -> gym.spaces.Box:
    if not isinstance(space, gym.spaces.Dict) or "moves" not in space.spaces:
        raise UsageError(f"Only the observations of a mapgym environment can be flattened, not {space}.")
    flat: Any = gym.spaces.flatten_space(space)  # float64, if the space holds indices
    return gym.spaces.Box(flat.low.astype(np.float32), flat.high.astype(np.float32))


class FlatObservation(gym.ObservationWrapper[Any, Any, Any], gym.utils.RecordConstructorArgs):
    def __init__(self, env: gym.Env) -> None:
        if isinstance(env, gym.vector.VectorEnv):
            raise UsageError("For a vector environment, use FlatVectorObservation.")
        gym.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        space: Any = env.observation_space
        self.observation_space = _flat_space(space)
        self._keys = tuple(space)

    def observation(self, observation: Any) -> np.ndarray:
        return flatten(observation, self._keys)

    def action_masks(self) -> np.ndarray:
        return self.env.get_wrapper_attr("action_masks")()


class FlatVectorObservation(AnyModeObservationWrapper):
    """Works in every autoreset mode."""

    def __init__(self, env: gym.vector.VectorEnv) -> None:
        super().__init__(env)
        space: Any = env.single_observation_space
        self.single_observation_space = _flat_space(space)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._keys = tuple(space)

    def observations(self, observations: Any) -> np.ndarray:
        return flatten(observations, self._keys)

    def final_observation(self, observation: Any) -> np.ndarray:
        return flatten(observation, self._keys)
