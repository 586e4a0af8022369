"""DAgger (Ross, Gordon and Bagnell, 2011): a small network learns which rows are best, in its own episodes."""

import contextlib
from dataclasses import dataclass
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.agents import policy_kernel
from mapgym.agents.row_policies import RowPolicyAgent, rule_weights
from mapgym.envs.engine.meter import ROW_REWARDS, BudgetSpent
from mapgym.envs.observations import Observation
from mapgym.errors import check_integer, check_number
from mapgym.graphs.capabilities import HasRule
from mapgym.learning.row_network import RankingNetwork
from mapgym.tracks import LEARNING
from mapgym.training.episodes import OWN, episode_length, resets
from mapgym.training.reporting import Learned, episode_score

STEPS = 300_000
MOST_KEPT = 50_000  # observations. Where a budget has more steps, a random share is kept


class _Lesson(NamedTuple):
    moves: np.ndarray
    mask: np.ndarray
    rewards: np.ndarray  # by row, scaled


@dataclass(kw_only=True, eq=False)
class Dagger(RowPolicyAgent):
    """It plays `rule` first, and then itself. After each round it learns from the rows of all the rounds so far.

    Hyperparameters:
        steps: the training budget. The environment's own overrides it.
        rounds: the parts into which the budget is divided.
        hidden: the width of the hidden layer. At 0 the policy is linear.
        updates, batch, rate: after each round, Adam takes `updates` steps on `batch` observations each, at a learning
            rate that falls from `rate` to 0.
    """

    NAME = "dagger"
    TRACKS = (LEARNING,)
    NEEDS = HasRule
    WHY_NOT = "it imitates the best immediate reward, which is what climb does there"
    supervision = ROW_REWARDS

    steps: int = STEPS
    rounds: int = 3
    hidden: int = 64
    updates: int = 3000
    batch: int = 64
    rate: float = 0.01

    def _check(self) -> None:
        super()._check()
        for name in ("steps", "rounds", "updates", "batch"):
            check_integer(name, getattr(self, name), 1)
        check_number("rate", self.rate, 0, exclusive=True)

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> Learned:
        search = core(env)
        budget = self.steps if search.steps_left is None else search.steps_left
        network = RankingNetwork(len(search.move_feature_names), self.hidden, rng)
        policy = policy_kernel.row_values({"weights": rule_weights(search)})
        episodes = resets(search, (OWN,), rng)
        lessons: list[_Lesson] = []
        spent = 0
        self.reporter.plan(budget)
        for done in range(1, self.rounds + 1):
            spent_before, scores = spent, []
            while spent < budget * done / self.rounds:
                options = next(episodes)
                options["max_steps"] = min(episode_length(search, options["instance"]), budget - spent)
                observation, _ = env.reset(seed=int(rng.integers(2**31)), options=options)
                with contextlib.suppress(BudgetSpent):
                    lessons += _play(env, observation, policy, MOST_KEPT / budget, rng)
                spent += max(search.steps, 1)
                scores.append(episode_score(search))
            if lessons:
                moves, mask, rewards = map(np.array, zip(*lessons, strict=True))
                network.learn(moves, mask, rewards, self.updates, self.batch, self.rate, rng)
                policy = policy_kernel.row_values(network.weights())
            self.reporter.advance(spent - spent_before, scores, network.weights)
        return network.weights()


def _play(
    env: gym.Env, observation: Observation, policy: policy_kernel.RowValues, share: float, rng: np.random.Generator
) -> list[_Lesson]:
    """One episode. A `share` of its observations become lessons."""
    search = core(env)
    lessons = []
    done = False
    while not done:
        moves, mask = observation["moves"], observation["action_mask"] != 0
        if rng.random() < share:
            lessons.append(_Lesson(moves, mask, search.move_rewards() * search.reward_scale))
        observation, _, terminated, truncated, _ = env.step(policy_kernel.act(policy, observation))
        done = terminated or truncated
    return lessons
