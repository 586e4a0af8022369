"""`SearchEnv.step` and `move_rewards` for kernels, so that a learner can run a whole episode in one compiled call."""

import math
import sys
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from numba.extending import overload

from mapgym.compiled.jit import inlined
from mapgym.compiled.records import Record
from mapgym.envs.meter import ROW_REWARDS
from mapgym.envs.observations import Observation
from mapgym.envs.search import SearchEnv

DELTA, DISTANCE, GOAL = range(3)
_REWARDS = {"delta": DELTA, "distance": DISTANCE, "goal": GOAL}


class Clock(Record):
    """The environment's side of an episode."""

    reward: int
    steps: int
    max_steps: int
    keeps: int
    keep_limit: float
    keep_unit: float
    score: float
    terminated: int
    proposals: int
    looked: int  # whether the rows' rewards were asked for


def _of_the_episodes_module(name: str) -> Callable[..., Any]:
    """For kernels: the function of this name that stands beside the class of its first argument."""

    def function(episode: Any, *arguments: Any) -> Any:
        raise NotImplementedError("for compiled code only")

    def choose(episode, *arguments):  # type: ignore[no-untyped-def]
        own = getattr(sys.modules[episode.name.rpartition(".")[0]], name)
        return lambda episode, *arguments: own(episode, *arguments)

    overload(function, jit_options={"_nrt": False})(choose)
    return function


_advance, _score_rows = map(_of_the_episodes_module, ("advance", "score_rows"))


@inlined
def _reward(clock: Clock, after: float) -> float:
    return after - clock.score if clock.reward == DELTA else after - 1.0 if clock.reward == DISTANCE else -1.0


@inlined
def step(episode: Any, clock: Clock, row: int, moves: np.ndarray, state: np.ndarray, mask: np.ndarray) -> float:
    """Returns the reward, and overwrites the observation."""
    for other in range(1, len(mask)):
        clock.proposals += mask[other]
    row = row * mask[row]
    clock.steps, clock.keeps = clock.steps + 1, 0 if row else clock.keeps + 1
    score = _advance(episode, row, moves, state, mask)
    reward, clock.score = _reward(clock, score), score
    state[1], state[2] = 1 - clock.steps / clock.max_steps, clock.keeps / clock.keep_unit
    clock.terminated = clock.keeps >= clock.keep_limit if clock.reward == DELTA else score == 1
    return reward


@inlined
def is_running(clock: Clock) -> bool:
    return not clock.terminated and clock.steps < clock.max_steps


@inlined
def write_move_rewards(episode: Any, clock: Clock, rewards: np.ndarray) -> None:
    _score_rows(episode, rewards)
    clock.looked = 1
    for row in range(len(rewards)):
        rewards[row] = _reward(clock, rewards[row])


def can_compile(env: gym.Env) -> bool:
    """Not if anything in Python must see each step: a wrapper, a user's proposer, or a recording."""
    if type(env) is not SearchEnv or "step" in vars(env) or "move_rewards" in vars(env):
        return False
    return isinstance(env.options.reward, str) and not env._in_python and env.journal is None


def run_episode(env: Any, observation: Observation, loop: Callable[..., Any], *arguments: Any) -> Any:
    """Call `loop(episode, clock, moves, state, mask, *arguments)` on an environment that has just been reset."""
    clock = Clock(
        **{"reward": _REWARDS[env.options.reward], "max_steps": env.max_steps, "score": env._score},
        **{"keep_limit": env.patience or math.inf, "keep_unit": env._keep_unit},
        **dict.fromkeys(("steps", "keeps", "terminated", "proposals", "looked"), 0),
    )
    mask = observation["action_mask"]
    outcome = loop(env._episode()._episode, clock, observation["moves"], observation["state"], mask, *arguments)
    env.steps, env._keeps, env._score, env._mask = clock.steps, clock.keeps, clock.score, mask.tobytes()
    if env.meter is not None:
        env.meter.spend(clock.steps, clock.proposals)
        env.meter.endings.append((env.meter.steps, clock.score))
        env.meter.supervision |= {ROW_REWARDS} if clock.looked else set()
    return outcome
