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
from mapgym.envs.search import SearchEnv
from mapgym.errors import check_integer, check_number
from mapgym.graphs.walks.instance import WalkInstance
from mapgym.tracks import SEARCH
from mapgym.training.builtin import BuiltinAgent
from mapgym.training.columns import column_of, search_names
from mapgym.training.learner import batch_rows_of, rows_of
from mapgym.training.trials import Trials, race

TENURES = (1.0, 0.25, 0.35, 0.5, 0.7, 1.4, 2.0, 2.8, 4.0, 5.6)  # the first is that of an agent without `fit`
TENURE_SPREAD = 0.25  # of the logarithm. A tenure that varies from row to row keeps the search out of cycles.
TIE_BREAK = 1e-4  # times a row's noise
READ = ("gain", "log_age", "new_best", "noise")

Places = tuple[int, ...]  # of the columns `READ`


@kernel
def choose(moves: np.ndarray, state: np.ndarray, mask: np.ndarray, places: Places, tenure: float) -> int:
    """The best row whose items have all stood still for long enough, or that leads to a new best."""
    gain, log_age, new_best, noise = places
    log_tenure = math.log(tenure) - state[LOG_SIZE] / 2  # as `log_age` has it: over the number of items
    chosen = KEEP
    top = -np.inf
    for row in range(1, len(mask)):
        is_tabu = moves[row, log_age] < log_tenure + TENURE_SPREAD * moves[row, noise]
        value = moves[row, gain] + TIE_BREAK * moves[row, noise]
        if mask[row] and (moves[row, new_best] or not is_tabu) and value > top:
            chosen = row
            top = value
    return chosen


@kernel
def _choose_each(
    moves: np.ndarray, state: np.ndarray, mask: np.ndarray, places: Places, tenure: float, chosen: np.ndarray
) -> None:
    for index in range(len(chosen)):
        chosen[index] = choose(moves[index], state[index], mask[index], places, tenure)


@kernel
def _play(
    episode: Episode, moves: np.ndarray, state: np.ndarray, mask: np.ndarray, places: Places, tenure: float
) -> None:
    while rollout.is_running(episode):
        rollout.step(episode, choose(moves, state, mask, places, tenure), moves, state, mask)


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

    def __post_init__(self) -> None:
        super().__post_init__()
        self._names: tuple[str, ...] | None = None  # the columns of the last environment that it has seen

    def _adapt_to(self, env: SearchEnv) -> None:
        super()._adapt_to(env)
        self._names = env.move_feature_names
        _places(self._names)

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
                for leader in race(trials, TENURES, functools.partial(self._answer, env), self.rounds):
                    self.chosen["tenure"] = leader
                    trials.report(self.reporter)
        return {}

    def _answer(self, env: gym.Env, tenure: float, observation: Observation) -> np.ndarray:
        if rollout.can_compile(env):
            rollout.run_episode(env, observation, _play, _places(core(env).move_feature_names), tenure)
        else:
            rollout.run_policy(env, observation, functools.partial(self._act, tenure))
        return core(env).answer

    @property
    def _tenure(self) -> float:
        return float(self.tenure or self.chosen.get("tenure", TENURES[0]))

    def _names_for(self, moves: np.ndarray) -> tuple[str, ...]:
        if self._names is not None and len(self._names) == np.shape(moves)[-1]:
            return self._names
        return search_names(moves, self.NAME)

    def _act(self, tenure: float, observation: Observation) -> int:
        names = self._names_for(observation["moves"])
        moves = rows_of(self, observation, len(names))
        return choose(moves, observation["state"], observation["action_mask"][: len(moves)], _places(names), tenure)

    def act(self, observation: Observation) -> int:
        return self._act(self._tenure, observation)

    def act_batch(self, observations: Observation) -> np.ndarray:
        names = self._names_for(observations["moves"])
        moves = batch_rows_of(self, observations, len(names))
        chosen = np.empty(len(moves), np.int64)
        _choose_each(moves, observations["state"], observations["action_mask"], _places(names), self._tenure, chosen)
        return chosen


@functools.lru_cache(maxsize=8)
def _places(names: tuple[str, ...]) -> Places:
    return tuple(column_of(name, names, "tabu") for name in READ)
