"""Finding columns by name, since the options `features` and `columns` move them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mapgym.envs.search import SearchEnv
from mapgym.errors import UsageError
from mapgym.graphs.walks import columns, neighbour_columns
from mapgym.tasks.task import BASIC, NEIGHBOURS

SEARCH_NAMES = {BASIC: columns.COLUMN_NAMES, NEIGHBOURS: neighbour_columns.COLUMN_NAMES}


def column_of(name: str, names: Sequence[str], reader: str) -> int:
    if name not in names:
        raise UsageError(f"{reader} needs the column {name!r}. Add it to the option `columns`.")
    return names.index(name)


def by_column(weights: Mapping[str, float], names: Sequence[str]) -> np.ndarray:
    return np.array([weights.get(name, 0.0) for name in names])


def is_factor(env: SearchEnv) -> np.ndarray:
    """By column."""
    return np.isin(env.move_feature_names, env.factor_names)


def search_names(moves: np.ndarray, reader: str) -> tuple[str, ...]:
    """For an agent that has seen no environment: the names of the search track's columns, told by their number."""
    for names in SEARCH_NAMES.values():
        if np.shape(moves)[-1] == len(names):
            return names
    raise UsageError(f"For these columns, {reader} must see the environment first. Call fit(env).")


def is_of_search_track(names: Sequence[str]) -> bool:
    return set(names) <= set(neighbour_columns.COLUMN_NAMES)


def search_options(names: Sequence[str]) -> dict[str, Any]:
    """Those of `gym.make` that give these columns on the search track."""
    features = BASIC if set(names) <= set(columns.COLUMN_NAMES) else NEIGHBOURS
    if tuple(names) == SEARCH_NAMES[features]:
        return {"features": features}
    return {"features": features, "columns": list(names)}
