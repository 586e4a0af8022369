"""The moves on offer in one step, one per row."""

import numpy as np

from mapgym.compiled.jit import inlined
from mapgym.compiled.records import Floats, Ints, Longs, Record
from mapgym.graphs.interface import Proposals

AS_SET = -1  # in place of a row: make no move, and describe those already set
MEMORY = 8  # moves after which an item's recency is back at 0
NEVER = -(2**40)  # as the time of an item's last move


class Moves(Record):
    """Row r puts items[k] in groups[k], for k from first[r] to first[r + 1]. Row 0 is keep, and has no items."""

    rows: int  # those filled so far
    entries: int  # those of `items` written so far, the open row's included
    first: Longs
    items: Ints
    groups: Ints
    log_ratio: Floats


def no_moves(proposals: Proposals, size: int) -> Moves:
    rows = proposals.rows
    entries = rows + size if proposals.proposer == "single" else rows * size
    return Moves(
        rows=1,
        entries=0,
        first=np.zeros(rows + 1, np.int64),
        items=np.zeros(entries, np.int32),
        groups=np.zeros(entries, np.int32),
        log_ratio=np.zeros(rows),
    )


@inlined
def has_room(moves: Moves) -> bool:
    return moves.rows < len(moves.log_ratio)


@inlined
def put(moves: Moves, item: int, group: int) -> None:
    """Add an item to the open row."""
    moves.items[moves.entries], moves.groups[moves.entries] = item, group
    moves.entries += 1


@inlined
def open_length(moves: Moves) -> int:
    return moves.entries - moves.first[moves.rows]


@inlined
def close(moves: Moves, log_ratio: float) -> None:
    moves.log_ratio[moves.rows] = log_ratio
    moves.rows += 1
    moves.first[moves.rows] = moves.entries


@inlined
def discard(moves: Moves) -> None:
    moves.entries = moves.first[moves.rows]
