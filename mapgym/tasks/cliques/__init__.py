"""Clique partitioning: generated signed graphs, and those of CP-Lib."""

import functools

from mapgym.errors import check_choice
from mapgym.graphs.signed import SignedGraph
from mapgym.tasks import public_instances
from mapgym.tasks.cliques.generator import FAMILIES, signed_graph
from mapgym.tasks.search_track import generated_dataset, search_task
from mapgym.tasks.task import Dataset

SIZE = 100
CP_LIB_TRAINING_SIZE = 200


def _cp_lib(split: str, family: str | None) -> Dataset:
    if family is not None:
        family = check_choice(
            "family", family.lower() if isinstance(family, str) else family, public_instances.families("cp-lib")
        )
    if split == "train":
        return generated_dataset(signed_graph, split, CP_LIB_TRAINING_SIZE)
    return public_instances.dataset("cp-lib", split, family)


CP_LIB = search_task(_cp_lib, SignedGraph, family=None)
GENERATED = search_task(
    functools.partial(generated_dataset, signed_graph, families=FAMILIES), SignedGraph, size=SIZE, family=None
)

__all__ = ["CP_LIB", "FAMILIES", "GENERATED", "signed_graph"]
