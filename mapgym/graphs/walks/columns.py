"""How a row describes its move, and `state` the search. All gains are in the instance's unit."""

import math

import numpy as np

from mapgym.compiled.jit import inlined
from mapgym.graphs.walks.best import Best, lead_after, would_beat
from mapgym.graphs.walks.memory import Memory
from mapgym.graphs.walks.position import Position, reshapes
from mapgym.graphs.walks.proposer import Offer

FACTOR_NAMES = ("gain", "forbidden")
MOVE_NAMES = (
    "log_ratio",
    "keep",
    "block",
    "merge",
    "split",
    "log_items",
    "uphill",
    "downhill",
    "level",
    "above_best",
    "new_best",
    "age_2",
    "age_8",
    "age_32",
    "log_age",
    "frequency",
    "undo",
    "noise",
)
PLAIN_NAMES = FACTOR_NAMES + MOVE_NAMES
(
    GAIN,
    FORBIDDEN,
    LOG_RATIO,
    KEEP,
    BLOCK,
    MERGE,
    SPLIT,
    LOG_ITEMS,
    UPHILL,
    DOWNHILL,
    LEVEL,
    ABOVE_BEST,
    NEW_BEST,
    AGE_2,
    AGE_8,
    AGE_32,
    LOG_AGE,
    FREQUENCY,
    UNDO,
    NOISE,
) = range(len(PLAIN_NAMES))

# These come again at the end of the row, where the episode multiplies them by the share of its steps that is left.
TIMED = (GAIN, KEEP, BLOCK, DOWNHILL, LOG_AGE, FREQUENCY, UNDO, NOISE)
TIMED_NAMES = tuple(f"{PLAIN_NAMES[column]}*budget_left" for column in TIMED)
COLUMN_NAMES = PLAIN_NAMES + TIMED_NAMES

STATE_NAMES = ("log_below_best", "log_since_best", "forbidden")

LARGEST = 1e12  # in units. A larger gain is shown as this, so that it stays inside the observation space.
RECENT = 32  # steps within which a move back counts as an undo


@inlined
def in_units(difference: float, unit: float) -> float:
    return max(min(difference / unit, LARGEST), -LARGEST)


@inlined
def write_move(
    position: Position, best: Best, memory: Memory, offer: Offer, unit: float, row: int, out: np.ndarray
) -> None:
    """`out[row]` starts as zeros."""
    moves = offer.moves
    gain = offer.gain[row]
    scaled = in_units(gain, unit)
    out[row, GAIN] = scaled
    out[row, FORBIDDEN] = offer.forbids[row]
    out[row, LOG_RATIO] = moves.log_ratio[row]
    squashed = scaled / (1 + abs(scaled))
    out[row, UPHILL] = max(squashed, 0.0)
    out[row, DOWNHILL] = max(-squashed, 0.0)
    out[row, LEVEL] = abs(gain) <= position.tolerance
    if would_beat(best, position, gain, offer.forbids[row]):
        out[row, NEW_BEST] = 1
        out[row, ABOVE_BEST] = max(in_units(lead_after(best, position, gain), unit), 0.0)

    items = moves.first[row + 1] - moves.first[row]
    if items > 1:
        out[row, BLOCK] = 1
        out[row, LOG_ITEMS] = math.log(items)
    merges, splits = reshapes(position, moves, row)
    out[row, MERGE] = merges
    out[row, SPLIT] = splits
    _write_history(position, memory, offer, row, out)


@inlined
def _write_history(position: Position, memory: Memory, offer: Offer, row: int, out: np.ndarray) -> None:
    """A move's age is the steps since the last move of any of its items."""
    moves = offer.moves
    items = moves.first[row + 1] - moves.first[row]
    age = memory.clock + len(position.group) + 1
    times_moved = 0
    returning = 0
    for k in range(moves.first[row], moves.first[row + 1]):
        item = moves.items[k]
        item_age = memory.clock - memory.moved_at[item] + 1
        age = min(age, item_age)
        times_moved += memory.times_moved[item]
        returning += (item_age <= RECENT) & (memory.came_from[item] == moves.groups[k])
    out[row, AGE_2] = age <= 2
    out[row, AGE_8] = age <= 8
    out[row, AGE_32] = age <= 32
    out[row, LOG_AGE] = math.log(age / len(position.group))
    usual = items * (1 + memory.relocations / len(position.group))
    out[row, FREQUENCY] = times_moved / (times_moved + usual)
    out[row, UNDO] = returning / items


@inlined
def finish_row(offer: Offer, row: int, out: np.ndarray) -> None:
    """What keep and the moves have in common."""
    out[row, NOISE] = offer.noise[row]
    first_timed = out.shape[1] - len(TIMED)
    for k in range(len(TIMED)):
        out[row, first_timed + k] = out[row, TIMED[k]]


@inlined
def write_state(position: Position, best: Best, memory: Memory, unit: float, state: np.ndarray) -> None:
    """Into the last entries of `state`, in the order of `STATE_NAMES`."""
    first = len(state) - len(STATE_NAMES)
    below_best = max(in_units(-lead_after(best, position, 0.0), unit), 0.0)
    state[first] = math.log1p(below_best)
    state[first + 1] = math.log1p((memory.clock - memory.best_at) / len(position.group))
    state[first + 2] = position.forbidden
