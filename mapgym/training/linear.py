"""Linear weights in the compiled training loops. Each function has its readable twin in `learning/ranking.py`."""

import numpy as np

from mapgym.compiled.jit import inlined, vectorised
from mapgym.compiled.records import Floats, Record
from mapgym.learning.ranking import CLOSE, TIE

NO_ROW = -1


class Linear(Record):
    """Weights over scaled columns, their running average, and how many of the episode's random numbers are used."""

    theta: Floats
    scales: Floats
    total: Floats  # of the weights so far, the nth counted n times
    count: int
    drawn: int
    # Scratch
    weights: Floats
    difference: Floats
    values: Floats  # by row
    rewards: Floats  # by row


def new_linear(theta: np.ndarray, scales: np.ndarray, rows: int) -> Linear:
    return Linear(
        theta=theta,
        scales=scales,
        total=np.zeros(len(theta)),
        count=0,
        drawn=0,
        weights=np.zeros(len(theta)),
        difference=np.zeros(len(theta)),
        values=np.zeros(rows),
        rewards=np.zeros(rows),
    )


def learned(model: Linear, average: bool) -> np.ndarray:
    if not average:
        return model.theta
    return model.total / max(model.count * (model.count + 1) / 2, 1)


@inlined
def draw(model: Linear, draws: np.ndarray) -> float:
    model.drawn += 1
    return draws[model.drawn - 1]


@vectorised
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@vectorised
def write_values(model: Linear, moves: np.ndarray, mask: np.ndarray, shared: float) -> None:
    """Each row's weighted sum, plus `shared`. Those of masked rows are left as they were."""
    weights = model.weights
    for column in range(moves.shape[1]):
        weights[column] = model.theta[column] * model.scales[column]
    for row in range(len(mask)):
        if mask[row]:
            total = 0.0
            for column in range(moves.shape[1]):
                total += moves[row, column] * weights[column]
            model.values[row] = total + shared


@inlined
def best_row(model: Linear, mask: np.ndarray) -> int:
    """The allowed row with the highest value; the first of equals."""
    return _best_within(model, mask, -np.inf, np.inf)


@inlined
def _best_within(model: Linear, mask: np.ndarray, least: float, most: float) -> int:
    """`best_row` among those whose reward is at least `least` and below `most`, or NO_ROW."""
    values = model.values
    rewards = model.rewards
    highest = -np.inf
    for row in range(len(mask)):
        if mask[row] and least <= rewards[row] < most and values[row] > highest:
            highest = values[row]
    for row in range(len(mask)):
        if mask[row] and least <= rewards[row] < most and not values[row] < highest - CLOSE:
            return row
    return NO_ROW


@inlined
def best_and_rival(model: Linear, moves: np.ndarray, mask: np.ndarray) -> tuple[int, int]:
    """The favourite among the rows with the highest reward, and that among the others, or NO_ROW.

    If there is a rival, the difference of the two rows is written too.
    """
    top = -np.inf
    for row in range(len(mask)):
        if mask[row]:
            top = max(top, model.rewards[row] - TIE)
    better = _best_within(model, mask, top, np.inf)
    rival = _best_within(model, mask, -np.inf, top)
    if rival != NO_ROW:
        for column in range(moves.shape[1]):
            model.difference[column] = (np.float64(moves[better, column]) - moves[rival, column]) * model.scales[column]
    return better, rival


@inlined
def add(target: Floats, factor: float, source: Floats) -> None:
    for k in range(len(target)):
        target[k] += factor * source[k]


@inlined
def mira_step(model: Linear, margin: float, limit: float) -> None:
    shortfall = margin - dot(model.theta, model.difference)
    length = dot(model.difference, model.difference)
    if shortfall > 0 and length > 0:
        add(model.theta, min(limit, shortfall / length), model.difference)


@inlined
def add_to_average(model: Linear) -> None:
    model.count += 1
    add(model.total, float(model.count), model.theta)
