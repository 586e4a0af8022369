"""Feature declarations, and the columns that they give a row.

An extractor gives each candidate pair a value. A cluster's factor aggregates those values over the cluster's pairs,
as in section 4.2 of Rohanimanesh et al. (2008), and phi(s) is the sum of the factors. A pair that is no candidate
reads as 0, and a pair to which the extractor does not apply is left out.
"""

import copy
import functools
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mapgym.compiled.lanes import WIDTH
from mapgym.graphs.arrays import as_array, read_only

KINDS = ("real", "boolean", "sum")
# Values are rounded to this grid. Sums of them are then exact in float32, whatever their order.
RESOLUTION = 2.0**-12

# The aggregates that the kernel computes for every extractor. Each *_BINS is three rows: low, middle and high.
SUM, AVERAGE, MAX, MIN, MAJORITY, MINORITY, BIAS = range(7)
AVERAGE_BINS, MAX_BINS, MIN_BINS, AGGREGATES = 7, 10, 13, 16
LOW, MIDDLE, HIGH = range(3)

_REAL = {AVERAGE: "average", MAX: "max", MIN: "min"} | {
    first + offset: f"{name}.{level}"
    for first, name in ((AVERAGE_BINS, "average"), (MAX_BINS, "max"), (MIN_BINS, "min"))
    for offset, level in enumerate(("low", "middle", "high"))
}
_BOOLEAN = {AVERAGE: "average", MAX: "exists", MIN: "forall", MAJORITY: "majority", MINORITY: "minority", BIAS: "bias"}
_COLUMNS = {"real": {SUM: "sum"} | _REAL, "boolean": {SUM: "sum"} | _BOOLEAN, "sum": {SUM: "sum"}}

# Factors of the clusters' shapes. They follow the extractors' columns.
SHAPE_NAMES = ("clusters", "unpaired_items", "pairs", "candidate_pairs")
CLUSTERS, UNPAIRED_ITEMS, PAIRS, CANDIDATE_PAIRS = range(len(SHAPE_NAMES))

# Columns that describe the move itself. They follow the factors.
MOVE_NAMES = (
    "keep",
    "attach",
    "detach",
    "transfer",
    "merge",
    "split",
    "other",
    "recency",
    "affinity_left",
    "affinity_joined",
    "log_ratio",
)
KEEP, ATTACH, DETACH, TRANSFER, MERGE, SPLIT, OTHER, RECENCY, AFFINITY_LEFT, AFFINITY_JOINED, LOG_RATIO = range(11)


@dataclass(frozen=True, eq=False)
class PairFeature:
    """An extractor with one value for each candidate pair.

    `kind` picks the aggregations: all the real ones, all the Boolean ones, or just the sum. `applies` marks the items
    that the extractor is relevant for (default: all), and `bins` holds the two borders of a real one's three bins.

    With `supports`, the extractor depends on other clusters. Its row (a, b) then adds the matching entry of `values`
    to pair a for as long as the two items of pair b share a cluster.
    """

    name: str
    values: ArrayLike
    kind: str = "real"
    _: KW_ONLY
    applies: ArrayLike | None = None
    bins: tuple[float, float] = (0.25, 0.625)
    supports: ArrayLike | None = None

    def __post_init__(self) -> None:
        """It keeps copies, so the caller may use its arrays again. An instance checks them against its pairs."""
        for field in ("values", "applies", "supports"):
            if (values := getattr(self, field)) is not None:
                array = as_array(f"The {field} of feature {self.name!r}", values)
                object.__setattr__(self, field, read_only(array.copy()))
        object.__setattr__(self, "bins", copy.copy(self.bins))


# Columns of `ColumnLayout.spans`: a run's aggregate, its first lane, and its first column
SPAN_AGGREGATE, SPAN_LANE, SPAN_COLUMN = range(3)


class ColumnLayout(NamedTuple):
    """Where each extractor sits in the kernel's vectors, and where its aggregates go in a row."""

    lane: dict[str, int]
    width: int  # lanes, rounded up to whole vectors
    factor_names: tuple[str, ...]
    spans: np.ndarray  # a row for each run of up to WIDTH lanes that goes to a run of columns


@functools.cache
def layout(extractors: tuple[tuple[str, str], ...]) -> ColumnLayout:
    """Lay out (name, kind) extractors. Kinds are kept together, so each aggregate is one run of lanes and columns."""
    ordered = sorted(extractors, key=lambda extractor: KINDS.index(extractor[1]))
    names: list[str] = []
    spans: list[list[int]] = []
    for aggregate in range(AGGREGATES):
        for lane, (name, kind) in enumerate(ordered):
            if aggregate not in _COLUMNS[kind]:
                continue
            if not spans or spans[-1][SPAN_AGGREGATE] != aggregate or lane == spans[-1][SPAN_LANE] + WIDTH:
                spans.append([aggregate, lane, len(names)])
            names.append(f"{name}.{_COLUMNS[kind][aggregate]}")
    lanes = {name: lane for lane, (name, _) in enumerate(ordered)}
    return ColumnLayout(lanes, -(-len(ordered) // WIDTH) * WIDTH, (*names, *SHAPE_NAMES), np.array(spans, np.int32))


def rounded(values: ArrayLike) -> np.ndarray:
    return (np.round(np.asarray(values, np.float64) / RESOLUTION) * RESOLUTION).astype(np.float32)
