"""Section 5 of Rohanimanesh et al. (2008): search for a policy directly, by the result of whole episodes."""

import contextlib
import functools
from dataclasses import dataclass
from typing import ClassVar

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.agents import policy_kernel
from mapgym.agents.policy_kernel import RowValues, row_values
from mapgym.agents.row_policies import RowPolicyAgent, rule_weights
from mapgym.envs import rollout
from mapgym.envs.engine.meter import REWARD, BudgetSpent
from mapgym.envs.engine.transition import LOG_SIZE
from mapgym.envs.observations import Observation
from mapgym.envs.search import SearchEnv
from mapgym.errors import UsageError, check_integer, check_number
from mapgym.graphs.capabilities import HasRule, require
from mapgym.learning.evolution import Cma, MirroredGradient, Strategy
from mapgym.tracks import GRAPH_ALIGNMENT
from mapgym.training.builtin import TunedDefaults
from mapgym.training.reporting import Learned
from mapgym.training.trials import Trials

STEPS = 3_000_000
SIGMA = 0.15
GRADIENT_SIGMA = 0.05
OUTER_SCALE = 0.5  # so that the hidden layer's first changes weigh about as much as the linear part's


class _Policies:
    """From a point of the search space to a policy. The origin is the untrained policy that the search begins with."""

    def __init__(self, env: SearchEnv, hidden: int, rng: np.random.Generator) -> None:
        names = env.move_feature_names
        self._weights = rule_weights(env)
        # Only the direction of the weights matters, so the first of them stays. `log_ratio` is for samplers.
        first = next(iter(require(env.instances[0], HasRule, "policy-search").rule_weights()))
        fixed = (first, "log_ratio")
        self._free = [column for column, name in enumerate(names) if name not in fixed]
        self._hidden = hidden
        self._inputs = len(names) + len(env.state_feature_names) + 1
        self._inner = rng.normal(0, len(names) ** -0.5, (hidden, self._inputs)) if hidden else None
        self.size = len(self._free) + hidden * (self._inputs + 1)

    def at(self, point: np.ndarray) -> Learned:
        linear, outer, inner = np.split(point, [len(self._free), len(self._free) + self._hidden])
        weights = self._weights.copy()
        weights[self._free] += linear
        if self._inner is None:
            return {"weights": weights}
        layer = self._inner + inner.reshape(self._inner.shape)
        context = layer[:, len(weights) : -1].copy()
        context[:, LOG_SIZE] = 0  # training instances hardly differ in size, and a user's may
        return {
            "weights": weights,
            "inner": layer[:, : len(weights)],
            "context": context,
            "offsets": layer[:, -1],
            "outer": outer * OUTER_SCALE,
        }


@dataclass(kw_only=True, eq=False)
class PolicySearch(RowPolicyAgent):
    """Takes the row with the highest value. An evolution strategy finds the weights, starting from `rule`'s.

    Hyperparameters:
        steps: the training budget; the generation that passes it is the last. The environment's own overrides it.
        population: the policies in each generation.
        trials: the episodes that each of them plays. Within a generation all play the same ones.
        sigma: the first generation's spread, where the weight of the gain or the evidence is 1. If None, 0.15, or
            0.05 for a gradient.
        hidden: the units of a hidden layer over the row and the state. With any, it follows an estimated gradient on
            the search track, and on graph alignment CMA-ES keeps a diagonal covariance.
    """

    NAME = "policy-search"
    NEEDS = HasRule
    DEFAULTS: ClassVar[TunedDefaults] = {GRAPH_ALIGNMENT: {"steps": 2_000_000, "population": 16}}
    supervision = REWARD

    steps: int = STEPS
    population: int = 32
    trials: int = 1
    sigma: float | None = None

    def _check(self) -> None:
        super()._check()
        check_integer("steps", self.steps, 1)
        check_integer("population", self.population, 4)
        check_integer("trials", self.trials, 1)
        if self.sigma is not None:
            check_number("sigma, unless None,", self.sigma, 0, exclusive=True)

    def _strategy(self, env: SearchEnv, size: int, rng: np.random.Generator) -> Strategy:
        """Graph alignment's budget has few generations, too few for the gradient's short steps."""
        if self.hidden and env.objective.IS_GIVEN:
            self.chosen["sigma"] = sigma = self.sigma or GRADIENT_SIGMA
            return MirroredGradient(size, sigma, self.population, rng)
        self.chosen["sigma"] = sigma = self.sigma or SIGMA
        return Cma(size, sigma, self.population, rng, diagonal=self.hidden > 0)

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> Learned:
        search = core(env)
        if search.blind and not search.objective.IS_GIVEN:
            raise UsageError("policy-search compares episodes by their F1, so it cannot learn in a blind environment.")
        policies = _Policies(search, self.hidden, rng)
        strategy = self._strategy(search, policies.size, rng)
        trials = Trials(env, rng)
        play = functools.partial(_answer, env)

        def learned() -> Learned:
            return policies.at(strategy.guess())

        budget = self.steps if search.steps_left is None else search.steps_left
        self.reporter.plan(budget)
        with contextlib.suppress(BudgetSpent):
            while True:
                scorers = [row_values(policies.at(point)) for point in strategy.ask()]
                scores = np.mean([trials.scores(scorers, play) for _ in range(self.trials)], axis=0)
                strategy.tell(scores, trials.steps / budget)
                trials.report(self.reporter, learned)
                if search.steps_left is None and trials.steps >= self.steps:
                    break
        return learned()


def _answer(env: gym.Env, policy: RowValues, observation: Observation) -> np.ndarray:
    if rollout.can_compile(env):
        rollout.run_episode(env, observation, policy_kernel.play, policy)
    else:
        rollout.run_policy(env, observation, functools.partial(policy_kernel.act, policy))
    return core(env).answer
