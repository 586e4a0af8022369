"""For libraries that know no `MultiBinary` space, such as skrl. The observations stay as they are.

A saved `EnvSpec` names these wrappers by their module, so they must stay in it.
"""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from mapgym.envs.vector_wrapper import VectorWrapper
from mapgym.errors import UsageError


def _with_boxes(space: gym.Space) -> gym.Space:
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(key, _with_boxes(part)) for key, part in space.items()])
    return spaces.Box(0, 1, space.shape, np.int8) if isinstance(space, spaces.MultiBinary) else space


class BoxMasks(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Declares each mask as a `Box` from 0 to 1."""

    def __init__(self, env: gym.Env) -> None:
        if isinstance(env, gym.vector.VectorEnv):
            raise UsageError("For a vector environment, use BoxVectorMasks.")
        gym.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.observation_space = _with_boxes(env.observation_space)

    def action_masks(self) -> np.ndarray:
        return self.env.get_wrapper_attr("action_masks")()


class BoxVectorMasks(VectorWrapper):
    """`BoxMasks` for a vector environment."""

    def __init__(self, env: gym.vector.VectorEnv) -> None:
        if isinstance(env, gym.Env):
            raise UsageError("For a single environment, use BoxMasks.")
        super().__init__(env)
        self.single_observation_space = _with_boxes(env.single_observation_space)
        self.observation_space = _with_boxes(env.observation_space)
