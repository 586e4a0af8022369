"""Scoring the links between two tables that have no duplicates of their own.

There a pair of rows that are much more like each other than like any third is nearly always right. Such anchors show
whether the tables overlap at all. If they do, the anchors and their rivals are labelled examples for these two tables.
"""

from typing import NamedTuple

import numpy as np

from mapgym.apps.dedupe.differences import cells
from mapgym.apps.dedupe.differences.rows import RowComparison
from mapgym.apps.matching.one_to_one import gain_of_few_rivals
from mapgym.learning.logistic import sigmoid
from mapgym.learning.neighbours import best_rank, best_rival, is_mutual_best
from mapgym.tasks.pairwise import Scored

ALIKE, AHEAD = 0.6, 0.2  # an anchor's cosine, and its lead over every rival's
UNLIKE = 0.15  # the cosine of a rival that was not compared
FEWEST_ANCHORS, OVERLAP = 5, 0.08  # and their least share of the smaller table. Unrelated real tables reach 0.05.
SIMILAR, CLEAR = 0.4, 0.3  # or their least share of the leading pairs with this cosine, where the overlap is small
CANDIDATES, LEAST_COSINE = 2, 0.25  # a row's likest partners are scored even if the classifier rejects them
SURE = 5.0  # the logit that the classifier should give a typical anchor
# The weights of the lead, the classifier's logit, the columns' log likelihood ratios, and the gain of few rivals
LEAD, CLASSIFIER, COLUMNS, GAIN = 5.0, 0.25, 0.5, 1.5
BIAS, MOST_GAIN = -2.0, 4.0
LEVELS = (
    cells.OTHER_NUMBER,
    cells.NEAR_NUMBER | cells.NEAR_QUANTITY,
    cells.OTHER_WORD,
    cells.EXTRA_NUMBER,
    cells.GIVEN,
)


class Anchored(NamedTuple):
    """Each array has an entry for each pair of the evidence."""

    logit: np.ndarray
    is_anchor: np.ndarray


def anchored(sides: np.ndarray, scored: Scored, comparison: RowComparison) -> Anchored:
    """The logits stay as they are, and there is no anchor, unless the tables are seen to overlap."""
    evidence, logit = scored.evidence, scored.logit
    pairs = np.where(sides[evidence.pairs[:, :1]] == 0, evidence.pairs, evidence.pairs[:, ::-1])
    cosine = evidence.columns["runs"].astype(float)
    lead = cosine - np.maximum(*(best_rival(rows, cosine, UNLIKE) for rows in pairs.T))
    is_anchor = (cosine >= ALIKE) & (lead >= AHEAD)
    anchors = np.count_nonzero(~cells.anywhere(comparison.flags(evidence.pairs[is_anchor]), cells.OTHER_WORD))
    leaders = np.count_nonzero((cosine >= SIMILAR) & (lead > 0))
    sizes = np.bincount(sides, minlength=2)
    if anchors < max(FEWEST_ANCHORS, min(OVERLAP * sizes.min(), CLEAR * leaders)):
        return Anchored(logit, np.zeros(len(pairs), bool))

    # The classifier may not know tables of this kind, and so doubt even the anchors.
    logit = logit + max(SURE - np.median(scored.unadapted[is_anchor]), 0)
    chosen = np.flatnonzero(((best_rank(pairs, cosine) < CANDIDATES) & (cosine > LEAST_COSINE)) | (logit > 0))
    is_rival = np.isin(pairs[chosen], pairs[is_anchor]).any(axis=1) & ~is_anchor[chosen]
    by_columns = _log_ratios(comparison.flags(evidence.pairs[chosen]), is_anchor[chosen], is_rival)
    score = LEAD * lead[chosen] + CLASSIFIER * np.clip(logit[chosen], -6, 6) + COLUMNS * by_columns + BIAS
    logit = np.minimum(logit, -SURE)
    logit[chosen] = score + gain_of_linking(sizes, score[is_mutual_best(pairs[chosen], score)])
    return Anchored(logit, is_anchor)


def _log_ratios(flags: np.ndarray, is_anchor: np.ndarray, is_rival: np.ndarray) -> np.ndarray:
    """By pair: how much more its differences are those of anchors than of rivals. An empty cell says nothing."""
    total = np.zeros(len(flags))
    for column in flags.T if is_rival.any() else ():
        level = np.select([column & kinds > 0 for kinds in LEVELS], range(len(LEVELS)), len(LEVELS))
        counts = [np.bincount(level[chosen], minlength=len(LEVELS) + 1) + 0.5 for chosen in (is_anchor, is_rival)]
        of_anchors, of_rivals = (each / each.sum() for each in counts)
        total += np.append(np.log(of_anchors / of_rivals)[:-1], 0)[level]
    return total


def gain_of_linking(sizes: np.ndarray, leading: np.ndarray) -> float:
    """A link is the likelier the fewer rows are left free. The gain makes more links, which raise it in turn."""
    gain = 0.0
    for _ in range(10):
        gain = min(GAIN * gain_of_few_rivals(sizes, sigmoid(leading + gain).sum()), MOST_GAIN)
    return gain
