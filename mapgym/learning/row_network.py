"""A small network that scores rows, and learns which rows of a set are the best."""

import numpy as np

from mapgym.learning.logistic import sigmoid

TIE = 1e-6  # between scaled rewards
MOST_STAKE = 5.0
SIDE_WEIGHT = 0.5
MOMENTUM, SQUARE_MOMENTUM, TINY = 0.9, 0.999, 1e-8  # Adam's (Kingma and Ba, 2015)


class RankingNetwork:
    """A row's score is linear in its columns, plus a layer of rectified units."""

    def __init__(self, columns: int, hidden: int, rng: np.random.Generator) -> None:
        def drawn(inputs: int, *shape: int) -> np.ndarray:
            return (rng.uniform(-1, 1, shape) / np.sqrt(max(inputs, 1))).astype(np.float32)

        self.parameters = {
            "weights": drawn(columns, columns),
            "inner": drawn(columns, hidden, columns),
            "offsets": drawn(columns, hidden),
            "outer": drawn(hidden, hidden),
        }
        self._means = {name: np.zeros_like(values) for name, values in self.parameters.items()}
        self._squares = {name: np.zeros_like(values) for name, values in self.parameters.items()}
        self._updates = 0

    def weights(self) -> dict[str, np.ndarray]:
        """Copies, without the arrays of a hidden layer that has no units."""
        return {name: values.astype(float) for name, values in self.parameters.items() if values.size}

    def gradients(self, moves: np.ndarray, mask: np.ndarray, rewards: np.ndarray) -> dict[str, np.ndarray]:
        """Of the mean loss, by parameter."""
        parameters = self.parameters
        rows = moves.reshape(-1, moves.shape[-1])
        units = np.maximum(rows @ parameters["inner"].T + parameters["offsets"], 0)
        scores = (rows @ parameters["weights"] + units @ parameters["outer"]).reshape(mask.shape)
        by_score = _loss_slopes(scores, mask, rewards).astype(rows.dtype).ravel() / len(moves)
        by_unit = np.outer(by_score, parameters["outer"]) * (units > 0)
        return {
            "weights": by_score @ rows,
            "inner": by_unit.T @ rows,
            "offsets": by_unit.sum(axis=0),
            "outer": by_score @ units,
        }

    def learn(
        self,
        moves: np.ndarray,
        mask: np.ndarray,
        rewards: np.ndarray,
        updates: int,
        batch: int,
        rate: float,
        rng: np.random.Generator,
    ) -> None:
        """The arrays are by set and row. The learning rate falls from `rate` to 0."""
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1):  # the same sums in the same order, whatever the number of cores
            for update in range(updates):
                drawn = rng.integers(len(moves), size=batch)
                self._step(self.gradients(moves[drawn], mask[drawn], rewards[drawn]), rate * (1 - update / updates))

    def _step(self, gradients: dict[str, np.ndarray], rate: float) -> None:
        self._updates += 1
        for name, gradient in gradients.items():
            self._means[name] += (1 - MOMENTUM) * (gradient - self._means[name])
            self._squares[name] += (1 - SQUARE_MOMENTUM) * (gradient**2 - self._squares[name])
            mean = self._means[name] / (1 - MOMENTUM**self._updates)
            square = self._squares[name] / (1 - SQUARE_MOMENTUM**self._updates)
            self.parameters[name] -= rate * mean / (np.sqrt(square) + TINY)


def _loss_slopes(scores: np.ndarray, mask: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    """By set and row. A set's loss has two parts.

    One is minus the log of its best rows' share of a softmax. The other is a logistic loss that puts each row on the
    right side of row 0, weighted by the reward at stake. Without that, a policy would be too slow to take a risk.
    """
    is_best = mask & (rewards >= np.where(mask, rewards, -np.inf).max(axis=1, keepdims=True) - TIE)
    stakes = np.clip(rewards - rewards[:, :1], -MOST_STAKE, MOST_STAKE) * mask
    sides = -SIDE_WEIGHT * stakes * sigmoid(-np.sign(stakes) * (scores - scores[:, :1]))
    sides[:, 0] = -sides.sum(axis=1)
    return _softmax(scores, mask) - _softmax(scores, is_best) + sides


def _softmax(scores: np.ndarray, mask: np.ndarray) -> np.ndarray:
    allowed = np.where(mask, scores, -np.inf)
    powers = np.exp(allowed - allowed.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
