"""What both ids share: from two graphs and their gold to an example."""

from typing import NamedTuple

import numpy as np

from mapgym.errors import check_number
from mapgym.graphs.alignment import AlignmentGold, AlignmentInstance
from mapgym.graphs.alignment.numbering import NumberedGraph, shuffled
from mapgym.tasks.task import Example


class LinkedGraphs(NamedTuple):
    source: NumberedGraph
    target: NumberedGraph
    links: np.ndarray  # rows of a source's and a target's number, each in its own graph

    def within(self, keeps_source: np.ndarray, keeps_target: np.ndarray) -> "LinkedGraphs":
        """With only these entities, and the triples and links between them."""
        source, source_numbers = _within(self.source, keeps_source)
        target, target_numbers = _within(self.target, keeps_target)
        links = self.links[keeps_source[self.links[:, 0]] & keeps_target[self.links[:, 1]]]
        return LinkedGraphs(source, target, np.column_stack([source_numbers[links[:, 0]], target_numbers[links[:, 1]]]))


def _within(graph: NumberedGraph, is_kept: np.ndarray) -> tuple[NumberedGraph, np.ndarray]:
    """Also the new number of each entity that is kept."""
    numbers = np.cumsum(is_kept) - 1
    triples = graph.triples[is_kept[graph.triples[:, 0]] & is_kept[graph.triples[:, 2]]]
    triples[:, [0, 2]] = numbers[triples[:, [0, 2]]]
    return NumberedGraph(triples, [graph.names[old] for old in np.flatnonzero(is_kept).tolist()]), numbers


def checked_share(known: float) -> float:
    return check_number("known", known, 0, 1, exclusive=True)


def example_of(
    graphs: LinkedGraphs, known: float, stream: np.random.RandomState, name: str, family: str = ""
) -> Example:
    """A share `known` of the links is given, and at least one. A larger share holds the links of a smaller."""
    pair = shuffled(graphs.source, graphs.target, stream)
    links = pair.links(graphs.links)[stream.permutation(len(graphs.links))]
    given = links[: max(round(known * len(links)), 1)]
    return Example(AlignmentInstance(pair.triples, pair.names, given, name, family), AlignmentGold(links))
