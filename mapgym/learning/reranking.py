"""Fitting a labeling's interacting factors: a log-linear model of which of the best few labelings is right."""

from collections.abc import Iterable

import numpy as np
from scipy import optimize, sparse

from mapgym.graphs.labeling import LabelingGold, LabelingInstance, exact, inference, interactions

KEEP = 24
PENALTY = 1.0
NODES = 3000  # the lists need not be proven


def fit_interactions(
    examples: Iterable[tuple[LabelingInstance, LabelingGold]], tables: int, labels: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tables of the label pairs, and the keys and scores of the sequences, on the scale of the local scores.

    The instances' local scores must be out of fold. The most accurate labelings of each list count as right.
    """
    local, right, keys, cells = [], [], [], []
    for instance, gold in examples:
        solver = inference.compiled_solver(instance, instance.rows, instance.scores, KEEP)
        solver.node_limit = NODES
        exact.solve(solver)
        found = solver.values > -np.inf
        answers, numbers = solver.answers[found], gold.numbers(instance)
        correct = (answers == np.where(numbers < 0, instance.null_number, numbers)).sum(axis=1)
        if len(answers) > 1:
            local.append(solver.values[found] - solver.values[0])
            right.append(correct == correct.max())
            keys.append(np.full(len(answers), -1))
            if instance.sequence is not None:
                interactions.write_keys(instance.interactions, answers, keys[-1])
            a, b, table = instance.interactions.pairs.T
            cells.append((table * labels + answers[:, a]) * labels + answers[:, b])
    size = tables * labels * labels
    if not local:
        return np.zeros((tables, labels, labels)), np.empty(0, np.int64), np.empty(0)

    seen, sequence = np.unique(np.concatenate(keys), return_inverse=True)
    per_row = np.concatenate([np.full(len(each), each.shape[1]) for each in cells])
    columns = np.concatenate([each.ravel() for each in cells])
    pairs = sparse.csr_array((np.ones(len(columns)), columns, np.append(0, per_row.cumsum())), (len(per_row), size))
    listed = 1.0 * (seen[sequence] >= 0)
    sequences = sparse.csr_array((listed, sequence, np.arange(len(sequence) + 1)), (len(sequence), len(seen)))
    design = sparse.hstack([np.concatenate(local)[:, None], pairs, sequences], format="csr")
    weights = _maximise_likelihood(design, np.array([len(each) for each in local]), np.concatenate(right))
    weights = (weights[1:] / max(weights[0], 0.1)).round(3)
    weights[abs(weights) < 0.05] = 0  # each costs the ILP a variable
    used = (seen >= 0) & (weights[size:] != 0)
    return weights[:size].reshape(tables, labels, labels), seen[used], weights[size:][used]


def _maximise_likelihood(design: sparse.csr_array, lengths: np.ndarray, right: np.ndarray) -> np.ndarray:
    owner, starts = np.repeat(np.arange(len(lengths)), lengths), lengths.cumsum() - lengths
    prior = np.append(1.0, np.zeros(design.shape[1] - 1))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = design @ weights
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[owner]) + 1e-300
        every, good = np.bincount(owner, odds), np.bincount(owner, odds * right)
        slope = design.T @ (odds / every[owner] - odds * right / good[owner])
        away = weights - prior
        return float(np.log(every / good).sum() + PENALTY * np.square(away).sum() / 2), slope + PENALTY * away

    return optimize.minimize(loss, prior, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x
