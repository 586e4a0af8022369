"""SampleRank (Culotta, 2008; Wick et al., 2011): learn a factor graph's weights by ranking neighbouring states."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.baselines import metropolis
from mapgym.baselines.training import checked_starts, column_scales, episodes
from mapgym.builtin import BuiltinAgent
from mapgym.envs.search import Observation
from mapgym.errors import check_choice, check_flag, check_integer, check_number
from mapgym.learning.ranking import Average, best_row, mira_step, perceptron_step

COOLING = 100  # the first temperature over the last
TIE = 1e-12


@dataclass(kw_only=True, eq=False)
class SampleRank(BuiltinAgent):
    NAME = "samplerank"
    LEARNS = True
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "paper": {
            **{"form": "paper", "inference": "anneal", "average": False, "scale": False},
            **{"steps": 200_000, "episode_steps": 10_000, "starts": ("random",)},
        }
    }

    form: str = "margin"
    inference: str = "auto"
    steps: int = 50_000
    episode_steps: int | None = None
    starts: tuple[str, ...] = ("own", "random", "greedy")
    rate: float = 1.0
    margin: float = 1.0
    average: bool = True
    scale: bool = True
    sweeps: int = 30
    temperature: float = 0.3
    describe: bool = False
    explore: float = 0
    episodes: int = 300

    def _check(self) -> None:
        self.starts = checked_starts(self.starts)

    def _shapes(self, columns: int) -> dict[str, tuple[int, ...]]:
        return {"weights": (columns,)}

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        search = core(env)
        scales = column_scales(env, self.starts, rng) if self.scale else np.ones(len(search.move_feature_names))
        if not self.describe:
            scales[len(search.factor_names) :] = 0
        weights, average = np.zeros(len(scales)), Average(len(scales))
        options: dict[str, Any] = {} if self.episode_steps is None else {"max_steps": self.episode_steps}
        if self.form == "paper":
            metropolis.check_drawable(search)
            options["patience"] = None
        stream = episodes(env, self.starts, rng, **options)
        observation = next(stream)
        n=0
        for _ in range(self.steps):
            rewards = search.move_rewards()
            if self.form == "paper":
                action = self._rank_draw(env, observation, rewards, weights, scales, rng)
            else:
                action = self._rank_rows(observation, rewards, weights, scales)
                if rng.random()<self.explore: action=1
            average.add(weights)
            observation, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                observation = next(stream); n+=1
                if n==self.episodes: break
        return {"weights": (average.mean() if self.average else weights) * scales}

    def _rank_draw(self, env, observation, rewards, weights, scales, rng) -> int:
        if not observation["action_mask"][1]:
            return 0
        change, gain = observation["moves"][1] * scales, rewards[1] - rewards[0]
        if abs(gain) > TIE:
            perceptron_step(weights, np.sign(gain) * change, self.rate)
        log_ratio = observation["moves"][1, core(env).move_feature_names.index("log_ratio")]
        return int(metropolis.accepts(weights @ change, float(log_ratio), self.temperature, rng))

    def _rank_rows(self, observation, rewards, weights, scales) -> int:
        moves, valid = observation["moves"], observation["action_mask"] > 0
        scores = moves @ (weights * scales)
        top = rewards >= rewards[valid].max() - TIE
        if (worse := valid & ~top).any():
            better, rival = best_row(scores, valid & top), best_row(scores, worse)
            mira_step(weights, (moves[better] - moves[rival]) * scales, self.margin, self.rate)
        return best_row(scores, valid)

    def act(self, observation: Observation) -> int:
        return best_row(observation["moves"] @ self.weights_for(observation) + 1e-6*(np.arange(len(observation["moves"]))==0), observation["action_mask"])

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        search = core(env)
        if self.inference == "climb" or (self.inference == "auto" and search.proposals.exhaustive):
            return super()._solve(env, observation, seed)
        episode = {"instance": search.instance_index, "patience": search.patience, "max_steps": search.max_steps}
        temperatures = np.geomspace(self.temperature, self.temperature / COOLING, self.sweeps * search.instance.size)
        answer = metropolis.anneal(env, self.learned["weights"], temperatures.tolist(), np.random.default_rng(seed))
        if self.inference == "anneal":
            return answer
        return super()._solve(env, env.reset(options=episode | {"start": answer})[0], seed)
