"""The columns of `features="neighbours"`: what a move does to the best moves of the items around it."""

import math

import numpy as np

from mapgym.compiled.jit import compiled, inlined
from mapgym.graphs.walks import columns, item_set
from mapgym.graphs.walks.best import Best
from mapgym.graphs.walks.columns import in_units
from mapgym.graphs.walks.memory import Memory
from mapgym.graphs.walks.position import Neighbourhood, Position, list_neighbours
from mapgym.graphs.walks.proposer import Offer

NAMES = (
    "next_gain",
    "openings",
    "uphill_change",
    "near_change",
    "damped_change",
    "fresh_change",
    "recent_change",
    "neighbour_log_age",
    "follows",
    "log_strength",
    "relative_gain",
    "to_best",
)
(
    NEXT_GAIN,
    OPENINGS,
    UPHILL_CHANGE,
    NEAR_CHANGE,
    DAMPED_CHANGE,
    FRESH_CHANGE,
    RECENT_CHANGE,
    NEIGHBOUR_LOG_AGE,
    FOLLOWS,
    LOG_STRENGTH,
    RELATIVE_GAIN,
    TO_BEST,
) = range(len(columns.PLAIN_NAMES), len(columns.PLAIN_NAMES) + len(NAMES))
COLUMN_NAMES = columns.PLAIN_NAMES + NAMES + columns.TIMED_NAMES

JUST_MOVED = 8  # steps within which a neighbour that has moved is no candidate for the next move
LARGEST_GAIN = 4.0  # in units. A neighbour's gain counts as at most this, and as at least its negative.
MOST_OPENINGS = 4.0  # which the column nears, however many there are
FRESH = 4.0  # steps after which a neighbour that has moved counts half
RECENT = 0.1  # the same, as a share of the number of items


SETTINGS = (*NAMES, JUST_MOVED, LARGEST_GAIN, MOST_OPENINGS, FRESH, RECENT)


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
def write_neighbours(
    position: Position, memory: Memory, offer: Offer, around: Neighbourhood, unit: float, row: int, out: np.ndarray
) -> None:
    size = len(position.group)
    per_unit = 1 / unit
    recent = RECENT * size
    next_gain = -LARGEST_GAIN
    openings = uphill_change = near_change = damped_change = fresh_change = recent_change = 0.0
    last_moved = -size
    for k in range(list_neighbours(position, offer.moves, row, around)):
        before = _bounded(around.before[k] * per_unit)
        after = _bounded(around.after[k] * per_unit)
        change = _bounded((around.after[k] - around.before[k]) * per_unit)
        moved_at = memory.moved_at[around.items[k]]
        rest = memory.clock - moved_at
        has_just_moved = (moved_at > 0) & (rest < JUST_MOVED)

        last_moved = max(last_moved, moved_at)
        next_gain = max(next_gain, after - 2 * LARGEST_GAIN * has_just_moved)
        openings += (1 - has_just_moved) * (1 + max(after, 0.0)) / (1 + 4 * min(after, 0.0) ** 2)
        uphill_change += max(after, 0.0) - max(before, 0.0)
        near_change += max(after, -1.0) - max(before, -1.0)
        damped_change += (after - before) / (1 + abs(before))
        fresh_change += change * FRESH / (FRESH + rest)
        recent_change += change * recent / (recent + rest)
    out[row, NEXT_GAIN] = next_gain
    out[row, OPENINGS] = openings * MOST_OPENINGS / (MOST_OPENINGS + openings)
    out[row, UPHILL_CHANGE] = uphill_change
    out[row, NEAR_CHANGE] = near_change
    out[row, DAMPED_CHANGE] = damped_change
    out[row, FRESH_CHANGE] = fresh_change
    out[row, RECENT_CHANGE] = recent_change
    out[row, NEIGHBOUR_LOG_AGE] = math.log((memory.clock - last_moved + 1) / size)
    out[row, FOLLOWS] = 1 / (memory.clock - last_moved + 1)


@inlined
def write_own(
    position: Position, best: Best, offer: Offer, around: Neighbourhood, unit: float, row: int, out: np.ndarray
) -> None:
    """The columns about the items that move."""
    moves = offer.moves
    strength = 0.0
    returning = 0
    for k in range(moves.first[row], moves.first[row + 1]):
        strength += around.strengths[moves.items[k]]
        returning += best.group[moves.items[k]] == moves.groups[k]
    out[row, LOG_STRENGTH] = math.log1p(in_units(strength, unit))
    out[row, RELATIVE_GAIN] = offer.gain[row] / max(strength, abs(offer.gain[row]), position.tolerance)
    out[row, TO_BEST] = returning / (moves.first[row + 1] - moves.first[row])
