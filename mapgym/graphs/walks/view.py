"""What the views of walks share. As in the rows, gains and weights are divided by the instance's unit."""

import numpy as np

from mapgym.graphs.interface import BOUND
from mapgym.graphs.view import Columns
from mapgym.graphs.walks.kernels import Walk
from mapgym.graphs.walks.sweeps import write_best_gains

WALK_NAMES = ("best_gain", "log_age", "log_times_moved")


def in_units(values: np.ndarray, unit: float) -> np.ndarray:
    return np.clip(values / unit, -BOUND / 2, BOUND / 2)


def walk_columns(walk: Walk) -> Columns:
    """Those of `WALK_NAMES`. An item that cannot move has a best gain of 0."""
    memory = walk.memory
    gains = np.empty(len(memory.moved_at))
    write_best_gains(walk.position, gains)
    gains[gains == -np.inf] = 0
    return in_units(gains, walk.unit), np.log1p(memory.clock - memory.moved_at), np.log1p(memory.times_moved)
