"""Running an agent on an instance, and keeping the record of what it did."""

import functools
import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import gymnasium as gym

from mapgym.agent import Agent, core
from mapgym.compiled import clock
from mapgym.envs.engine.journal import Journal
from mapgym.envs.engine.meter import BudgetSpent, Meter
from mapgym.envs.engine.watched_models import unwatched
from mapgym.errors import UsageError
from mapgym.graphs.interface import Assignment


class PlannedAttempt(NamedTuple):
    """One attempt that is to be made."""

    instance: int
    env_seed: int
    agent_seed: int
    seconds: float | None = None  # of the processor, after which it is stopped


class Attempt(NamedTuple):
    """What an agent did with one instance."""

    answer: Assignment
    journal: Journal
    report: Mapping[str, float]
    seconds: float
    steps_allowed: int  # in the episode that it was given


class _SecondsSpent(BudgetSpent):
    """Unlike the end of a training budget, this ends an attempt."""


class _TimedJournal(Journal):
    """It counts processor seconds, and stops the agent at its first step past them."""

    def __init__(self, meter: Meter, seconds: float) -> None:
        super().__init__(meter, clock.processor_now)
        self._seconds = seconds

    @property
    def seconds_left(self) -> float:
        return self._seconds - (self._clock() - self._started)

    def step(self, row: int) -> None:
        super().step(row)
        if self.seconds_left <= 0:
            raise _SecondsSpent("The seconds for this answer are spent. See `env.unwrapped.seconds_left`.")


def attempt(agent: Agent, env: gym.Env, planned: PlannedAttempt) -> Attempt:
    search = core(env)
    meter = search.meter or Meter()
    journal = Journal(meter) if planned.seconds is None else _TimedJournal(meter, planned.seconds)
    search.accounts.journal = journal
    observation, _ = env.reset(seed=planned.env_seed, options={"instance": planned.instance})
    instance = unwatched(search.instance)
    steps_allowed = search.max_steps
    children_before = clock.children_now()
    try:
        answer = instance.as_assignment(agent.solve(env, observation, seed=planned.agent_seed))
    except _SecondsSpent:
        answer = max((end.answer for end in journal.closed().ends), key=functools.partial(worth, instance))
    search.accounts.journal = None
    seconds = journal.closed().seconds
    if planned.seconds is not None:
        seconds += clock.children_now() - children_before
    return Attempt(answer, journal, checked_report(agent), seconds, steps_allowed)


def worth(instance: Any, state: Assignment) -> tuple[bool, float]:
    """On the search track: whether it is valid, and its objective with any penalties."""
    objective = instance.objective(state)
    if objective > -math.inf:
        return True, objective
    return False, instance.penalised_objective(state)


def checked_report(agent: Agent) -> dict[str, float]:
    """Figures that are not finite are left out, since no mean can be taken of them."""
    report = agent.report()
    if not isinstance(report, Mapping) or not all(
        isinstance(name, str) and isinstance(value, Real) for name, value in report.items()
    ):
        raise UsageError(f"{agent.name}.report must return a dict of numbers by name, not {report!r:.200}.")
    return {name: value for name, value in report.items() if math.isfinite(value)}
