"""Answers that are built without an episode."""

import numpy as np

from mapgym.graphs.alignment.candidates import candidate_links
from mapgym.graphs.alignment.columns import EVIDENCE, MUTUAL_BEST
from mapgym.graphs.alignment.data import AlignmentData
from mapgym.graphs.alignment.graph import NOBODY
from mapgym.graphs.interface import Assignment

GREEDY_LEAST = 0.25  # the evidence that a link needs, while any has as much
GREEDY_GROWTH = 0.1  # the evidence is worked out again once the links have grown by this share
GREEDY_ROUNDS = 60


def random_start(data: AlignmentData, rng: np.random.Generator) -> Assignment:
    """Half of the entities that could have a link get one at random."""
    free = np.setdiff1d(np.arange(data.size), data.given)
    sources, targets = rng.permutation(free[free < data.sources]), rng.permutation(free[free >= data.sources])
    count = min(len(sources), len(targets)) // 2
    return data.with_links(np.column_stack([sources[:count], targets[:count]]))


def repair(data: AlignmentData, assignment: Assignment) -> Assignment:
    """The given links return, and a target with several sources keeps the first."""
    links = data.links(assignment)
    links = links[data.is_open(links)]
    return data.with_links(links[np.unique(links[:, 1], return_index=True)[1]])


def best_match(data: AlignmentData) -> Assignment:
    """Each source's best candidate, on the evidence of the given links alone."""
    links, _ = candidate_links(data.graph, data.graph.given)
    return data.with_links(links[np.unique(links[:, 0], return_index=True)[1]])


def greedy(data: AlignmentData, start: Assignment) -> Assignment:
    """Link free entities in order of evidence. No link is ever undone."""
    assignment = start.copy()
    for _ in range(GREEDY_ROUNDS):
        partner = data.partners(assignment)
        links, columns = candidate_links(data.graph, partner)
        evidence = columns[:, EVIDENCE]
        is_free = (partner[links] == NOBODY).all(axis=1)
        usable = np.flatnonzero(is_free & (evidence >= GREEDY_LEAST))
        if not len(usable):  # as at first in a small graph, where no relations are yet seen to correspond
            usable = np.flatnonzero(is_free & (columns[:, MUTUAL_BEST] > 0))
        if not len(usable):
            break
        room = GREEDY_GROWTH * np.count_nonzero(partner[: data.sources] != NOBODY)
        for source, target in links[usable[np.argsort(-evidence[usable], kind="stable")]].tolist():
            if room > 0 and partner[source] == partner[target] == NOBODY:
                assignment[source] = partner[source] = target
                partner[target] = source
                room -= 1
    return assignment


def best_assignment(data: AlignmentData, links: np.ndarray, gains: np.ndarray) -> Assignment:
    """Exactly: the one-to-one subset of these links with the highest sum of gains."""
    links, gains = links[gains > 0], gains[gains > 0]
    is_contested = (np.bincount(links.ravel())[links] > 1).any(axis=1)
    return data.with_links(np.concatenate([links[~is_contested], _matched(links[is_contested], gains[is_contested])]))


def _matched(links: np.ndarray, gains: np.ndarray) -> np.ndarray:
    from scipy.sparse import csr_matrix  # slow to import
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    sources, rows = np.unique(links[:, 0], return_inverse=True)
    targets, columns = np.unique(links[:, 1], return_inverse=True)
    # The solver matches every row, so each has a further column of its own, for no gain. It reads 0 as no edge.
    own = np.arange(len(sources))
    places = np.concatenate([rows, own]), np.concatenate([columns, len(targets) + own])
    weights = 1 + np.concatenate([gains, np.zeros(len(sources))])
    table = csr_matrix((weights, places), shape=(len(sources), len(targets) + len(sources)))
    rows, columns = min_weight_full_bipartite_matching(table, maximize=True)
    is_link = columns < len(targets)
    return np.column_stack([sources[rows[is_link]], targets[columns[is_link]]])
