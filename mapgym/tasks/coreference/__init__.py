"""Coreference: cluster the citations that refer to the same paper."""

import mapgym.tasks.coreference.cora as cora
from mapgym.tasks.coreference.citations import Bibliography, Citation
from mapgym.tasks.coreference.featurizer import CitationFeaturizer
from mapgym.tasks.coreference.generator import generate
from mapgym.tasks.generating import generated_split
from mapgym.tasks.pairwise import OPTIONS
from mapgym.tasks.task import Task

GENERATED = Task(
    generated_split(generate, items=3000),
    CitationFeaturizer,
    defaults={"metric": "bcubed", "start": "singletons"},
    settings={"size": 200, "noise": 0.5, **OPTIONS},
    fitting=tuple(OPTIONS),
)
CORA = Task(cora.load, CitationFeaturizer, {"metric": "pairwise", "start": "singletons"}, OPTIONS, tuple(OPTIONS))

__all__ = ["Bibliography", "Citation", "CitationFeaturizer", "generate"]
