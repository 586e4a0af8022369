"""Tabu search with aspiration (Glover, 1989), over the same rows as the learners."""

import contextlib
import functools
import math
from dataclasses import dataclass

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.compiled.jit import kernel
from mapgym.envs import rollout
from mapgym.envs.engine.meter import REWARD, BudgetSpent
from mapgym.envs.engine.transition import KEEP, LOG_SIZE
from mapgym.envs.observations import Observation
from mapgym.envs.rollout import Episode
from mapgym.errors import check_integer, check_number
from mapgym.graphs.walks.columns import COLUMN_NAMES, GAIN, LOG_AGE, NEW_BEST, NOISE
from mapgym.graphs.walks.instance import WalkInstance
from mapgym.tracks import SEARCH
from mapgym.training.builtin import BuiltinAgent
from mapgym.training.learner import rows_of
from mapgym.training.trials import Trials, race

TENURES = (1.0, 0.25, 0.35, 0.5, 0.7, 1.4, 2.0, 2.8, 4.0, 5.6)  # the first is that of an agent without `fit`
TENURE_SPREAD = 0.25  # of the logarithm. A tenure that varies from row to row keeps the search out of cycles.
TIE_BREAK = 1e-4  # times a row's noise


@kernel
def choose(moves: np.ndarray, state: np.ndarray, mask: np.ndarray, tenure: float) -> int:
    """The best row whose items have all stood still for long enough, or that leads to a new best."""
    log_tenure = math.log(tenure) - state[LOG_SIZE] / 2  # as `log_age` has it: over the number of items
    chosen = KEEP
    top = -np.inf
    for row in range(1, len(mask)):
        is_tabu = moves[row, LOG_AGE] < log_tenure + TENURE_SPREAD * moves[row, NOISE]
        value = moves[row, GAIN] + TIE_BREAK * moves[row, NOISE]
        if mask[row] and (moves[row, NEW_BEST] or not is_tabu) and value > top:
            chosen = row
            top = value
    return chosen


@kernel
def _play(episode: Episode, moves: np.ndarray, state: np.ndarray, mask: np.ndarray, tenure: float) -> None:
    while rollout.is_running(episode):
        rollout.step(episode, choose(moves, state, mask, tenure), moves, state, mask)


@dataclass(kw_only=True, eq=False)
class Tabu(BuiltinAgent):
    """Always takes the best move, even downhill, but not one of an item that has just moved.

    Hyperparameters:
        tenure: an item is tabu for this many steps, times the root of the number of items. If None, `fit` tunes it.
        rounds: the training episodes on which the tenures are compared.
    """

    NAME = "tabu"
    TRACKS = (SEARCH,)
    NEEDS = WalkInstance
    WHY_NOT = "it needs the objective of each state, and on the learning track that is the gold's secret"
    supervision = REWARD

    tenure: float | None = None
    rounds: int = 96

    def _check(self) -> None:
        if self.tenure is not None:
            check_number("tenure, unless None,", self.tenure, 0, exclusive=True)
        check_integer("rounds", self.rounds, 1)

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        if self.tenure is None:
            self.chosen["tenure"] = TENURES[0]
            trials = Trials(env, rng)
            self.reporter.plan(core(env).steps_left, self.rounds)
            with contextlib.suppress(BudgetSpent):
                for leader in race(trials, TENURES, functools.partial(_answer, env), self.rounds):
                    self.chosen["tenure"] = leader
                    trials.report(self.reporter)
        return {}

    def act(self, observation: Observation) -> int:
        rows_of(self, observation, len(COLUMN_NAMES))
        return _act(float(self.tenure or self.chosen.get("tenure", TENURES[0])), observation)


def _act(tenure: float, observation: Observation) -> int:
    moves, mask = observation["moves"], observation["action_mask"]
    return choose(moves, observation["state"], mask[: len(moves)], tenure)


def _answer(env: gym.Env, tenure: float, observation: Observation) -> np.ndarray:
    if rollout.can_compile(env):
        rollout.run_episode(env, observation, _play, tenure)
    else:
        rollout.run_policy(env, observation, functools.partial(_act, tenure))
    return core(env).answer
