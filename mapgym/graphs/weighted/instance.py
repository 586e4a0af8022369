"""The base of `SignedGraph` and `MaxCut`: their data, and its checks."""

import functools
import math
from abc import abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import UsageError, check_integer
from mapgym.graphs.arrays import as_pairs, pair_codes, read_only
from mapgym.graphs.capabilities import Viewable
from mapgym.graphs.interface import Assignment, printable
from mapgym.graphs.precision import rounded_up
from mapgym.graphs.walks.instance import LARGEST_WEIGHT, MOST_ITEMS, as_numbers, checked_names
from mapgym.graphs.walks.solving import SolvableWalk
from mapgym.graphs.weighted import conversion
from mapgym.graphs.weighted.adjacency import typical_weight
from mapgym.graphs.weighted.view import WeightedView

MOST_PAIRS = 25_000_000
MISTAKES_PER_SECOND = 1000  # that the ILP can at best account for


class WeightedGraph(SolvableWalk, Viewable):
    GROUP: ClassVar[str]  # the word for the items that share a number in an answer
    UNWEIGHTED: ClassVar[float | None] = None  # the weight of the edges of a networkx graph that has no weights
    VIEW = WeightedView

    def __init__(
        self,
        size: int,
        pairs: ArrayLike,
        weights: ArrayLike,
        *,
        names: Iterable[Hashable] | None = None,
        name: str | None = None,
        family: str = "",
    ) -> None:
        self.size = check_integer(f"A {self.STRUCTURE}'s size", size, 1, MOST_ITEMS)
        self.pairs = read_only(as_pairs("pairs", pairs, self.size))
        self.weights = read_only(as_numbers("weights", weights).copy())
        self.names = checked_names(names, self.size)
        self.name = self.STRUCTURE if name is None else str(name)
        self.family = str(family)
        self._check_pairs()

    @classmethod
    def from_networkx(cls, G: Any, weight: str | None = "weight") -> Self:
        """Its nodes become the items, by name. Self-loops are left out.

        Each edge needs the attribute `weight`. A `MaxCut`'s all weigh 1 if it is None, or no edge has any attribute.
        """
        names, pairs, weights = conversion.networkx_edges(G, weight, cls.UNWEIGHTED)
        return cls(len(names), pairs, weights, names=names, name=G.name or None)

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
        codes = np.sort(pair_codes(self.size, pairs))
        if (repeated := codes[1:] == codes[:-1]).any():
            raise UsageError(
                f"The pair of {self._pair_name(*divmod(codes[repeated.argmax()], self.size))} is given more than once. "
                "Give each pair one weight: add the weights up first, if that is what they mean."
            )

    def _pair_name(self, a: int, b: int) -> str:
        return printable(f"{self.item_name(a)} and {self.item_name(b)}")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}: {self.size:,} items, {len(self.pairs):,} pairs>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_adjacency", "_weight_rows")}

    def to_state(self) -> dict[str, Any]:
        return {"size": self.size, "pairs": self.pairs, "weights": self.weights}

    def simple_bound(self) -> float:
        return rounded_up(self.weights[self.weights > 0].tolist())

    def least_ilp_seconds(self, answer: Assignment) -> float:
        """A proof needs an inequality for each pair that does not have its way."""
        return np.count_nonzero(self.counted_pairs(answer) != (self.weights > 0)) / MISTAKES_PER_SECOND

    @abstractmethod
    def counted_pairs(self, answer: Assignment) -> np.ndarray:
        """By pair: whether the objective counts its weight."""

    def objective(self, assignment: ArrayLike) -> float:
        return math.fsum(self.weights[self.counted_pairs(self.as_assignment(assignment))].tolist())

    @functools.cached_property
    def typical_weight(self) -> float:
        return typical_weight(self.weights)

    @functools.cached_property
    def strengths(self) -> np.ndarray:
        return np.bincount(self.pairs.ravel(), np.abs(self.weights).repeat(2), self.size)
