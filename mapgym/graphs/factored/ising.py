"""A model of binary variables and pairwise tables, annealed as a cut.

The graph has a vertex for each variable, and one more that stands for label 0. A variable has label 1 if the cut parts
it from that vertex. The objectives differ by a constant.
"""

import numpy as np

from mapgym.graphs.factored.tables import Tables
from mapgym.graphs.interface import Assignment
from mapgym.graphs.weighted.adjacency import Adjacency, adjacency_of
from mapgym.graphs.weighted.replicas import Replicas


def is_ising(tables: Tables) -> bool:
    """A variable that is in no factor may have any labels."""
    is_binary = (tables.domains[tables.scopes] == 2).all() and tables.arities.max(initial=0) == 2
    return bool(is_binary and np.isfinite(tables.entries).all())


def cut_graph(tables: Tables) -> Adjacency:
    size = len(tables.domains)
    unary, pairwise = tables.arities == 1, tables.arities == 2
    at_0, at_1 = tables.entries[tables.starts[unary] + np.arange(2)[:, None]]
    at_00, at_01, at_10, at_11 = tables.entries[tables.starts[pairwise] + np.arange(4)[:, None]]
    firsts, seconds = tables.scopes[tables.scope_first[:-1][pairwise] + np.arange(2)[:, None]]
    apart = (at_01 + at_10 - at_00 - at_11) / 2
    variables = np.concatenate([tables.scopes[tables.scope_first[:-1][unary]], firsts, seconds])
    for_label_1 = np.bincount(
        variables, np.concatenate([at_1 - at_0, at_10 - at_00 - apart, at_01 - at_00 - apart]), size
    )
    pairs = np.column_stack([np.append(firsts, np.arange(size)), np.append(seconds, np.full(size, size))])
    return adjacency_of(size + 1, pairs, np.append(apart, for_label_1), may_table=False)


class IsingReplicas(Replicas):
    def __init__(self, graph: Adjacency, scale: float, start: Assignment, rng: np.random.Generator) -> None:
        super().__init__(graph, scale, np.append(start > 0, 0), rng)
        self._has_edges = np.diff(graph.first)[:-1] > 0

    def best(self) -> Assignment:
        sides = super().best()
        return (sides[:-1] ^ sides[-1]) * self._has_edges
