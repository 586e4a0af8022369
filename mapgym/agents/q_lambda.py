"""Watkins's Q(lambda) for factor graphs: Algorithm 1 of Rohanimanesh, Wick, Singh and McCallum (2008)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.agents.values import LinearValue, ValueFunction
from mapgym.baselines.training import SteppingLearner
from mapgym.envs.meter import REWARD
from mapgym.envs.search import Observation
from mapgym.errors import DivergenceError, check_choice, check_flag, check_number
from mapgym.learning.ranking import Average, best_row

KEEP = 0
GAMMAS = {"clustering": 0.95, "labeling": 0.3}
RUNAWAY = 1e6  # a TD error this many times the largest reward means that the weights have diverged

PAPER = {
    **{"alpha": 1e-5, "gamma": 0.9, "lam": 0.9, "epsilon": 0.1},
    **{"episodes": 20, "episode_steps": 200, "starts": ("random",), "features": "factors"},
    **{"explore_keep": 0.0, "move_cost": 0.0, "normalise": False, "scale": False, "average": False},
}


@dataclass(kw_only=True, eq=False)
class QLambda(SteppingLearner):
    """Learns from the rewards of the actions it takes, and then acts greedily on Q. `preset="paper"` is the paper's.

    Hyperparameters, beside those of `SteppingLearner`:
        gamma, lam, alpha, epsilon: the discount, the trace decay, the step size and the share of exploratory steps.
            Without a `gamma`, it is 0.95 on clusterings and 0.3 on labelings. There a wrong move can be mended on the
            next step, so a long horizon makes all moves look alike.
        explore_keep: the share of exploratory steps that are keeps. As one row among many, keep would rarely be tried,
            its value would go stale, and the policy would not learn to stop.
        move_cost: taken from the reward of every move, so that keeping beats a move and its undoing.
        normalise: divide the step by the trace's squared norm.
        features: "all", or "factors" for phi(s') - phi(s) alone, without the describing columns, the state and a bias.
        scale: also multiplies rewards by the number of items, which makes one item's worth about the same everywhere.
    """

    NAME = "q-lambda"
    supervision = REWARD
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {"paper": PAPER}

    gamma: float | None = None
    lam: float = 0.9
    alpha: float = 0.2
    epsilon: float = 0.15
    explore_keep: float = 0.3
    move_cost: float = 0.05
    normalise: bool = True
    features: str = "all"

    def _check(self) -> None:
        super()._check()
        for name in ("lam", "epsilon", "explore_keep", *["gamma"] * (self.gamma is not None)):
            check_number(name, getattr(self, name), 0, 1)
        check_number("alpha", self.alpha, 0, exclusive=True)
        check_number("move_cost", self.move_cost, 0)
        check_flag("normalise", self.normalise)
        check_choice("features", self.features, ("all", "factors"))

    def act(self, observation: Observation) -> int:
        weights = self._weights_for(observation)
        return best_row(observation["moves"] @ weights, observation["action_mask"])

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        scales = self._scales(env, rng)
        if self.features == "factors":
            scales.moves[len(core(env).factor_names) :] = scales.state[:] = 0
        value = LinearValue(scales, bias=self.features == "all")
        return {"weights": value.row_weights(self.learn(env, value, self._training_episodes(env, rng), rng))}

    def learn(
        self, env: gym.Env, value: ValueFunction, episodes: Iterable[Observation], rng: np.random.Generator
    ) -> np.ndarray:
        """Algorithm 1, with its line numbers. The environment samples and simulates: each row is an action."""
        gamma = self.gamma if self.gamma is not None else GAMMAS[core(env).structure]
        average, largest_reward = Average(len(value.theta)), 1.0
        for observation in episodes:  # 3-8
            reward_scale = core(env).instance.size if self.scale else 1
            trace, done = np.zeros_like(value.theta), False  # 2, for each episode
            while not done:  # 11
                q = value.values(observation)  # 9, with the latest weights
                if rng.random() >= self.epsilon:  # 12
                    action = best_row(q, observation["action_mask"])  # 13
                    trace *= gamma * self.lam  # 15
                else:
                    action = self._explore(observation, rng)  # 17
                    trace[:] = 0  # 19
                gradient = value.gradient(observation, action)
                trace += gradient  # 21
                observation, gain, terminated, truncated, _ = env.step(action)  # 22, with F(s') - F(s); 24-27; 33
                reward = float(gain) * reward_scale - self.move_cost * (action != KEEP)
                delta = reward - q[action]  # 23
                if not terminated:
                    ahead = value.values(observation)  # 28
                    delta += gamma * ahead[best_row(ahead, observation["action_mask"])]  # 30-31

                largest_reward = max(largest_reward, abs(reward))
                if not abs(delta) < RUNAWAY * largest_reward:
                    raise DivergenceError(
                        f"{self.name} diverged: a TD error reached {delta:.3g}, and no reward has passed "
                        f"{largest_reward:.3g}. Lower alpha (now {self.alpha:g})"
                        + ("." if self.normalise else ", or set normalise=True.")
                    )
                norm = max(trace @ trace, gradient @ gradient, 1.0) if self.normalise else 1.0
                value.theta += self.alpha * delta / norm * trace  # 32
                average.add(value.theta)
                done = terminated or truncated  # 34
        return average.mean() if self.average else value.theta

    def _explore(self, observation: Observation, rng: np.random.Generator) -> int:
        valid = observation["action_mask"].nonzero()[0]
        return KEEP if rng.random() < self.explore_keep else int(valid[int(rng.random() * len(valid))])
