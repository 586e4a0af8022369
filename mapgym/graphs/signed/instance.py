"""`SignedGraph`: the methods that hand a weighted graph to decoders, solvers and episodes."""

import functools
import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import check_choice
from mapgym.graphs.arrays import as_labels, canonical, components, with_free_numbers
from mapgym.graphs.budget import Budget
from mapgym.graphs.capabilities import AnnealingRun, Crossable, Drawable, Perturbable
from mapgym.graphs.compiled_search import SavedSearch
from mapgym.graphs.interface import Assignment, Settings, Solution, printable
from mapgym.graphs.signed import crossover, draws, neighbours  # noqa: F401 (it registers kernels)
from mapgym.graphs.signed.dense_cooling import DenseCooling, weight_rows
from mapgym.graphs.signed.merging import merge_greedily
from mapgym.graphs.signed.partition import SignedPartition, partition_at
from mapgym.graphs.walks.cooling import Vectorisable, fits_single_precision
from mapgym.graphs.walks.instance import RESOLUTION
from mapgym.graphs.walks.proposer import Shares
from mapgym.graphs.walks.search import WalkSearch
from mapgym.graphs.weighted.adjacency import CELLS_PER_PAIR, Adjacency, adjacency_of
from mapgym.graphs.weighted.instance import WeightedGraph

SHOWN_CLUSTERS = 20
QUICKLY_MERGED = 20_000  # pairs
LANES_FROM = 150  # items


class PartitionSearch(WalkSearch):
    SHARES = Shares(best=0.3, blocks=0.14)
    NOT_SAVED = WalkSearch.NOT_SAVED | {"SignedPartition.graph", "SignedPartition.movable", "SignedPartition.pulls"}

    def _pulling(self) -> np.ndarray:
        """The rows of `pulls` that can be other than zero."""
        partition = self.record.position
        return partition.order[: partition.clusters if partition.graph.tabled else 0]

    def _save_further(self) -> np.ndarray:
        return self.record.position.pulls.take(self._pulling(), axis=0)

    def load(self, saved: SavedSearch) -> None:
        pulls = self.record.position.pulls
        pulls[self._pulling()] = 0
        super().load(saved)
        pulls[self._pulling()] = saved.further

    def _numbered(self, after: Assignment, before: Assignment) -> Assignment:
        return with_free_numbers(after, before)


class SignedGraph(WeightedGraph, Drawable, Crossable, Perturbable, Vectorisable):
    """Clique partitioning, or correlation clustering. The objective is the sum of the weights inside clusters.

    Args:
        size: the number of items.
        pairs: rows of two item numbers. Each pair is given once, in either order. One that is left out weighs 0.
        weights: a number for each pair: positive to draw its items together, negative to keep them apart.
        names: the items' own names, if they have any.

    An answer has a cluster number for each item.
    """

    STRUCTURE = "signed graph"
    GROUP = "cluster"
    STARTS = ("random", "greedy", "singletons", "one-cluster")
    SEARCH_CLASS = PartitionSearch

    @classmethod
    def proposer_settings(cls) -> Settings:
        return {
            **super().proposer_settings(),
            "large_block": draws.LARGE_BLOCK,
            "merge_share": draws.MERGE_SHARE,
            "split_share": draws.SPLIT_SHARE,
            "fruitless": draws.FRUITLESS,
        }

    # Answers

    def as_assignment(self, values: ArrayLike) -> Assignment:
        return as_labels("An assignment", values, self.size)

    def repair(self, assignment: ArrayLike) -> Assignment:
        return canonical(self.as_assignment(assignment))

    def counted_pairs(self, answer: Assignment) -> np.ndarray:
        return answer[self.pairs[:, 0]] == answer[self.pairs[:, 1]]

    def describe(self, assignment: Assignment) -> str:
        numbers, sizes = np.unique(assignment, return_counts=True)
        lines = []
        for number in numbers[np.argsort(-sizes, kind="stable")[:SHOWN_CLUSTERS]]:
            members = np.flatnonzero(assignment == number)
            lines.append(f"  {len(members):>4}: " + printable(", ".join(map(self.item_name, members[:100]))))
        if len(numbers) > SHOWN_CLUSTERS:
            lines.append(f"  and {len(numbers) - SHOWN_CLUSTERS:,} more")
        return "\n".join(["clusters, by size:", *lines])

    def paint(self, canvas: Any, box: Any, shown: Any) -> Any:
        import mapgym.graphs.weighted.picture as picture  # Pillow is slow to import

        return picture.paint(canvas, box, self, shown.assignment, counts_inside=True)

    # Starts and decoders

    def start(self, name: str, rng: np.random.Generator) -> Assignment:
        check_choice("start", name, self.STARTS)
        if name == "random":
            return (rng.random(self.size) * math.ceil(math.sqrt(self.size))).astype(np.int64)
        if name == "greedy":
            return self.greedy()
        return np.arange(self.size) if name == "singletons" else np.zeros(self.size, np.int64)

    def best_match(self) -> Assignment:
        """Each item joins the neighbour that attracts it most."""
        attracting = np.flatnonzero(self.weights > 0)
        heaviest_first = self.pairs[attracting[np.argsort(-self.weights[attracting], kind="stable")]]
        _, first_entries = np.unique(heaviest_first, return_index=True)
        return components(self.size, heaviest_first[first_entries // 2])

    def greedy(self, threshold: float | None = None, start: ArrayLike | None = None) -> Assignment:
        self.refuse_threshold(threshold)
        return merge_greedily(self.pairs, self.weights, np.arange(self.size) if start is None else self.repair(start))

    def _quick_answer(self) -> Assignment:
        return self.greedy() if len(self.pairs) <= QUICKLY_MERGED else self.best_match()

    def solve_exactly(self, start: Assignment, budget: Budget) -> Solution:
        from mapgym.graphs.signed import ilp  # PuLP is slow to import

        return ilp.optimise(self.pairs, self.weights, start, budget)

    # For `solve`

    @classmethod
    def tiny(cls) -> Self:
        """A triangle whose three pairs cannot all have their way."""
        return cls(3, [(0, 1), (1, 2), (0, 2)], [1, 1, -1])

    def plain_answer(self) -> Assignment:
        return np.arange(self.size)

    def renumbered(self, assignment: Assignment) -> Assignment:
        """From 0, as the clusters first appear."""
        return np.unique(canonical(assignment), return_inverse=True)[1]

    def crossed(self, first: Assignment, second: Assignment, anneal: AnnealingRun) -> Assignment:
        return crossover.crossed(self, first, second, anneal)

    def perturbed(self, answer: Assignment, rng: np.random.Generator) -> Assignment:
        return crossover.split_up(self, answer, rng)

    @functools.cached_property
    def suits_lanes(self) -> bool:
        is_dense = self.size**2 <= CELLS_PER_PAIR * len(self.pairs)
        return is_dense and self.size >= LANES_FROM and fits_single_precision(self.weights, self.typical_weight)

    def lane_cooling(self, start: Assignment, rng: np.random.Generator) -> DenseCooling:
        return DenseCooling(self._weight_rows, self.typical_weight, self.unit, start, rng)

    # For the kernels

    @functools.cached_property
    def _weight_rows(self) -> np.ndarray:
        return weight_rows(self.size, self.pairs, self.weights / self.typical_weight)

    def _telling_items(self, local_optimum: Assignment) -> np.ndarray:
        """Not those that are alone. All their moves may be ruled out by a huge weight, which no search should pay."""
        return np.flatnonzero(np.bincount(local_optimum)[local_optimum] > 1)

    @functools.cached_property
    def _adjacency(self) -> Adjacency:
        return adjacency_of(self.size, self.pairs, self.weights, may_table=True)

    def position(self, start: Assignment) -> SignedPartition:
        start = self.as_assignment(start)
        if start.min() < 0 or start.max() >= self.size:
            start = canonical(start)
        return partition_at(self._adjacency, start, RESOLUTION * self.typical_weight)
