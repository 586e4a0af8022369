"""Numbering two graphs' entities and relations so that the numbers say nothing.

Data sets often list partners at the same place in both files. An agent or a tie-break could otherwise use that.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np


class NumberedGraph(NamedTuple):
    triples: np.ndarray  # rows of a head, a relation and a tail
    names: Sequence[Any]  # of the entities


class ShuffledPair(NamedTuple):
    triples: tuple[np.ndarray, np.ndarray]
    names: tuple[Sequence[Any], Sequence[Any]]
    places: tuple[np.ndarray, np.ndarray]  # for each graph, by an entity's old number: its index among the items

    def links(self, old_links: np.ndarray) -> np.ndarray:
        """From rows of a source's and a target's old number."""
        return np.column_stack([self.places[0][old_links[:, 0]], self.places[1][old_links[:, 1]]])


def shuffled(source: NumberedGraph, target: NumberedGraph, stream: np.random.RandomState) -> ShuffledPair:
    source, source_places = _shuffled(source, stream)
    target, target_places = _shuffled(target, stream)
    places = (source_places, target_places + len(source.names))
    return ShuffledPair((source.triples, target.triples), (source.names, target.names), places)


def _shuffled(graph: NumberedGraph, stream: np.random.RandomState) -> tuple[NumberedGraph, np.ndarray]:
    """The triples come sorted by their new numbers, each once."""
    places = stream.permutation(len(graph.names)).astype(np.int64)
    head, relation, tail = graph.triples.T
    used, relation = np.unique(relation, return_inverse=True)
    triples = np.column_stack([places[head], stream.permutation(len(used))[relation], places[tail]])
    return NumberedGraph(distinct(triples), [graph.names[old] for old in np.argsort(places).tolist()]), places


def distinct(triples: np.ndarray) -> np.ndarray:
    """As `np.unique(triples, axis=0)`, which is several times slower."""
    triples = triples[np.lexsort(triples.T[::-1])]
    return triples[np.diff(triples, axis=0, prepend=-1).any(axis=1)]
