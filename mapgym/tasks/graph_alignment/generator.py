"""Pairs of knowledge graphs: two noisy samples of one made-up graph, each with relations of its own."""

import functools

import numpy as np

from mapgym.errors import check_integer, check_number
from mapgym.graphs.alignment.numbering import NumberedGraph
from mapgym.tasks.graph_alignment.examples import LinkedGraphs, checked_share, example_of, lazy_split
from mapgym.tasks.search_track import seeded_stream
from mapgym.tasks.task import SPLITS, Dataset, Example

PAIRS = {"train": 64, "dev": 32, "test": 64}
SMALLEST, LARGEST = 10, 100_000  # entities a side
SPLIT_ENTITIES = 64_000  # a split of larger pairs has fewer of them, down to two
TYPES = 6
COMMUNITY = 80  # entities
RELATIONS = 40
AT_HOME = 0.8  # the chance that a triple stays inside its head's community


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
    entities_kept = 1 - noise * stream.uniform(0.05, 0.35)
    count = round(size / entities_kept)
    world = _world(stream, count)
    source, target = (_sample(stream, world, count, noise, side) for side in "ab")
    everyone = np.arange(count)
    keeps = [stream.random_sample(count) < entities_kept for _ in range(2)]
    for kept in keeps:
        kept[world[0, [0, 2]]] = True  # so that the smallest pair has a link
    graphs = LinkedGraphs(source, target, np.column_stack([everyone, everyone])).within(*keeps)
    return example_of(graphs, known, stream, f"graphs-{seed}")


def _world(stream: np.random.RandomState, count: int) -> np.ndarray:
    """Triples. A relation leads from one type to another, mostly to popular entities of the same community."""
    type_of = stream.choice(TYPES, count, p=stream.dirichlet(np.full(TYPES, 3.0)))
    communities = max(count // COMMUNITY, 1)
    community = stream.randint(communities, size=count, dtype=np.int64)
    popularity = np.minimum(1 + stream.pareto(1.3, count), count)
    activity = stream.gamma(3.0, 1 / 3, count)
    triples_per_entity = stream.uniform(9, 13)
    shares = stream.dirichlet(np.ones(RELATIONS))

    parts = []
    for relation, share in enumerate(shares):
        head_type, tail_type = type_of[stream.randint(count, size=2)]
        heads = np.flatnonzero(type_of == head_type)
        heads = stream.choice(heads, round(share * triples_per_entity * count) + 1, p=_shares(activity[heads]))
        stays = stream.random_sample(len(heads)) < AT_HOME
        homes = np.where(stays, community[heads], stream.randint(communities, size=len(heads), dtype=np.int64))
        tails = np.flatnonzero(type_of == tail_type)
        tails = tails[np.argsort(community[tails], kind="stable")]
        weights = popularity[tails] ** stream.uniform(0, 2)  # some relations have hubs, and others have none
        tails = tails[_draw_in(stream, homes, community[tails], weights)]
        parts.append(np.column_stack([heads, np.full(len(heads), relation), tails]))
    return np.concatenate(parts)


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
    neglect = stream.uniform(0.5, 1.5, RELATIONS)[relation] * stream.uniform(0.5, 1.5, count)[head]
    is_kept = stream.random_sample(len(world)) >= noise * neglect
    is_second = stream.random_sample(len(world)) < noise * stream.random_sample(RELATIONS)[relation]
    is_turned = (stream.random_sample(RELATIONS) < 0.2)[relation]
    triples = np.column_stack(
        [np.where(is_turned, tail, head), 2 * relation + is_second, np.where(is_turned, head, tail)]
    )
    return NumberedGraph(triples[is_kept], [f"{side}{number}" for number in stream.permutation(count).tolist()])
