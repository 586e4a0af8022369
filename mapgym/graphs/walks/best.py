"""The best answer visited. It is brought up to date in time proportional to the items that moved since."""

import numpy as np

from mapgym.compiled.jit import inlined
from mapgym.compiled.records import Ints, Record
from mapgym.graphs.walks import item_set
from mapgym.graphs.walks.item_set import ItemSet
from mapgym.graphs.walks.position import Position, clear_lead


class Best(Record):
    group: Ints
    objective: float
    forbidden: int
    moved: ItemSet  # since it was visited. Whoever moves an item adds it here.


def best_at(position: Position) -> Best:
    """For a position that has not moved yet."""
    return Best(
        group=position.group.copy(),
        objective=position.objective,
        forbidden=position.forbidden,
        moved=item_set.empty_set(len(position.group)),
    )


@inlined
def would_beat(best: Best, position: Position, gain: float, forbids: int) -> bool:
    """Whether a move of this price leads to a new best. Fewer forbidden combinations outrank any objective."""
    forbidden = position.forbidden + forbids
    if forbidden != best.forbidden:
        return forbidden < best.forbidden
    if position.sums_exactly and best.objective > -np.inf:
        return position.lead + gain > position.tolerance
    return position.objective + gain > best.objective + position.tolerance


@inlined
def keep_if_better(best: Best, position: Position) -> bool:
    if not would_beat(best, position, 0.0, 0):
        return False
    for k in range(best.moved.count):
        item = best.moved.items[k]
        best.group[item] = position.group[item]
    item_set.clear(best.moved)
    best.objective = position.objective
    best.forbidden = position.forbidden
    if position.sums_exactly:
        clear_lead(position)
    return True


@inlined
def lead_after(best: Best, position: Position, gain: float) -> float:
    """How far above the best state a move of this gain leads."""
    return position.lead + gain if position.sums_exactly else position.objective + gain - best.objective
