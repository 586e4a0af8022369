"""Random signed graphs of six kinds, which the seeds take in turn."""

import numpy as np

from mapgym.errors import check_integer
from mapgym.graphs.signed import SignedGraph
from mapgym.tasks.search_track import LARGEST, random_pairs, seeded_stream

FAMILIES = ("uniform", "gaussian", "signs", "planted", "sparse-gaussian", "sparse-signs")
MOST_PAIRS = 2_000_000  # a dense graph has all pairs, up to about this many


def signed_graph(seed: int, size: int = 100) -> SignedGraph:
    size = check_integer("size", size, 2, LARGEST)
    stream = seeded_stream("signed graph", seed)
    family = FAMILIES[seed % len(FAMILIES)]
    degree = stream.uniform(10, 30) if family.startswith("sparse") else 2 * MOST_PAIRS / size
    pairs = random_pairs(stream, size, degree)
    return SignedGraph(size, pairs, _weights(family, pairs, size, stream), name=f"{family}-{seed}", family=family)


def _weights(family: str, pairs: np.ndarray, size: int, stream: np.random.RandomState) -> np.ndarray:
    """Whole numbers, so that every machine has the same."""
    count = len(pairs)
    if family == "uniform":
        largest = stream.choice([5, 100])
        return stream.randint(-largest, largest + 1, count, dtype=np.int64)
    if family.endswith("gaussian"):
        return np.round(stream.normal(stream.uniform(-40, 0), 100, count))
    if family.endswith("signs"):
        return np.where(stream.random_sample(count) < stream.uniform(0.2, 0.5), 1, -1)
    # The noise is about as strong as the planted clusters, so the best answer resembles them and is not easy to find.
    planted = stream.randint(max(size // stream.randint(6, 20), 2), size=size, dtype=np.int64)
    together = planted[pairs[:, 0]] == planted[pairs[:, 1]]
    return np.round(stream.normal(np.where(together, 40, -30), 100))
