"""The columns of `features="neighbours"`: what a move does to the best moves of the items around it."""

import math

import numpy as np

from mapgym.compiled.jit import compiled, inlined
from mapgym.graphs.walks import columns, item_set
from mapgym.graphs.walks.columns import in_units
from mapgym.graphs.walks.memory import Memory
from mapgym.graphs.walks.position import Neighbourhood, Position, list_neighbours
from mapgym.graphs.walks.proposer import Offer

NAMES = ("next_gain", "uphill_change", "damped_change", "log_strength", "relative_gain", "neighbour_log_age")
NEXT_GAIN, UPHILL_CHANGE, DAMPED_CHANGE, LOG_STRENGTH, RELATIVE_GAIN, NEIGHBOUR_LOG_AGE = range(
    len(columns.PLAIN_NAMES), len(columns.PLAIN_NAMES) + len(NAMES)
)
COLUMN_NAMES = columns.PLAIN_NAMES + NAMES + columns.TIMED_NAMES

JUST_MOVED = 8  # steps within which a neighbour that has moved is no candidate for the next move
LARGEST_GAIN = 4.0  # in units. A neighbour's gain counts as at most this, and as at least its negative.


def new_neighbourhood(strengths: np.ndarray, shift_count: int) -> Neighbourhood:
    size = len(strengths)
    return Neighbourhood(
        strengths=strengths,
        items=np.zeros(size, np.int32),
        before=np.zeros(size),
        after=np.zeros(size),
        met=item_set.empty_set(size),
        shifts=np.zeros(shift_count),
    )


NOT_SHOWN = new_neighbourhood(np.empty(0), 0)


@inlined
def _bounded(gain: float) -> float:
    return max(min(gain, LARGEST_GAIN), -LARGEST_GAIN)


@compiled
def write(
    position: Position, memory: Memory, offer: Offer, around: Neighbourhood, unit: float, row: int, out: np.ndarray
) -> None:
    moves = offer.moves
    size = len(position.group)
    per_unit = 1 / unit
    next_gain = -LARGEST_GAIN
    uphill_change = 0.0
    damped_change = 0.0
    last_moved = -size
    for k in range(list_neighbours(position, moves, row, around)):
        before = _bounded(around.before[k] * per_unit)
        after = _bounded(around.after[k] * per_unit)
        moved_at = memory.moved_at[around.items[k]]
        last_moved = max(last_moved, moved_at)
        has_just_moved = (moved_at > 0) & (memory.clock - moved_at < JUST_MOVED)
        next_gain = max(next_gain, after - 2 * LARGEST_GAIN * has_just_moved)
        uphill_change += max(after, 0.0) - max(before, 0.0)
        damped_change += (after - before) / (1 + abs(before))
    out[row, NEXT_GAIN] = next_gain
    out[row, UPHILL_CHANGE] = uphill_change
    out[row, DAMPED_CHANGE] = damped_change
    out[row, NEIGHBOUR_LOG_AGE] = math.log((memory.clock - last_moved + 1) / size)

    strength = 0.0
    for k in range(moves.first[row], moves.first[row + 1]):
        strength += around.strengths[moves.items[k]]
    out[row, LOG_STRENGTH] = math.log1p(in_units(strength, unit))
    out[row, RELATIVE_GAIN] = offer.gain[row] / max(strength, abs(offer.gain[row]), position.tolerance)
