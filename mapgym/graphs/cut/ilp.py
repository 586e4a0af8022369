"""Max-cut as an integer linear program: that of a factor graph with a table for each edge."""

import numpy as np

from mapgym.graphs.budget import Budget
from mapgym.graphs.connectivity import component_numbers
from mapgym.graphs.factored import ilp
from mapgym.graphs.factored.tables import Tables
from mapgym.graphs.interface import Assignment, Solution


def optimise(pairs: np.ndarray, weights: np.ndarray, start: Assignment, budget: Budget) -> Solution:
    """A component's mirror image cuts the same edges, so one vertex of each stays where it starts."""
    size = len(start)
    tables = Tables(np.full(size, 2), np.full(len(pairs), 2), pairs.ravel(), np.outer(weights, [0, 1, 1, 0]).ravel())
    _, anchors = np.unique(component_numbers(size, pairs), return_index=True)
    return ilp.optimise(tables, dict(zip(anchors.tolist(), start[anchors].tolist(), strict=True)), start, budget)
