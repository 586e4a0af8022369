"""`SignedGraph`: the data, its checks, and the methods that hand it to decoders, solvers and episodes."""

import functools
import math
from collections.abc import Hashable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import UsageError, check_choice, check_integer
from mapgym.graphs.arrays import as_labels, as_pairs, canonical, components, read_only, with_free_numbers
from mapgym.graphs.budget import Budget
from mapgym.graphs.capabilities import AnnealingRun, Crossable, Drawable, Perturbable, Viewable
from mapgym.graphs.compiled_search import SavedSearch
from mapgym.graphs.interface import Assignment, Settings, Solution, printable
from mapgym.graphs.signed import conversion, crossover, draws
from mapgym.graphs.signed.adjacency import Adjacency, adjacency_of, typical_weight
from mapgym.graphs.signed.merging import merge_greedily
from mapgym.graphs.signed.partition import SignedPartition, partition_at
from mapgym.graphs.signed.view import SignedGraphView
from mapgym.graphs.walks.instance import (
    LARGEST_WEIGHT,
    MOST_ITEMS,
    RESOLUTION,
    as_numbers,
    checked_names,
)
from mapgym.graphs.walks.search import WalkSearch
from mapgym.graphs.walks.solving import SolvableWalk

MOST_PAIRS = 25_000_000
SHOWN_CLUSTERS = 20
QUICKLY_MERGED = 20_000  # pairs


class PartitionSearch(WalkSearch):
    BLOCK_SHARE = 0.14
    NOT_SAVED = frozenset(
        {"SignedPartition.graph", "SignedPartition.movable", "SignedPartition.pulls", "WalkProposer.offered"}
    )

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


class SignedGraph(SolvableWalk, Viewable, Drawable, Crossable, Perturbable):
    """Clique partitioning, or correlation clustering. The objective is the sum of the weights inside clusters.

    Args:
        size: the number of items.
        pairs: rows of two item numbers. Each pair is given once, in either order. One that is left out weighs 0.
        weights: a number for each pair: positive to draw its items together, negative to keep them apart.
        names: the items' own names, if they have any.

    An answer has a cluster number for each item.
    """

    STRUCTURE = "signed graph"
    STARTS = ("random", "greedy", "singletons", "one-cluster")
    SEARCH_CLASS = PartitionSearch
    VIEW = SignedGraphView

    def __init__(
        self,
        size: int,
        pairs: ArrayLike,
        weights: ArrayLike,
        *,
        names: Iterable[Hashable] | None = None,
        name: str = "signed graph",
        family: str = "",
    ) -> None:
        self.size = check_integer("A signed graph's size", size, 1, MOST_ITEMS)
        self.pairs = read_only(as_pairs("pairs", pairs, self.size))
        self.weights = read_only(as_numbers("weights", weights).copy())
        self.names = checked_names(names, self.size)
        self.name = str(name)
        self.family = str(family)
        self._check_pairs()

    @classmethod
    def from_networkx(cls, G: Any, weight: str = "weight") -> Self:
        """Its nodes become the items, by name. Each edge needs the attribute `weight`. Self-loops are left out."""
        names, pairs, weights = conversion.networkx_edges(G, weight)
        return cls(len(names), pairs, weights, names=names, name=G.name or "signed graph")

    def _check_pairs(self) -> None:
        pairs, weights = self.pairs, self.weights
        check_integer("The number of pairs", len(pairs), 0, MOST_PAIRS)
        if weights.shape != (len(pairs),):
            raise UsageError(f"weights must have one number for each of the {len(pairs)} pairs, not {weights.shape}.")
        if (unusable := ~(np.abs(weights) <= LARGEST_WEIGHT)).any():
            index = unusable.argmax()
            raise UsageError(
                f"A weight must be a finite number of size at most {LARGEST_WEIGHT:g}, but that of "
                f"{self._pair_name(*pairs[index])} is {weights[index]}."
            )
        codes = np.sort(pairs.min(axis=1) * self.size + pairs.max(axis=1))
        if (repeated := codes[1:] == codes[:-1]).any():
            raise UsageError(
                f"The pair of {self._pair_name(*divmod(codes[repeated.argmax()], self.size))} is given more than once. "
                "Give each pair one weight: add the weights up first, if that is what they mean."
            )

    def _pair_name(self, a: int, b: int) -> str:
        return printable(f"{self.item_name(a)} and {self.item_name(b)}")

    def __repr__(self) -> str:
        return f"<SignedGraph {self.name!r}: {self.size:,} items, {len(self.pairs):,} pairs>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_adjacency"}

    def to_state(self) -> dict[str, Any]:
        return {"size": self.size, "pairs": self.pairs, "weights": self.weights}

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

    def objective(self, assignment: ArrayLike) -> float:
        cluster = self.as_assignment(assignment)
        return math.fsum(self.weights[cluster[self.pairs[:, 0]] == cluster[self.pairs[:, 1]]].tolist())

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
        import mapgym.graphs.signed.picture as picture  # Pillow is slow to import

        picture.paint(canvas, box, self, shown.assignment, shown.best)
        return picture.legend(self)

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

    def crossed(self, first: Assignment, second: Assignment, anneal: AnnealingRun | None) -> Assignment:
        if anneal is None:
            return max(second, first, key=self.objective)
        return crossover.crossed(self, first, second, anneal)

    def perturbed(self, answer: Assignment, rng: np.random.Generator) -> Assignment:
        return crossover.split_up(self, answer, rng)

    # For the kernels

    @functools.cached_property
    def typical_weight(self) -> float:
        return typical_weight(self.weights)

    def _telling_items(self, local_optimum: Assignment) -> np.ndarray:
        """Not those that are alone. All their moves may be ruled out by a huge weight, which no search should pay."""
        return np.flatnonzero(np.bincount(local_optimum)[local_optimum] > 1)

    @functools.cached_property
    def _adjacency(self) -> Adjacency:
        return adjacency_of(self.size, self.pairs, self.weights)

    def position(self, start: Assignment) -> SignedPartition:
        start = self.as_assignment(start)
        if start.min() < 0 or start.max() >= self.size:
            start = canonical(start)
        return partition_at(self._adjacency, start, RESOLUTION * self.typical_weight)
