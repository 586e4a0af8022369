"""Baselines that read an answer off the featurizer's scores or a model's weights, and take no step."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.envs.engine.meter import LABELS, NOTHING
from mapgym.envs.observations import Observation
from mapgym.envs.search import SearchEnv
from mapgym.errors import check_number
from mapgym.graphs.capabilities import Decodable, require, shared_model
from mapgym.graphs.interface import Model
from mapgym.training.builtin import BuiltinAgent


@dataclass(kw_only=True, eq=False)
class Decoder(BuiltinAgent):
    """Works from a model's own scores. Those of the learning track come from a featurizer that has seen labels,
    unless its features are raw.
    """

    supervision = LABELS

    def _adapt_to(self, env: SearchEnv) -> None:
        super()._adapt_to(env)
        is_raw = self.featurizer is not None and self.featurizer.is_raw
        self.supervision = NOTHING if env.objective.IS_GIVEN or is_raw or env.instance_class.IS_UNFITTED else LABELS


@dataclass(kw_only=True, eq=False)
class BestMatch(Decoder):
    """Each source's best target, whatever the constraints say. With one side: each item's best likely neighbour."""

    NAME = "best-match"
    NEEDS = Decodable

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        return require(core(env).instance, Decodable, self.NAME).best_match()


@dataclass(kw_only=True, eq=False)
class Greedy(Decoder):
    """From singletons, merges the two clusters with the highest average probability while it is above `threshold`.

    On a labeling, takes labels in order of score while they stay feasible. `threshold=None` is the instance's own.
    On a graph alignment it links in order of evidence. On a signed graph it is greedy additive merging, and on a factor
    graph iterated conditional modes.
    """

    NAME = "greedy"
    NEEDS = Decodable

    threshold: float | None = None

    def _check(self) -> None:
        if self.threshold is not None:
            check_number("threshold", self.threshold, 0, 1, exclusive=True)

    def model(self, env: gym.Env) -> Model | None:
        """It reads only the local scores. The interacting factors still count, so that the gap shows the loss."""
        return shared_model(core(env).instances, self.threshold)

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        return require(core(env).instance, Decodable, self.NAME).greedy(self.threshold)

    def refine(self, env: gym.Env, observation: Observation, *, seed: int = 0) -> np.ndarray:
        search = core(env)
        self.check_env(search)
        return require(search.instance, Decodable, self.NAME).greedy(self.threshold, search.assignment)
