"""An order of two graphs' entities and relations that follows from the structure, so that names decide only ties.

A search depends on the numbering, as it does on a seed. With this order, renaming a user's entities changes nothing but
the guesses between those that look the same. It is colour refinement (Weisfeiler and Leman, 1968).
"""

import numpy as np

from mapgym.graphs.alignment.numbering import NumberedGraph, distinct

ROUNDS = 5
_ODD = np.uint64(0x9E3779B97F4A7C15)


def in_structural_order(
    graphs: tuple[NumberedGraph, NumberedGraph], given: np.ndarray
) -> tuple[NumberedGraph, NumberedGraph]:
    """`given` has rows of a source's and a target's number. Entities that look the same keep their order."""
    triples = [distinct(graph.triples) for graph in graphs]
    entities = [np.zeros(len(graph.names), np.uint64) for graph in graphs]
    relations = [np.zeros(graph.triples[:, 1].max() + 1, np.uint64) for graph in graphs]
    for _ in range(ROUNDS):
        of_links = _mixed(entities[0][given[:, 0]], entities[1][given[:, 1]])
        for side in range(2):
            entities[side][given[:, side]] = of_links
            _refine(triples[side], entities[side], relations[side])
    source, target = map(_reordered, graphs, entities, relations)
    return source, target


def _mixed(first: np.ndarray, second: np.ndarray | np.uint64) -> np.ndarray:
    """A hash of two colours."""
    bits = (first + _ODD) * _ODD + second
    bits = (bits ^ (bits >> np.uint64(31))) * _ODD
    return bits ^ (bits >> np.uint64(29))


def _refine(triples: np.ndarray, entities: np.ndarray, relations: np.ndarray) -> None:
    """Add to each colour those of the triples that it is in, by its place there."""
    head, relation, tail = triples.T
    colours = _mixed(_mixed(entities[head], relations[relation]), entities[tail])
    np.add.at(entities, head, colours)
    np.add.at(entities, tail, _mixed(colours, _ODD))
    np.add.at(relations, relation, colours)


def _reordered(graph: NumberedGraph, entities: np.ndarray, relations: np.ndarray) -> NumberedGraph:
    order = np.argsort(entities, kind="stable")
    places, relation_places = np.argsort(order), np.argsort(np.argsort(relations, kind="stable"))
    head, relation, tail = graph.triples.T
    triples = np.column_stack([places[head], relation_places[relation], places[tail]])
    return NumberedGraph(triples, [graph.names[old] for old in order.tolist()])
