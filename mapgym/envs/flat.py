"""Observations as one vector, for libraries that take no `Dict`: the rows of `moves`, then `state`, then the mask.

A saved `EnvSpec` names these wrappers by their module, so they must stay in it.
"""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import batch_space

from mapgym.errors import UsageError


def flatten(observation: dict[str, np.ndarray]) -> np.ndarray:
    """One observation, or a batch of them."""
    moves = observation["moves"]
    parts = (moves.reshape(*moves.shape[:-2], -1), observation["state"], observation["action_mask"])
    return np.concatenate(parts, axis=-1, dtype=np.float32)


def _flat_space(space: gym.Space) -> gym.Space:
    if not isinstance(space, gym.spaces.Dict) or "moves" not in space.spaces:
        raise UsageError(f"Only the observations of a mapgym environment can be flattened, not {space}.")
    return gym.spaces.flatten_space(space)


class FlatObservation(gym.ObservationWrapper[Any, Any, Any], gym.utils.RecordConstructorArgs):
    def __init__(self, env: gym.Env) -> None:
        if isinstance(env, gym.vector.VectorEnv):
            raise UsageError("For a vector environment, use FlatVectorObservation.")
        gym.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.observation_space = _flat_space(env.observation_space)

    def observation(self, observation: Any) -> np.ndarray:
        return flatten(observation)

    def action_masks(self) -> np.ndarray:
        return self.env.get_wrapper_attr("action_masks")()


class FlatVectorObservation(gym.vector.VectorWrapper):
    """Works in every autoreset mode."""

    def __init__(self, env: gym.vector.VectorEnv) -> None:
        super().__init__(env)
        self.single_observation_space = _flat_space(env.single_observation_space)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return flatten(observation), info

    def action_masks(self) -> np.ndarray:
        return np.array(self.env.unwrapped.call("action_masks"))  # type: ignore[attr-defined]

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observation, rewards, terminated, truncated, info = self.env.step(actions)
        for index in np.flatnonzero(info.get("_final_obs", ())):
            info["final_obs"][index] = flatten(info["final_obs"][index])
        return flatten(observation), rewards, terminated, truncated, info
