"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983), with as many proposals as an episode has rows."""

import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.compiled import clock
from mapgym.compiled.rng import stream_of
from mapgym.envs.engine.meter import REWARD
from mapgym.envs.observations import Observation
from mapgym.errors import UsageError, check_integer, check_number
from mapgym.graphs.walks import sweeps
from mapgym.graphs.walks.best import best_at
from mapgym.graphs.walks.instance import WalkInstance
from mapgym.tracks import SEARCH
from mapgym.training.builtin import BuiltinAgent
from mapgym.training.trials import Trials, race

# In the instance's unit. The first of each is that of an agent without `fit`.
HOTS = (0.6, 0.2, 0.3, 0.4, 1.0, 1.6)
COLDS = (0.08, 0.02, 0.04, 0.12, 0.18)
# The last proposals cool much faster. Without them, a schedule that ends warm would leave easy gains untaken.
QUENCH_SHARE = 0.1
QUENCH_FACTOR = 10
# Under a limit of seconds, a short run measures the speed, and a long one then takes most of the time.
TRIAL_SHARE = 0.1  # of the usual proposals
LONG_SHARE = 0.9  # of the seconds left


class Schedule(NamedTuple):
    hot: float
    cold: float


@dataclass(kw_only=True, eq=False)
class Anneal(BuiltinAgent):
    """Offers the items a move in turn, while the temperature falls. It takes no steps: it runs in one compiled call.

    One proposal looks at all of one item's groups, as does the row with that item's best move.

    Hyperparameters:
        hot, cold: the first temperature and the one before the quench, in units. `fit` tunes those that are None.
        rounds: the training episodes on which the schedules are compared.
        effort: multiplies the number of proposals. Under `test_seconds`, it makes as many as fit.
    """

    NAME = "anneal"
    TRACKS = (SEARCH,)
    NEEDS = WalkInstance
    WHY_NOT = "it needs the objective of each state. On the learning track, samplerank anneals a learned one"
    supervision = REWARD

    hot: float | None = None
    cold: float | None = None
    rounds: int = 96
    effort: float = 1.0

    def _check(self) -> None:
        for name in ("hot", "cold"):
            if getattr(self, name) is not None:
                check_number(f"{name}, unless None,", getattr(self, name), 1e-9, 1e9)
        if self.hot is not None and self.cold is not None and self.cold > self.hot:
            raise UsageError(f"cold must be at most hot, which is {self.hot:g}, not {self.cold:g}.")
        check_integer("rounds", self.rounds, 1)
        check_number("effort", self.effort, 0, 1e6, exclusive=True)

    def _schedules(self) -> list[Schedule]:
        hots = HOTS if self.hot is None else [self.hot]
        colds = COLDS if self.cold is None else [self.cold]
        return list(itertools.starmap(Schedule, itertools.product(hots, colds)))

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        def play(schedule: Schedule, observation: Observation) -> np.ndarray:
            return self._annealed(env, schedule, self.effort, rng)

        if len(schedules := self._schedules()) > 1:
            trials = Trials(env, rng)
            self.reporter.plan(None, self.rounds)
            for leader in race(trials, schedules, play, self.rounds):
                self.chosen = {name: value for name, value in leader._asdict().items() if getattr(self, name) is None}
                trials.report(self.reporter)
        return {}

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        schedule = self._schedules()[0]._replace(**self.chosen)
        search, rng = core(env), np.random.default_rng(seed)
        if (before := search.seconds_left) is None:
            return self._annealed(env, schedule, self.effort, rng)
        trial = self._annealed(env, schedule, TRIAL_SHARE, rng)
        left = search.seconds_left or 0.0
        trials_that_fit = LONG_SHARE * left / max(before - left, clock.PROCESSOR_TICK)
        if trials_that_fit <= 1:
            return trial
        return self._annealed(env, schedule, TRIAL_SHARE * trials_that_fit, rng)

    def _annealed(self, env: gym.Env, schedule: Schedule, effort: float, rng: np.random.Generator) -> np.ndarray:
        search = core(env)
        instance: Any = search.instance
        proposals = round(effort * search.max_steps * (search.proposals.rows - 1))
        if search.meter is not None:
            search.meter.spend(0, proposals)
        position = instance.position(search.assignment)
        best = best_at(position)
        stream = stream_of(rng)
        hot, cold = schedule.hot * instance.unit, schedule.cold * instance.unit
        quenching = round(QUENCH_SHARE * proposals)
        sweeps.anneal(position, best, stream, proposals - quenching, hot, cold)
        sweeps.anneal(position, best, stream, quenching, cold, cold / QUENCH_FACTOR)
        return best.group.astype(np.int64)
