"""Entities and relations: give each mention its type, and each ordered pair of mentions its relation or none."""

import mapgym.tasks.relations.conll04 as conll04
import mapgym.tasks.relations.generator as generator
from mapgym.tasks.relations.featurizer import RelationFeaturizer
from mapgym.tasks.relations.generator import generate
from mapgym.tasks.relations.mentions import Mentions
from mapgym.tasks.task import Task

_DEFAULTS = {"metric": "label", "start": "random"}
GENERATED = Task(generator.load, RelationFeaturizer, _DEFAULTS, {"size": 16, "noise": 0.5})
CONLL04 = Task(conll04.load, RelationFeaturizer, _DEFAULTS, {"auxiliary": True}, auxiliary=conll04.unrelated)

__all__ = ["Mentions", "RelationFeaturizer", "generate"]
