"""Instances that are made anew at each reset: by `instances=function`, or by an id's generator."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mapgym.envs import supply
from mapgym.envs.options import Options
from mapgym.envs.supply import InstancesAndGolds
from mapgym.errors import UsageError
from mapgym.graphs.interface import Immutable
from mapgym.tasks.task import Example, Featurizer, Task, lazy_split

SAMPLE = 24  # the instances of a function that stand for it wherever a list is needed, as in `evaluate`


@dataclass(frozen=True, eq=False)
class FromFunction(Immutable):
    """An instance's number seeds the generator that the function is given, so an episode can be played again.

    The split seeds it too, so one function gives each split other instances. The seed is no plain number, as a user
    would choose for training instances of their own.
    """

    function: supply.InstanceFunction
    split: str
    task: Task
    settings: Mapping[str, Any]
    featurizer: Featurizer | None

    def __post_init__(self) -> None:
        try:
            with contextlib.suppress(ValueError):  # some compiled functions have no signature
                inspect.signature(self.function).bind(None)
        except TypeError as error:
            raise UsageError(f"A function as `instances` is given one NumPy generator: {error}.") from None

    def __call__(self, number: int) -> Example:
        entry = self.function(np.random.default_rng([number, *f"mapgym {self.split}".encode()]))
        if isinstance(entry, list) and len(entry) != 2:
            raise UsageError(f"A function as `instances` must return one instance, not a list of {len(entry)}.")
        instances, golds = supply.from_user(self.task, [entry], self.settings, self.featurizer)
        return Example(instances[0], None if golds is None else golds[0])

    def sample(self) -> InstancesAndGolds:
        data = lazy_split(SAMPLE, functools.partial(_like_the_first, self, self(0)))
        return InstancesAndGolds(data.problems, data.golds if data.has_gold else None)


def source(make: Callable[[int], Example], sample: InstancesAndGolds, options: Options) -> Callable[[int], Example]:
    """`make`, with the options' constraints, for instances that must suit an environment made for `sample`."""
    first = Example(sample.instances[0], None if sample.golds is None else sample.golds[0])
    return functools.partial(_constrained, make, first, options)


def _constrained(make: Callable[[int], Example], first: Example, options: Options, number: int) -> Example:
    instance, gold = _like_the_first(make, first, number)
    (instance,) = supply.constrained([instance], options.constraints, options.relax)
    return Example(instance, None if options.blind else gold)


def _like_the_first(make: Callable[[int], Example], first: Example, number: int) -> Example:
    """Kernels are compiled for one structure and one set of columns."""
    example = make(number) if number else first
    supply.check_one_structure([first.problem, example.problem])
    if example.problem.move_feature_names != first.problem.move_feature_names:
        raise UsageError("The function made instances with different features. All must share theirs.")
    if (example.gold is None) != (first.gold is None):
        raise UsageError("The function gave some instances with gold and some without. Give it for all or for none.")
    return example
