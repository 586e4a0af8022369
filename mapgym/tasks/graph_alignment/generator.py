"""Pairs of knowledge graphs: two noisy samples of one made-up graph, each with relations of its own.

The constants were set so that the degrees, fan-outs, triangles, shared edges and ambiguous entities are about as in the
training pieces of DBP15K.
"""

import functools
from typing import NamedTuple

import numpy as np

from mapgym.errors import check_integer, check_number
from mapgym.graphs.alignment.numbering import NumberedGraph
from mapgym.tasks.graph_alignment.examples import LinkedGraphs, checked_share, example_of
from mapgym.tasks.search_track import seeded_stream
from mapgym.tasks.task import SPLITS, Dataset, Example, lazy_split

PAIRS = {"train": 64, "dev": 32, "test": 64}
SMALLEST, LARGEST = 10, 100_000  # entities a side
SPLIT_ENTITIES = 64_000  # a split of larger pairs has fewer of them, down to two
TYPES = 6
COMMUNITY = 40
FAMILY = 10  # entities, on average
RELATIONS = 40
AT_HOME = 0.85  # the chance that a triple stays inside its head's community
LOCAL = 0.75  # the share of the relations of which that holds. The others lead to the whole graph's hubs
LEANING = 0.1  # the lower, the more a relation belongs to a few families
INHERITED = 0.5  # the share of the triples whose head takes one over from its tail
DIRECT_TRIPLES = (5.5, 8.5)  # for each entity, the least and the most
SIBLING_TRIPLES = 2.2


def load(split: str, known: float, size: int, noise: float) -> Dataset:
    settings = checked_share(known), check_integer("size", size, SMALLEST, LARGEST), check_number("noise", noise, 0, 1)
    count = min(max(SPLIT_ENTITIES // size, 2), PAIRS[split])
    return lazy_split(count, functools.partial(_example, split, *settings), f"graph pairs/{split}/{settings}")


@functools.lru_cache(maxsize=max(PAIRS.values()))
def _example(split: str, known: float, size: int, noise: float, index: int) -> Example:
    return generate(1000 * SPLITS.index(split) + index, known=known, size=size, noise=noise)


def generate(seed: int, *, known: float = 0.05, size: int = 1000, noise: float = 0.5) -> Example:
    """At a `noise` of 0 the two graphs differ only in their names. At 0.5 each has about half of the triples."""
    stream = seeded_stream("graph pairs", seed)
    missing = noise * stream.uniform(0.05, 0.35)  # the share of the entities that a graph lacks
    count = round(size / (1 - missing))
    world = _world(stream, count)
    source, target = (_sample(stream, world, count, noise, side) for side in "ab")
    obscurity = _shares(1 / (1 + np.bincount(world[:, [0, 2]].ravel(), minlength=count)) ** 2)
    keeps = np.ones((2, count), bool)
    for kept in keeps:
        kept[stream.choice(count, count - size, replace=False, p=obscurity)] = False
    everyone = np.arange(count)
    graphs = LinkedGraphs(source, target, np.column_stack([everyone, everyone])).within(*keeps)
    return example_of(graphs, known, stream, f"graphs-{seed}")


class _Entities(NamedTuple):
    """Each field is by entity. The members of a family, such as the towns of a county, share a type and a community."""

    family: np.ndarray  # sorted
    type: np.ndarray
    community: np.ndarray
    popularity: np.ndarray  # as a tail
    activity: np.ndarray  # as a head


def _world(stream: np.random.RandomState, count: int) -> np.ndarray:
    """Its triples."""
    families = max(count // FAMILY, 1)
    family = np.sort(stream.choice(families, count, p=_shares(stream.exponential(size=families))))
    entities = _Entities(
        family=family,
        type=stream.choice(TYPES, families, p=stream.dirichlet(np.full(TYPES, 3.0)))[family],
        community=stream.randint(max(count // COMMUNITY, 1), size=families, dtype=np.int64)[family],
        popularity=np.minimum(1 + stream.pareto(1.1, count), count),
        activity=stream.gamma(3.0, 1 / 3, count),
    )
    amounts = stream.dirichlet(np.ones(RELATIONS)) * stream.uniform(*DIRECT_TRIPLES) * count
    direct = np.concatenate([_relation(stream, entities, *each) for each in enumerate(amounts.astype(int) + 1)])
    return np.concatenate([direct, _inherited(stream, direct), _among_siblings(stream, entities)])


def _relation(stream: np.random.RandomState, entities: _Entities, relation: int, amount: int) -> np.ndarray:
    """It leads from one type to another, mostly to popular entities of the head's community."""
    head_type, tail_type = stream.choice(entities.type, 2)
    heads = np.flatnonzero(entities.type == head_type)
    leaning = stream.gamma(LEANING, size=len(entities.family))[entities.family[heads]]
    heads = stream.choice(heads, amount, p=_shares(entities.activity[heads] * leaning))
    tails = np.flatnonzero(entities.type == tail_type)
    tails = tails[np.argsort(entities.community[tails], kind="stable")]
    weights = entities.popularity[tails] ** stream.uniform(0, 2)  # some relations have hubs, and others have none
    near = _draw_in(stream, entities.community[heads], entities.community[tails], weights)
    anywhere = stream.choice(len(tails), amount, p=_shares(weights))
    at_home = AT_HOME if stream.random_sample() < LOCAL else 0
    tails = tails[np.where(stream.random_sample(amount) < at_home, near, anywhere)]

    _, first, family = np.unique(entities.family[heads], return_index=True, return_inverse=True)
    is_copied = stream.random_sample(amount) < stream.random_sample()  # from the first of the family
    return np.column_stack([heads, np.full(amount, relation), np.where(is_copied, tails[first[family]], tails)])


def _inherited(stream: np.random.RandomState, triples: np.ndarray) -> np.ndarray:
    """Heads that take a triple over from their tail, as a town takes its county's country."""
    triples = triples[np.argsort(triples[:, 0], kind="stable")]
    heirs = triples[(stream.random_sample(len(triples)) < INHERITED) & np.isin(triples[:, 2], triples[:, 0])]
    taken = triples[_draw_in(stream, heirs[:, 2], triples[:, 0], np.ones(len(triples)))]
    return np.column_stack([heirs[:, 0], taken[:, 1:]])


def _among_siblings(stream: np.random.RandomState, entities: _Entities) -> np.ndarray:
    """Each type has a relation inside its families."""
    count = len(entities.family)
    heads = stream.choice(count, round(SIBLING_TRIPLES * count), p=_shares(entities.activity))
    tails = _draw_in(stream, entities.family[heads], entities.family, entities.activity)
    return np.column_stack([heads, RELATIONS + entities.type[heads], tails])


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum()


def _draw_in(stream: np.random.RandomState, homes: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each home, the index of a member of that group, by weight. `groups` is sorted. An empty one is skipped."""
    totals = np.concatenate([[0], np.cumsum(weights)])
    low, high = totals[np.searchsorted(groups, homes)], totals[np.searchsorted(groups, homes, "right")]
    drawn = low + stream.random_sample(len(homes)) * (high - low)
    return np.minimum(np.searchsorted(totals, drawn, "right") - 1, len(groups) - 1)


def _sample(stream: np.random.RandomState, world: np.ndarray, count: int, noise: float, side: str) -> NumberedGraph:
    """It covers some relations and some entities better than others, splits each relation in two, and turns some."""
    head, relation, tail = world.T
    relations = RELATIONS + TYPES
    neglect = stream.uniform(0.5, 1.5, relations)[relation] * stream.uniform(0.5, 1.5, count)[head]
    is_kept = stream.random_sample(len(world)) >= noise * neglect
    is_second = stream.random_sample(len(world)) < noise * stream.random_sample(relations)[relation]
    is_turned = (stream.random_sample(relations) < 0.2)[relation]
    triples = np.column_stack(
        [np.where(is_turned, tail, head), 2 * relation + is_second, np.where(is_turned, head, tail)]
    )
    return NumberedGraph(triples[is_kept], [f"{side}{number}" for number in stream.permutation(count).tolist()])
