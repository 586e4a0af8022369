"""The current answer with its cached gains, and the compiled functions that each structure defines on it."""

from typing import Any

import numpy as np

from mapgym.compiled import exact_sums
from mapgym.compiled.generic import generic
from mapgym.compiled.jit import compiled, inlined
from mapgym.compiled.records import Fixed, Floats, Ints, Record
from mapgym.compiled.rng import Rng
from mapgym.graphs.moves import Moves
from mapgym.graphs.walks.item_set import ItemSet

NO_GROUP = -1


class Position(Record):
    """A structure adds its model and its caches to these fields."""

    movable: Ints  # the items that are free to take more than one group
    tolerance: float  # a gain below this is rounding
    group: Ints  # by item: its cluster or its label
    objective: float  # with a finite penalty for each forbidden combination
    forbidden: int  # the forbidden combinations that the answer holds
    # Written by `list_options`
    option_groups: Ints
    option_gains: Floats
    # For a model with `huge_weights`. The sums are `exact_sums`, and otherwise empty.
    sums_exactly: Fixed
    exact_objective: Floats
    exact_lead: Floats  # the objective, less that of the best state visited
    exact_gain: Floats  # scratch
    lead: float


class Neighbourhood(Record):
    """For `features="neighbours"`. Without that option its arrays are empty."""

    strengths: Floats  # by item: see `WalkInstance.strengths`
    # Written by `list_neighbours`
    items: Ints
    before: Floats
    after: Floats
    # Its scratch, which is empty or zero between calls
    met: ItemSet
    shifts: Floats


def common_fields(
    start: np.ndarray, movable: np.ndarray, tolerance: float, most_options: int, sums_exactly: bool
) -> dict[str, Any]:
    """Those of `Position`, for a structure's constructor. `fill` then sets the objective."""
    return {
        "movable": movable,
        "tolerance": tolerance,
        "group": np.array(start, np.int32),
        "objective": 0.0,
        "forbidden": 0,
        "option_groups": np.zeros(most_options, np.int32),
        "option_gains": np.zeros(most_options),
        "sums_exactly": sums_exactly,
        "exact_objective": exact_sums.new_sum() if sums_exactly else np.empty(0),
        "exact_lead": exact_sums.new_sum() if sums_exactly else np.empty(0),
        "exact_gain": exact_sums.new_sum() if sums_exactly else np.empty(0),
        "lead": 0.0,
    }


@inlined
def add_exactly(position: Position, term: float) -> None:
    """Add a term to the objective. `round_sums` follows the last."""
    exact_sums.add(position.exact_objective, term)
    exact_sums.add(position.exact_lead, term)


@inlined
def round_sums(position: Position) -> None:
    position.objective = exact_sums.total(position.exact_objective)
    position.lead = exact_sums.total(position.exact_lead)


@inlined
def clear_lead(position: Position) -> None:
    exact_sums.clear(position.exact_lead)
    position.lead = 0.0


@generic
def relocate(position: Position, item: int, group: int) -> None:
    """Move one item to another group, and bring the objective and the caches up to date."""


@generic
def add_affected(position: Position, item: int, left: int, affected: ItemSet) -> None:
    """Add the items whose options have changed, now that `item` has just left the group `left`."""


@generic
def list_options(position: Position, item: int) -> int:
    """Write the other groups that the item can take, with the gain of each, and return how many there are."""
    raise NotImplementedError


@generic
def price(position: Position, moves: Moves, row: int) -> tuple[float, int]:
    """What the move in a closed row would add to the objective, and to the count of forbidden combinations."""
    raise NotImplementedError


@generic
def draw_single(position: Position, moves: Moves, rng: Rng) -> None:
    """Put a random move of one item in the open row. It is as likely as its reverse."""


@generic
def draw_block(position: Position, moves: Moves, rng: Rng) -> float:
    """Put a random move of several items in the open row, or nothing, and return its `log_ratio`."""
    raise NotImplementedError


@generic
def grow_block(position: Position, moves: Moves, rng: Rng, item: int) -> tuple[float, int]:
    """Put a promising move of this item and others in the open row, if there is one, and return its `price`."""
    raise NotImplementedError


@generic
def reshapes(position: Position, moves: Moves, row: int) -> tuple[bool, bool]:
    """Whether the move in a closed row empties the cluster that its first item leaves, and whether it opens one."""
    raise NotImplementedError


@generic
def list_neighbours(position: Position, moves: Moves, row: int, around: Neighbourhood) -> int:
    """Write the items that share an edge or a factor with the move in a closed row, and return how many there are.

    Each comes with the gain of its best move, before and after that move. Those that it moves are left out.
    """
    raise NotImplementedError


@inlined
def best_option(position: Position, item: int) -> tuple[int, float]:
    """The group and the gain of the item's best move; `NO_GROUP` and minus infinity if it has none."""
    count = list_options(position, item)
    gain = -np.inf
    for k in range(count):
        gain = max(gain, position.option_gains[k])
    group = NO_GROUP
    for k in range(count - 1, -1, -1):  # two plain passes, since the processor cannot predict where the best lies
        group = position.option_groups[k] if position.option_gains[k] == gain else group
    return group, gain


@generic
def update_best_gains(position: Position, items: ItemSet, gains: Floats) -> None:
    """Set `gains[item]` to the gain of `best_option`, at least for these items."""


@update_best_gains.register(Position)
@compiled
def update_one_by_one(position: Position, items: ItemSet, gains: Floats) -> None:
    for k in range(items.count):
        gains[items.items[k]] = best_option(position, items.items[k])[1]
