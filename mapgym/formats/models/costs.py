"""A cost function network as a factor graph. Its objective is minus the total cost, which must be below a bound."""

import dataclasses
import math
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from mapgym.graphs.factored import FactorGraph
from mapgym.graphs.factored.tables import tables_of

ROUNDING = 4  # units in the last place, by which a sum of decimals may miss the bound that it equals


def network_of(
    domains: Sequence[int],
    functions: Iterable[tuple[Sequence[int], np.ndarray]],
    upper_bound: float,
    name: str,
    names: Sequence[Hashable] | None = None,
    label_names: Sequence[Sequence[Hashable]] | None = None,
) -> FactorGraph:
    """A cost is forbidden if it reaches the bound even beside the lowest costs of all other functions."""
    tables = tables_of(domains, ((scope, 0.0 - costs) for scope, costs in functions))
    least = -upper_bound
    if math.isfinite(least) and not np.array_equal(tables.entries, np.floor(tables.entries)):
        least += ROUNDING * math.ulp(least)
    highest = tables.highest(tables.entries)
    if np.isfinite(highest).all():
        own = tables.highest_by_entry(tables.entries)
        at_best = tables.entries + (math.fsum(highest.tolist()) - own)
        tables = dataclasses.replace(tables, entries=np.where(at_best > least, tables.entries, -np.inf))
    model = FactorGraph(tables.domains, tables, names=names, label_names=label_names, name=name)
    model.objective_meaning = "minus the cost"
    model.must_exceed = least
    return model
