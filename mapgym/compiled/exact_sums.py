"""Sums of floats with no rounding but the last, as `math.fsum` gives, by Shewchuk's expansions (1997).

A sum is an array. Its first entry counts the parts that follow, which rise in size and share no binary digit.
"""

import numpy as np

from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.records import Floats

MOST_PARTS = 48  # past this, the two smallest are merged. Even sums over 200 orders of magnitude need far fewer.


def new_sum() -> np.ndarray:
    return np.zeros(1 + MOST_PARTS)


@inlined
def clear(parts: Floats) -> None:
    parts[0] = 0


@compiled
def add(parts: Floats, term: float) -> None:
    if term == 0:
        return
    count = 0
    for k in range(1, int(parts[0]) + 1):
        rounded = term + parts[k]
        from_part = rounded - term
        lost = (term - (rounded - from_part)) + (parts[k] - from_part)
        if lost != 0:
            count += 1
            parts[count] = lost
        term = rounded
    if count == MOST_PARTS:
        parts[2] += parts[1]
        count -= 1
        for k in range(1, count + 1):
            parts[k] = parts[k + 1]
    if term != 0:
        count += 1
        parts[count] = term
    parts[0] = count


@compiled
def total(parts: Floats) -> float:
    """The nearest float."""
    rounded = lost = 0.0
    k = int(parts[0])
    while k > 0 and lost == 0:
        before = rounded
        rounded = before + parts[k]
        lost = parts[k] - (rounded - before)
        k -= 1
    # If the rounding was a tie, the smaller parts decide it.
    if k > 0 and (lost > 0) == (parts[k] > 0) and (rounded + 2 * lost) - rounded == 2 * lost:
        rounded += 2 * lost
    return rounded
