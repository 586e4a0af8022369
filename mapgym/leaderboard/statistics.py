"""Bootstrap intervals of a pooled F1."""

from collections.abc import Sequence

import numpy as np

from mapgym.graphs.interface import Counts

RESAMPLES = 2000
LEVEL = 0.95


def bootstrap_interval(runs: Sequence[Sequence[Counts]]) -> tuple[float, float]:
    """A percentile interval for the mean over seeds of F1 pooled over instances. `runs[seed][instance]` are counts.

    Seeds and instances are both resampled. Every seed of a resample is scored on the same instances, as in the runs.
    """
    counts = np.array(runs, float)
    seeds, instances, _ = counts.shape
    rng = np.random.default_rng(0)
    means = np.empty(RESAMPLES)
    for resample in range(RESAMPLES):
        copies = np.bincount(rng.integers(instances, size=instances), minlength=instances)
        scores = [Counts(*pooled).f1 for pooled in (copies @ counts).tolist()]
        means[resample] = sum(scores[seed] for seed in rng.integers(0, seeds, (seeds,)).tolist()) / seeds
    low, high = np.quantile(means, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return float(low), float(high)
