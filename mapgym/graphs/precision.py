"""When a solver's floating-point bound amounts to a proof.

A solver sees differences down to a fixed share of the largest weight in its program. Weights so large that no better
answer can go against them are therefore left out of it. If the rest still span too wide a range, or differ
only in digits that the solver does not see, there is no proof.
"""

import math

import numpy as np

PRECISION = 1e-11  # of the largest weight: the most by which a solver's bound is taken to be wrong
WIDEST_RANGE = 1e9  # of the weights in a proof, unless they have a common step
STEP_BITS = 44  # so that weights with all of a float's 53 bits have no common step
TWIN_SHARE = 0.01  # of the weights: so many may lie too close to another by chance
NOISE = 2.0**-50  # of a number's size: a smaller difference is rounding


def meets(loss: float, floor: float, largest: float) -> bool:
    """Whether an answer's loss is as low as the solver's floor, as far as the solver can tell."""
    return loss - floor <= PRECISION * largest / 4


def common_step(sizes: np.ndarray) -> float:
    """The largest number of which all these positive ones are whole multiples; or 0, if it is very small."""
    shift = STEP_BITS - math.frexp(sizes.max(initial=0))[1]
    scaled = np.ldexp(sizes, shift)
    if (scaled < 1).any() or (scaled != np.floor(scaled)).any():
        return 0.0
    return math.ldexp(int(np.gcd.reduce(scaled.astype(np.int64))), -shift)


def can_resolve(sizes: np.ndarray, largest: float, magnitude: float) -> bool:
    """Whether a solver tells apart the answers that differ by weights of these positive sizes.

    The sizes were worked out from numbers as large as `magnitude`, and so have the rounding of those.
    """
    if step := common_step(sizes):
        return step > 4 * PRECISION * largest
    gaps = np.diff(np.unique(sizes))
    twins = (gaps > NOISE * magnitude) & (gaps < PRECISION * largest)
    return bool(largest <= WIDEST_RANGE * sizes.min(initial=math.inf) and twins.sum() <= TWIN_SHARE * len(gaps))


def is_narrow(sizes: np.ndarray, widest_range: float = WIDEST_RANGE) -> bool:
    """Whether the smallest of these positive weights still shows beside the largest."""
    return bool(sizes.max(initial=0) <= widest_range * sizes.min(initial=math.inf))


def rounded_up(terms: list[float]) -> float:
    """Their sum, never below the exact one."""
    total = math.fsum(terms)
    return math.nextafter(total, math.inf) if math.fsum([*terms, -total]) > 0 else total
