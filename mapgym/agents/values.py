"""Action-value functions for Q(lambda)."""

from typing import Protocol

import numpy as np

from mapgym.envs.observations import Observation
from mapgym.training.scales import Scales


class ValueFunction(Protocol):
    theta: np.ndarray

    def values(self, observation: Observation) -> np.ndarray:
        """Q(s, a) for every row a. That of a masked row means nothing."""

    def gradient(self, observation: Observation, action: int) -> np.ndarray:
        """That of Q(s, action) with respect to `theta`."""


class LinearValue:
    """Q(s, a) = theta . (row a, state, 1), each column scaled. A column whose scale is 0 is left out.

    The state and the bias are the same for every row. They take up the value of s, and leave the choice to the row.
    """

    def __init__(self, scales: Scales, *, bias: bool) -> None:
        self._columns = len(scales.moves)
        self.scales = np.concatenate([scales.moves, scales.state, [bias]])
        self._bias = np.ones(1, np.float32)
        self.theta = np.zeros(len(self.scales))

    def values(self, observation: Observation) -> np.ndarray:
        weights, columns = self.theta * self.scales, self._columns
        return observation["moves"] @ weights[:columns] + (observation["state"] @ weights[columns:-1] + weights[-1])

    def gradient(self, observation: Observation, action: int) -> np.ndarray:
        return np.concatenate([observation["moves"][action], observation["state"], self._bias]) * self.scales

    def row_weights(self, theta: np.ndarray) -> np.ndarray:
        """The weights of the unscaled move features, which are all that a greedy policy needs."""
        return (theta * self.scales)[: self._columns]


class NeuralValue:
    """`LinearValue`, plus one layer of tanh units over the scaled row. It starts as the linear one: at zero."""

    def __init__(self, scales: Scales, hidden: int, rng: np.random.Generator) -> None:
        self._linear = LinearValue(scales, bias=True)
        self._scales = scales.moves
        self._hidden = hidden
        inner = rng.normal(0, 2 / np.sqrt(len(scales.moves)), len(scales.moves) * hidden)
        self.theta = np.concatenate([self._linear.theta, inner, rng.normal(0, 0.5, hidden), np.zeros(hidden)])
        self._ends = np.cumsum([len(self._linear.theta), len(inner), hidden]).tolist()

    def _parts(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        first, second, third = self._ends
        self._linear.theta = theta[:first]
        return theta[first:second].reshape(-1, self._hidden), theta[second:third], theta[third:]

    def values(self, observation: Observation) -> np.ndarray:
        inner, offsets, outer = self._parts(self.theta)
        values, valid = self._linear.values(observation), observation["action_mask"].nonzero()[0]
        values[valid] += np.tanh(observation["moves"][valid] * self._scales @ inner + offsets) @ outer
        return values

    def gradient(self, observation: Observation, action: int) -> np.ndarray:
        inner, offsets, outer = self._parts(self.theta)
        row = observation["moves"][action] * self._scales
        units = np.tanh(row @ inner + offsets)
        slopes = outer * (1 - units**2)
        return np.concatenate(
            [self._linear.gradient(observation, action), np.outer(row, slopes).ravel(), slopes, units]
        )

    def row_weights(self, theta: np.ndarray) -> dict[str, np.ndarray]:
        inner, offsets, outer = self._parts(theta)
        weights = self._linear.row_weights(self._linear.theta)
        return {"weights": weights, "inner": inner * self._scales[:, None], "offsets": offsets, "outer": outer}
