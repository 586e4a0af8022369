"""Rewards for training: scaled to the instance, and with a cost for each move. Scores and `info` stay as they are.

A saved `EnvSpec` names these wrappers by their module, so they must stay in it.
"""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from mapgym.envs.engine.transition import KEEP
from mapgym.envs.objectives import Objective
from mapgym.envs.vector_wrapper import VectorWrapper
from mapgym.errors import UsageError, check_flag, check_number


def checked_move_cost(move_cost: float | None, objective: Objective) -> float:
    """None is the objective's own."""
    return objective.MOVE_COST if move_cost is None else check_number("move_cost", move_cost, 0)


def shaped(rewards: Any, scales: Any, actions: Any, move_cost: float) -> Any:
    """For one step, or for a batch."""
    return rewards * scales - move_cost * (np.asarray(actions) != KEEP)


class ShapeRewards(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """With `scale_rewards`, a reward of the learning track is multiplied by the number of items, so that one item is
    worth about the same everywhere. `move_cost` is then taken from it for every action but keep, so that keeping beats
    a move and its undoing. By default it is 0.05 on the learning track. On the search track it is 0: the answer there
    is the best state visited, and a cost would pay an agent for stopping at the first local optimum.
    """

    def __init__(self, env: gym.Env, *, scale_rewards: bool = True, move_cost: float | None = None) -> None:
        if isinstance(env, gym.vector.VectorEnv):
            raise UsageError("For a vector environment, use ShapeVectorRewards.")
        gym.utils.RecordConstructorArgs.__init__(self, scale_rewards=scale_rewards, move_cost=move_cost)
        super().__init__(env)
        self.scale_rewards = check_flag("scale_rewards", scale_rewards)
        self.move_cost = checked_move_cost(move_cost, env.get_wrapper_attr("objective"))

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        scale = self.env.get_wrapper_attr("reward_scale") if self.scale_rewards else 1
        return observation, float(shaped(reward, scale, action, self.move_cost)), terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        return self.env.get_wrapper_attr("action_masks")()


class ShapeVectorRewards(VectorWrapper):
    """`ShapeRewards` for a vector environment, in any autoreset mode."""

    def __init__(
        self, env: gym.vector.VectorEnv, *, scale_rewards: bool = True, move_cost: float | None = None
    ) -> None:
        if isinstance(env, gym.Env):
            raise UsageError("For a single environment, use ShapeRewards.")
        super().__init__(env)
        self.scale_rewards = check_flag("scale_rewards", scale_rewards)
        self.move_cost = checked_move_cost(move_cost, self._each("objective")[0])
        self._resets_on_next_step = env.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
        self._resetting = np.zeros(self.num_envs, bool)  # their next action is ignored, and so costs nothing

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        chosen = options.get("reset_mask", True) if isinstance(options, dict) else True
        observations, info = self.env.reset(seed=seed, options=options)
        self._resetting = np.where(chosen, False, self._resetting)
        return observations, info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        # Before the step, which may begin an episode on another instance
        scales = self._reward_scales() if self.scale_rewards else 1
        # The native vector environment knows better, since its members can be restored.
        resetting = getattr(self.env.unwrapped, "awaiting_reset", self._resetting)
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        rewards = np.where(resetting, 0.0, shaped(rewards, scales, actions, self.move_cost))
        self._resetting = (terminated | truncated) & self._resets_on_next_step
        return observations, rewards, terminated, truncated, info

    def _reward_scales(self) -> np.ndarray:
        scales = getattr(self.env.unwrapped, "reward_scales", None)  # the native vector environment needs no loop
        return self._each("reward_scale") if scales is None else scales

    def _each(self, name: str) -> np.ndarray:
        return np.array(self.env.unwrapped.call(name))  # type: ignore[attr-defined]
