"""The observation with a row of features for each proposed move."""

import functools
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from mapgym.compiled.records import RecordList
from mapgym.graphs.interface import BOUND, Instance, Search

Observation = dict[str, np.ndarray]  # Gymnasium's `Dict` space asks for a plain dict

_FLOAT32 = np.dtype(np.float32)
_INT8 = np.dtype(np.int8)


class RowObserver:
    """Gives `moves`, `state` and `action_mask`, which the compiled step fills.

    An observer with further keys is a subclass. It sets `EXTENDS`, adds the keys to `space` and `empty`, and fills them
    in `extend`. The single and the vector environment then both show them.
    """

    EXTENDS: ClassVar[bool] = False
    EXTENDS_BATCHES: ClassVar[bool] = False  # whether `extend_batch` can take the place of a call for each episode

    node_feature_names: tuple[str, ...] = ()  # those of a graph observation
    edge_feature_names: tuple[str, ...] = ()

    def __init__(self, rows: int, columns: int, state_size: int) -> None:
        self.rows = rows
        self.columns = columns
        self.state_size = state_size

    def space(self) -> spaces.Dict:
        return spaces.Dict(
            moves=spaces.Box(-BOUND, BOUND, (self.rows, self.columns), _FLOAT32.type),
            state=spaces.Box(-BOUND, BOUND, (self.state_size,), _FLOAT32.type),
            action_mask=spaces.MultiBinary(self.rows),
        )

    def empty(self) -> Observation:
        """Fresh arrays for one observation. The agent may keep them, so they are never used again."""
        return {
            "action_mask": np.empty(self.rows, _INT8),
            "moves": np.empty((self.rows, self.columns), _FLOAT32),
            "state": np.empty(self.state_size, _FLOAT32),
        }

    def empty_batch(self, count: int) -> Observation:
        return {name: np.empty((count, *shape), dtype) for name, shape, dtype in self.layout}

    @functools.cached_property
    def layout(self) -> list[tuple[str, tuple[int, ...], np.dtype]]:
        return [(name, array.shape, array.dtype) for name, array in self.empty().items()]

    def extend(self, observation: Observation, instance: Instance, search: Search) -> None:
        """Fill the keys that the compiled step does not, in place."""

    def view_for(self, instance: Instance) -> Any:
        """The record from which `extend_batch` writes this instance's keys, if there is one. It may refuse one."""
        return None

    def extend_batch(self, observations: Observation, view: Any, episodes: RecordList, skipped: np.ndarray) -> None:
        """`extend` for the episodes that are not skipped. `view` is that of any of them."""
