"""One knowledge graph's triples as typed edges, with what can be worked out before any link is known."""

from typing import NamedTuple

import numpy as np

RARE = 0  # the kind of every edge whose own kind is too rare to estimate anything for
FEWEST_EDGES = 3  # of a kind
MOST_KINDS = 1000
MOST_TELLING = 200  # of one entity's edges
PROFILE = 6  # the most kinds that describe an entity


class Edges(NamedTuple):
    """An edge for each entity and neighbour, sorted by both. So every pair of neighbours has two.

    An edge's *kind* is the set of relations between its ends, with their directions. Its *fan-out* is the number of
    edges of that kind that leave its entity. A country's edge to its capital has 1, and those to its towns have many.
    """

    entity: np.ndarray
    neighbour: np.ndarray
    kind: np.ndarray
    fan_out: np.ndarray
    reverse: np.ndarray  # the index of the edge that leads back
    is_telling: np.ndarray  # see `_telling`
    kinds: int


def edges_of(triples: np.ndarray, entities: int) -> Edges:
    """`triples` has rows of a head, a relation and a tail. Repeats count once, and loops not at all."""
    head, relation, tail = triples[triples[:, 0] != triples[:, 2]].T
    ends = np.concatenate([head * entities + tail, tail * entities + head])
    codes, edge = np.unique(ends, return_inverse=True)
    entity, neighbour = np.divmod(codes, entities)
    kind = _kinds(edge, np.concatenate([2 * relation, 2 * relation + 1]))
    kinds = int(kind.max(initial=RARE)) + 1
    _, group, group_sizes = np.unique(entity * kinds + kind, return_inverse=True, return_counts=True)
    fan_out = group_sizes[group]
    reverse = np.searchsorted(codes, neighbour * entities + entity)
    return Edges(entity, neighbour, kind, fan_out, reverse, _telling(entity, fan_out), kinds)


def _kinds(edge: np.ndarray, relation: np.ndarray) -> np.ndarray:
    """By edge, from each edge's directed relations. A rare set of relations counts as its commonest member."""
    relations = int(relation.max(initial=0)) + 1
    edge, relation = np.divmod(np.unique(edge * relations + relation), relations)
    first = np.flatnonzero(np.diff(edge, prepend=-1))
    # Sums of random numbers tell the sets apart. Those of two sets are equal with a chance of one in 2**64.
    marks = np.random.RandomState(0).randint(2**64, size=relations, dtype=np.uint64)
    set_marks = np.add.reduceat(marks[relation], first)
    commonest = relation[np.lexsort((-np.bincount(relation)[relation], edge))[first]]
    return _numbered(np.where(_numbered(set_marks) == RARE, marks[commonest], set_marks))


def _numbered(marks: np.ndarray) -> np.ndarray:
    """Numbers from 1 for the marks that are common enough, the commonest first; and RARE for the others."""
    _, inverse, counts = np.unique(marks, return_inverse=True, return_counts=True)
    is_common = counts >= FEWEST_EDGES
    if len(counts) > MOST_KINDS:
        is_common &= counts > np.sort(counts)[-MOST_KINDS - 1]
    rank = np.argsort(np.argsort(-counts, kind="stable"))
    return np.where(is_common, 1 + rank, RARE)[inverse]


def _telling(entity: np.ndarray, fan_out: np.ndarray) -> np.ndarray:
    """Whether an edge is among its entity's MOST_TELLING with the least fan-out. Equals are in or out together.

    Only these edges lead to candidates. That bounds the cost of a hub, and keeps the few edges of it that say much.
    """
    keys = entity * (fan_out.max(initial=0) + 1) + fan_out
    no_wider = np.searchsorted(np.sort(keys), keys, "right") - np.searchsorted(entity, entity)
    return no_wider <= MOST_TELLING


def profiles(edges: Edges, entities: int) -> np.ndarray:
    """For each entity, the PROFILE commonest kinds that it has. RARE fills the rest of its row."""
    entity, kind = np.divmod(np.unique(edges.entity * edges.kinds + edges.kind), edges.kinds)
    entity, kind = entity[kind != RARE], kind[kind != RARE]
    order = np.lexsort((-np.bincount(kind)[kind], entity))
    place = np.arange(len(entity)) - np.searchsorted(entity, entity)
    table = np.full((entities, PROFILE), RARE)
    table[entity[place < PROFILE], place[place < PROFILE]] = kind[order][place < PROFILE]
    return table
