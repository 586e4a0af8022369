"""A factor graph as the kernels read it, with a finite penalty in place of each forbidden combination."""

import numpy as np

from mapgym.compiled.records import Bytes, Fixed, Floats, Ints, Longs, Record
from mapgym.graphs.factored.tables import Tables
from mapgym.graphs.interface import Immutable
from mapgym.graphs.walks import huge_weights

# People write a number such as -1e30 for minus infinity. In a running sum it would round all the others away.
STAND_IN = -1e9  # an entry is taken for one if it is at most this,
STAND_IN_RATIO = 1e6  # this many times the typical entry above that, and more than all the rest can make up for


class Incidence(Record, Immutable):
    """A *place* is one variable of one factor. The fields from `scope_first` to `strides` are those of `Tables`."""

    domains: Ints
    is_movable: Bytes
    label_first: Longs  # where each variable's labels begin, in an array over all labels
    scope_first: Longs
    scopes: Ints
    owners: Ints
    strides: Longs
    entries: Floats  # all finite
    typical_spread: float  # of a table
    has_huge: Fixed
    has_zeros: Fixed
    is_zero: Bytes  # by entry, if `has_zeros`: whether it is forbidden
    place_first: Longs  # where each variable's places begin in `places`
    places: Ints
    neighbour_first: Longs
    neighbours: Ints  # the movable variables that share a factor with each variable


def incidence_of(tables: Tables, is_movable: np.ndarray, stiffness: float = 1) -> Incidence:
    """`stiffness` multiplies the penalty."""
    size = len(tables.domains)
    is_zero = ruled_out(tables)
    has_zeros = bool(is_zero.any())
    entries = _penalised(tables, is_zero, stiffness) if has_zeros else tables.entries
    typical_spread = huge_weights.typical_size(lowest_and_spread(tables, is_zero)[1])
    variables, neighbours = _neighbour_pairs(tables, is_movable)
    return Incidence(
        domains=tables.domains,
        is_movable=is_movable,
        label_first=np.append(0, np.cumsum(tables.domains)),
        scope_first=tables.scope_first,
        scopes=tables.scopes,
        owners=tables.owners,
        strides=tables.strides,
        entries=entries,
        typical_spread=typical_spread,
        has_huge=bool(max(entries.max(initial=0), -entries.min(initial=0)) >= huge_weights.HUGE * typical_spread),
        has_zeros=has_zeros,
        is_zero=is_zero if has_zeros else np.zeros(0, np.int8),
        place_first=np.append(0, np.cumsum(np.bincount(tables.scopes, minlength=size))),
        places=np.argsort(tables.scopes, kind="stable"),
        neighbour_first=np.append(0, np.cumsum(np.bincount(variables, minlength=size))),
        neighbours=neighbours,
    )


def _neighbour_pairs(tables: Tables, is_movable: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each variable beside each of its movable neighbours, in rising order."""
    size = len(tables.domains)
    codes = [np.empty(0, np.int64)]
    for apart in range(1, int(tables.arities.max(initial=0))):
        same_factor = tables.owners[apart:] == tables.owners[:-apart]
        a, b = tables.scopes[apart:][same_factor], tables.scopes[:-apart][same_factor]
        codes += [(a * size + b)[is_movable[b]], (b * size + a)[is_movable[a]]]
    return np.divmod(np.unique(np.concatenate(codes)), size)


def ruled_out(tables: Tables) -> np.ndarray:
    """By entry: whether a search treats it as forbidden."""
    entries = tables.entries
    is_zero = np.isneginf(entries)
    if (is_zero == (entries <= STAND_IN)).all():
        return is_zero
    ordinary = np.abs(entries[(entries > STAND_IN) & (entries != 0)])
    if not len(ordinary):
        return is_zero
    with_stand_ins = entries <= min(STAND_IN, -STAND_IN_RATIO * np.median(ordinary))
    least_penalty = -entries[with_stand_ins].max(initial=-np.inf)
    lowest, spread = lowest_and_spread(tables, with_stand_ins)
    can_be_outweighed = least_penalty <= spread.sum() + np.abs(lowest).max()
    return is_zero if can_be_outweighed else with_stand_ins


def lowest_and_spread(tables: Tables, is_zero: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each factor's lowest allowed entry, and how far its highest is above that. Both are 0 if it has none."""
    if not len(tables):
        return np.zeros(0), np.zeros(0)
    highest = tables.highest(np.where(is_zero, -np.inf, tables.entries))
    lowest = -tables.highest(np.where(is_zero, -np.inf, -tables.entries))
    allows_any = np.isfinite(highest)
    return np.where(allows_any, lowest, 0.0), np.where(allows_any, highest - lowest, 0.0)


def _penalised(tables: Tables, is_zero: np.ndarray, stiffness: float) -> np.ndarray:
    """A forbidden entry lies below its table's lowest by as much as an average variable's factors can vary in all."""
    lowest, spread = lowest_and_spread(tables, is_zero)
    penalty = spread[tables.owners].sum() / len(tables.domains) or 1.0
    by_table = lowest[np.unique(tables.starts, return_index=True)[1]]
    return np.where(is_zero, np.repeat(by_table - stiffness * penalty, np.diff(tables.table_first)), tables.entries)
