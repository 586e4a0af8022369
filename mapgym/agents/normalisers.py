"""Normalising observations as a Stable-Baselines3 model's training did, or refusing a model that has lost the means.

`model.save` keeps no normaliser. Without it the model still acts, but far worse.
"""

import copy
from typing import Any

import gymnasium as gym
import numpy as np

from mapgym.envs.engine.transition import KEEP, LOG_SIZE
from mapgym.envs.flat import ROW_KEYS
from mapgym.envs.normalize import FeatureNormalizer
from mapgym.envs.observations import Observation
from mapgym.envs.search import SearchEnv
from mapgym.errors import UsageError

OR_A_FUNCTION = "Or pass a function that normalises an observation and then predicts."
LOST_VEC_NORMALIZE = (
    "The model was trained behind VecNormalize, whose statistics it no longer has, so it would get observations unlike "
    "those of its training. Save them with env.save(path), and load both: PPO.load(file, env=VecNormalize.load(path, "
    f"venv)). {OR_A_FUNCTION}"
)
LOST_WRAPPER = (
    "The model was trained behind a wrapper that changes observations, and would get them unchanged here. If that was "
    "NormalizeFeatures, give the model such an environment again, with the saved normalizer: PPO.load(file, env=...). "
    f"{OR_A_FUNCTION}"
)


class Normalisers:
    """Those of a model's environment. One that has seen no observation is new, and so is not that of its training."""

    def __init__(self, model: Any) -> None:
        is_trained = bool(getattr(model, "num_timesteps", 0))
        self._inner = _feature_normalizer(model)
        if self._inner is not None and is_trained and _is_new(self._inner.statistics):
            self._inner = None
        outer: Any = getattr(model, "get_vec_normalize_env", lambda: None)()
        is_lost = outer is None or (outer.norm_obs and is_trained and _is_new(outer.obs_rms))
        self._outer = outer if not is_lost and outer.norm_obs else None
        # Stable-Baselines3 sets the first of these only behind VecNormalize, and saves both.
        self._has_lost_outer = is_lost and getattr(model, "_last_original_obs", None) is not None
        self._last_seen = getattr(model, "_last_obs", None)

    def check(self, trained: gym.Space, given: gym.Space, env: SearchEnv) -> None:
        if self._has_lost_outer and not self._saw_raw_observations(env):
            raise UsageError(LOST_VEC_NORMALIZE)
        if self._inner is None and _lowest(trained) != _lowest(given):
            raise UsageError(LOST_WRAPPER)

    def _saw_raw_observations(self, env: SearchEnv) -> bool:
        """`VecNormalize` may have scaled only rewards. Then the last observation shows a keep, and a whole size."""
        seen, columns = self._last_seen, env.move_feature_names
        space: Any = env.observation_space
        if seen is None or set(space) != set(ROW_KEYS) or "keep" not in columns:
            return False
        if isinstance(seen, dict):
            first: Any = {key: batch[0] for key, batch in seen.items()}
        else:
            first = gym.spaces.unflatten(space, seen[0])
        size = float(np.exp(first["state"][LOG_SIZE]))
        return first["moves"][KEEP, columns.index("keep")] == 1 and size > 1.5 and abs(size - round(size)) < 1e-5 * size

    def inner(self, observation: Observation) -> Observation:
        """Before any flattening."""
        return observation if self._inner is None else self._inner(observation)

    def outer(self, observation: Any) -> Any:
        return observation if self._outer is None else self._outer.normalize_obs(observation)


def _feature_normalizer(model: Any) -> FeatureNormalizer | None:
    """A copy of the statistics of a `NormalizeFeatures` or `NormalizeVectorFeatures` that the model trains behind."""
    envs = model.get_env() if hasattr(model, "get_vec_normalize_env") else None
    if envs is None or getattr(envs.unwrapped, "closed", False) or not envs.has_attr("normalizer"):
        return None
    (normalizer,) = envs.get_attr("normalizer", 0)
    return copy.deepcopy(normalizer) if isinstance(normalizer, FeatureNormalizer) else None


def _is_new(statistics: Any) -> bool:
    """For one running mean, or a dict of them."""
    means = statistics.values() if isinstance(statistics, dict) else [statistics]
    return any(mean.count < 1 for mean in means)


def _lowest(space: gym.Space) -> np.float32:
    """The lower bound of a space's numbers, which every normalising wrapper but `VecNormalize` changes."""
    flat: Any = gym.spaces.flatten_space(space)
    return np.float32(flat.low.min())
