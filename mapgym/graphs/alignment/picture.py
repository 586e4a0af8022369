"""Links spreading from the given ones: a rosette for each given link, of the sources that are nearest to it."""

import functools
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from mapgym.graphs import rosettes
from mapgym.graphs.alignment.data import AlignmentData
from mapgym.graphs.alignment.graph import NOBODY, partners_in
from mapgym.graphs.canvas import FAINT, GREY, INK, MISSED, RIGHT, WRONG, Box, Canvas, Legend, ShownState
from mapgym.progress import counted


class Spread(NamedTuple):
    """Where the sources are drawn."""

    places: np.ndarray  # by source: x and y
    unit: float
    names: list[tuple[str, float, float, float]]  # under the rosettes that have room: text, x, y and width


def _nearest_given(instance: AlignmentData) -> list[np.ndarray]:
    """For each given link, its source and then those nearest to it, by hops. Sources with no path are a last group."""
    graph, sources = instance.graph, instance.sources
    edges = graph.first[sources]
    adjacency = csr_matrix((np.ones(edges), graph.neighbour[:edges], graph.first[: sources + 1]), (sources, sources))
    hops, _, centre = dijkstra(adjacency, indices=instance.given[:, 0], min_only=True, return_predecessors=True)
    order = np.lexsort((-graph.log_degree[:sources], hops, centre))
    return sorted(np.split(order, np.flatnonzero(np.diff(centre[order])) + 1), key=len, reverse=True)


@functools.lru_cache(maxsize=2)
def _spread(instance: AlignmentData, box: Box) -> Spread:
    groups = _nearest_given(instance)
    centres, unit = rosettes.packed([len(members) for members in groups], box)
    places = np.empty((instance.sources, 2))
    names = []
    for members, (x, y) in zip(groups, centres, strict=True):
        places[members] = rosettes.dots(len(members), x, y, unit)
        radius = rosettes.radius(len(members)) * unit
        if (width := 2 * radius + 0.4 * unit) >= rosettes.NAMED:
            partner = instance.graph.given[members[0]]
            text = "no path" if partner == NOBODY else f"{instance.items[members[0]]} = {instance.items[partner]}"
            names.append((text, x, y + radius + 9, width - 6))
    return Spread(places, unit, names)


def paint(canvas: Canvas, box: Box, shown: ShownState) -> Legend:
    instance = shown.instance
    spread = _spread(instance, box)
    groups = shown.assignment[: instance.sources]
    is_linked = groups >= instance.sources
    legend: dict[str, str | None] = {counted(int(is_linked.sum()), "link"): None, "given": INK}
    if shown.gold is None:
        colours = np.where(is_linked, RIGHT, FAINT)
        legend |= {"linked": RIGHT, "not linked": FAINT}
    else:
        gold = partners_in(shown.gold.links, instance.size)
        own = gold[: instance.sources]
        is_wrong = is_linked & ((own != NOBODY) | (gold[groups] != NOBODY))
        colours = np.select([own == groups, is_wrong, own != NOBODY], [RIGHT, WRONG, MISSED], FAINT)
        legend |= {"right": RIGHT, "wrong": WRONG, "missed": MISSED, "no gold": FAINT}
    for (x, y), colour in zip(spread.places.tolist(), colours.tolist(), strict=True):
        canvas.dot(x, y, 0.4 * spread.unit, colour)
    for x, y in spread.places[instance.given[:, 0]].tolist():
        canvas.dot(x, y, 0.55 * spread.unit, INK)
    for text, x, y, width in spread.names:
        canvas.text(x, y, text, 11, GREY, width=width, align=0.5)
    return legend
