"""General factor graphs: generated ones, and the grids and proteins of the UAI inference competitions."""

import dataclasses
import functools

from mapgym.errors import check_integer
from mapgym.graphs.factored import FactorGraph
from mapgym.tasks import public_instances
from mapgym.tasks.factors.generator import FAMILIES, factor_graph, spin_grid
from mapgym.tasks.search_track import LARGEST, generated_dataset, search_task
from mapgym.tasks.task import Dataset

SIZE = 200
GRID_TRAINING_SIZE = 400


def _grids(split: str, size: int) -> Dataset:
    """`size` is that of the generated training grids."""
    check_integer("size", size, 2, LARGEST)
    if split == "train":
        return generated_dataset(spin_grid, split, size)
    return public_instances.dataset("uai-grids", split)


GRIDS = dataclasses.replace(search_task(_grids, FactorGraph, size=GRID_TRAINING_SIZE), training_only=("size",))
PROTEINS = search_task(functools.partial(public_instances.dataset, "uai-protein"), FactorGraph)
GENERATED = search_task(
    functools.partial(generated_dataset, factor_graph, families=FAMILIES), FactorGraph, size=SIZE, family=None
)

__all__ = ["FAMILIES", "GENERATED", "GRIDS", "PROTEINS", "factor_graph", "spin_grid"]
