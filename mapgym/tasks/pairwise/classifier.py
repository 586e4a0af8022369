"""The classifier of a pair featurizer: a logistic regression over the evidence, in one round or two."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mapgym.errors import UsageError
from mapgym.graphs.interface import Settings
from mapgym.learning.logistic import fit_logistic, fit_networks, logits, widened
from mapgym.tasks.pairwise.evidence import Evidence

RoundWeights = list[np.ndarray]  # the weights of each round; and before the last, any hidden layer


@dataclass(frozen=True, kw_only=True)
class PairClassifier:
    """The form of a classifier. Its weights belong to the featurizer.

    The first round scores each pair alone. With a `context` there is a second, which also reads the columns that
    `context(problem, evidence, logit)` makes of the first round's logits, such as the scores of a pair's rivals.
    """

    strength: float = 1.0  # the inverse of the L2 penalty
    context: Callable[[Any, Evidence, np.ndarray], list[np.ndarray]] | None = None
    units: int = 0  # of a hidden layer before the last round. Such a classifier is fitted without folds.
    networks: int = 1  # that each have such a layer, and whose logits are averaged
    balance: float = 0.0  # from 0, where all pairs count the same, to 1, where all problems do

    @property
    def rounds(self) -> int:
        return 1 if self.context is None else 2

    def settings(self) -> Settings:
        settings = {"strength": self.strength, "rounds": self.rounds, "units": self.units, "balance": self.balance}
        return {**settings, "networks": self.networks} if self.units else settings

    def fit(self, data: Sequence[tuple[Any, Evidence, np.ndarray]]) -> RoundWeights:
        """`data` has each problem with its evidence, and with which of the pairs match."""
        labels = np.concatenate([matches for _, _, matches in data])
        if labels.all() or not labels.any():
            raise UsageError("Too little to fit on: every fold needs candidate pairs that match, and some that do not.")
        model: RoundWeights = []
        sizes = np.array([len(matches) for _, _, matches in data])
        counts = np.repeat(np.maximum(sizes, 1) ** -self.balance, sizes)
        for turn in range(1, self.rounds + 1):
            rows = np.concatenate([self.rows(problem, evidence, model) for problem, evidence, _ in data])
            if self.units and turn == self.rounds:
                model += fit_networks(rows, labels, counts, self.strength, self.units, self.networks)
            else:
                model.append(fit_logistic(rows, labels, self.strength, counts / counts.mean()))
        return model

    def rows(self, problem: Any, evidence: Evidence, earlier: RoundWeights) -> np.ndarray:
        """The input of the round that follows the `earlier` ones."""
        columns = list(evidence.columns.values())
        for weights in earlier:
            if weights.ndim == 2:
                return widened(columns, weights)
            logit = logits(weights, np.column_stack(columns))
            columns = [*evidence.columns.values(), *(self.context(problem, evidence, logit) if self.context else ())]
        return np.column_stack(columns)

    def is_complete(self, model: RoundWeights, columns: int) -> bool:
        """Whether these are finite weights for all its rounds, over evidence with so many columns."""
        has_all_rounds = len(model) == self.rounds + bool(self.units) and len(model[0]) == columns + 1
        return has_all_rounds and all(np.isfinite(weights).all() for weights in model)
