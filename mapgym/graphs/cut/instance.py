"""`MaxCut`: the methods that hand a weighted graph to decoders, solvers and episodes."""

import functools
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import UsageError, check_choice
from mapgym.graphs.arrays import as_labels
from mapgym.graphs.budget import Budget
from mapgym.graphs.capabilities import AnnealingRun, Crossable, Drawable
from mapgym.graphs.cut import draws
from mapgym.graphs.cut.sides import Cut, sides_at
from mapgym.graphs.interface import Assignment, Settings, Solution, printable
from mapgym.graphs.walks import neighbour_columns
from mapgym.graphs.walks.cooling import Vectorisable, fits_single_precision
from mapgym.graphs.walks.instance import RESOLUTION
from mapgym.graphs.walks.proposer import Shares
from mapgym.graphs.walks.search import WalkSearch
from mapgym.graphs.weighted.adjacency import Adjacency, adjacency_of
from mapgym.graphs.weighted.instance import WeightedGraph
from mapgym.graphs.weighted.replicas import Replicas
from mapgym.tracks import MAX_CUT

SHOWN_VERTICES = 100  # of a side


class CutSearch(WalkSearch):
    SHARES = Shares(best=0.76, blocks=0.07, near=0.1)
    NOT_SAVED = WalkSearch.NOT_SAVED | {"Cut.graph", "Cut.movable", "Cut.flipping"}

    def _numbered(self, after: Assignment, before: Assignment) -> Assignment:
        return _checked_sides("A move", after)


class MaxCut(WeightedGraph, Drawable, Crossable, Vectorisable):
    """The objective is the sum of the weights of the edges whose ends are on different sides.

    Args:
        size: the number of vertices.
        pairs: rows of two vertex numbers, from 0. Each edge is given once, in either order.
        weights: a number for each edge, of either sign.
        names: the vertices' own names, if they have any.

    An answer has a side for each vertex: 0 or 1.
    """

    STRUCTURE = "max-cut graph"
    GROUP = "side"
    UNWEIGHTED = 1.0
    STARTS = ("random", "greedy")
    STEPS_PER_ITEM = 2
    RULE: ClassVar[Mapping[str, float]] = {"log_age": 0.1, "age_8": -1.0, "next_gain": 0.85}
    TUNING = MAX_CUT
    SEARCH_CLASS = CutSearch

    @classmethod
    def proposer_settings(cls) -> Settings:
        return {
            **super().proposer_settings(),
            "near_share": CutSearch.SHARES.near,
            "longest_path": draws.LONGEST_PATH,
            "neighbours": neighbour_columns.SETTINGS,
        }

    # Answers

    def as_assignment(self, values: ArrayLike) -> Assignment:
        return _checked_sides("An assignment", as_labels("An assignment", values, self.size))

    def counted_pairs(self, answer: Assignment) -> np.ndarray:
        return answer[self.pairs[:, 0]] != answer[self.pairs[:, 1]]

    def describe(self, assignment: Assignment) -> str:
        lines = ["sides, with their sizes:"]
        for side in (0, 1):
            members = np.flatnonzero(assignment == side)
            lines.append(f"  {len(members):>4}: " + printable(", ".join(map(self.item_name, members[:SHOWN_VERTICES]))))
        return "\n".join(lines)

    def paint(self, canvas: Any, box: Any, shown: Any) -> Any:
        import mapgym.graphs.weighted.picture as picture  # Pillow is slow to import

        return picture.paint(canvas, box, self, shown.assignment, counts_inside=False)

    # Starts and decoders

    def start(self, name: str, rng: np.random.Generator) -> Assignment:
        if check_choice("start", name, self.STARTS) == "greedy":
            return self.greedy()
        return (rng.random(self.size) < 0.5).astype(np.int64)

    def best_match(self) -> Assignment:
        """Each vertex in turn gives its heaviest edge to an earlier vertex its way: cut if positive, and else not."""
        heaviest_first = np.argsort(-np.abs(self.weights), kind="stable")
        _, firsts = np.unique(self.pairs[heaviest_first].max(axis=1), return_index=True)
        sides = np.zeros(self.size, np.int64)
        for edge in heaviest_first[firsts].tolist():
            earlier, later = sorted(self.pairs[edge].tolist())
            sides[later] = sides[earlier] ^ (self.weights[edge] > 0)
        return sides

    def greedy(self, threshold: float | None = None, start: ArrayLike | None = None) -> Assignment:
        """Flips vertices while one gains, by default from `best_match`."""
        self.refuse_threshold(threshold)
        return self.local_optimum(self.best_match() if start is None else start)

    def solve_exactly(self, start: Assignment, budget: Budget) -> Solution:
        from mapgym.graphs.cut import ilp  # PuLP is slow to import

        return ilp.optimise(self.pairs, self.weights, start, budget)

    # For `solve`

    @classmethod
    def tiny(cls) -> Self:
        """A triangle, of whose three edges only two can be cut."""
        return cls(3, [(0, 1), (1, 2), (0, 2)], [1, 1, 1])

    def renumbered(self, assignment: Assignment) -> Assignment:
        """With the first vertex on side 0."""
        return assignment ^ assignment[0]

    def crossed(self, first: Assignment, second: Assignment, anneal: AnnealingRun) -> Assignment:
        """From `first`, flip each region that the two answers place differently or alike, if that gains."""
        from mapgym.graphs.connectivity import component_numbers  # SciPy is slow to import

        answer = first
        for is_chosen in (first != second, first == second):  # since a cut and its mirror image are the same
            ends_chosen = is_chosen[self.pairs]
            region = component_numbers(self.size, self.pairs[ends_chosen.all(axis=1)])
            leaves = ends_chosen[:, 0] != ends_chosen[:, 1]
            terms = np.where(self.counted_pairs(first), -self.weights, self.weights)[leaves]
            gains = np.bincount(region[self.pairs[leaves][ends_chosen[leaves]]], terms, self.size)
            answer = max(first ^ (is_chosen & (gains[region] >= 0)), answer, key=self.objective)
        return max(answer, second, key=self.objective)

    @functools.cached_property
    def suits_lanes(self) -> bool:
        return fits_single_precision(self.weights, self.typical_weight)

    def lane_cooling(self, start: Assignment, rng: np.random.Generator) -> Replicas:
        return Replicas(self._adjacency, self.typical_weight, start, rng)

    # For the kernels

    @functools.cached_property
    def _adjacency(self) -> Adjacency:
        return adjacency_of(self.size, self.pairs, self.weights, may_table=False)

    def position(self, start: Assignment) -> Cut:
        return sides_at(self._adjacency, self.as_assignment(start), RESOLUTION * self.typical_weight)


def _checked_sides(what: str, sides: Assignment) -> Assignment:
    if (outside := (sides < 0) | (sides > 1)).any():
        raise UsageError(f"{what} puts vertex {outside.argmax()} on side {sides[outside][0]}. The sides are 0 and 1.")
    return sides
