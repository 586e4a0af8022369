"""Ontology alignment: cluster the concepts of a source taxonomy with those of a target."""

from mapgym.tasks.ontology import industries
from mapgym.tasks.ontology.featurizer import OntologyFeaturizer
from mapgym.tasks.ontology.generator import generate
from mapgym.tasks.ontology.taxonomy import Concept, Taxonomy, TaxonomyPair
from mapgym.tasks.task import Task

INDUSTRIES = Task(industries.load, OntologyFeaturizer, {"metric": "matching", "start": "singletons"})

__all__ = ["INDUSTRIES", "Concept", "OntologyFeaturizer", "Taxonomy", "TaxonomyPair", "generate"]
