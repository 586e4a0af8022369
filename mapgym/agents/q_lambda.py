"""Watkins's Q(lambda) for factor graphs: Algorithm 1 of Rohanimanesh, Wick, Singh and McCallum (2008)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.agents import q_kernel
from mapgym.agents.q_kernel import RUNAWAY
from mapgym.agents.values import LinearValue, ValueFunction
from mapgym.envs import rollout
from mapgym.envs.engine.meter import REWARD, ROW_REWARDS
from mapgym.envs.engine.transition import EPISODE_FEATURES, KEEP
from mapgym.envs.observations import Observation
from mapgym.envs.options import is_word
from mapgym.errors import DivergenceError, check_choice, check_flag, check_number
from mapgym.learning.ranking import Average, best_and_rival, best_row, best_rows, mira_step
from mapgym.tracks import GRAPH_ALIGNMENT, MAX_CUT, SEARCH
from mapgym.training import linear
from mapgym.training.builtin import TunedDefaults
from mapgym.training.columns import is_factor
from mapgym.training.episodes import OWN, DrawnAhead, RandomSource
from mapgym.training.learner import AfterEpisode, SteppingLearner, batch_rows_of
from mapgym.training.scales import Scales
from mapgym.training.settling import settled_row, settled_rows

SHORT_SIGHTED = 0.3  # the default discounts
FAR_SIGHTED = 0.95

PAPER = {
    "alpha": 1e-5,
    "gamma": 0.9,
    "lam": 0.9,
    "epsilon": 0.1,
    "episodes": 20,
    "episode_steps": 200,
    "starts": ("random",),
    "features": "factors",
    "explore_keep": 0.0,
    "move_cost": 0.0,
    "normalise": False,
    "scale": False,
    "average": False,
    "settle": False,
}


@dataclass(kw_only=True, eq=False)
class QLambda(SteppingLearner):
    """Learns from the rewards of the actions it takes, and then acts greedily on Q. `preset="paper"` is the paper's.

    Hyperparameters, beside those of `SteppingLearner`:
        gamma, lam, alpha, epsilon: the discount, the trace decay, the step size and the share of exploratory steps.
            Without a `gamma`, it is 0.95 where episodes start as one cluster, whose way out is downhill. Elsewhere it
            is 0.3: a wrong move can be mended later, so a long horizon makes all moves look alike. After `fit`,
            `hyperparameters` has the value that was used.
        explore_keep: the share of exploratory steps that are keeps. As one row among many, keep would rarely be tried,
            its value would go stale, and the policy would not learn to stop.
        move_cost: taken from the reward of every move, so that keeping beats a move that gains nothing.
        normalise: divide the step by the trace's squared norm.
        features: "all"; "rows" to leave out the structure's part of the state; or "factors" for phi(s') - phi(s) alone,
            without the describing columns, the state and a bias.
        rank_rate, margin: above 0, each step also takes a ranking step of at most `rank_rate`, on every row's reward.
        settle: on the learning track, `act` passes over a move unless it is valued above its own undoing.
        scale: also multiplies rewards by the number of items, which makes one item's worth about the same everywhere.
    """

    NAME = "q-lambda"
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {"paper": PAPER}
    DEFAULTS: ClassVar[TunedDefaults] = {
        SEARCH: {
            "gamma": 0.93,
            "lam": 0.98,
            "alpha": 0.03,
            "epsilon": 0.005,
            "explore_keep": 0.0,
            "move_cost": 0.0,
            "starts": (OWN,),
            "scale": False,
            "features": "rows",
            "settle": False,
        },
        MAX_CUT: {"alpha": 0.2, "starts": ("greedy",)},  # the long first climb from a random cut misleads it
        GRAPH_ALIGNMENT: {
            "gamma": 0.6,
            "lam": 0.5,
            "alpha": 0.05,
            "epsilon": 0.3,
            "move_cost": 0.0,
            "starts": (OWN,),
            "settle": False,
        },
    }

    gamma: float | None = None
    lam: float = 0.9
    alpha: float = 0.2
    epsilon: float = 0.15
    explore_keep: float = 0.3
    move_cost: float = 0.05
    normalise: bool = True
    features: str = "all"
    rank_rate: float = 0.0
    margin: float = 1.0
    settle: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.supervision = ROW_REWARDS if self.rank_rate else REWARD

    def _check(self) -> None:
        super()._check()
        if self.gamma is not None:
            check_number("gamma", self.gamma, 0, 1)
        for name in ("lam", "epsilon", "explore_keep"):
            check_number(name, getattr(self, name), 0, 1)
        check_number("alpha", self.alpha, 0, exclusive=True)
        for name in ("move_cost", "rank_rate", "margin"):
            check_number(name, getattr(self, name), 0)
        check_flag("normalise", self.normalise)
        check_flag("settle", self.settle)
        check_choice("features", self.features, ("all", "rows", "factors"))

    def act(self, observation: Observation) -> int:
        weights = self._weights_for(observation)
        return self._greedy_row(observation, lambda moves: moves @ weights, weights)

    def act_batch(self, observations: Observation) -> np.ndarray:
        self.check_fitted()
        weights = self.learned["weights"]
        q = batch_rows_of(self, observations, len(weights)) @ weights
        if not self.settle:
            return best_rows(q, observations["action_mask"])
        return settled_rows(q, observations, self.move_feature_names or (), lambda moves, _: moves @ weights, weights)

    def _greedy_row(
        self, observation: Observation, q_of: Callable[[np.ndarray], np.ndarray], weights: np.ndarray
    ) -> int:
        """`q_of` gives the values of rows, and `weights` are its linear part."""
        q = q_of(observation["moves"])
        if self.settle:
            return settled_row(q, observation, self.move_feature_names or (), q_of, weights)
        return best_row(q, observation["action_mask"])

    def _q_scales(self, env: gym.Env, rng: np.random.Generator) -> Scales:
        scales = self.scales(env, rng)
        if self.features == "factors":
            scales.moves[~is_factor(core(env))] = 0
            scales.state[:] = 0
        elif self.features == "rows":
            scales.state[len(EPISODE_FEATURES) :] = 0
        return scales

    def _discount(self, env: gym.Env) -> float:
        """`gamma`; or else the default for this environment, which is then recorded and kept until the next `fit`."""
        if self.gamma is not None:
            return self.gamma
        if "gamma" not in self.chosen:
            from_one_cluster = any(is_word(start, "one-cluster") for start in (core(env).options.start, *self.starts))
            self.chosen["gamma"] = FAR_SIGHTED if from_one_cluster else SHORT_SIGHTED
        return self.chosen["gamma"]

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        value = LinearValue(self._q_scales(env, rng), bias=self.features != "factors")
        draws = DrawnAhead(core(env), rng)
        episodes = draws.before_each(self._training_episodes(env, rng))

        def learned_from(theta: np.ndarray) -> dict[str, np.ndarray]:
            return {"weights": value.row_weights(theta)}

        learn = self._learn_compiled if self._trains_compiled(env) else self.learn
        return learned_from(learn(env, value, episodes, draws, self._reporting(env, learned_from)))

    def _learn_compiled(
        self, env: gym.Env, value: LinearValue, episodes: Iterable[Observation], draws: DrawnAhead, report: AfterEpisode
    ) -> np.ndarray:
        search = core(env)
        model = linear.new_linear(value.theta, value.scales, search.proposals.rows)
        learner = q_kernel.Learner(
            gamma=self._discount(env),
            lam=self.lam,
            alpha=self.alpha,
            epsilon=self.epsilon,
            explore_keep=self.explore_keep,
            move_cost=self.move_cost,
            normalise=self.normalise,
            margin=self.margin,
            rank_rate=self.rank_rate,
            largest_reward=1.0,
            delta=0.0,
            trace=np.zeros_like(value.theta),
            gradient=np.zeros_like(value.theta),
        )
        for observation in episodes:
            reward_scale = float(search.reward_scale if self.scale else 1)
            if not rollout.run_episode(env, observation, q_kernel.learn, model, learner, draws.array, reward_scale):
                raise self._diverged(learner.delta, learner.largest_reward)
            report(lambda: linear.learned(model, self.average))
        return linear.learned(model, self.average)

    def learn(
        self,
        env: gym.Env,
        value: ValueFunction,
        episodes: Iterable[Observation],
        rng: RandomSource,
        report: AfterEpisode | None = None,
    ) -> np.ndarray:
        """Algorithm 1, with its line numbers. The environment samples and simulates: each row is an action."""
        gamma = self._discount(env)
        average = Average(len(value.theta))
        result = average.mean if self.average else lambda: value.theta
        largest_reward = 1.0
        for observation in episodes:  # 3-8
            reward_scale = core(env).reward_scale if self.scale else 1
            trace = np.zeros_like(value.theta)  # 2, for each episode
            done = False
            while not done:  # 11
                if self.rank_rate:
                    self._rank(value, observation, core(env).move_rewards(), reward_scale)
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
                    raise self._diverged(delta, largest_reward)
                norm = max(trace @ trace, gradient @ gradient, 1.0) if self.normalise else 1.0
                value.theta += self.alpha * delta / norm * trace  # 32
                average.add(value.theta)
                done = terminated or truncated  # 34
            if report:
                report(result)
        return result()

    def _rank(self, value: ValueFunction, observation: Observation, rewards: np.ndarray, reward_scale: float) -> None:
        """SampleRank's step: put the best row ahead of its closest worse rival, by the gap in their rewards up to 1."""
        q = value.values(observation)
        if pair := best_and_rival(q, observation["action_mask"], rewards):
            better, rival = pair
            margin = self.margin * min((rewards[better] - rewards[rival]) * reward_scale, 1.0)
            difference = value.gradient(observation, better) - value.gradient(observation, rival)
            mira_step(value.theta, difference, margin, self.rank_rate, q[better] - q[rival])

    def _diverged(self, delta: float, largest_reward: float) -> DivergenceError:
        return DivergenceError(
            f"{self.name} diverged: a TD error reached {delta:.3g}, and no reward has passed {largest_reward:.3g}. "
            f"Lower alpha (now {self.alpha:g})" + ("." if self.normalise else ", or set normalise=True.")
        )

    def _explore(self, observation: Observation, rng: RandomSource) -> int:
        valid = observation["action_mask"].nonzero()[0]
        return KEEP if rng.random() < self.explore_keep else int(valid[int(rng.random() * len(valid))])
