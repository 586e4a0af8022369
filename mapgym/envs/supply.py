"""Where an environment's instances come from: the task's splits, or the user."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from mapgym.data.cache import cached
from mapgym.errors import UsageError, unknown
from mapgym.graphs.interface import Gold, Instance
from mapgym.tasks.fitting import fitted
from mapgym.tasks.task import SPLITS, Dataset, Featurizer, LazyList, Problem, Task

UserInstances = Iterable[Instance | Problem | tuple[Instance | Problem, Gold]]


class Examples(NamedTuple):
    instances: Sequence[Instance]
    golds: Sequence[Gold] | None


def from_split(task: Task, split: str, settings: Mapping[str, Any], featurizer: Featurizer | None) -> Examples:
    data = task.dataset(split, settings)
    if not len(data):
        raise UsageError(f"With {dict(settings)}, the {split} split is empty, so there is no episode to run.")
    return Examples(_transformed(_checked(task, settings, featurizer), data), data.golds)


def most_rows(task: Task, settings: Mapping[str, Any], featurizer: Featurizer | None) -> int:
    """The most rows that listing every single move can take, over all the id's splits."""
    splits = [task.dataset(split, settings) for split in SPLITS]
    fitted = _checked(task, settings, featurizer)

    def count() -> int:
        return max(each.exhaustive_rows() for data in splits if len(data) for each in _transformed(fitted, data))

    return cached("rows", [fitted.digest, [data.digest for data in splits]], count)


def from_user(task: Task, given: Any, settings: Mapping[str, Any], featurizer: Featurizer | None) -> Examples:
    """Each entry is an instance or one of the task's problems, alone or paired with its gold."""
    if not isinstance(given, Iterable) or isinstance(given, str):
        raise UsageError(f"instances must be a list, not {type(given).__name__}.")
    entries = [_split_entry(entry) for entry in given]
    if len({gold is None for _, gold in entries}) > 1:
        raise UsageError("Some of the instances come with gold and some without. Give it for all or for none.")
    entries = [(source, gold) for source, gold in entries if source.size]
    if not entries:
        raise UsageError("instances is empty, or none of them has an item, so there is no episode to run.")

    def remade(source: Any) -> Any:
        made_by = getattr(source, "featurizer", None)
        stale = featurizer is not None and made_by is not None and made_by.digest != getattr(featurizer, "digest", "")
        return source.problem if stale else source

    sources = [remade(source) for source, _ in entries]
    problems = [source for source in sources if not isinstance(source, Instance)]
    made = iter(_checked(task, settings, featurizer).transform_all(problems) if problems else ())
    instances = tuple(source if isinstance(source, Instance) else next(made) for source in sources)
    for index, (instance, (_, gold)) in enumerate(zip(instances, entries, strict=True)):
        if gold is not None:
            gold.check(instance)
        if instance.move_feature_names != instances[0].move_feature_names:
            raise UsageError(f"Instances 0 and {index} have different features. All must share theirs.")
    return Examples(instances, tuple(gold for _, gold in entries if gold is not None) or None)


def constrained(instances: Sequence[Instance], constraints: Any, relax: Any) -> Sequence[Instance]:
    """The instances with constraints added and dropped. `constraints` is a list, or a function of the instance."""
    names = [relax] if isinstance(relax, str) or not isinstance(relax, Iterable) else list(relax)
    if not names and constraints is None:
        return instances
    known: dict[str, None] = {}
    for instance in instances:
        if all(isinstance(name, str) and name in known for name in names):
            break
        known |= dict.fromkeys(each.name for each in instance.constraints)
    if strangers := [name for name in names if not isinstance(name, str) or name not in known]:
        raise unknown("constraint", strangers[0], known)
    return LazyList(len(instances), functools.partial(_with_constraints, instances, constraints, names))


def _with_constraints(instances: Sequence[Instance], constraints: Any, names: list[str], index: int) -> Instance:
    instance = instances[index]
    added = constraints(instance) if callable(constraints) else constraints
    return instance.with_constraints(() if added is None else added if isinstance(added, Iterable) else [added], names)


def _split_entry(entry: Any) -> tuple[Instance | Problem, Gold | None]:
    source, gold = entry if isinstance(entry, tuple | list) and len(entry) == 2 else (entry, None)
    if not isinstance(source, Instance | Problem) or not isinstance(gold, Gold | None):
        found = type(source).__name__ + ("" if gold is None else f" with {type(gold).__name__}")
        raise UsageError(
            "Each of `instances` must be an instance or a problem, alone or paired with its gold (a ClusteringGold or "
            f"a LabelingGold), not {found}."
        )
    return source, gold


def _checked(task: Task, settings: Mapping[str, Any], featurizer: Featurizer | None) -> Featurizer:
    if featurizer is None:
        everything = {**settings, **{name: task.settings[name] for name in task.selecting}}
        options = {name: v if isinstance(v := settings[name], bool | None) else str(v) for name in task.fitting}
        return fitted(task.featurizer, task.dataset("train", everything), task.further_examples(settings), **options)
    if not isinstance(featurizer, Featurizer):
        raise UsageError(f"featurizer must be one, such as `agent.featurizer`, not a {type(featurizer).__name__}.")
    if featurizer.PROBLEM is not task.featurizer.PROBLEM:
        raise UsageError(
            f"This environment's features come from the {task.featurizer.NAME!r} featurizer, not from "
            f"{featurizer.NAME!r}. An agent runs only on the features that it was trained on."
        )
    return featurizer


@functools.lru_cache(maxsize=12)
def _transformed(featurizer: Featurizer, data: Dataset) -> Sequence[Instance]:
    return featurizer.transform_cached(data)
