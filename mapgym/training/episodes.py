"""The stream of training episodes: which instance, from which start, and for how long."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, Protocol

import numpy as np

from mapgym.envs.observations import Observation
from mapgym.envs.options import AUTO
from mapgym.envs.search import SearchEnv
from mapgym.errors import UsageError
from mapgym.tasks.task import fresh_number

OWN = "own"  # as a start: whatever the environment was made with
DEFAULT_STARTS = (OWN, "random", "greedy")
SHORTEST_EPISODE = 12
DRAWS_PER_STEP = 3  # the most that a learner uses


class RandomSource(Protocol):
    def random(self) -> float:
        """A draw from [0, 1)."""


class DrawnAhead:
    """Random numbers that are drawn before each episode, so that a compiled loop and its readable twin share them."""

    def __init__(self, env: SearchEnv, rng: np.random.Generator) -> None:
        self._env = env
        self._rng = rng
        self.array = np.empty(0)  # those of the current episode
        self._unused = iter(self.array)

    def before_each(self, episodes: Iterable[Observation]) -> Iterator[Observation]:
        for observation in episodes:
            self.array = self._rng.random(DRAWS_PER_STEP * self._env.max_steps)
            self._unused = iter(self.array)
            yield observation

    def random(self) -> float:
        return next(self._unused)


def checked_starts(starts: object) -> tuple[str, ...]:
    names = starts.split("/") if isinstance(starts, str) else starts
    if not isinstance(names, list | tuple) or not names or not all(isinstance(name, str) for name in names):
        raise UsageError(f"starts must be names of starts, such as 'own/random', not {starts!r}.")
    return tuple(names)


def resets(env: SearchEnv, starts: tuple[str, ...], rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    """The options of training episodes. Every instance comes once before any comes twice, or else each is fresh."""
    turns = itertools.cycle(starts)
    while True:
        if env.has_fresh_instances:
            instances = [fresh_number(int(rng.integers(2**62)))]
        else:
            instances = rng.permutation(len(env.instances)).tolist()
        for instance in instances:
            options: dict[str, Any] = {"instance": instance, "patience": None}
            if (start := next(turns)) != OWN:
                options["start"] = start
            yield options


def episode_length(env: SearchEnv, instance: int, per_item: int = 2) -> int:
    """Where rows show the time left, a policy learns to pace itself. So it trains on episodes as long as its test's."""
    if env.instance_class.TIMED_COLUMNS:
        limit = env.options.max_steps
        return env.instance_at(instance).auto_steps(env.proposals) if limit == AUTO else int(limit)
    return max(per_item * env.size_of(instance), SHORTEST_EPISODE)
