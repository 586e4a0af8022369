"""Action-value functions for Q(lambda)."""

from typing import Protocol

import numpy as np

from mapgym.baselines.training import Scales
from mapgym.envs.search import Observation


class ValueFunction(Protocol):
    theta: np.ndarray

    def values(self, observation: Observation) -> np.ndarray:
        """Q(s, a) for every row a."""

    def gradient(self, observation: Observation, action: int) -> np.ndarray:
        """That of Q(s, action) with respect to `theta`."""


class LinearValue:
    """Q(s, a) = theta . (row a, state, 1), each column scaled. A column whose scale is 0 is left out.

    The state and the bias are the same for every row. They take up the value of s, and leave the choice to the row.
    """

    def __init__(self, scales: Scales, *, bias: bool) -> None:
        self._columns = len(scales.moves)
        self._scales = np.concatenate([scales.moves, scales.state, [bias]])
        self._bias = np.ones(1, np.float32)
        self.theta = np.zeros(len(self._scales))

    def values(self, observation: Observation) -> np.ndarray:
        weights, columns = self.theta * self._scales, self._columns
        return observation["moves"] @ weights[:columns] + (observation["state"] @ weights[columns:-1] + weights[-1])

    def gradient(self, observation: Observation, action: int) -> np.ndarray:
        return np.concatenate([observation["moves"][action], observation["state"], self._bias]) * self._scales

    def row_weights(self, theta: np.ndarray) -> np.ndarray:
        """The weights of the unscaled move features, which are all that a greedy policy needs."""
        return (theta * self._scales)[: self._columns]
