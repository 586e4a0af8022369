"""The public face of a clustering problem: its data, with the methods that decode, solve and search it."""

import dataclasses
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

import mapgym.graphs.clustering.decoding as decoding
from mapgym.errors import UsageError
from mapgym.graphs.arrays import log_odds
from mapgym.graphs.budget import NODES, SECONDS, Budget
from mapgym.graphs.capabilities import (
    Certifiable,
    Decodable,
    Drawable,
    Enumerable,
    HasOwnScore,
    Samplable,
    Solvable,
    Viewable,
)
from mapgym.graphs.clustering.data import ClusteringData
from mapgym.graphs.clustering.draws import SHARES
from mapgym.graphs.clustering.features import RESOLUTION
from mapgym.graphs.clustering.metrics import METRICS, ClusteringGold
from mapgym.graphs.clustering.search import ClusteringSearch
from mapgym.graphs.clustering.starts import STARTS, named_start
from mapgym.graphs.clustering.sweep import sweep_steps
from mapgym.graphs.clustering.text import describe
from mapgym.graphs.clustering.view import ClusteringView
from mapgym.graphs.interface import Assignment, Instance, Model, Proposals, Search, Settings, Solution
from mapgym.graphs.moves import MEMORY


class ClusteringInstance(
    ClusteringData, Instance, Enumerable, Viewable, Drawable, HasOwnScore, Samplable, Decodable, Solvable, Certifiable
):
    """Items to cluster.

    Args:
        items: the items' names, or their number.
        pairs: the candidate pairs, as rows of two item indices.
        probability: for each candidate, the probability that it belongs together. It ranks neighbours, feeds greedy
            decoding and the ILP, and is the first extractor.
        features: further extractors.
        sides: 0 (source) or 1 (target) for each item. With sides, only pairs across them count.
        constraints: limits on a cluster's members.
        background: the probability that a pair which is no candidate belongs together.
        name: for messages and results.
    """

    METRICS = METRICS
    STARTS = STARTS
    FURTHER_FACTORS = ("pair_features",)
    VIEW = ClusteringView

    def __repr__(self) -> str:
        return f"<ClusteringInstance {self.name!r}: {self.size} items, {len(self.pairs)} candidate pairs>"

    @classmethod
    def proposer_settings(cls) -> Settings:
        return {"draws": SHARES, "memory": MEMORY, "resolution": RESOLUTION}

    @classmethod
    def tiny(cls) -> Self:
        return cls(3, [(0, 1), (1, 2)], [0.9, 0.1])

    def repair(self, assignment: ArrayLike) -> Assignment:
        return decoding.repair(self, self.as_assignment(assignment))

    def start(self, name: str, rng: np.random.Generator) -> Assignment:
        if name == "greedy":
            return self.greedy()
        return named_start(self, name, rng)

    def score_weights(self) -> dict[str, float]:
        """A pair in a cluster weighs its log odds, less the threshold's. Without that column, probabilities serve."""
        column, threshold, background = "probability.sum", self.threshold, self.background
        if "logit.sum" in self.factor_names:
            column, threshold, background = "logit.sum", log_odds(threshold), log_odds(background)
        other_pair = min(background - threshold, 0.0)
        return {column: 1.0, "pairs": other_pair, "candidate_pairs": -threshold - other_pair}

    def best_match(self) -> Assignment:
        return decoding.best_match(self)

    def greedy(self, threshold: float | None = None, start: ArrayLike | None = None) -> Assignment:
        return decoding.greedy(self, self.checked_threshold(threshold), None if start is None else self.repair(start))

    def optimise(
        self,
        threshold: float | None = None,
        time_limit: float = SECONDS,
        start: ArrayLike | None = None,
        *,
        node_limit: int = NODES,
    ) -> Solution:
        """By the probabilities. Further features have no weights until an agent learns some, so are `left_out`."""
        from mapgym.graphs.clustering.ilp import optimise  # PuLP is slow to import

        threshold = self.checked_threshold(threshold)
        budget = Budget.checked(node_limit, time_limit)
        solution = optimise(self, threshold, budget, None if start is None else self.repair(start))
        return dataclasses.replace(solution, left_out=self.further_factors)

    def certify(self, model: Model, answer: ArrayLike) -> tuple[float, Solution]:
        from mapgym.graphs.clustering.ilp import objective

        if model.weights is not None:
            raise UsageError("The ILP cannot solve a clustering's weighted factors. Its Model takes only a threshold.")
        threshold = self.checked_threshold(model.threshold)
        return objective(self, self.as_assignment(answer), threshold), self.optimise(threshold, start=answer)

    def exhaustive_rows(self) -> int:
        # An item that can open a new cluster shares its own, so it has at most size - 1 moves in all.
        return 1 + int(np.minimum(np.bincount(self.pairs.ravel(), minlength=self.size) + 1, self.size - 1).sum())

    def sweep_steps(self, proposals: Proposals) -> int:
        return sweep_steps(self.graph, proposals)

    def search(
        self,
        start: Assignment,
        proposals: Proposals,
        gold: ClusteringGold | None,
        metric: str,
        rng: np.random.Generator,
    ) -> ClusteringSearch:
        self.check_rows(proposals)
        if gold is not None:
            gold.check(self)
        search = ClusteringSearch(self.graph, proposals, gold, metric)
        search.restart(self.as_assignment(start), rng)
        return search

    def begin(
        self, start: Any, proposals: Proposals, gold: Any, metric: str, seeds: tuple[int, int], spare: Any = None
    ) -> Search:
        if spare is None:
            return super().begin(start, proposals, gold, metric, seeds)
        is_singletons = isinstance(start, str) and start == "singletons"  # which breaks no constraint
        spare.restart(None if is_singletons else self.checked_start(start, seeds[1]), np.random.default_rng(seeds[0]))
        return spare

    def describe(self, assignment: Assignment) -> str:
        return describe(self.items, self.sides if self.two_sided else None, assignment)

    def paint(self, canvas: Any, box: Any, shown: Any) -> Any:
        import mapgym.graphs.clustering.picture_of_clusters as clusters  # Pillow is slow to import
        import mapgym.graphs.clustering.picture_of_trees as trees

        return (trees if self.two_sided else clusters).paint(canvas, box, shown)
