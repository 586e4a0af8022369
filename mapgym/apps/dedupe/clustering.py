"""From a table's items to their clusters: scoring the pairs, holding back the doubtful ones, and merging."""

from typing import NamedTuple

import numpy as np

from mapgym.agent import Agent
from mapgym.apps import files
from mapgym.apps.dedupe.caution.conflicts import Conflicts
from mapgym.apps.dedupe.caution.likely import LikelyPairs
from mapgym.apps.dedupe.caution.separating import separated
from mapgym.apps.dedupe.caution.wording import unsupported
from mapgym.apps.dedupe.differences import cells
from mapgym.apps.dedupe.differences.rows import RowComparison
from mapgym.apps.dedupe.featurizers import TypedColumnsFeaturizer
from mapgym.apps.dedupe.joining import joined
from mapgym.apps.dedupe.known import Known
from mapgym.apps.dedupe.one_to_one import anchored
from mapgym.apps.dedupe.records import Records
from mapgym.apps.matching import feedback
from mapgym.apps.matching.search import search
from mapgym.learning.logistic import sigmoid
from mapgym.tasks.pairwise import PairFeaturizer

# What is left of the probability of a pair that is held back. A review asks about the likelier kind first.
UNSUPPORTED, IN_CONFLICT = 0.45, 0.35
SAME_ID = 6.0  # the logit of two rows with the same identifier


class ClusteredItems(NamedTuple):
    cluster: np.ndarray  # by item
    pairs: np.ndarray  # the items that were compared
    logit: np.ndarray  # by pair
    undecided: np.ndarray  # by pair: whether the user has left it open
    sole_conflicts: dict[str, int]  # by column: the closest pairs that only its number, date or category keeps apart


def clustered(
    problem: Records, known: Known, same_id: np.ndarray, repeats: int, agent: Agent, featurizer: PairFeaturizer
) -> ClusteredItems:
    """The agent is left with the featurizer that has learned from what is known, ready to be saved.

    `same_id` has pairs of items. `repeats` counts the rows that are no items, since they equal one.
    """
    scored = featurizer.scored(problem)
    pairs = scored.evidence.pairs
    together, apart = known.decided(pairs)
    if (together | apart).any():
        featurizer = feedback.learn(featurizer, scored, together, apart, sides=1, volunteered=known.labelled(pairs))
        scored = featurizer.rescored(scored)
    scored = scored._replace(rows=np.empty(0))  # they take much of the memory, and only learning reads them
    files.use_featurizer(agent, featurizer)

    comparison = RowComparison(problem)
    logit, is_anchor = scored.logit, np.zeros(len(pairs), bool)
    if problem.sides is not None:
        logit, is_anchor = anchored(np.asarray(problem.sides), scored, comparison)
    has_same_id = feedback.among(pairs, same_id.tolist())
    logit = feedback.settled(np.where(has_same_id, np.maximum(logit, SAME_ID), logit), together, apart)

    chosen = np.flatnonzero(((logit > 0) & ~has_same_id) | apart)
    likely = LikelyPairs(
        size=problem.size,
        repeats=repeats,
        is_quantity=comparison.is_quantity,
        is_category=comparison.is_category,
        pairs=pairs[chosen],
        logit=logit[chosen],
        flags=comparison.flags(pairs[chosen]),
        together=together[chosen],
        apart=apart[chosen],
        is_anchor=is_anchor[chosen],
    )
    conflicts = Conflicts(likely)
    found = conflicts.found(likely.pairs, likely.flags) & ~likely.together[:, None]
    logit[chosen] = _held_back(likely, found.any(axis=1))

    cluster = search(agent, featurizer.instance(problem, scored.evidence, logit))
    if isinstance(featurizer, TypedColumnsFeaturizer) and problem.sides is None:
        cluster = joined(cluster, pairs, sigmoid(logit))
    is_inside = cluster[pairs[:, 0]] == cluster[pairs[:, 1]]
    is_link, unlikely = is_inside & (logit > 0), pairs[is_inside & (logit <= 0)]
    in_conflict = conflicts.found(unlikely, comparison.flags(unlikely)).any(axis=1)
    cluster = separated(cluster, pairs[is_link], logit[is_link], unlikely[in_conflict])

    linked = np.flatnonzero((cluster[pairs[:, 0]] == cluster[pairs[:, 1]]) & ~apart)
    cluster = known.clusters(pairs[linked[np.argsort(-logit[linked], kind="stable")]])
    sole_conflicts = dict(zip(comparison.names, _sole_conflicts(likely, found), strict=True))
    return ClusteredItems(cluster, pairs, logit, ~together & ~apart, sole_conflicts)


def _held_back(likely: LikelyPairs, in_conflict: np.ndarray) -> np.ndarray:
    """The logits, with those of the doubtful pairs below zero."""
    is_held = (in_conflict | unsupported(likely, in_conflict)) & ~likely.apart
    chance = sigmoid(likely.logit) * np.where(in_conflict, IN_CONFLICT, UNSUPPORTED)
    return np.where(is_held, np.log(chance / (1 - chance)), likely.logit)


def _sole_conflicts(likely: LikelyPairs, found: np.ndarray) -> list[int]:
    is_whole_cell = (likely.flags & likely.changeable > 0) & (likely.flags & cells.AGREES == 0)
    return (found & is_whole_cell)[likely.is_closest & (found.sum(axis=1) == 1)].sum(axis=0).tolist()
