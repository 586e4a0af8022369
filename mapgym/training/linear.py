"""What the compiled training loops share. Each function has its readable twin in `learning/ranking.py`."""

import numpy as np

from mapgym.compiled.jit import inlined, vectorised
from mapgym.compiled.records import Floats, Record
from mapgym.learning.ranking import CLOSE, TIE


class Linear(Record):
    """Weights over scaled columns, their running average, and the random numbers of the current episode."""

    theta: Floats
    scales: Floats
    total: Floats
    count: int
    drawn: int
    # Scratch
    weights: Floats
    difference: Floats
    values: Floats  # by row


def new_linear(theta: np.ndarray, scales: np.ndarray, rows: int) -> Linear:
    vectors = {name: np.zeros(len(theta)) for name in ("total", "weights", "difference")}
    return Linear(theta=theta, scales=scales, count=0, drawn=0, values=np.zeros(rows), **vectors)


def learned(model: Linear, average: bool) -> np.ndarray:
    return model.total / max(model.count * (model.count + 1) / 2, 1) if average else model.theta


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
    """Those of masked rows are left as they were."""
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
def best_row(values: Floats, mask: np.ndarray, rewards: np.ndarray, least: float, most: float) -> int:
    """Among the allowed rows whose reward is at least `least` and below `most`; -1 if there is none."""
    highest = -np.inf
    for row in range(len(mask)):
        if mask[row] and least <= rewards[row] < most and values[row] > highest:
            highest = values[row]
    for row in range(len(mask)):
        if mask[row] and least <= rewards[row] < most and not values[row] < highest - CLOSE:
            return row
    return -1


@inlined
def best_and_rival(model: Linear, moves: np.ndarray, mask: np.ndarray, rewards: np.ndarray) -> tuple[int, int]:
    """If there is a rival, the difference of the two rows is written too."""
    top = -np.inf
    for row in range(len(mask)):
        top = max(top, rewards[row] - TIE) if mask[row] else top
    better, rival = (
        best_row(model.values, mask, rewards, top, np.inf),
        best_row(model.values, mask, rewards, -np.inf, top),
    )
    for column in range(moves.shape[1] if rival >= 0 else 0):
        model.difference[column] = (np.float64(moves[better, column]) - moves[rival, column]) * model.scales[column]
    return better, rival


@inlined
def add(target: Floats, factor: float, source: Floats) -> None:
    for k in range(len(target)):
        target[k] += factor * source[k]


@inlined
def mira_step(model: Linear, margin: float, limit: float) -> None:
    shortfall, length = margin - dot(model.theta, model.difference), dot(model.difference, model.difference)
    if shortfall > 0 and length > 0:
        add(model.theta, min(limit, shortfall / length), model.difference)


@inlined
def add_to_average(model: Linear) -> None:
    model.count += 1
    add(model.total, float(model.count), model.theta)
