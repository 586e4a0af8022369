"""Both graphs as the kernels read them. Sources are numbered first, and then targets."""

import numpy as np

from mapgym.compiled.jit import inlined
from mapgym.compiled.records import Bytes, Fixed, Floats, Ints, IntTable, LaneTable, Record
from mapgym.graphs.alignment.edges import edges_of, profiles

NOBODY = -1  # as a partner
NO_EDGE = -1
# The columns of an edge
CELL = 0
WEIGHT = 1  # high if the fan-outs at both ends are low. It is negated if the edge that leads back is not telling
NARROWNESS = 2  # one over the root of the fan-out of the edge that leads back
KIND = 3  # numbered through both graphs
NEIGHBOUR, BACK_CELL = range(2)
MARKS = 256  # bits for each entity, in `TwoGraphs.marks`


class TwoGraphs(Record):
    """It never changes, so all the searches of an instance share it.

    Tables over a source's kind and a target's kind are flat. An edge's `cell` is its share of the index, so that the
    cells of a source's edge and a target's edge add up to the place of their pair of kinds.
    """

    sources: Fixed
    size: Fixed
    source_kinds: Fixed
    target_kinds: Fixed
    # By entity
    given: Ints  # its given partner, or NOBODY
    first: Ints  # its edges run from here to the next entity's
    first_telling: Ints  # the same, in the list of telling edges
    log_degree: Floats
    root_degree: Floats
    profile: IntTable  # cells
    profile_length: Ints
    marks: Bytes  # each neighbour sets the bit at its number modulo MARKS, so a clear bit spares a search
    # By edge
    neighbour: Ints
    edge: LaneTable  # the columns above. One row of them is one read from memory
    # By telling edge
    telling: IntTable  # its NEIGHBOUR, and the BACK_CELL of the edge that leads back
    telling_weight: Floats


def two_graphs(triples: tuple[np.ndarray, np.ndarray], sizes: tuple[int, int], given: np.ndarray) -> TwoGraphs:
    source, target = map(edges_of, triples, sizes)
    size = sum(sizes)

    def both(field: str, target_offset: int = 0) -> np.ndarray:
        return np.concatenate([getattr(source, field), getattr(target, field) + target_offset])

    entity, neighbour = both("entity", sizes[0]), both("neighbour", sizes[0])
    reverse = both("reverse", len(source.entity))
    is_telling = both("is_telling").astype(bool)
    cell = np.concatenate([source.kind * target.kinds, target.kind])
    narrowness = 1 / np.sqrt(both("fan_out"))
    weight = np.sqrt((narrowness + narrowness[reverse]) / 2)
    first = np.searchsorted(entity, np.arange(size + 1))
    profile = np.concatenate([profiles(source, sizes[0]) * target.kinds, profiles(target, sizes[1])])
    is_marked = np.zeros((size, MARKS), bool)
    is_marked[entity, neighbour % MARKS] = True
    return TwoGraphs(
        sources=sizes[0],
        size=size,
        source_kinds=source.kinds,
        target_kinds=target.kinds,
        given=partners_in(given, size),
        first=first,
        first_telling=np.searchsorted(entity[is_telling], np.arange(size + 1)),
        log_degree=np.log1p(np.diff(first)),
        root_degree=np.sqrt(1 + np.diff(first)),
        profile=profile,
        profile_length=np.count_nonzero(profile, axis=1),
        marks=np.packbits(is_marked, bitorder="little").view(np.int8),
        neighbour=neighbour,
        edge=np.column_stack(
            [cell, np.where(is_telling[reverse], weight, -weight), narrowness[reverse], both("kind", source.kinds)]
        ),
        telling=np.column_stack([neighbour, cell[reverse]])[is_telling],
        telling_weight=weight[is_telling].astype(np.float32),
    )


def partners_in(links: np.ndarray, size: int) -> np.ndarray:
    """By entity, from rows of a source and a target."""
    partner = np.full(size, NOBODY, np.int32)
    partner[links[:, 0]] = links[:, 1]
    partner[links[:, 1]] = links[:, 0]
    return partner


@inlined
def degree(graph: TwoGraphs, entity: int) -> int:
    return graph.first[entity + 1] - graph.first[entity]


@inlined
def cell_of(graph: TwoGraphs, edge: int) -> int:
    return int(graph.edge[edge, CELL])


@inlined
def kind_of(graph: TwoGraphs, edge: int) -> int:
    return int(graph.edge[edge, KIND])


@inlined
def closeness(first: float, second: float) -> float:
    """Of two entities' `root_degree`: 1 if they are equal, and less the more they differ."""
    return min(first, second) / max(first, second)


@inlined
def _may_be_neighbours(graph: TwoGraphs, entity: int, neighbour: int) -> bool:
    """If not, they surely are none. An entity with no edges has no mark, so it is never searched."""
    bit = entity * MARKS + neighbour % MARKS
    return ((graph.marks[bit // 8] >> (bit % 8)) & 1) == 1


@inlined
def edge_between(graph: TwoGraphs, entity: int, neighbour: int) -> int:
    """Or NO_EDGE."""
    if not _may_be_neighbours(graph, entity, neighbour):
        return NO_EDGE
    low = graph.first[entity]
    length = graph.first[entity + 1] - low
    while length > 1:
        half = length >> 1
        low += half * (graph.neighbour[low + half] <= neighbour)
        length -= half
    return low if graph.neighbour[low] == neighbour else NO_EDGE
