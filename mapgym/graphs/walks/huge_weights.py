"""Telling whether a model has huge weights, such as a user gives to keep two items apart or together.

In a running sum such a weight rounds the others away, and they do not come back when it is taken out. A position on
such a model therefore caches no gains, and adds its terms up exactly.
"""

import numpy as np

HUGE = 1e7  # times the typical size
WRITTEN_AS_HUGE = 1e9  # sizes from here on are not typical, however many, if they are huge beside the smaller ones


def typical_size(sizes: np.ndarray) -> float:
    """The median of the ordinary ones among those above 0; or 1, if none is."""
    positive = sizes[sizes > 0]
    if not len(positive):
        return 1.0
    median = float(np.median(positive))
    smaller = positive[positive < WRITTEN_AS_HUGE]
    if median >= WRITTEN_AS_HUGE and len(smaller) and median >= HUGE * np.median(smaller):
        return float(np.median(smaller))
    return median
