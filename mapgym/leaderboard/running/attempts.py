"""Running an agent on an instance, and keeping the record of what it did."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import NamedTuple

import gymnasium as gym

from mapgym.agent import Agent, core
from mapgym.envs.engine.journal import Journal
from mapgym.envs.engine.meter import Meter
from mapgym.errors import UsageError
from mapgym.graphs.interface import Assignment


class PlannedAttempt(NamedTuple):
    """One attempt that is to be made."""

    instance: int
    env_seed: int
    agent_seed: int


class Attempt(NamedTuple):
    """What an agent did with one instance."""

    answer: Assignment
    journal: Journal
    report: Mapping[str, float]
    seconds: float
    steps_allowed: int  # in the episode that it was given


def attempt(agent: Agent, env: gym.Env, index: int, env_seed: int, agent_seed: int) -> Attempt:
    search = core(env)
    journal = Journal(search.meter or Meter())
    search.accounts.journal = journal
    observation, _ = env.reset(seed=env_seed, options={"instance": index})
    instance = search.instance
    steps_allowed = search.max_steps
    answer = instance.as_assignment(agent.solve(env, observation, seed=agent_seed))
    search.accounts.journal = None
    journal.closed()
    return Attempt(answer, journal, checked_report(agent), journal.seconds, steps_allowed)


def checked_report(agent: Agent) -> dict[str, float]:
    """Figures that are not finite are left out, since no mean can be taken of them."""
    report = agent.report()
    if not isinstance(report, Mapping) or not all(
        isinstance(name, str) and isinstance(value, Real) for name, value in report.items()
    ):
        raise UsageError(f"{agent.name}.report must return a dict of numbers by name, not {report!r:.200}.")
    return {name: value for name, value in report.items() if math.isfinite(value)}
