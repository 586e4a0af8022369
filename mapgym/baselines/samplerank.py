"""SampleRank: learn a factor graph's weights by ranking neighbouring states, then search for its best state."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.baselines import metropolis, samplerank_kernel
from mapgym.baselines.metropolis import DRAW
from mapgym.envs import rollout
from mapgym.envs.engine.meter import ROW_REWARDS
from mapgym.envs.engine.transition import KEEP
from mapgym.envs.observations import Observation
from mapgym.envs.options import AUTO
from mapgym.envs.search import SearchEnv
from mapgym.errors import check_choice, check_integer, check_number
from mapgym.graphs.capabilities import Samplable
from mapgym.graphs.interface import Model
from mapgym.learning.ranking import TIE, Average, best_and_rival, best_row, mira_step, perceptron_step
from mapgym.tracks import GRAPH_ALIGNMENT, LEARNING
from mapgym.training import linear
from mapgym.training.builtin import TunedDefaults
from mapgym.training.columns import column_of, is_factor
from mapgym.training.episodes import OWN, DrawnAhead, RandomSource
from mapgym.training.learner import AfterEpisode, SteppingLearner, factor_model
from mapgym.training.reporting import Learned

COOLING = 100  # the first temperature over the last
ROUNDING = 1e-6  # in a row's score: a move must gain more than this to be taken

# The weights stay averaged. The paper is silent on that, and a perceptron's last weights score under half as well.
PAPER = {
    "form": "paper",
    "features": "factors",
    "inference": "anneal",
    "temperature": 1.0,
    "rate": 1.0,
    "scale": False,
    "episodes": 20,
    "episode_steps": 10_000,
    "starts": ("random",),
}


def _as_learned(weights: np.ndarray) -> Learned:
    return {"weights": weights}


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
        features: "factors" gives a score for each state, as annealing needs. "rows" also weighs the columns that
            describe the move, which only climbing can use.
    """

    NAME = "samplerank"
    TRACKS = (LEARNING,)
    NEEDS = Samplable
    WHY_NOT = "it learns a model's weights, and here they are given. Its inference alone is the agent anneal"
    supervision = ROW_REWARDS
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {"paper": PAPER}
    DEFAULTS: ClassVar[TunedDefaults] = {
        GRAPH_ALIGNMENT: {"rate": 0.05, "starts": (OWN,), "features": "rows", "inference": "climb"}
    }

    form: str = "margin"
    rate: float = 0.03
    margin: float = 1.0
    explore: float = 0.1
    inference: str = "auto"
    sweeps: int = 20
    temperature: float = 0.05
    features: str = "factors"

    def _check(self) -> None:
        super()._check()
        check_choice("form", self.form, ("margin", "paper"))
        check_choice("features", self.features, ("factors", "rows"))
        check_choice("inference", self.inference, ("auto", "anneal", "climb", "both"))
        for name in ("rate", "margin", "temperature"):
            check_number(name, getattr(self, name), 0, exclusive=True)
        check_number("explore", self.explore, 0, 1)
        check_integer("sweeps", self.sweeps, 1)

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        return _as_learned(self.learn(env, rng))

    def learn(
        self, env: gym.Env, rng: np.random.Generator, learned_from: Callable[[np.ndarray], Learned] = _as_learned
    ) -> np.ndarray:
        """A weight for each move feature. `learned_from` is for the reports."""
        search = core(env)
        if self.form == "paper" or self.inference in ("anneal", "both"):
            metropolis.check_drawable(search)
        scales = self.scales(env, rng).moves
        scales[column_of("log_ratio", search.move_feature_names, self.name)] = 0
        if self.features == "factors":
            scales[~is_factor(search)] = 0  # a state's score cannot depend on the move that led to it
        # The paper's form sees one proposal per step, so it needs longer episodes to get anywhere.
        steps_per_item = 20 if self.form == "paper" else 2
        draws = DrawnAhead(search, rng)
        episodes = draws.before_each(self._training_episodes(env, rng, steps_per_item))
        report = self._reporting(env, lambda weights: learned_from(weights * scales))
        if self._trains_compiled(env):
            return self._learn_compiled(search, scales, episodes, draws, report) * scales
        return self._learn_by_steps(env, scales, episodes, draws, report) * scales

    def _learn_compiled(
        self,
        env: SearchEnv,
        scales: np.ndarray,
        episodes: Iterable[Observation],
        draws: DrawnAhead,
        report: AfterEpisode,
    ) -> np.ndarray:
        model = linear.new_linear(np.zeros(len(scales)), scales, env.proposals.rows)
        ranker = samplerank_kernel.Ranker(
            paper=self.form == "paper",
            rate=self.rate,
            margin=self.margin,
            explore=self.explore,
            log_ratio_column=env.move_feature_names.index("log_ratio"),
        )
        for observation in episodes:
            rollout.run_episode(env, observation, samplerank_kernel.learn, model, ranker, draws.array)
            report(lambda: linear.learned(model, self.average))
        return linear.learned(model, self.average)

    def _learn_by_steps(
        self, env: gym.Env, scales: np.ndarray, episodes: Iterable[Observation], rng: RandomSource, report: AfterEpisode
    ) -> np.ndarray:
        search = core(env)
        weights = np.zeros(len(scales))
        average = Average(len(scales))
        result = average.mean if self.average else lambda: weights
        rank = self._rank_draw if self.form == "paper" else self._rank_rows
        for observation in episodes:
            done = False
            while not done:
                action = rank(search, observation, weights, scales, rng)
                observation, _, terminated, truncated, _ = env.step(action)
                average.add(weights)
                done = terminated or truncated
            report(result)
        return result()

    def _rank_draw(
        self,
        env: SearchEnv,
        observation: Observation,
        weights: np.ndarray,
        scales: np.ndarray,
        rng: RandomSource,
    ) -> int:
        """Update `weights` on the pair of this state and row 1's, and return the action of Metropolis-Hastings."""
        if not observation["action_mask"][DRAW]:
            return KEEP
        row = observation["moves"][DRAW]
        change = row * scales
        rewards = env.move_rewards()
        gain = rewards[DRAW] - rewards[KEEP]
        if abs(gain) > TIE:
            perceptron_step(weights, np.sign(gain) * change, self.rate)
        log_ratio = float(row[env.move_feature_names.index("log_ratio")])
        return DRAW if metropolis.accepts(weights @ change, log_ratio, 1.0, rng) else KEEP

    def _rank_rows(
        self,
        env: SearchEnv,
        observation: Observation,
        weights: np.ndarray,
        scales: np.ndarray,
        rng: RandomSource,
    ) -> int:
        """Update `weights` on the best row and its rival, and return the row to follow."""
        moves = observation["moves"].astype(float)
        mask = observation["action_mask"]
        scores = moves @ (weights * scales)
        if pair := best_and_rival(scores, mask, env.move_rewards()):
            better, rival = pair
            mira_step(weights, (moves[better] - moves[rival]) * scales, self.margin, self.rate)
        return DRAW if rng.random() < self.explore else best_row(scores, mask)

    def act(self, observation: Observation) -> int:
        weights = self._weights_for(observation)
        scores = observation["moves"] @ weights
        scores[KEEP] += ROUNDING
        return best_row(scores, observation["action_mask"])

    def model(self, env: gym.Env) -> Model | None:
        return factor_model(env, self.learned["weights"]) if self.features == "factors" else None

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
        options = episode | {"start": answer}
        if left != math.inf:
            options["max_steps"] = left - steps
        observation, _ = env.reset(options=options)
        return super()._solve(env, observation, seed)
