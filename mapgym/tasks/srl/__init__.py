"""Semantic role labeling: give each candidate argument of a predicate its role."""

import functools
from collections.abc import Callable
from typing import Any

import mapgym.tasks.srl.generator as generator
import mapgym.tasks.srl.propbank as propbank
from mapgym.tasks.srl.featurizer import RoleFeaturizer
from mapgym.tasks.srl.generator import generate
from mapgym.tasks.srl.sentences import Argument, Predicate, Sentence
from mapgym.tasks.task import Dataset, Task


def _task(load: Callable[..., Dataset], given: bool, **settings: Any) -> Task:
    return Task(
        functools.partial(load, given=given),
        RoleFeaturizer,
        defaults={"metric": "label", "start": "random"},
        settings={"features": "rich", "min_arguments": 0, **settings},
        fitting=("features",),
        selecting=("min_arguments",),
    )


GENERATED = _task(generator.load, given=True, size=4, noise=0.5)
GENERATED_SPANS = _task(generator.load, given=False, size=4, noise=0.5)
PROPBANK = _task(propbank.load, given=True)
PROPBANK_SPANS = _task(propbank.load, given=False)

__all__ = ["Argument", "Predicate", "RoleFeaturizer", "Sentence", "generate"]
