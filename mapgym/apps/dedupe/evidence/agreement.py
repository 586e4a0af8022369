"""What a table teaches about itself, without labels: which of its columns to trust, and which rows keep company."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mapgym.apps.dedupe.records import Records
from mapgym.learning import text
from mapgym.learning.logistic import adjust, sigmoid
from mapgym.tasks.pairwise import Evidence

BORDERS = (0.25, 0.5, 0.7, 1.0)
EQUAL, MISSING = len(BORDERS), len(BORDERS) + 1
USUAL = np.array([0.08, 0.04, 0.08, 0.15, 0.65])  # the levels of duplicates, until the table says otherwise
ROUNDS = 4
MOST_CELLS = 2_000_000  # of the design that `self_taught` fits on


class Agreement(NamedTuple):
    """Levels of similarity, with a row for each column of the table."""

    observed: np.ndarray
    by_chance: np.ndarray  # of random pairs
    rarity: np.ndarray
    independent: float  # from 0 to 1: how far the table is one of several short cells, as their model assumes


def levels(similarity: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(similarity), MISSING, np.digitize(similarity, BORDERS)).astype(np.int8)


def _fellegi_sunter(size: int, agreement: Agreement, chance: np.ndarray) -> np.ndarray:
    """Their log odds. Expectation maximisation is held to the first round's `chance`, so that it cannot drift."""

    def shares(found: np.ndarray, weights: np.ndarray | None, prior: np.ndarray) -> np.ndarray:
        counts = np.bincount(found, weights, MISSING + 1)[:MISSING] + prior
        return counts / counts.sum()

    strangers = [shares(own, None, np.array([10, 1, 0.3, 0.1, 0.1])) for own in agreement.by_chance]
    belief = chance
    for _ in range(ROUNDS):
        logit = agreement.rarity + math.log((belief.sum() + 1) / (size * (size - 1) / 2 + 10))
        for own, usual in zip(agreement.observed, strangers, strict=True):
            logit = logit + np.append(np.log(shares(own, belief, 5 * USUAL) / usual), 0)[own]
        belief = (chance + sigmoid(logit)) / 2
    return logit


def self_taught(size: int, agreement: Agreement, logit: np.ndarray) -> np.ndarray:
    """The logits, mixed with those of a regression on the columns' levels that learns from its own sharpened answers.

    It is fitted on the shortlist, and not on random pairs, so it sees which columns tell near misses from duplicates.
    Its share falls where cells are long texts, whose levels say too little, and where there are few duplicates.
    """
    duplicates = np.count_nonzero(logit > 0)
    trust = 0.9 * np.clip((agreement.independent - 0.35) / 0.25, 0, 1) * duplicates / (duplicates + 20)
    if not trust:
        return logit
    width, rarity = MISSING + 1, agreement.rarity / 5
    sample = np.random.default_rng(0).permutation(len(logit))[: MOST_CELLS // (width * len(agreement.observed))]
    rows = np.column_stack([*(own[sample, None] == np.arange(width) for own in agreement.observed), rarity[sample]])
    mixed = logit + 0.3 * np.clip(_fellegi_sunter(size, agreement, sigmoid(logit)), -10, 10)
    weights = None
    for _ in range(ROUNDS):
        weights = adjust(rows, np.zeros(len(rows)), sigmoid(3 * mixed[sample]), np.ones(len(rows)), 1.5, weights)
        by_level = zip(weights[:-2].reshape(-1, width), agreement.observed, strict=True)
        taught = sum((own[level] for own, level in by_level), weights[-2] * rarity + weights[-1])
        mixed = logit + trust * (taught - logit)
    return mixed


def context(problem: Records, evidence: Evidence, logit: np.ndarray) -> list[np.ndarray]:
    """For the classifier's second round: the odds by Fellegi and Sunter, and the likely partners that a pair shares."""
    size, pairs, agreement = problem.size, evidence.pairs, evidence.extra
    chance = sigmoid(logit)
    odds, likely = _fellegi_sunter(size, agreement, chance), chance > 0.05
    links = sparse.csr_array((chance[likely], tuple(pairs[likely].T)), (size, size))
    links = links + links.T
    common, degrees = text.dots(links, links, pairs), links.sum(axis=1)[pairs] - (chance * likely)[:, None]
    columns = [
        *(each * trust for each in (np.clip(odds, -12, 12) / 6, sigmoid(odds)) for trust in (1, agreement.independent)),
        np.clip(logit, -8, 8) / 4 * agreement.independent,
        *(common / (degrees.min(axis=1) + 0.5), common / (degrees.max(axis=1) + 0.5)),
        *(np.log1p(np.maximum(degrees.min(axis=1) - common, 0)), np.log1p(np.maximum(degrees.max(axis=1) - common, 0))),
    ]
    return [column.astype(np.float32) for column in columns]
