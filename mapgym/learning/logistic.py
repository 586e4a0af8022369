"""Logistic regression, kept as plain arrays."""

import numpy as np


def fit_logistic(rows: np.ndarray, labels: np.ndarray, strength: float) -> np.ndarray:
    """Weights, with the bias last. `strength` is the inverse of the L2 penalty on standardised columns."""
    from sklearn.linear_model import LogisticRegression  # slow to import, and not needed once fitted
    from threadpoolctl import threadpool_limits

    mean, spread = rows.mean(axis=0), rows.std(axis=0)
    spread[spread < 1e-9] = np.inf  # a constant column gets no weight
    # scikit-learn 1.10 replaces C by its inverse.
    penalty = {"alpha": 1 / strength} if "alpha" in LogisticRegression().get_params() else {"C": strength}
    with threadpool_limits(1):  # the same sums in the same order, whatever the number of cores
        model = LogisticRegression(**penalty, solver="newton-cholesky").fit((rows - mean) / spread, labels)
    weights = model.coef_[0] / spread
    return np.append(weights, model.intercept_[0] - weights @ mean)


def logits(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    # Not a matrix product, whose rounding can depend on a row's position: equal rows must tie exactly.
    return (rows * weights[:-1]).sum(axis=1) + weights[-1]


def sigmoid(logit: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logit / 2)
