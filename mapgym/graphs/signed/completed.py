"""A signed graph in which the pairs that are not listed have a weight too, as in cluster editing.

They are never built. A listed pair keeps its *excess* over that weight, and the rest follows from the clusters' sizes.
"""

import functools
import math
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import UsageError, check_number
from mapgym.graphs.arrays import canonical, pair_codes
from mapgym.graphs.budget import Budget
from mapgym.graphs.capabilities import AnnealingRun
from mapgym.graphs.connectivity import component_numbers, grouped
from mapgym.graphs.interface import Assignment, Solution
from mapgym.graphs.precision import rounded_up
from mapgym.graphs.signed import crossover, partition
from mapgym.graphs.signed.instance import SignedGraph
from mapgym.graphs.signed.mass_partition import MassPartition
from mapgym.graphs.walks.instance import LARGEST_WEIGHT, RESOLUTION, WalkInstance
from mapgym.graphs.weighted.adjacency import Adjacency, adjacency_of, typical_weight

MOST_BUILT = 200  # items of a graph or of a component whose pairs are all built
DENSE = 0.25  # a graph that lists this share of its pairs has the others built too
MOST_PROVEN_PAIRS = 500_000


def with_absent(graph: WalkInstance, absent: float) -> SignedGraph:
    """The graph in which each pair that it does not list has this weight."""
    absent = check_number("absent", absent, -LARGEST_WEIGHT, LARGEST_WEIGHT)
    if not isinstance(graph, SignedGraph):
        raise UsageError(f"absent is for clustering a signed graph, and this model is a {graph.STRUCTURE}.")
    if isinstance(graph, CompletedGraph):
        graph = SignedGraph(graph.size, graph.pairs, graph.weights, names=graph.names, name=graph.name)
    if absent == 0:
        return graph
    if graph.size > MOST_BUILT and len(graph.pairs) < DENSE * graph.size * (graph.size - 1) / 2:
        return CompletedGraph(graph, absent)
    all_pairs = _all_pairs(graph.size)
    return SignedGraph(graph.size, all_pairs, _weights_of(graph, all_pairs, absent), names=graph.names, name=graph.name)


def _weights_of(graph: SignedGraph, pairs: np.ndarray, absent: float) -> np.ndarray:
    listed, asked = pair_codes(graph.size, graph.pairs), pair_codes(graph.size, pairs)
    _, ours, theirs = np.intersect1d(listed, asked, assume_unique=True, return_indices=True)
    weights = np.full(len(pairs), float(absent))
    weights[theirs] = graph.weights[ours]
    return weights


class CompletedGraph(SignedGraph):
    """It is for `solve`, and has no episodes. An item of mass m stands for m items that stay together."""

    def __init__(self, listed: SignedGraph, absent: float, masses: np.ndarray | None = None) -> None:
        super().__init__(listed.size, listed.pairs, listed.weights, names=listed.names, name=listed.name)
        self.absent = float(absent)
        self.masses = np.ones(self.size) if masses is None else masses

    def to_state(self) -> NoReturn:
        raise UsageError(
            f"An environment or an agent needs a list of all pairs, and this graph of {self.size:,} items has a weight "
            "for its absent pairs in place of one. Leave out the agent, or list the pairs."
        )

    def search(self, *arguments: Any) -> NoReturn:
        self.to_state()

    def objective(self, assignment: ArrayLike) -> float:
        cluster = np.unique(self.as_assignment(assignment), return_inverse=True)[1]
        inside = self.counted_pairs(cluster)
        return math.fsum([*self.weights[inside].tolist(), self.absent * self._absent_by_cluster(cluster).sum()])

    @functools.cached_property
    def _pair_masses(self) -> np.ndarray:
        return self.masses[self.pairs].prod(axis=1)

    def _absent_by_cluster(self, cluster: Assignment) -> np.ndarray:
        """How many pairs in each are not listed."""
        inside = self.counted_pairs(cluster)
        masses, squares = (np.bincount(cluster, self.masses**power, self.size) for power in (1, 2))
        return (masses**2 - squares) / 2 - np.bincount(
            cluster[self.pairs[inside, 0]], self._pair_masses[inside], self.size
        )

    def plain_answer(self) -> Assignment:
        return np.arange(self.size) if self.absent < 0 else np.zeros(self.size, np.int64)

    def start(self, name: str, rng: np.random.Generator) -> Assignment:
        """Large random clusters would only fall apart."""
        return self.plain_answer() if name == "random" else super().start(name, rng)

    def greedy(self, threshold: float | None = None, start: ArrayLike | None = None) -> Assignment:
        self.refuse_threshold(threshold)
        return self.local_optimum(self.plain_answer() if start is None else start)

    def simple_bound(self) -> float:
        absent = self._absent_by_cluster(np.zeros(self.size, np.int64))[0]
        return rounded_up([*self.weights[self.weights > 0].tolist(), max(self.absent, 0) * absent])

    def solve_exactly(self, start: Assignment, budget: Budget) -> Solution:
        """If absent pairs repel, no cluster spans two components of the attracting ones. The small ones get the ILP."""
        from mapgym.graphs.signed import ilp  # PuLP is slow to import

        if self.absent > 0:
            objective, bound = self.objective(start), self.simple_bound()
            return Solution(start, objective, bound, objective >= bound)
        component = component_numbers(self.size, self.pairs[self.weights > 0])
        start = canonical(component * self.size + canonical(start))
        pairs = _pairs_within_small(component)
        is_built = np.bincount(pairs.ravel(), minlength=self.size) > 0
        part = ilp.optimise(pairs, _weights_of(self, pairs, self.absent), start, budget)
        answer = np.where(is_built, canonical(part.assignment), start)

        is_mistaken = (self.counted_pairs(answer) != (self.weights > 0)) & (self.weights != 0)
        is_mistaken &= ~is_built[self.pairs[:, 0]]
        losses = [*np.abs(self.weights[is_mistaken]), -self.absent * self._absent_by_cluster(answer)[~is_built].sum()]
        objective = self.objective(answer)
        proven = part.proven and not any(losses)
        bound = objective if proven else rounded_up([objective, part.bound, -part.objective, *losses])
        return Solution(answer, objective, bound, proven, part.nodes, part.timed_out)

    def crossed(self, first: Assignment, second: Assignment, anneal: AnnealingRun) -> Assignment:
        """As for any signed graph, but the blocks have masses."""
        if self.absent > 0:
            return max(second, first, key=self.objective)
        in_first, in_second = self.counted_pairs(first), self.counted_pairs(second)
        region = component_numbers(self.size, self.pairs[in_first | in_second])
        first, second = (component_numbers(self.size, self.pairs[inside]) for inside in (in_first, in_second))
        takes_second = self._by_region(second, region) >= self._by_region(first, region)
        block = component_numbers(self.size, self.pairs[in_first & in_second])
        start = np.where(takes_second[region], second + self.size, first)
        return crossover.with_blocks_annealed(self, self._contracted(block), block, start, anneal)

    def _by_region(self, cluster: Assignment, region: np.ndarray) -> np.ndarray:
        """The objective in each, if no cluster spans two."""
        inside = self.counted_pairs(cluster)
        listed = np.bincount(region[self.pairs[inside, 0]], self.weights[inside], self.size)
        absent = self._absent_by_cluster(cluster)[cluster] / np.bincount(cluster)[cluster]
        return listed + self.absent * np.bincount(region, absent, self.size)

    def _contracted(self, block: np.ndarray) -> "CompletedGraph":
        excess = crossover.contracted(SignedGraph(self.size, self.pairs, self._excess / 2), block)
        masses = np.bincount(block, self.masses)
        absent = self.absent / 2 / crossover.SHRINKING
        weights = excess.weights + absent * masses[excess.pairs].prod(axis=1)
        return CompletedGraph(SignedGraph(excess.size, excess.pairs, weights), absent, masses)

    # For the kernels

    suits_lanes = False

    @property
    def _excess(self) -> np.ndarray:
        return self.weights - self.absent * self._pair_masses

    @functools.cached_property
    def typical_weight(self) -> float:
        return typical_weight(np.append(self.weights, self.absent))

    @functools.cached_property
    def _adjacency(self) -> Adjacency:
        return adjacency_of(self.size, self.pairs, self._excess, may_table=False)

    def position(self, start: Assignment) -> MassPartition:
        start = self.repair(start)
        listed = partition.partition_at(self._adjacency, start, RESOLUTION * self.typical_weight)
        masses = np.bincount(start, self.masses, self.size)
        return MassPartition(**listed.__getstate__(), absent=self.absent, masses=self.masses, cluster_masses=masses)

    @classmethod
    def tiny(cls) -> "CompletedGraph":
        return cls(SignedGraph(3, [(0, 1), (1, 2)], [1, 1]), -1)


def _pairs_within_small(component: np.ndarray) -> np.ndarray:
    """All pairs of the smallest components, as far as the limits allow."""
    parts = [np.empty((0, 2), np.int64)]
    count = 0
    all_pairs = functools.cache(_all_pairs)
    shared = np.flatnonzero(np.bincount(component)[component] > 1)
    for items in grouped(shared, component[shared]):
        count += math.comb(len(items), 2)
        if len(items) > MOST_BUILT or count > MOST_PROVEN_PAIRS:
            break
        parts.append(items[all_pairs(len(items))])
    return np.concatenate(parts)


def _all_pairs(size: int) -> np.ndarray:
    return np.column_stack(np.triu_indices(size, 1))
