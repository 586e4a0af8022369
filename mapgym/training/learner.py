"""What the stepping learners share: their budget and stream of episodes, and the scales of the features."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from mapgym.agent import Agent, core
from mapgym.envs.observations import Observation
from mapgym.envs.search import SearchEnv
from mapgym.errors import UsageError, check_flag, check_integer
from mapgym.training.builtin import BuiltinAgent

OWN = "own"  # as a start: whatever the environment was made with
STEPS, EXHAUSTIVE_STEPS, SHORTEST_EPISODE = 50_000, 24_000, 12
WALKS, WALK_STEPS = 30, 20


class Scales(NamedTuple):
    """A factor for each column of `moves` and of `state`."""

    moves: np.ndarray
    state: np.ndarray


class Draws:
    """Random numbers that are drawn ahead for each episode, so that the two training loops get the same ones."""

    def __init__(self, env: gym.Env, rng: np.random.Generator) -> None:
        self._env, self._rng = core(env), rng

    def ahead_of(self, episodes: Iterable[Observation]) -> Iterator[Observation]:
        for observation in episodes:
            self.array = self._rng.random(3 * self._env.max_steps)
            self.random = iter(self.array).__next__
            yield observation


def checked_starts(starts: Any) -> tuple[str, ...]:
    names = starts.split("/") if isinstance(starts, str) else starts
    if not isinstance(names, list | tuple) or not names or not all(isinstance(name, str) for name in names):
        raise UsageError(f"starts must be names of starts, such as 'own/random', not {starts!r}.")
    return tuple(names)


def resets(env: SearchEnv, starts: tuple[str, ...], rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    """The options of training episodes. Every instance comes once before any comes twice."""
    turns = itertools.cycle(starts)
    while True:
        for instance, start in zip(rng.permutation(len(env.instances)).tolist(), turns, strict=False):
            yield {"instance": instance, "patience": None} | ({} if start == OWN else {"start": start})


def episode_length(env: SearchEnv, instance: int, per_item: int = 2) -> int:
    return max(per_item * env.size_of(instance), SHORTEST_EPISODE)


def rows_of(agent: Agent, observation: Observation, columns: int) -> np.ndarray:
    """`moves`, once it is known to be what the agent was trained on."""
    if not isinstance(observation, dict) or observation["moves"].ndim != 2:
        raise UsageError(
            "act takes the observation of a single environment: the dict that reset and step return first."
        )
    if (given := observation["moves"].shape[1]) != columns:
        raise UsageError(f"This {agent.name} agent was trained on {columns} move features, not {given}.")
    return observation["moves"]


@dataclass(kw_only=True, eq=False)
class SteppingLearner(BuiltinAgent):
    """A linear agent that learns by stepping. As in the paper, training episodes have a fixed length.

    Hyperparameters:
        episodes, steps: training stops when either is spent. With neither, it takes 50,000 steps, or 24,000 of the far
            dearer ones of `num_moves="all"`. A budget that the environment sets overrides both.
        episode_steps: the length of an episode; None for a few steps per item.
        starts: the starts that episodes take in turn. "own" is the environment's.
        scale: shrink the columns whose root mean square is above 1.
        average: return the mean of the weights over training, in place of the last.
        compiled: train in a compiled loop where the environment allows. False takes the readable one, through `step`.
    """

    LEARNS = True

    episodes: int | None = None
    episode_steps: int | None = None
    steps: int | None = None
    starts: tuple[str, ...] = (OWN, "random", "greedy")
    scale: bool = True
    average: bool = True
    compiled: bool = True

    def _check(self) -> None:
        for name in ("episodes", "episode_steps", "steps"):
            if getattr(self, name) is not None:
                check_integer(f"{name}, unless None,", getattr(self, name), 1)
        check_flag("scale", self.scale)
        check_flag("average", self.average)
        check_flag("compiled", self.compiled)
        self.starts = checked_starts(self.starts)

    def _shapes(self, columns: int) -> dict[str, tuple[int, ...]]:
        return {"weights": (columns,)}

    def _weights_for(self, observation: Observation) -> np.ndarray:
        self.check_fitted()
        rows_of(self, observation, len(self.learned["weights"]))
        return self.learned["weights"]

    def _training_episodes(self, env: gym.Env, rng: np.random.Generator, per_item: int = 2) -> Iterator[Observation]:
        """Reset `env` for each episode of the budget, and yield its first observation."""
        search = core(env)
        usual = EXHAUSTIVE_STEPS if search.proposals.exhaustive else STEPS
        left = self.steps or (math.inf if self.episodes else usual)
        left, episodes = (left, self.episodes) if search.steps_left is None else (search.steps_left, None)
        for options in itertools.islice(resets(search, self.starts, rng), episodes if left else 0):
            length = self.episode_steps or episode_length(search, options["instance"], per_item)
            yield env.reset(seed=int(rng.integers(2**31)), options=options | {"max_steps": min(length, left)})[0]
            if (left := left - search.steps) <= 0:
                return

    def _scales(self, env: gym.Env, rng: np.random.Generator) -> Scales:
        """Measured on short random walks. A sum over a big cluster would otherwise take all of a normalised step."""
        search = core(env)
        if not isinstance(env.observation_space, gym.spaces.Dict):
            raise UsageError(
                f"{self.name} reads the environment's own observations, so a wrapper must not flatten them."
            )
        moves, state = np.zeros(len(search.move_feature_names)), np.zeros(len(search.state_feature_names))
        rows = steps = 0
        walks = WALKS if search.steps_left is None else min(WALKS, search.steps_left // (5 * WALK_STEPS))
        for options in itertools.islice(resets(search, self.starts, rng), walks if self.scale else 0):
            observation, _ = env.reset(seed=int(rng.integers(2**31)), options=options | {"max_steps": 4 * WALK_STEPS})
            for _ in range(WALK_STEPS):
                valid = observation["action_mask"].nonzero()[0]
                moves += np.square(observation["moves"][valid], dtype=float).sum(axis=0)
                state += np.square(observation["state"], dtype=float)
                rows, steps = rows + len(valid), steps + 1
                observation, _, terminated, truncated, _ = env.step(rng.choice(valid))
                if terminated or truncated:
                    break
        return Scales(np.maximum(moves / max(rows, 1), 1) ** -0.5, np.maximum(state / max(steps, 1), 1) ** -0.5)
