"""Telling a user's callback how a built-in agent's training goes."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from mapgym.agent import Agent, Callback, Progress, check_callback, says_stop
from mapgym.envs.search import SearchEnv

CALLS = 20  # in a whole training, unless the user gives an interval

Learned = dict[str, np.ndarray]


class TrainingStopped(Exception):
    """The callback has asked for it. `fit` catches this, and the agent stays as the callback saw it."""


class Reporter:
    """A learner calls `plan` once, and then `advance` whenever its weights are whole, as after an episode or an update.

    `adopt` gives the agent what has been learned so far, and returns a copy of it. Without a callback nothing happens.
    """

    def __init__(
        self,
        callback: Callback | None = None,
        every: int | None = None,
        adopt: Callable[[Learned], Agent] | None = None,
    ) -> None:
        check_callback(callback, every)
        self._callback = callback
        self._every = every
        self._adopt = adopt
        self._most_steps = math.inf
        self._most_rounds = math.inf
        self._steps = 0
        self._rounds = 0
        self._intervals = 0  # those that had passed at the last call
        self._calls = 0
        self._scores: list[float] = []  # since the last call
        self._score: float | None = None

    def plan(self, steps: float | None, rounds: int | None = None) -> None:
        """Training will end after this many steps, or this many calls of `advance`."""
        self._most_steps = steps or math.inf
        self._most_rounds = rounds or math.inf

    def advance(self, steps: int, scores: Iterable[float], learned: Callable[[], Learned]) -> None:
        """`steps` more are taken, and episodes have ended with `scores`. `learned` is called if a report is due."""
        if self._callback is None:
            return
        self._steps += steps
        self._rounds += 1
        self._scores += [score for score in scores if not math.isnan(score)]
        if self._steps >= self._most_steps or self._rounds >= self._most_rounds:
            return  # `finish` follows
        if self._every is not None and self._steps:
            intervals = self._steps // self._every
        else:
            intervals = int(max(CALLS * self._steps / self._most_steps, CALLS * self._rounds / self._most_rounds))
        if intervals > self._intervals:
            self._intervals = intervals
            if says_stop(self._call(learned(), done=False)):
                raise TrainingStopped

    def finish(self, learned: Learned) -> None:
        self._call(learned, done=True)

    def _call(self, learned: Learned, *, done: bool) -> object:
        if self._callback is None or self._adopt is None:
            return None
        if self._scores:
            self._score = float(np.mean(self._scores))
            self._scores = []
        self._calls += 1
        agent = self._adopt({name: np.array(values) for name, values in learned.items()})
        return self._callback(Progress(agent=agent, steps=self._steps, score=self._score, call=self._calls, done=done))


def episode_score(env: SearchEnv) -> float:
    """That of the episode's answer. NaN where there is nothing to score it by, or if it has taken no step."""
    return math.nan if env.blind or not env.steps else env.runner.episode.score
