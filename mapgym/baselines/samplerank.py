"""SampleRank: learn a factor graph's weights by ranking neighbouring states, then search for its best state."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.baselines import metropolis, samplerank_kernel
from mapgym.envs import rollout
from mapgym.envs.meter import ROW_REWARDS
from mapgym.envs.observations import Observation
from mapgym.envs.options import AUTO
from mapgym.envs.search import SearchEnv
from mapgym.errors import check_choice, check_integer, check_number
from mapgym.graphs.interface import Model
from mapgym.learning.ranking import TIE, Average, best_and_rival, best_row, mira_step, perceptron_step
from mapgym.training import linear
from mapgym.training.learner import Draws, SteppingLearner

COOLING = 100  # the first temperature over the last
ROUNDING = 1e-6  # in a row's score: a move must gain more than this to be taken

# The weights stay averaged. The paper is silent on that, and a perceptron's last weights score under half as well.
PAPER = {
    **{"form": "paper", "inference": "anneal", "temperature": 1.0, "rate": 1.0, "scale": False},
    **{"episodes": 20, "episode_steps": 10_000, "starts": ("random",)},
}


@dataclass(kw_only=True, eq=False)
class SampleRank(SteppingLearner):
    """The model is a weight for each factor. It learns from the reward of every row. `preset="paper"` is the paper's.

    Hyperparameters, beside those of `SteppingLearner`:
        form: "paper" follows Metropolis-Hastings, with a perceptron step on each misranked pair. "margin" follows the
            model's favourite row, with a MIRA step that puts the best row `margin` ahead of its closest worse rival.
        rate: the perceptron's step, or MIRA's largest (its C).
        explore: the share of the margin form's steps that take the plain draw in row 1.
        inference: "anneal" is annealed Metropolis-Hastings. "climb" takes the best row until none gains.
            "both" climbs, anneals and climbs again. "auto" is "both", or "climb" where there is no plain draw.
        sweeps, temperature: annealing takes `sweeps` steps per item, and cools from `temperature` to a hundredth of it.
    """

    NAME = "samplerank"
    supervision = ROW_REWARDS
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {"paper": PAPER}

    form: str = "margin"
    rate: float = 0.03
    margin: float = 1.0
    explore: float = 0.1
    inference: str = "auto"
    sweeps: int = 20
    temperature: float = 0.05

    def _check(self) -> None:
        super()._check()
        check_choice("form", self.form, ("margin", "paper"))
        check_choice("inference", self.inference, ("auto", "anneal", "climb", "both"))
        for name in ("rate", "margin", "temperature"):
            check_number(name, getattr(self, name), 0, exclusive=True)
        check_number("explore", self.explore, 0, 1)
        check_integer("sweeps", self.sweeps, 1)

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        search = core(env)
        if self.form == "paper" or self.inference in ("anneal", "both"):
            metropolis.check_drawable(search)
        scales = self._scales(env, rng).moves
        scales[len(search.factor_names) :] = 0  # a state's score cannot depend on the move that led to it
        weights, average, draws = np.zeros(len(scales)), Average(len(scales)), Draws(env, rng)
        paper = self.form == "paper"
        # The paper's form sees one proposal per step, so it needs longer episodes to get anywhere.
        episodes = draws.ahead_of(self._training_episodes(env, rng, per_item=20 if paper else 2))
        if self.compiled and rollout.can_compile(env):
            model, rewards = linear.new_linear(weights, scales, search.proposals.rows), np.zeros(search.proposals.rows)
            column = search.move_feature_names.index("log_ratio")
            own = samplerank_kernel.Settings(
                paper=paper, rate=self.rate, margin=self.margin, explore=self.explore, log_ratio=column
            )
            for observation in episodes:
                rollout.run_episode(env, observation, samplerank_kernel.learn, model, own, draws.array, rewards)
            return {"weights": linear.learned(model, self.average) * scales}
        rank = self._rank_draw if paper else self._rank_rows
        for observation in episodes:
            done = False
            while not done:
                observation, _, terminated, truncated, _ = env.step(rank(search, observation, weights, scales, draws))
                average.add(weights)
                done = terminated or truncated
        return {"weights": (average.mean() if self.average else weights) * scales}

    def _rank_draw(
        self,
        env: SearchEnv,
        observation: Observation,
        weights: np.ndarray,
        scales: np.ndarray,
        rng: Any,
    ) -> int:
        """Update `weights` on the pair of this state and row 1's, and return the action of Metropolis-Hastings."""
        if not observation["action_mask"][1]:
            return 0
        row, rewards = observation["moves"][1], env.move_rewards()
        change, gain = row * scales, rewards[1] - rewards[0]
        if abs(gain) > TIE:
            perceptron_step(weights, np.sign(gain) * change, self.rate)
        log_ratio = float(row[env.move_feature_names.index("log_ratio")])
        return int(metropolis.accepts(weights @ change, log_ratio, 1.0, rng))

    def _rank_rows(
        self,
        env: SearchEnv,
        observation: Observation,
        weights: np.ndarray,
        scales: np.ndarray,
        rng: Any,
    ) -> int:
        """Update `weights` on the best row and its rival, and return the row to follow."""
        moves, mask = observation["moves"].astype(float), observation["action_mask"]
        scores = moves @ (weights * scales)
        if pair := best_and_rival(scores, mask, env.move_rewards()):
            mira_step(weights, (moves[pair[0]] - moves[pair[1]]) * scales, self.margin, self.rate)
        return 1 if rng.random() < self.explore else best_row(scores, mask)

    def act(self, observation: Observation) -> int:
        weights = self._weights_for(observation)
        scores = observation["moves"] @ weights
        scores[0] += ROUNDING
        return best_row(scores, observation["action_mask"])

    def model(self, env: gym.Env) -> Model | None:
        """A clustering's factors aggregate whole clusters, which the ILP cannot express."""
        weights = dict(zip(core(env).factor_names, self.learned["weights"].tolist(), strict=False))
        return Model(0.5, weights) if core(env).structure == "labeling" else None

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        search = core(env)
        if self.inference == "climb" or (self.inference == "auto" and search.proposals.exhaustive):
            return super()._solve(env, observation, seed)
        # Annealing and the last climb are episodes of their own. A `max_steps` that the user set bounds them together.
        episode = search.episode_options
        left = math.inf if episode["max_steps"] == AUTO else search.max_steps
        if self.inference != "anneal":
            super()._solve(env, observation, seed)
            left -= search.steps
        steps = int(min(self.sweeps * search.instance.size, left))
        temperatures = np.geomspace(self.temperature, self.temperature / COOLING, steps)
        answer = metropolis.anneal(env, self.learned["weights"], temperatures.tolist(), np.random.default_rng(seed))
        if self.inference == "anneal" or left == steps:
            return answer
        last = episode | {"start": answer} | ({} if left == math.inf else {"max_steps": left - steps})
        return super()._solve(env, env.reset(options=last)[0], seed)
