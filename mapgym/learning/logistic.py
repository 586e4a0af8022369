"""Logistic regression, kept as plain arrays."""

import warnings
from collections.abc import Sequence

import numpy as np


def fit_logistic(rows: np.ndarray, labels: np.ndarray, strength: float, counts: np.ndarray | None = None) -> np.ndarray:
    """Weights, with the bias last. `strength` is the inverse of the L2 penalty on standardised columns."""
    from sklearn.linear_model import LogisticRegression  # slow to import, and not needed once fitted
    from threadpoolctl import threadpool_limits

    rows = rows.astype(float)
    mean, spread = rows.mean(axis=0), rows.std(axis=0)
    spread[spread < 1e-9] = np.inf  # a constant column gets no weight
    # scikit-learn 1.10 replaces C by its inverse.
    penalty = {"alpha": 1 / strength} if "alpha" in LogisticRegression().get_params() else {"C": strength}
    with threadpool_limits(1):  # the same sums in the same order, whatever the number of cores
        model = LogisticRegression(**penalty, solver="newton-cholesky").fit((rows - mean) / spread, labels, counts)
    weights = model.coef_[0] / spread
    return np.append(weights, model.intercept_[0] - weights @ mean)


def fit_networks(
    rows: np.ndarray, labels: np.ndarray, counts: np.ndarray, strength: float, units: int, networks: int
) -> tuple[np.ndarray, np.ndarray]:
    """The mean of several small networks, as one: its hidden layer, and the weights of the `widened` rows.

    Networks that agree on what they were trained on can differ much on anything else, and their mean is steadier.
    """
    width = rows.shape[1]
    layers = [fit_layer(rows, labels, counts, units, seed) for seed in range(networks)]
    shares = np.array(
        [fit_logistic(widened(list(rows.T), layer), labels, strength, counts / counts.mean()) for layer in layers]
    )
    shares /= networks
    weights = np.concatenate([shares[:, :width].sum(axis=0), shares[:, width:-1].ravel(), [shares[:, -1].sum()]])
    return np.hstack(layers), weights


def fit_layer(rows: np.ndarray, labels: np.ndarray, counts: np.ndarray, units: int, seed: int = 0) -> np.ndarray:
    """The hidden layer of a small network that predicts the labels: a column for each unit, with the biases last."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier
    from threadpoolctl import threadpool_limits

    mean, spread = rows.mean(axis=0), np.maximum(rows.std(axis=0), 0.05)
    drawn = np.random.default_rng(seed).choice(len(rows), min(4 * len(rows), 400_000), p=counts / counts.sum())
    network = MLPClassifier(
        (units,), alpha=0.02, batch_size=400, learning_rate_init=0.003, max_iter=8, random_state=seed
    )
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(((rows[drawn] - mean) / spread).astype(np.float32), labels[drawn])
    weights = network.coefs_[0] / spread[:, None]
    return np.vstack([weights, network.intercepts_[0] - mean @ weights]).astype(np.float32)


def widened(columns: Sequence[np.ndarray], layer: np.ndarray) -> np.ndarray:
    """Rows of these columns, and then their rectified units. It works in place: a large table's take a gigabyte."""
    width = len(columns)
    wide = np.empty((len(columns[0]), width + layer.shape[1]), np.result_type(layer, *{c.dtype for c in columns}))
    for start in range(0, len(wide), 10_000):  # so many rows fit the processor's cache
        wide[start : start + 10_000, :width] = np.array([column[start : start + 10_000] for column in columns]).T
    units = np.matmul(wide[:, :width], layer[:-1], out=wide[:, width:])
    units += layer[-1]
    np.maximum(units, 0, out=units)
    return wide


def logits(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    # Not a matrix product, whose rounding can depend on a row's position: equal rows must tie exactly.
    chunks = (rows[start : start + 50_000] for start in range(0, len(rows), 50_000))
    return np.concatenate([np.empty(0), *((chunk * weights[:-1]).sum(axis=1) for chunk in chunks)]) + weights[-1]


def sigmoid(logit: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logit / 2)


def adjust(
    rows: np.ndarray,
    offset: np.ndarray,
    targets: np.ndarray,
    counts: np.ndarray,
    penalty: float,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """The weights, bias last, whose logits best explain `targets` when they are added to `offset`.

    Targets may be probabilities, and each row counts `counts` times. Columns are scaled by their range, not their
    spread, so that a rare one cannot take a large weight cheaply. A `start` near the result only saves time.
    """
    centre, spread = rows.mean(axis=0), np.maximum(np.ptp(rows, axis=0), 1.0)
    design = np.column_stack([(rows - centre) / spread, np.ones(len(rows))])
    weights = np.zeros(design.shape[1])
    if start is not None:
        weights = np.append(start[:-1] * spread, start[-1] + start[:-1] @ centre)
    logit, moved = offset + design @ weights, np.inf
    for _ in range(100):
        chance = sigmoid(logit)
        if moved > 0.2:  # the curvature takes most of the time, and changes little while the logits do
            scaled = design * np.sqrt(counts * (chance * (1 - chance) + 1e-3))[:, None]
            curvature, moved = scaled.T @ scaled + penalty * np.eye(len(weights)), 0.0
        step = np.linalg.solve(curvature, design.T @ (counts * (targets - chance)) - penalty * weights)
        change = design @ step
        damping = max(np.abs(change).max() / 2, 1)
        weights += step / damping
        logit = logit + change / damping
        moved += np.abs(change).max() / damping
        if np.abs(step).max() < 1e-4:
            break
    return np.append(weights[:-1] / spread, weights[-1] - weights[:-1] @ (centre / spread))
