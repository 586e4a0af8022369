"""Normalising the features of observations, and nothing else: masks and indices pass through untouched.

A saved `EnvSpec` names these wrappers by their module, so they must stay in it.
"""

import os
from typing import Any, Self

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import batch_space
from gymnasium.wrappers.utils import RunningMeanStd

from mapgym import storage
from mapgym.envs.observations import Observation
from mapgym.envs.vector_wrapper import AnyModeObservationWrapper
from mapgym.errors import FileFormatError, UsageError, check_flag

FILE_KIND, FILE_VERSION = "mapgym feature normalizer", 1
CLIP = 10.0  # in standard deviations
EPSILON = 1e-8
# Each padded array of features, with the mask that marks its real rows
MASKS = {"moves": "action_mask", "nodes": "node_mask", "edge_features": "edge_mask"}


class FeatureNormalizer:
    """A running mean and variance for each column of each array of floats, over all its valid rows.

    Calling it on an observation, or on a batch, gives a normalised copy and changes no statistics. Padding stays zero.
    """

    def __init__(self, statistics: dict[str, RunningMeanStd]) -> None:
        self.statistics = statistics

    @classmethod
    def for_space(cls, space: gym.Space) -> Self:
        return cls({key: RunningMeanStd(shape=(columns,)) for key, columns in _columns(space).items()})

    def check(self, space: gym.Space) -> None:
        """Raise unless the statistics are for observations of this space."""
        known = {key: len(running.mean) for key, running in self.statistics.items()}
        if known != _columns(space):
            raise UsageError(
                f"The normalizer has the columns {known}, and this environment has {_columns(space)}. "
                "Use the same id, features and observation as in training."
            )

    def update(self, observation: Observation) -> None:
        for key, running in self.statistics.items():
            rows = observation[key][_valid(observation, key)]
            if len(rows):
                running.update(rows.astype(np.float64))

    def __call__(self, observation: Observation) -> Observation:
        normalized = dict(observation)
        for key, running in self.statistics.items():
            scores = (observation[key] - running.mean) / np.sqrt(running.var + EPSILON)
            scores[~_valid(observation, key)] = 0
            normalized[key] = scores.clip(-CLIP, CLIP).astype(np.float32)
        return normalized

    def save(self, path: str | os.PathLike[str]) -> None:
        state = {
            key: {"mean": running.mean, "var": running.var, "count": float(running.count)}
            for key, running in self.statistics.items()
        }
        storage.save(path, FILE_KIND, FILE_VERSION, {"statistics": state})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        state = storage.load(path, FILE_KIND, FILE_VERSION)
        try:
            return cls({key: _restored(**saved) for key, saved in state["statistics"].items()})
        except (AttributeError, KeyError, TypeError, ValueError):
            raise FileFormatError(f"{path} does not hold usable statistics.") from None


def _restored(mean: np.ndarray, var: np.ndarray, count: float) -> RunningMeanStd:
    if mean.ndim != 1 or var.shape != mean.shape or not np.isfinite([mean, var]).all() or (var < 0).any() or count <= 0:
        raise ValueError
    running = RunningMeanStd(count, mean.shape)
    running.mean = mean
    running.var = var
    return running


def _columns(space: gym.Space) -> dict[str, int]:
    """The width of each array of floats."""
    if not isinstance(space, gym.spaces.Dict) or not {"moves", "action_mask"} <= space.spaces.keys():
        raise UsageError(
            f"Only the observations of a mapgym environment can be normalised, not {space!r:.200}. "
            "Normalise first, and flatten afterwards."
        )
    return {
        key: part.shape[-1]
        for key, part in space.items()
        if isinstance(part, gym.spaces.Box) and np.issubdtype(part.dtype, np.floating)
    }


def _valid(observation: Observation, key: str) -> np.ndarray:
    if key in MASKS:
        return observation[MASKS[key]] != 0
    return np.ones(observation[key].shape[:-1], bool)


def _checked(normalizer: FeatureNormalizer | None, space: gym.Space) -> FeatureNormalizer:
    if normalizer is None:
        return FeatureNormalizer.for_space(space)
    if not isinstance(normalizer, FeatureNormalizer):
        raise UsageError(f"normalizer must be a FeatureNormalizer or None, not {normalizer!r:.200}.")
    normalizer.check(space)
    return normalizer


def _normalized_space(space: Any) -> gym.spaces.Dict:
    floats = _columns(space)
    return gym.spaces.Dict(
        [(key, gym.spaces.Box(-CLIP, CLIP, part.shape) if key in floats else part) for key, part in space.items()]
    )


class NormalizeFeatures(gym.ObservationWrapper[Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Pass another wrapper's `normalizer` to share its statistics. `update_running_mean=False` freezes them here."""

    def __init__(
        self, env: gym.Env, normalizer: FeatureNormalizer | None = None, *, update_running_mean: bool = True
    ) -> None:
        if isinstance(env, gym.vector.VectorEnv):
            raise UsageError("For a vector environment, use NormalizeVectorFeatures.")
        gym.utils.RecordConstructorArgs.__init__(
            self, normalizer=normalizer, update_running_mean=update_running_mean, _disable_deepcopy=True
        )
        super().__init__(env)
        self.normalizer = _checked(normalizer, env.observation_space)
        self.update_running_mean = check_flag("update_running_mean", update_running_mean)
        self.observation_space = _normalized_space(env.observation_space)

    def observation(self, observation: Observation) -> Observation:
        if self.update_running_mean:
            self.normalizer.update(observation)
        return self.normalizer(observation)

    def action_masks(self) -> np.ndarray:
        return self.env.get_wrapper_attr("action_masks")()


class NormalizeVectorFeatures(AnyModeObservationWrapper):
    """`NormalizeFeatures` for a vector environment, with one set of statistics for the whole batch."""

    def __init__(
        self,
        env: gym.vector.VectorEnv,
        normalizer: FeatureNormalizer | None = None,
        *,
        update_running_mean: bool = True,
    ) -> None:
        if isinstance(env, gym.Env):
            raise UsageError("For a single environment, use NormalizeFeatures.")
        super().__init__(env)
        self.normalizer = _checked(normalizer, env.single_observation_space)
        self.update_running_mean = check_flag("update_running_mean", update_running_mean)
        self.single_observation_space = _normalized_space(env.single_observation_space)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def observations(self, observations: Observation) -> Observation:
        if self.update_running_mean:
            self.normalizer.update(observations)
        return self.normalizer(observations)

    def final_observation(self, observation: Observation) -> Observation:
        return self.normalizer(observation)
