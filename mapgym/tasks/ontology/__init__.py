"""Ontology alignment: cluster the concepts of a source taxonomy with those of a target."""

from collections.abc import Callable, Sequence

import mapgym.tasks.ontology.benchmarks as benchmarks
import mapgym.tasks.ontology.industries as industries
from mapgym.tasks.ontology.featurizer import EquivalenceFeaturizer, OntologyFeaturizer
from mapgym.tasks.ontology.generator import generate
from mapgym.tasks.ontology.taxonomy import Concept, Taxonomy, TaxonomyPair
from mapgym.tasks.pairwise import OPTIONS, PairFeaturizer
from mapgym.tasks.task import Example, Task


def _task(load: Callable[[str], Sequence[Example]], featurizer: type[PairFeaturizer]) -> Task:
    return Task(load, featurizer, {"metric": "matching", "start": "singletons"}, OPTIONS, tuple(OPTIONS))


INDUSTRIES = _task(industries.load, OntologyFeaturizer)
CONFERENCE = _task(benchmarks.conference, EquivalenceFeaturizer)
ANATOMY = _task(benchmarks.anatomy, EquivalenceFeaturizer)
WEB_DIRECTORY = _task(benchmarks.web_directory, OntologyFeaturizer)

__all__ = [
    "Concept",
    "EquivalenceFeaturizer",
    "OntologyFeaturizer",
    "Taxonomy",
    "TaxonomyPair",
    "generate",
]
