"""The public face of a labeling problem: its data, with the methods that decode, solve and search it."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import mapgym.graphs.labeling.inference as inference
import mapgym.graphs.labeling.interactions as interactions
import mapgym.graphs.labeling.proposers as proposers
from mapgym.errors import check_choice, check_flag
from mapgym.graphs.budget import NODES, SECONDS, Budget
from mapgym.graphs.interface import Assignment, Instance, Model, Proposals, Settings, Solution, printable
from mapgym.graphs.labeling.data import LabelingData
from mapgym.graphs.labeling.features import FACTOR_NAMES
from mapgym.graphs.labeling.metrics import METRICS
from mapgym.graphs.labeling.search import LabelingSearch
from mapgym.graphs.labeling.state import probabilities
from mapgym.graphs.moves import MEMORY


class LabelingInstance(LabelingData, Instance):
    """Variables to label. An answer holds an index into `labels` for each.

    Args:
        labels: the labels' names.
        scores: a row for each variable, with a score for each label, such as a log probability. -inf rules it out.
        constraints: the hard constraints.
        items: the variables' names.
        null: the label that means "none", which F1 does not count.
        pairs, sequence: the interacting factors.
        parents: for variables that are nested spans, the index of the one that holds each, or -1.
        stages: each variable's level in the hierarchical objective; the lowest is decided first.
        name: for messages and results.
    """

    METRICS = METRICS
    STARTS = ("random", "greedy")

    def __repr__(self) -> str:
        return f"<LabelingInstance {self.name!r}: {self.size} variables, {len(self.labels)} labels>"

    @classmethod
    def proposer_settings(cls) -> Settings:
        return {"likely": proposers.LIKELY, "easings": proposers.MOST_EASINGS, "memory": MEMORY}

    def repair(self, assignment: ArrayLike) -> Assignment:
        return inference.repair(self, self.as_assignment(assignment))

    def start(self, name: str, rng: np.random.Generator) -> Assignment:
        if check_choice("start", name, self.STARTS) == "greedy":
            return self.greedy()
        return inference.random(self, rng)

    def _scores_at(self, threshold: float | None) -> np.ndarray:
        """A threshold above 0.5 favours the null label by its log odds."""
        threshold = threshold or self.threshold
        if self.null is None or threshold == 0.5:
            return self.scores
        return self.scores + math.log(threshold / (1 - threshold)) * (np.arange(len(self.labels)) == self.null_number)

    def best_match(self) -> Assignment:
        return self.scores.argmax(axis=1)

    def greedy(self, threshold: float | None = None, start: ArrayLike | None = None) -> Assignment:
        """A `start` has every label taken already, so it is only repaired."""
        return inference.greedy(self, self._scores_at(threshold)) if start is None else self.repair(start)

    def optimise(
        self,
        threshold: float | None = None,
        time_limit: float = SECONDS,
        start: ArrayLike | None = None,
        *,
        node_limit: int = NODES,
        interactions: bool = False,
        staged: bool = False,
        solver: str = "compiled",
    ) -> Solution:
        """`interactions` adds the interacting factors, and `staged` decides the stages in turn. `start` is not used.

        The "compiled" solver hands over to the ILP where it cannot prove its answer, and "pulp" is the ILP at once.
        """
        return inference.optimise(
            self,
            self._scores_at(threshold),
            Budget(node_limit, time_limit),
            factors=self.interactions if check_flag("interactions", interactions) else None,
            staged=check_flag("staged", staged),
            compiled=check_choice("solver", solver, ("compiled", "pulp")) == "compiled",
        )

    def certify(self, model: Model, answer: ArrayLike) -> tuple[float, Solution]:
        weights = {"local": 1.0} if model.weights is None else model.weights
        own = dict.fromkeys(FACTOR_NAMES, 0.0) | {
            check_choice("factor", n, FACTOR_NAMES): w for n, w in weights.items()
        }
        possible, labelled = self.scores > -np.inf, np.arange(len(self.labels)) != self.null_number
        scores = own["local"] * np.where(possible, self._scores_at(model.threshold), 0)
        scores += own["probability"] * probabilities(self.scores) + own["labelled"] * labelled
        scores[~possible] = -np.inf
        factors = interactions.weighted(self.interactions, own["label_pairs"], own["label_sequence"])
        value = inference.objective(scores, factors or interactions.none(len(self.labels)), self.as_assignment(answer))
        # With interacting factors the ILP can take seconds per instance, so only the compiled solver is asked.
        return value, inference.optimise(self, scores, Budget(0 if factors else NODES, SECONDS), factors=factors)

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
            self.check_episode(proposals, gold)
        search = spare or LabelingSearch(self, proposals, gold)
        if not (isinstance(start, str) and start == "random" and search.restart(None, *seeds)):
            search.restart(self.checked_start(start, seeds[1]), seeds[0])
        return search

    def describe(self, assignment: Assignment) -> str:
        names = [printable(name) for name in self.names(assignment)]
        width = max(map(len, names), default=0)
        return "\n".join(f"  {name:<{width}}  {printable(item)}" for name, item in zip(names, self.items, strict=True))
