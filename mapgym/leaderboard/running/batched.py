"""Testing an agent that has `act_batch` on many episodes at once. Each gets the record that it would get alone."""

from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from mapgym.agent import Agent, core
from mapgym.compiled import clock
from mapgym.envs.engine.journal import Journal
from mapgym.envs.engine.meter import Meter
from mapgym.envs.engine.transition import KEEP
from mapgym.envs.search import SearchEnv
from mapgym.envs.vector import SearchVectorEnv
from mapgym.errors import UsageError
from mapgym.leaderboard.running.attempts import Attempt, PlannedAttempt, checked_report

# Of one batch
MOST_EPISODES = 64
MOST_BYTES = 2**24  # of its observations
# Large instances push each other out of the processor's cache, which in a full batch doubles the time of a step.
LARGE = 500  # items
MOST_ITEMS = 8_000  # of a batch with a large instance
ONE_AT_A_TIME = ("act", "solve", "_solve")


def acts_in_batches(agent: Agent) -> bool:
    """Not if a subclass has changed how it acts or solves, and left `act_batch` as it was."""
    for namespace in [getattr(agent, "__dict__", {}), *map(vars, type(agent).__mro__)]:
        if "act_batch" in namespace:
            return namespace["act_batch"] is not None
        if any(name in namespace for name in ONE_AT_A_TIME):
            return False
    return False


def attempts_in_batches(agent: Agent, env: gym.Env, planned: Sequence[PlannedAttempt]) -> list[Attempt]:
    """In the order of `planned`. Instances of like size share a batch, since their episodes end at about one time."""
    search = core(env)
    agent.before_batches(env, planned[0].agent_seed)
    sizes = [search.size_of(one.instance) for one in planned]
    attempts: dict[int, Attempt] = {}
    envs = None
    for chosen in _batches(sizes, _most_episodes(search)):
        if envs is None or envs.num_envs != len(chosen):
            envs = SearchVectorEnv.like(search, len(chosen), threads=1)  # seconds must compare with other agents'
        attempts.update(zip(chosen, _BatchedAttempts(agent, envs).play([planned[k] for k in chosen]), strict=True))
    return [attempts[k] for k in range(len(planned))]


def _most_episodes(env: SearchEnv) -> int:
    size = sum(array.nbytes for array in env.observer.empty().values())
    return max(min(MOST_BYTES // size, MOST_EPISODES), 1)


def _batches(sizes: Sequence[int], most: int) -> Iterator[list[int]]:
    batch: list[int] = []
    for number in np.argsort(sizes, kind="stable").tolist():
        size = sizes[number]
        is_crowded = size > LARGE and (len(batch) + 1) * size > MOST_ITEMS
        if batch and (len(batch) == most or is_crowded):
            yield batch
            batch = []
        batch.append(number)
    yield batch


class _BatchedAttempts:
    """The time of each step is shared equally among the episodes that took it."""

    def __init__(self, agent: Any, envs: SearchVectorEnv) -> None:
        self._agent = agent
        self._envs = envs
        self._seconds = 0.0  # so far, of an episode that is still running
        self._meters = [Meter() for _ in envs.envs]  # only for the journals
        self._journals = [Journal(meter, now=lambda: self._seconds) for meter in self._meters]
        self._rows: list[np.ndarray] = []  # by step

    def play(self, planned: Sequence[PlannedAttempt]) -> list[Attempt]:
        envs = self._envs
        for env, journal in zip(envs.envs, self._journals, strict=True):
            env.accounts.journal = journal
        seeds, options = [one.env_seed for one in planned], [{"instance": one.instance} for one in planned]
        observations, _ = envs.reset(seed=seeds, options=options)
        steps_allowed = [env.max_steps for env in envs.envs]
        is_timed = planned[0].seconds is not None
        now = clock.processor_now if is_timed else clock.now
        deadlines = np.array([one.seconds or np.inf for one in planned])
        running = np.arange(envs.num_envs)
        while len(running):
            started = now()
            if is_timed:
                self._end_with_next_step(running[deadlines[running] <= self._seconds])
            if len(running) < envs.num_envs:
                observations = {name: array[running] for name, array in observations.items()}
            actions = np.zeros(envs.num_envs, np.int64)
            actions[running] = self._checked(self._agent.act_batch(observations), len(running))
            observations, ended, invalid = envs.step_running(actions)
            self._rows.append(np.where(invalid, KEEP, actions).astype(np.int16))
            self._seconds += (now() - started) / len(running)
            self._record(running if len(self._rows).bit_count() == 1 else running[ended[running]], ended)
            running = running[~ended[running]]

        report = checked_report(self._agent)
        members = zip(envs.envs, self._journals, steps_allowed, strict=True)
        return [Attempt(env.answer, journal, report, journal.seconds, steps) for env, journal, steps in members]

    def _end_with_next_step(self, members: np.ndarray) -> None:
        for member in members.tolist():
            env = self._envs.envs[member]
            env.max_steps = env.steps + 1

    def _checked(self, actions: Any, count: int) -> np.ndarray:
        array = np.asarray(actions.cpu() if hasattr(actions, "cpu") else actions)
        if array.shape != (count,) or array.dtype.kind not in "iu":
            raise UsageError(
                f"{self._agent.name}.act_batch must return an integer for each of the {count} observations that it is "
                f"given, not {array.dtype.name} values of shape {array.shape}."
            )
        return array

    def _record(self, members: np.ndarray, ended: np.ndarray) -> None:
        """Bring their journals up to date. They must be after 1, 2, 4, ... steps, and at the end."""
        if not len(members):
            return
        unrecorded = np.array(self._rows[len(self._journals[members[0]].actions) :])
        for member in members.tolist():
            self._meters[member].proposals = self._envs.envs[member].runner.episode.proposals
            journal = self._journals[member]
            journal.actions.extend(unrecorded[:-1, member].tolist())
            journal.step(unrecorded.item(-1, member))
            if ended[member]:
                journal.closed()
