"""The pairs that a user has confirmed or refused: they teach the featurizer, and they bind the answer."""

import math
from collections.abc import Iterable

import numpy as np

from mapgym.learning.logistic import sigmoid
from mapgym.learning.neighbours import find_pairs
from mapgym.tasks.pairwise import PairFeaturizer, Scored

CERTAIN = 16.0  # the logit of a pair that the user has decided
ANCHOR = 60.0  # all unlabelled pairs together weigh as much as this many labelled ones
MOST_ROWS = 50_000  # of each kind, to learn from


def among(pairs: np.ndarray, chosen: Iterable[tuple[int, int]]) -> np.ndarray:
    """Which of `pairs` are chosen, in either order."""
    return find_pairs(np.sort(np.array(list(chosen), np.int64).reshape(-1, 2)), pairs[:, 0], pairs[:, 1]) >= 0


def learn(
    featurizer: PairFeaturizer,
    scored: Scored,
    yes: np.ndarray,
    no: np.ndarray,
    *,
    sides: int,
    volunteered: np.ndarray | bool = True,
) -> PairFeaturizer:
    """Adapt the featurizer to the pairs that are known. The others keep their present probabilities as targets.

    People label matches far more readily than the rest, and the fit must not take that for their true share. So the two
    rates are estimated from the pairs that the model is sure of, and their ratio is taken out. In a table, that
    holds only for `volunteered` pairs: a review picks its own by their scores, so their answers are fair as they stand.
    """
    chance, known = sigmoid(scored.logit), yes | no
    if not known.any():
        return featurizer
    pairs, picked = scored.evidence.pairs, known & volunteered
    touching = np.isin(pairs, pairs[picked]).any(axis=1) if sides == 1 else chance >= 0
    rates = [
        ((weight * picked)[touching].sum() + 0.5) / (weight[touching].sum() + 1) for weight in (chance, 1 - chance)
    ]
    counts = 1.0 * known
    if sides == 1:
        offset, targets = picked * math.log(rates[0] / rates[1]), chance
        counts[~known] = min(ANCHOR / max((chance * (1 - chance))[~known].sum() * 4, 1), 1)
    else:  # only the rivals of known links are known not to match, and the rest must stand in for true negatives
        offset, targets = 0.0, np.where(no, 0, chance)
        counts[~known] = 1
        targets = targets * (1 - rates[0]) / (1 - rates[0] * targets)
    for kind in (known, ~known):
        if (extra := int(kind.sum()) - MOST_ROWS) > 0:
            counts[np.random.default_rng(0).choice(np.flatnonzero(kind), extra, replace=False)] = 0
            counts[kind] *= kind.sum() / MOST_ROWS
    return featurizer.adapted(scored, np.where(known, yes, targets), counts, offset)


def settled(logit: np.ndarray, yes: np.ndarray, no: np.ndarray) -> np.ndarray:
    return np.where(yes, CERTAIN, np.where(no, -CERTAIN, np.clip(logit, 1 - CERTAIN, CERTAIN - 1)))
