"""The bases of mapgym's wrappers for vector environments."""

from typing import Any

import gymnasium as gym
import numpy as np


class VectorWrapper(gym.vector.VectorWrapper):
    """With what libraries look for on the outermost wrapper, and Gymnasium's does not pass on."""

    @property
    def autoreset_mode(self) -> gym.vector.AutoresetMode:
        return self.metadata["autoreset_mode"]

    def action_masks(self) -> np.ndarray:
        inner: Any = self.unwrapped  # mapgym's native vector environment, or one of Gymnasium's
        return inner.action_masks() if hasattr(inner, "action_masks") else np.array(inner.call("action_masks"))


class AnyModeObservationWrapper(VectorWrapper):
    """Gymnasium's `VectorObservationWrapper` refuses same-step mode, where `info` holds observations too."""

    def observations(self, observations: Any) -> Any:
        raise NotImplementedError

    def final_observation(self, observation: Any) -> Any:
        """The last observation of one environment's episode."""
        raise NotImplementedError

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        return self.observations(observations), info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        observations = self.observations(observations)
        for index in np.flatnonzero(info.get("_final_obs", ())):
            info["final_obs"][index] = self.final_observation(info["final_obs"][index])
        return observations, rewards, terminated, truncated, info
