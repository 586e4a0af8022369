"""Max-cut: generated graphs, and those of Gset."""

import dataclasses
from collections.abc import Callable

from mapgym.errors import check_choice, check_integer
from mapgym.graphs.cut import MaxCut
from mapgym.tasks import public_instances
from mapgym.tasks.cuts.generator import FAMILIES, cut_graph
from mapgym.tasks.search_track import LARGEST, generated_dataset, search_task
from mapgym.tasks.task import NEIGHBOURS, Dataset, Example, Task

SIZE = 400


def _fresh(seed: int, size: int, family: str | None) -> Example:
    return Example(cut_graph(seed, size, family), None)


def _generated(split: str, size: int, family: str | None) -> Dataset:
    return generated_dataset(cut_graph, split, size, family, FAMILIES)


def _gset(split: str, size: int, family: str | None) -> Dataset:
    """`size` is that of the generated training graphs."""
    check_integer("size", size, 2, LARGEST)
    if split == "train":
        return _generated(split, size, family)
    return public_instances.dataset("gset", split, family and check_choice("family", family, FAMILIES))


def _task(load: Callable[..., Dataset]) -> Task:
    task = search_task(load, MaxCut, size=SIZE, family=None, features=NEIGHBOURS)
    return dataclasses.replace(task, defaults={**task.defaults, "proposer": "single"}, fresh=_fresh)


GENERATED = _task(_generated)
GSET = dataclasses.replace(_task(_gset), training_only=("size",))

__all__ = ["GENERATED", "GSET", "cut_graph"]
