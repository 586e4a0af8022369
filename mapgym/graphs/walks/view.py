"""What the views of walks share. As in the rows, gains and weights are divided by the instance's unit."""

import math

import numpy as np

from mapgym.compiled.jit import compiled, inlined
from mapgym.graphs.interface import BOUND
from mapgym.graphs.walks.kernels import Walk
from mapgym.graphs.walks.position import NO_GROUP, best_option

WALK_NAMES = ("best_gain", "log_age", "log_times_moved")  # a node's last features


def all_in_units(values: np.ndarray, unit: float) -> np.ndarray:
    return np.clip(values / unit, -BOUND / 2, BOUND / 2)


@inlined
def in_units(value: float, unit: float) -> float:
    return max(min(value / unit, BOUND / 2), -BOUND / 2)


@compiled
def write_walk_features(walk: Walk, nodes: np.ndarray, assignment: np.ndarray) -> None:
    """The answer, and `WALK_NAMES`. An item that cannot move has a best gain of 0."""
    position, memory = walk.position, walk.memory
    first = nodes.shape[1] - len(WALK_NAMES)
    for item in range(len(position.group)):
        assignment[item] = position.group[item]
        group, gain = best_option(position, item)
        nodes[item, first] = 0.0 if group == NO_GROUP else in_units(gain, walk.unit)
        nodes[item, first + 1] = math.log1p(memory.clock - memory.moved_at[item])
        nodes[item, first + 2] = math.log1p(memory.times_moved[item])
