"""Andrew McCallum's Cora citations, in the variant of 1,295 records."""

import functools
from pathlib import Path

import numpy as np

from mapgym.data import downloads
from mapgym.formats.tables import read_table
from mapgym.graphs.arrays import components
from mapgym.graphs.clustering import ClusteringGold
from mapgym.tasks.coreference.citations import Bibliography, Citation
from mapgym.tasks.generating import seeded
from mapgym.tasks.task import Example

NAME = "cora"
TURNS = {"train": (0, 1, 2), "dev": (3,), "test": (4,)}


@functools.cache
def _read(folder: Path) -> tuple[list[Citation], np.ndarray]:
    table = read_table(folder / "cora.csv")
    fields = [table.values(name) for name in ("author", "title", "venue", "year", "volume", "pages")]
    for name in ("institution", "note"):  # where a report or a thesis appeared
        fields[2] = [f"{venue} {more}".strip() for venue, more in zip(fields[2], table.values(name), strict=True)]
    pairs = np.loadtxt(folder / "cora_gt.csv", np.int64, delimiter="|")
    return list(map(Citation, *fields)), components(len(table.records), pairs)


def load(split: str) -> list[Example]:
    """Clusters are dealt out in the order of their first record. Each turn is one instance, shuffled."""
    citations, labels = _read(downloads.verified(NAME, downloads.locate(NAME)))
    turns, examples = np.unique(labels, return_inverse=True)[1] % 5, []
    for turn in TURNS[split]:
        chosen = np.flatnonzero(turns == turn).tolist()
        seeded(NAME, turn).shuffle(chosen)
        problem = Bibliography((citations[k] for k in chosen), f"{NAME}-{turn}")
        examples.append(Example(problem, ClusteringGold(labels[chosen])))
    return examples
