"""What the stepping learners share: their budget and stream of episodes, and the scales of the features."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.builtin import BuiltinAgent
from mapgym.envs.search import Observation
from mapgym.errors import UsageError, check_flag, check_integer

OWN = "own"  # as a start: whatever the environment was made with
STEPS, EXHAUSTIVE_STEPS, SHORTEST_EPISODE = 50_000, 24_000, 12
WALKS, WALK_STEPS = 30, 20


class Scales(NamedTuple):
    """A factor for each column of `moves` and of `state`."""

    moves: np.ndarray
    state: np.ndarray


@dataclass(kw_only=True, eq=False)
class SteppingLearner(BuiltinAgent):
    """A linear agent that learns by stepping. As in the paper, training episodes have a fixed length.

    Hyperparameters:
        episodes, steps: training stops when either is spent. With neither, it takes 50,000 steps, or 24,000 of the far
            dearer ones of `num_moves="all"`.
        episode_steps: the length of an episode; None for a few steps per item.
        starts: the starts that episodes take in turn. "own" is the environment's.
        scale: shrink the columns whose root mean square is above 1.
        average: return the mean of the weights over training, in place of the last.
    """

    LEARNS = True

    episodes: int | None = None
    episode_steps: int | None = None
    steps: int | None = None
    starts: tuple[str, ...] = (OWN, "random", "greedy")
    scale: bool = True
    average: bool = True

    def _check(self) -> None:
        for name in ("episodes", "episode_steps", "steps"):
            if getattr(self, name) is not None:
                check_integer(f"{name}, unless None,", getattr(self, name), 1)
        check_flag("scale", self.scale)
        check_flag("average", self.average)
        names: Any = self.starts.split("/") if isinstance(self.starts, str) else self.starts
        if not isinstance(names, list | tuple) or not names or not all(isinstance(name, str) for name in names):
            raise UsageError(f"starts must be names of starts, such as 'own/random', not {self.starts!r}.")
        self.starts = tuple(names)

    def _shapes(self, columns: int) -> dict[str, tuple[int, ...]]:
        return {"weights": (columns,)}

    def _weights_for(self, observation: Observation) -> np.ndarray:
        self.check_fitted()
        if not isinstance(observation, dict) or observation["moves"].ndim != 2:
            raise UsageError(
                "act takes the observation of a single environment: the dict that reset and step return first."
            )
        weights, columns = self.learned["weights"], observation["moves"].shape[1]
        if len(weights) != columns:
            raise UsageError(f"This {self.name} agent was trained on {len(weights)} move features, not {columns}.")
        return weights

    def _training_episodes(self, env: gym.Env, rng: np.random.Generator, per_item: int = 2) -> Iterator[Observation]:
        """Reset `env` for each episode of the budget, and yield its first observation."""
        search = core(env)
        left = self.steps or (math.inf if self.episodes else EXHAUSTIVE_STEPS if search.proposals.exhaustive else STEPS)
        for options in itertools.islice(self._resets(env, rng), self.episodes):
            length = self.episode_steps or max(per_item * search.instances[options["instance"]].size, SHORTEST_EPISODE)
            yield env.reset(seed=int(rng.integers(2**31)), options=options | {"max_steps": min(length, left)})[0]
            if (left := left - search.steps) <= 0:
                return

    def _resets(self, env: gym.Env, rng: np.random.Generator) -> Iterator[dict[str, Any]]:
        """Every instance comes once before any comes twice."""
        starts = itertools.cycle(self.starts)
        while True:
            for instance, start in zip(rng.permutation(len(core(env).instances)).tolist(), starts, strict=False):
                yield {"instance": instance, "patience": None} | ({} if start == OWN else {"start": start})

    def _scales(self, env: gym.Env, rng: np.random.Generator) -> Scales:
        """Measured on short random walks. A sum over a big cluster would otherwise take all of a normalised step."""
        search = core(env)
        if not isinstance(env.observation_space, gym.spaces.Dict):
            raise UsageError(
                f"{self.name} reads the environment's own observations, so a wrapper must not flatten them."
            )
        moves, state = np.zeros(len(search.move_feature_names)), np.zeros(len(search.state_feature_names))
        rows = steps = 0
        for options in itertools.islice(self._resets(env, rng), WALKS if self.scale else 0):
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
