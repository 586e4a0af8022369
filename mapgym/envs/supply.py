"""Where an environment's instances come from: the task's splits, or the user."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from mapgym.data.cache import cached
from mapgym.errors import UsageError
from mapgym.graphs.interface import Gold, Instance
from mapgym.tasks.task import SPLITS, Featurizer, Problem, Task


class Supply(NamedTuple):
    instances: tuple[Instance, ...]
    golds: tuple[Gold, ...] | None


def own_supply(task: Task, split: str, settings: Mapping[str, Any], featurizer: Featurizer | None) -> Supply:
    examples = task.load(split, **settings)
    problems = tuple(example.problem for example in examples)
    instances = _transformed(_checked(task, settings, featurizer), problems)
    return Supply(instances, tuple(example.gold for example in examples))


def all_own_instances(task: Task, settings: Mapping[str, Any], featurizer: Featurizer | None) -> list[Instance]:
    return [instance for split in SPLITS for instance in own_supply(task, split, settings, featurizer).instances]


def user_supply(task: Task, given: Any, settings: Mapping[str, Any], featurizer: Featurizer | None) -> Supply:
    """Each entry is an instance or one of the task's problems, alone or paired with its gold."""
    if not isinstance(given, Iterable) or isinstance(given, str):
        raise UsageError(f"instances must be a list, not {type(given).__name__}.")
    entries = [split_entry(entry) for entry in given]
    if len({gold is None for _, gold in entries}) > 1:
        raise UsageError("Some of the instances come with gold and some without. Give it for all or for none.")
    entries = [(source, gold) for source, gold in entries if source.size]
    if not entries:
        raise UsageError("instances is empty, or none of them has an item, so there is no episode to run.")

    instances = []
    for source, gold in entries:
        made_by = getattr(source, "featurizer", None)
        if featurizer is not None and made_by is not None and made_by.digest != featurizer.digest:
            source = source.problem  # type: ignore[union-attr]
        instance = source if isinstance(source, Instance) else _checked(task, settings, featurizer).transform(source)
        if gold is not None:
            gold.check(instance)
        instances.append(instance)
        if instance.move_feature_names != instances[0].move_feature_names:
            raise UsageError(f"Instances 0 and {len(instances) - 1} have different features. All must share theirs.")
    golds = tuple(gold for _, gold in entries if gold is not None)
    return Supply(tuple(instances), golds or None)


def split_entry(entry: Any) -> tuple[Instance | Problem, Gold | None]:
    source, gold = entry if isinstance(entry, tuple | list) and len(entry) == 2 else (entry, None)
    if not isinstance(source, Instance | Problem) or not isinstance(gold, Gold | None):
        found = type(source).__name__ + ("" if gold is None else f" with {type(gold).__name__}")
        raise UsageError(
            "Each of `instances` must be an instance or a problem, alone or paired with its gold (such as a "
            f"ClusteringGold), not {found}."
        )
    return source, gold


def _checked(task: Task, settings: Mapping[str, Any], featurizer: Featurizer | None) -> Featurizer:
    if featurizer is None:
        return _fitted(task.featurizer, tuple(task.load("train", **settings)))
    if not isinstance(featurizer, task.featurizer):
        raise UsageError(
            f"This environment's features come from the {task.featurizer.NAME!r} featurizer, not from "
            f"{getattr(featurizer, 'NAME', featurizer)!r}. An agent runs only on the features that it was trained on."
        )
    return featurizer


@functools.lru_cache(maxsize=8)
def _fitted(kind: type[Featurizer], examples: Sequence[Any]) -> Featurizer:
    inputs = [kind.NAME, [(example.problem.digest, example.gold.to_state()) for example in examples]]
    return kind.from_state(cached("featurizer", inputs, lambda: kind.fit(examples).to_state()))


@functools.lru_cache(maxsize=12)
def _transformed(featurizer: Featurizer, problems: Sequence[Problem]) -> tuple[Instance, ...]:
    return tuple(featurizer.transform_cached(problems))
