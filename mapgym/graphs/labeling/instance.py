"""The public face of a labeling problem: its data, with the methods that decode, solve and search it."""

import dataclasses
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

import mapgym.graphs.labeling.inference as inference
import mapgym.graphs.labeling.optimum as optimum
import mapgym.graphs.labeling.proposers as proposers
from mapgym.errors import check_choice, check_flag
from mapgym.graphs.arrays import log_odds
from mapgym.graphs.budget import NODES, SECONDS, Budget
from mapgym.graphs.capabilities import (
    Decodable,
    Drawable,
    Enumerable,
    HasOwnScore,
    Samplable,
    Solvable,
    Viewable,
    WeightedFactors,
)
from mapgym.graphs.interface import Assignment, Instance, Model, Proposals, Settings, Solution, printable
from mapgym.graphs.labeling.data import LabelingData
from mapgym.graphs.labeling.interactions import weighted
from mapgym.graphs.labeling.metrics import METRICS
from mapgym.graphs.labeling.objective import checked_weights, scores_at, value_of, weighted_scores, whole_model
from mapgym.graphs.labeling.search import LabelingSearch
from mapgym.graphs.labeling.view import LabelingView
from mapgym.graphs.moves import MEMORY


class LabelingInstance(
    LabelingData, Instance, Enumerable, Viewable, Drawable, HasOwnScore, Samplable, Decodable, Solvable, WeightedFactors
):
    """Variables to label. An answer holds an index into `labels` for each.

    Args:
        labels: the labels' names.
        scores: a row for each variable, with a score for each label, such as a log probability. -inf rules it out.
        constraints: the hard constraints.
        items: the variables' names.
        null: the label that means "none", which F1 does not count.
        pairs, sequence: the interacting factors. -inf in a table of `pairs` forbids those two labels together.
        parents: for variables that are nested spans, the index of the one that holds each, or -1.
        stages: each variable's level in the hierarchical objective; the lowest is decided first.
        name: for messages and results.
    """

    METRICS = METRICS
    STARTS = ("random", "greedy")
    FURTHER_FACTORS = ("label_pairs", "label_sequence")
    VIEW = LabelingView

    def __repr__(self) -> str:
        return f"<LabelingInstance {self.name!r}: {self.size} variables, {len(self.labels)} labels>"

    @classmethod
    def proposer_settings(cls) -> Settings:
        return {"likely": proposers.LIKELY, "easings": proposers.MOST_EASINGS, "memory": MEMORY}

    @classmethod
    def tiny(cls) -> Self:
        return cls(("a", "b"), [(0.0, 1.0), (1.0, 0.0)])

    def repair(self, assignment: ArrayLike) -> Assignment:
        return optimum.repair(self, self.as_assignment(assignment))

    def start(self, name: str, rng: np.random.Generator) -> Assignment:
        if check_choice("start", name, self.STARTS) == "greedy":
            return self.greedy()
        return inference.random(self, rng)

    def score_weights(self) -> dict[str, float]:
        threshold, weights = self.own_model()
        return {**(weights or {"local": 1.0}), "labelled": -log_odds(self.checked_threshold(threshold))}

    def best_match(self) -> Assignment:
        return self.scores.argmax(axis=1)

    def greedy(self, threshold: float | None = None, start: ArrayLike | None = None) -> Assignment:
        """By the local scores alone. A `start` has every label taken already, so it is only repaired."""
        scores = scores_at(self, threshold)
        return inference.greedy(self, scores) if start is None else self.repair(start)

    def optimise(
        self,
        threshold: float | None = None,
        time_limit: float = SECONDS,
        start: ArrayLike | None = None,
        *,
        node_limit: int = NODES,
        interactions: bool | None = None,
        staged: bool = False,
        solver: str = "compiled",
    ) -> Solution:
        """The best answer under the whole model: the local scores and the interacting factors.

        `interactions=False` leaves those factors out, but keeps forbidden pairs. The solution's `left_out` then names
        them, and it is not `proven`. `staged` decides the stages in turn, and `start` is not used. The "compiled"
        solver hands over to the ILP where it cannot prove its answer, and "pulp" is the ILP at once.
        """
        interacting = interactions is None or check_flag("interactions", interactions)
        solution = optimum.optimise(
            self,
            scores_at(self, self.own_model(threshold).threshold if interacting else threshold),
            Budget.checked(node_limit, time_limit),
            factors=self.interactions if interacting and self.further_factors else None,
            staged=check_flag("staged", staged),
            compiled=check_choice("solver", solver, optimum.SOLVERS) == "compiled",
        )
        if interacting or not self.further_factors:
            return solution
        return dataclasses.replace(solution, proven=False, left_out=self.further_factors)

    def own_model(self, threshold: float | None = None) -> Model:
        if not self.further_factors:
            return Model(threshold)
        return whole_model(self.whole_threshold if threshold is None else threshold)

    def certify(self, model: Model, answer: ArrayLike) -> tuple[float, Solution]:
        labels = self.as_assignment(answer)
        weights = checked_weights(model.weights)
        scores = weighted_scores(self, model.threshold, weights)
        factors = weighted(self.interactions, weights["label_pairs"], weights["label_sequence"])
        # With interacting factors the ILP can take seconds per instance. That is spent only on the whole model.
        nodes = NODES if factors is None or model == whole_model(model.threshold) else 0
        solution = optimum.optimise(self, scores, Budget(nodes, SECONDS), factors=factors)
        forbidden = self.pairs is not None and self.pairs.first_forbidden(labels)
        value = -np.inf if forbidden else value_of(labels, scores, factors)
        return value, solution

    def exhaustive_rows(self) -> int:
        return 1 + int((self.scores > -np.inf).sum()) - self.size

    def sweep_steps(self, proposals: Proposals) -> int:
        return proposers.sweep_steps(self.size, proposals)

    def search(self, start: Assignment, proposals: Proposals, gold: Any, metric: str, rng: np.random.Generator) -> Any:
        return self.begin(start, proposals, gold, metric, (int(rng.integers(2**63)), 0))

    def begin(
        self, start: Any, proposals: Proposals, gold: Any, metric: str, seeds: tuple[int, int], spare: Any = None
    ) -> LabelingSearch:
        if spare is None:
            self.check_rows(proposals)
            if gold is not None:
                gold.check(self)
        search = spare or LabelingSearch(self, proposals, gold)
        if not (isinstance(start, str) and start == "random" and search.restart(None, *seeds)):
            search.restart(self.checked_start(start, seeds[1]), seeds[0])
        return search

    def describe(self, assignment: Assignment) -> str:
        names = [printable(name) for name in self.names(assignment)]
        width = max(map(len, names), default=0)
        return "\n".join(f"  {name:<{width}}  {printable(item)}" for name, item in zip(names, self.items, strict=True))

    def paint(self, canvas: Any, box: Any, shown: Any) -> Any:
        import mapgym.graphs.labeling.picture as picture  # Pillow is slow to import

        return picture.paint(canvas, box, shown)
