"""An instance packed for the kernels: its sparse candidate graph and the extractors' values."""

from collections.abc import Sequence

import numpy as np

from mapgym.compiled.jit import inlined
from mapgym.compiled.records import Fixed, Floats, Ints, IntTable, LaneTable, Record
from mapgym.graphs.clustering.features import ColumnLayout, PairFeature, rounded

CEILING, LOW_BORDER, HIGH_BORDER, HAS_EXTREMES = range(4)
LARGE = 12  # a cluster of this many items keeps witnesses, if they can have that many links and none depends on another
MANY = 1000  # items, among which a cluster can have many links however sparse the graph is


class Graph(Record):
    """An edge is a candidate pair. While its items share a cluster, it is a link."""

    size: Fixed
    two_sided: Fixed
    side: Ints
    limit: Ints  # by side: the most that a cluster may hold
    # Item i's neighbours, likeliest first, are entries first[i] to first[i + 1] of `neighbour` and `edge`.
    first: Ints
    neighbour: Ints
    edge: Ints
    ends: IntTable  # by edge
    affinity: Floats  # by edge
    values: LaneTable  # by edge, when there are no links; NaN where an extractor does not apply
    applies: LaneTable  # by item
    borders: LaneTable  # CEILING, LOW_BORDER, HIGH_BORDER, HAS_EXTREMES
    # While edge e is a link, entries first_effect[e] to first_effect[e + 1] add `effect` to the `dependent` edge.
    first_effect: Ints
    dependent: Ints
    effect: LaneTable
    spans: IntTable  # of the layout
    factors: Fixed  # the length of phi
    witnessed: Fixed


@inlined
def pairs_between(graph: Graph, sources: int, targets: int, other_sources: int, other_targets: int) -> int:
    """The pairs that count between two sets of items: across the sides, or all of them where there is one side."""
    if graph.two_sided:
        return np.int64(sources) * other_targets + np.int64(targets) * other_sources  # type: ignore[return-value]
    return np.int64(sources) * other_sources  # type: ignore[return-value]


@inlined
def pairs_within(graph: Graph, sources: int, targets: int) -> int:
    return sources * targets if graph.two_sided else sources * (sources - 1) // 2


def offsets(owners: np.ndarray, count: int) -> np.ndarray:
    """Where each owner's entries start, once they are sorted by owner."""
    return np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=count))])


def pack(
    sides: np.ndarray,
    two_sided: bool,
    limits: np.ndarray,
    pairs: np.ndarray,
    affinity: np.ndarray,
    features: Sequence[PairFeature],
    layout: ColumnLayout,
) -> Graph:
    size, edges = len(sides), len(pairs)
    owner, neighbour, edge = pairs.T.ravel(), pairs[:, ::-1].T.ravel(), np.tile(np.arange(edges), 2)
    order = np.lexsort((neighbour, -affinity[edge], owner))

    values = np.zeros((edges, layout.width), np.float32)
    applies = np.zeros((size, layout.width), np.float32)
    borders = np.zeros((4, layout.width), np.float32)
    for feature in features:
        lane = layout.lane[feature.name]
        applies[:, lane] = 1 if feature.applies is None else feature.applies
        borders[:, lane] = (1 if feature.kind == "boolean" else np.inf, *rounded(feature.bins), feature.kind != "sum")
        if feature.supports is None:
            values[:, lane] = rounded(feature.values)
    values[applies[pairs].min(axis=1) == 0] = np.nan
    supporter, dependent, effect = _effects(features, layout, edges)
    degree = np.bincount(owner, minlength=1).max()

    return Graph(
        size=size,
        two_sided=two_sided,
        side=sides,
        limit=limits,
        first=offsets(owner, size),
        neighbour=neighbour[order],
        edge=edge[order],
        ends=pairs,
        affinity=affinity.copy(),
        values=values,
        applies=applies,
        borders=borders,
        first_effect=offsets(supporter, edges),
        dependent=dependent,
        effect=effect,
        spans=layout.spans,
        factors=len(layout.factor_names),
        witnessed=not len(dependent) and limits.min() > 1 and (degree >= LARGE - 1 or size >= MANY),
    )


def _effects(
    features: Sequence[PairFeature], layout: ColumnLayout, edges: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All extractors' supports as one list, sorted by supporter, with a vector of effects per entry."""
    relational = [
        (feature, np.asarray(feature.supports, np.int64)) for feature in features if feature.supports is not None
    ]
    keys = [supports[:, 1] * edges + supports[:, 0] for _, supports in relational]
    entries = np.unique(np.concatenate([np.empty(0, np.int64), *keys]))
    effect = np.zeros((len(entries), layout.width), np.float32)
    for (feature, _), key in zip(relational, keys, strict=True):
        totals = np.bincount(np.searchsorted(entries, key), rounded(feature.values), len(entries))
        effect[:, layout.lane[feature.name]] = totals
    supporter, dependent = np.divmod(entries, max(edges, 1))
    return supporter, dependent, effect
