"""The cluster trap: the way from one cluster to the right two begins with moves that lower F1."""

from mapgym.tasks.generating import generated_split
from mapgym.tasks.task import Task
from mapgym.tasks.trap.featurizer import SimilarityFeaturizer
from mapgym.tasks.trap.generator import Similarities, generate

TRAP = Task(
    generated_split(generate, items=800),
    SimilarityFeaturizer,
    defaults={"metric": "pairwise", "start": "one-cluster", "proposer": "single", "num_moves": "all"},
    settings={"size": 40, "noise": 0.1},
)

__all__ = ["TRAP", "Similarities", "SimilarityFeaturizer", "generate"]
