"""Steps that make a linear model rank one move above another, and the average of a model over its training."""

import numpy as np

TIE = 1e-12  # between rewards
CLOSE = 1e-9  # between the values of rows, so that rounding does not choose among equals


def perceptron_step(weights: np.ndarray, better_less_worse: np.ndarray, rate: float) -> None:
    """SampleRank's original update, made only when the pair is misranked."""
    if weights @ better_less_worse <= 0:
        weights += rate * better_less_worse


def mira_step(
    weights: np.ndarray, better_less_worse: np.ndarray, margin: float, limit: float, lead: float | None = None
) -> None:
    """The smallest change that puts the better move `margin` ahead, with a step of at most `limit`.

    For a model that is not linear, pass the difference of the gradients, and the `lead` that the better move has.
    """
    shortfall = margin - (weights @ better_less_worse if lead is None else lead)
    length = better_less_worse @ better_less_worse
    if shortfall > 0 and length > 0:
        weights += min(limit, shortfall / length) * better_less_worse


def best_row(values: np.ndarray, mask: np.ndarray) -> int:
    """The allowed row with the highest value; the first of equals."""
    allowed = np.where(mask, values, -np.inf)
    return int((allowed >= allowed[allowed.argmax()] - CLOSE).argmax())


def best_rows(values: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """`best_row`, for each of a batch."""
    allowed = np.where(masks, values, -np.inf)
    return (allowed >= allowed.max(axis=1, keepdims=True) - CLOSE).argmax(axis=1)


def best_and_rival(values: np.ndarray, mask: np.ndarray, rewards: np.ndarray) -> tuple[int, int] | None:
    """The favourite among the rows with the highest reward, and that among the others, if there are any."""
    allowed = mask != 0
    top = allowed & (rewards >= rewards[allowed].max() - TIE)
    return None if (top == allowed).all() else (best_row(values, top), best_row(values, allowed & ~top))


class Average:
    """The mean of the weights added so far. The nth counts n times, so that the first, untrained ones fade."""

    def __init__(self, size: int) -> None:
        self._total, self._count = np.zeros(size), 0

    def add(self, weights: np.ndarray) -> None:
        self._count += 1
        self._total += self._count * weights

    def mean(self) -> np.ndarray:
        return self._total / max(self._count * (self._count + 1) / 2, 1)
