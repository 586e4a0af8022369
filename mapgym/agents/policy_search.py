"""Section 5 of Rohanimanesh et al. (2008): search for a linear policy directly, by the result of whole episodes."""

import contextlib
import functools
from dataclasses import dataclass

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.compiled.jit import kernel, vectorised
from mapgym.envs import rollout
from mapgym.envs.engine.meter import REWARD, BudgetSpent
from mapgym.envs.observations import Observation
from mapgym.envs.rollout import Episode
from mapgym.errors import check_integer, check_number
from mapgym.graphs.walks.columns import GAIN, LOG_RATIO
from mapgym.graphs.walks.instance import WalkInstance
from mapgym.learning.ranking import Average
from mapgym.tracks import SEARCH
from mapgym.training.builtin import BuiltinAgent
from mapgym.training.learner import rows_of
from mapgym.training.trials import Trials

STEPS = 3_000_000


@vectorised
def _weighted_sum(moves: np.ndarray, row: int, weights: np.ndarray) -> float:
    total = 0.0
    for column in range(len(weights)):
        total += moves[row, column] * weights[column]
    return total


@kernel
def choose(moves: np.ndarray, mask: np.ndarray, weights: np.ndarray) -> int:
    chosen = 0
    top = -np.inf
    for row in range(len(mask)):
        value = _weighted_sum(moves, row, weights)
        if mask[row] and value > top:
            chosen = row
            top = value
    return chosen


@kernel
def _play(episode: Episode, moves: np.ndarray, state: np.ndarray, mask: np.ndarray, weights: np.ndarray) -> None:
    while rollout.is_running(episode):
        rollout.step(episode, choose(moves, mask, weights), moves, state, mask)


@dataclass(kw_only=True, eq=False)
class PolicySearch(BuiltinAgent):
    """Takes the row with the highest weighted sum. CMA-ES (Hansen, 2016) finds the weights, starting from `climb`'s.

    Hyperparameters:
        steps: the training budget; the generation that passes it is the last. The environment's own overrides it.
        population: the policies in each generation.
        trials: the episodes that each of them plays. Within a generation all play the same ones.
        sigma: the first generation's spread, where the weight of the gain is 1.
    """

    NAME = "policy-search"
    TRACKS = (SEARCH,)
    NEEDS = WalkInstance
    WHY_NOT = "it compares episodes by their objectives, and the learning track has none"
    LEARNS = True
    supervision = REWARD

    steps: int = STEPS
    population: int = 32
    trials: int = 1
    sigma: float = 0.15

    def _check(self) -> None:
        check_integer("steps", self.steps, 1)
        check_integer("population", self.population, 4)
        check_integer("trials", self.trials, 1)
        check_number("sigma", self.sigma, 0, exclusive=True)

    def _shapes(self, columns: int) -> dict[str, tuple[int, ...]]:
        return {"weights": (columns,)}

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        from cmaes import CMA

        search = core(env)
        columns = len(search.move_feature_names)
        # Only the direction of the weights matters, so the gain's stays at 1. `log_ratio` is for samplers.
        free = np.setdiff1d(np.arange(columns), [GAIN, LOG_RATIO])

        def weights_at(point: np.ndarray) -> np.ndarray:
            weights = np.zeros(columns)
            weights[GAIN] = 1
            weights[free] = point
            return weights

        strategy = CMA(np.zeros(len(free)), self.sigma, population_size=self.population, seed=int(rng.integers(2**31)))
        trials = Trials(env, rng)
        centre = Average(len(free))  # of the generations, since the last alone is noisy
        play = functools.partial(_answer, env)

        def learned() -> dict[str, np.ndarray]:
            return {"weights": weights_at(centre.mean())}

        self.reporter.plan(self.steps if search.steps_left is None else search.steps_left)
        with contextlib.suppress(BudgetSpent):
            while True:
                points = [strategy.ask() for _ in range(self.population)]
                policies = [weights_at(point) for point in points]
                scores = np.mean([trials.scores(policies, play) for _ in range(self.trials)], axis=0)
                strategy.tell(list(zip(points, -scores, strict=True)))
                centre.add(strategy.mean)
                trials.report(self.reporter, learned)
                if search.steps_left is None and trials.steps >= self.steps:
                    break
        return learned()

    def act(self, observation: Observation) -> int:
        self.check_fitted()
        rows_of(self, observation, len(self.learned["weights"]))
        return _act(self.learned["weights"], observation)


def _act(weights: np.ndarray, observation: Observation) -> int:
    moves, mask = observation["moves"], observation["action_mask"]
    return choose(moves, mask[: len(moves)], weights)


def _answer(env: gym.Env, weights: np.ndarray, observation: Observation) -> np.ndarray:
    if rollout.can_compile(env):
        rollout.run_episode(env, observation, _play, weights)
    else:
        rollout.run_policy(env, observation, functools.partial(_act, weights))
    return core(env).answer
