"""Trying settings against each other on training episodes. Objectives or F1 decide, and no reference value."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.envs.observations import Observation
from mapgym.training.episodes import OWN, resets
from mapgym.training.reporting import Learned, Reporter, episode_score

Candidate = TypeVar("Candidate")
Play = Callable[[Candidate, Observation], np.ndarray]  # from a setting and a first observation, to the answer


class Trials:
    """In one trial every setting plays the same episode: the same instance, from the same start."""

    def __init__(self, env: gym.Env, rng: np.random.Generator) -> None:
        self._env = env
        self._rng = rng
        self._episodes: Iterator[dict[str, Any]] = resets(core(env), (OWN,), rng)
        self.steps = 0  # taken so far
        self._reported_steps = 0
        self._episode_scores: list[float] = []  # since the last report

    def report(self, reporter: Reporter, learned: Callable[[], Learned] = dict) -> None:
        """Tell of the episodes that have been played since the last report."""
        reporter.advance(self.steps - self._reported_steps, self._episode_scores, learned)
        self._reported_steps = self.steps
        self._episode_scores = []

    def scores(self, settings: Sequence[Candidate], play: Play[Candidate]) -> np.ndarray:
        """Each setting's score in the next trial: its F1, or its objective beside the best among them."""
        search = core(self._env)
        options = next(self._episodes)
        seed = int(self._rng.integers(2**31))
        answers = []
        for setting in settings:
            observation, _ = self._env.reset(seed=seed, options=options)
            answers.append(play(setting, observation))
            self.steps += search.steps
            self._episode_scores.append(episode_score(search))
        if not search.objective.IS_GIVEN:
            return np.array(self._episode_scores[-len(settings) :])
        instance: Any = search.instance
        best = max(map(instance.objective, answers))
        if best == -np.inf:
            best = max(map(instance.penalised_objective, answers))
        return np.array([instance.score(answer, best) for answer in answers])


def race(trials: Trials, settings: Sequence[Candidate], play: Play[Candidate], rounds: int) -> Iterator[Candidate]:
    """Yield the leader after each trial. Whenever a quarter of the rounds is over, the worse half drops out."""
    totals = np.zeros(len(settings))
    for done in range(1, rounds + 1):
        totals += trials.scores(settings, play)
        order = np.argsort(-totals, kind="stable")
        yield settings[order[0]]
        if done % max(rounds // 4, 1) == 0:
            kept = np.sort(order[: max(len(order) // 2, 2)])
            settings = [settings[index] for index in kept]
            totals = totals[kept]
