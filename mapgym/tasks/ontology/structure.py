"""What the two trees say about a link, given the scores or the presence of other links.

Here a pair is a source's index among the source items and a target's among the target items.
"""

from typing import NamedTuple

import numpy as np

from mapgym.graphs.arrays import group_pairs
from mapgym.graphs.clustering import PairFeature
from mapgym.learning.logistic import sigmoid
from mapgym.learning.neighbours import find_pairs, group_max, group_sum, joint_key
from mapgym.tasks.ontology.taxonomy import Taxonomy, TaxonomyPair

LARGEST_FAMILY = 32  # the children of a parent with more do not count as siblings, which keeps the graph sparse
COUNT_BINS = (0.5, 1.5)  # none, one, several


class Similar(NamedTuple):
    """Pairs of sources with like names."""

    pairs: np.ndarray
    cosine: np.ndarray


def depths(taxonomy: Taxonomy) -> np.ndarray:
    return np.array([len(taxonomy.ancestors[item]) for item in taxonomy.items], np.int64)


def families(taxonomy: Taxonomy, level: int) -> np.ndarray:
    """For each item, a number that it shares with those under the same parent (level 0), grandparent (1), and so on."""
    chains = ((item, taxonomy.ancestors[item]) for item in taxonomy.items)
    alone = len(taxonomy.concepts)
    return np.array([chain[min(level, len(chain) - 1)] if chain else alone + item for item, chain in chains], np.int64)


def parent_items(taxonomy: Taxonomy) -> np.ndarray:
    """For each item, its parent's index among the items, or -1."""
    place: dict[int | None, int] = {concept: item for item, concept in enumerate(taxonomy.items)}
    return np.array([place.get(taxonomy.concepts[item].parent, -1) for item in taxonomy.items], np.int64)


def _family_sizes(family: np.ndarray) -> np.ndarray:
    return np.bincount(family)[family]


def _parent_rows(problem: TaxonomyPair, pairs: np.ndarray) -> np.ndarray:
    """For each pair, the row of the pair of its parents, or -1."""
    return find_pairs(pairs, parent_items(problem.source)[pairs[:, 0]], parent_items(problem.target)[pairs[:, 1]])


def _similar_rows(pairs: np.ndarray, similar: Similar) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows (a, b) that have one target and sources with like names, and b's share of the weight in a's vote."""
    weight = similar.cosine**2
    weight = weight / (group_sum(weight, similar.pairs[:, 0]) + 0.5)
    row, entry = group_pairs(pairs[:, 0], similar.pairs[:, 0])
    other = find_pairs(pairs, similar.pairs[entry, 1], pairs[row, 1])
    return row[other >= 0], other[other >= 0], weight[entry][other >= 0]


def context(problem: TaxonomyPair, pairs: np.ndarray, similar: Similar, logit: np.ndarray) -> dict[str, np.ndarray]:
    """How a pair's first score compares with its rivals', and where its source's relatives are likely to go."""
    i, j = pairs.T
    odds = np.exp(logit - group_max(i, logit))
    share = odds / group_sum(odds, i)
    others = group_sum(share, j) - share
    columns = {
        "share": share,
        "share.log": np.log(share + 1e-4),
        "behind_target_best": logit - group_max(j, logit),
        "target_wanted": np.minimum(others, 1),
        "target_wanted.log": np.log1p(others),
    }

    regions = {"target": j, "family": families(problem.target, 0)[j], "branch": families(problem.target, 1)[j]}
    for level, relatives in enumerate(("siblings", "cousins", "second_cousins")):
        family = families(problem.source, level)
        voters = _family_sizes(family)[i] - 0.5
        for name, region in regions.items():
            votes = group_sum(share, family[i], region) - group_sum(share, i, region)
            columns[f"votes.{relatives}.{name}"] = votes / voters
    row, other, weight = _similar_rows(pairs, similar)
    votes = np.bincount(row, weight * share[other], len(pairs))
    columns["votes.namesakes.target"] = votes
    columns["votes.namesakes.family"] = group_sum(votes, i, regions["family"])

    parent, probability = _parent_rows(problem, pairs), sigmoid(logit)
    columns["parents_alike"] = np.where(parent >= 0, probability[parent], 0)
    columns["children_alike"] = np.log1p(np.bincount(parent[parent >= 0], probability[parent >= 0], len(pairs)))
    return columns


def link_features(problem: TaxonomyPair, pairs: np.ndarray, similar: Similar) -> list[PairFeature]:
    """The extractors that depend on which other pairs are links."""
    i, j = pairs.T
    parent = _parent_rows(problem, pairs)
    lineage = np.column_stack([np.flatnonzero(parent >= 0), parent[parent >= 0]])
    parents = [parent_items(problem.source), parent_items(problem.target)]
    has_parent = np.concatenate(parents) >= 0
    has_child = np.concatenate([np.isin(np.arange(len(side)), side) for side in parents])

    source_family, target_family = families(problem.source, 0), families(problem.target, 0)
    sizes = [_family_sizes(source_family), _family_sizes(target_family)]
    rows = np.flatnonzero((sizes[0][i] <= LARGEST_FAMILY) & (sizes[1][j] <= LARGEST_FAMILY))
    key = joint_key(source_family[i[rows]], target_family[j[rows]])
    related = rows[np.column_stack(group_pairs(key, key))]
    related = related[i[related[:, 0]] != i[related[:, 1]]]
    together = j[related[:, 0]] == j[related[:, 1]]
    share = 1 / (sizes[0][i[related[:, 0]]] - 1)
    has_sibling = (np.concatenate(sizes) > 1) & (np.concatenate(sizes) <= LARGEST_FAMILY)
    row, other, weight = _similar_rows(pairs, similar)

    ones, apart = np.ones(len(lineage)), related[~together]
    return [
        PairFeature("parents_mapped", ones, "boolean", applies=has_parent, supports=lineage),
        PairFeature("children_mapped", ones, applies=has_child, bins=COUNT_BINS, supports=lineage[:, ::-1]),
        PairFeature("siblings_mapped", np.ones(len(apart)), applies=has_sibling, bins=COUNT_BINS, supports=apart),
        PairFeature("siblings_nearby", share[~together], "sum", supports=apart),
        PairFeature("siblings_together", share[together], "sum", supports=related[together]),
        PairFeature("similar_together", weight, "sum", supports=np.column_stack([row, other])),
    ]
