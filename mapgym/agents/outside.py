"""Policies that were trained elsewhere, as agents: a function of the observation, or a model with `predict`."""

import inspect
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from mapgym.agent import Agent, core
from mapgym.agents.normalisers import Normalisers
from mapgym.envs.flat import ROW_KEYS, flatten
from mapgym.envs.observations import Observation
from mapgym.errors import UsageError


class FunctionAgent(Agent):
    def __init__(self, choose: Callable[[Observation], Any]) -> None:
        self._choose = choose

    def act(self, observation: Observation) -> int:
        return self._choose(observation)


class Predictor(Agent):
    """Of a Stable-Baselines3 model it keeps only the policy and any normaliser, so it can go to another process."""

    def __init__(self, model: Any) -> None:
        self.policy = model.policy if hasattr(getattr(model, "policy", None), "predict") else model
        self._normalisers = Normalisers(model)
        self._keys: tuple[str, ...] = ROW_KEYS
        self._space = getattr(model, "observation_space", None)
        self._keywords = set(inspect.signature(self.policy.predict).parameters)
        self._state = None
        self.training_steps = getattr(model, "num_timesteps", None)
        self.hyperparameters: dict[str, object] = {
            "algorithm": type(model).__name__,
            "policy": type(self.policy).__name__,
        }
        if self.policy is not model:
            arguments = inspect.signature(type(model)).parameters
            for name, value in vars(model).items():
                if name in arguments and isinstance(value, int | float):
                    self.hyperparameters[name] = value

    def solve(self, env: gym.Env, observation: Observation, *, seed: int = 0) -> np.ndarray:
        self.before_batches(env, seed)
        return super().solve(env, observation, seed=seed)

    def before_batches(self, env: gym.Env, seed: int) -> None:
        space: Any = env.observation_space
        if self._space is not None:
            self._check_space(self._space, space)
            self._normalisers.check(self._space, space, core(env))
        if isinstance(space, gym.spaces.Dict):
            self._keys = tuple(space)
        self._state = None

    def _check_space(self, trained: gym.Space, given: gym.Space) -> None:
        if gym.spaces.flatdim(trained) != gym.spaces.flatdim(given):
            raise UsageError(
                f"The model was trained on observations of {gym.spaces.flatdim(trained):,} numbers, and this "
                f"environment's have {gym.spaces.flatdim(given):,}. Use the same id and num_moves as in training, and "
                "the same observation and size."
            )

    def act(self, observation: Observation) -> int:
        return self._predict(observation)

    def _predict(self, observation: Observation) -> Any:
        seen: Any = self._normalisers.inner(observation)
        if isinstance(self._space, gym.spaces.Box):
            seen = flatten(seen, self._keys)
        offered = {"deterministic": True, "state": self._state, "action_masks": observation["action_mask"] != 0}
        keywords = {name: value for name, value in offered.items() if name in self._keywords}
        chosen = self.policy.predict(self._normalisers.outer(seen), **keywords)
        action, self._state = chosen if isinstance(chosen, tuple) else (chosen, None)
        return action


class BatchPredictor(Predictor):
    """For a Stable-Baselines3 policy that has no memory."""

    def act_batch(self, observations: Observation) -> np.ndarray:
        return self._predict(observations)


def _predicts_batches(model: Any) -> bool:
    """A subclass with a `predict` of its own may not, and a recurrent policy has one."""
    predict = getattr(getattr(model, "policy", model), "predict", None)
    module = getattr(predict, "__module__", "")
    return module.startswith(("stable_baselines3.", "sb3_contrib.")) and ".recurrent." not in module


def as_agent(agent: Any) -> Agent:
    """An `Agent`; a model with Stable-Baselines3's `predict`; or a function from observation to action."""
    if isinstance(agent, Agent):
        for method, arguments in (("fit", ["env"]), ("solve", ["env", "observation"])):
            try:
                inspect.signature(getattr(agent, method)).bind(*arguments, seed=0)
            except TypeError:
                raise UsageError(
                    f"{agent.name} must define {method}(self, {', '.join(arguments)}, *, seed=0)."
                ) from None
        return agent
    if isinstance(agent, type):
        raise UsageError(f"Expected an agent, not the class {agent.__name__}. Call it first.")
    if hasattr(agent, "predict"):
        return BatchPredictor(agent) if _predicts_batches(agent) else Predictor(agent)
    if callable(agent):
        return FunctionAgent(agent)
    hint = " Use mapgym.make_agent for a name, or mapgym.load_agent for a file." if isinstance(agent, str) else ""
    raise UsageError(f"Expected an Agent, a model with predict, or a function of the observation, not {agent!r}.{hint}")
