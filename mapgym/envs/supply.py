"""Where an environment's instances come from: the task's splits, or the user."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from mapgym.envs.options import Constraints, is_word
from mapgym.errors import UsageError, unknown
from mapgym.graphs.capabilities import Conditionable, Constrained, Enumerable, GivenObjective, Reference, require
from mapgym.graphs.interface import Gold, Instance, InstanceWithGold
from mapgym.tasks.fitting import fitted
from mapgym.tasks.task import RAW, SPLITS, Dataset, Featurizer, LazyList, Problem, Task

UserInstances = Iterable[Instance | Problem | InstanceWithGold | tuple[Instance | Problem, Gold]]
InstanceFunction = Callable[[np.random.Generator], Any]  # returns what one entry of a list may be
_NO_EXAMPLES = Dataset((), ())


class InstancesAndGolds(NamedTuple):
    instances: Sequence[Instance]
    golds: Sequence[Gold] | None


class _UserEntry(NamedTuple):
    source: Instance | Problem
    gold: Gold | None


def from_split(task: Task, split: str, settings: Mapping[str, Any], featurizer: Featurizer | None) -> InstancesAndGolds:
    data = task.dataset(split, settings)
    if not len(data):
        raise UsageError(f"With {dict(settings)}, the {split} split is empty, so there is no episode to run.")
    if task.featurizer is None:
        _refuse_featurizer(featurizer)
        return InstancesAndGolds(data.problems, data.golds if data.has_gold else None)
    return InstancesAndGolds(_transformed(_featurizer_for(task, settings, featurizer), data), data.golds)


def exhaustive_rows(instance: Instance) -> int:
    return require(instance, Enumerable, "num_moves='all'").exhaustive_rows()


def most_rows(task: Task, settings: Mapping[str, Any], featurizer: Featurizer | None) -> int:
    """The most rows that listing every single move can take, over all the id's splits."""
    splits = [task.dataset(split, settings) for split in SPLITS]
    if task.featurizer is None:
        return max(exhaustive_rows(instance) for data in splits for instance in data.problems)
    chosen = _featurizer_for(task, settings, featurizer)

    def count() -> int:
        instances = (instance for data in splits if len(data) for instance in _transformed(chosen, data))
        return max(map(exhaustive_rows, instances))

    return chosen.cached("rows", [chosen.digest, [data.digest for data in splits]], count)


def from_user(
    task: Task, user_instances: UserInstances, settings: Mapping[str, Any], featurizer: Featurizer | None
) -> InstancesAndGolds:
    """Each entry is an instance or one of the task's problems, alone or paired with its gold."""
    if not isinstance(user_instances, Iterable) or isinstance(user_instances, str):
        raise UsageError(f"instances must be a list or a function, not {type(user_instances).__name__}.")
    entries = [_parse_entry(entry) for entry in user_instances]
    if len({entry.gold is None for entry in entries}) > 1:
        raise UsageError("Some of the instances come with gold and some without. Give it for all or for none.")
    entries = [entry for entry in entries if entry.source.size]
    if not entries:
        raise UsageError("instances is empty, or none of them has an item, so there is no episode to run.")

    _check_structures(task, [entry.source for entry in entries])
    if task.featurizer is None:
        _refuse_featurizer(featurizer)
    elif _asks_for_other_features(settings) and any(getattr(entry.source, "featurizer", None) for entry in entries):
        featurizer = _featurizer_for(task, settings, featurizer)

    sources = [_problem_if_stale(entry.source, featurizer) for entry in entries]
    problems = [source for source in sources if not isinstance(source, Instance)]
    made = iter(_featurizer_for(task, settings, featurizer).transform_all(problems) if problems else ())
    instances = tuple(source if isinstance(source, Instance) else next(made) for source in sources)
    for index, (instance, entry) in enumerate(zip(instances, entries, strict=True)):
        if entry.gold is not None:
            entry.gold.check(instance)
        if instance.move_feature_names != instances[0].move_feature_names:
            raise UsageError(f"Instances 0 and {index} have different features. All must share theirs.")
    golds = tuple(entry.gold for entry in entries if entry.gold is not None)
    return InstancesAndGolds(instances, golds or None)


def _parse_entry(entry: object) -> _UserEntry:
    if isinstance(entry, InstanceWithGold):
        return _UserEntry(entry.instance, entry.gold)
    source, gold = entry if isinstance(entry, tuple | list) and len(entry) == 2 else (entry, None)
    if isinstance(source, GivenObjective) and isinstance(gold, Real):
        gold = Reference(gold)  # type: ignore[arg-type]
    if not isinstance(source, Instance | Problem) or not isinstance(gold, Gold | None):
        found = type(source).__name__ + ("" if gold is None else f" with {type(gold).__name__}")
        raise UsageError(
            "Each of `instances` must be a GraphPair; or an instance or a problem, alone or paired with its gold (a "
            f"ClusteringGold, a LabelingGold, or the best value known for a SignedGraph, a MaxCut or a FactorGraph), "
            f"not {found}."
        )
    return _UserEntry(source, gold)


def _check_structures(task: Task, sources: Sequence[Instance | Problem]) -> None:
    """An environment has one structure, and its id decides whether the objective is given."""
    is_given = issubclass(task.instance_class, GivenObjective)
    for index, source in enumerate(sources):
        kind = type(source).__name__
        if isinstance(source, GivenObjective) and not is_given:
            raise UsageError(
                f"Instance {index} is a {kind}, and this id is of the learning track. Give it to CliquePartition-v0, "
                "MaxCut-v0 or FactorGraph-v0."
            )
        if not isinstance(source, GivenObjective) and is_given:
            raise UsageError(f"An id of the search track takes a SignedGraph, a MaxCut or a FactorGraph, not a {kind}.")
        if isinstance(source, Problem) and task.featurizer is None:
            raise UsageError(f"This id has no featurizer, so it takes instances, not a {kind}.")
    check_one_structure(sources)


def check_one_structure(sources: Sequence[Instance | Problem]) -> None:
    structures = list(dict.fromkeys(source.STRUCTURE for source in sources if isinstance(source, Instance)))
    if len(structures) > 1:
        raise UsageError(
            f"instances holds both {structures[0]}s and {structures[1]}s. Make an environment for each kind."
        )


def _refuse_featurizer(featurizer: Featurizer | None) -> None:
    if featurizer is not None:
        raise UsageError("This id has no featurizer. An agent runs only on the features that it was trained on.")


def _asks_for_other_features(settings: Mapping[str, Any]) -> bool:
    """With these options, an instance is never used as another featurizer made it."""
    return is_word(settings.get("features"), RAW) or settings.get("candidates") is not None


def _problem_if_stale(source: Instance | Problem, featurizer: Featurizer | None) -> Instance | Problem:
    """An instance that another featurizer made must be made again, from its problem."""
    if featurizer is None or not isinstance(source, Instance) or source.featurizer is None:
        return source
    return source if source.featurizer.digest == getattr(featurizer, "digest", "") else source.problem


def constrained(
    instances: Sequence[Instance], constraints: Constraints, relax: str | Iterable[str]
) -> Sequence[Instance]:
    """The instances with constraints added and dropped. `constraints` is a list, or a function of the instance."""
    names = [relax] if isinstance(relax, str) or not isinstance(relax, Iterable) else list(relax)
    if not names and constraints is None:
        return instances
    if not isinstance(instances[0], Constrained):
        if not names and isinstance(constraints, Sized) and not len(constraints):
            return instances
        instead = " Forbid a combination with -inf, or fix variables with evidence."
        advice = instead if isinstance(instances[0], Conditionable) else ""
        raise UsageError(f"A {instances[0].STRUCTURE} takes no constraints.{advice}")
    known: dict[str, None] = {}
    for instance in instances:
        if all(isinstance(name, str) and name in known for name in names):
            break
        known |= dict.fromkeys(constraint.name for constraint in require(instance, Constrained, "relax").constraints)
    if strangers := [name for name in names if not isinstance(name, str) or name not in known]:
        raise unknown("constraint", strangers[0], known)
    return LazyList(len(instances), functools.partial(_with_constraints, instances, constraints, names))


def _with_constraints(instances: Sequence[Any], constraints: Constraints, relaxed: list[str], index: int) -> Instance:
    instance = instances[index]
    added = constraints(instance) if callable(constraints) else constraints
    if added is None:
        return instance.with_constraints((), relaxed)
    return instance.with_constraints(added if isinstance(added, Iterable) else [added], relaxed)


def _featurizer_for(task: Task, settings: Mapping[str, Any], featurizer: Featurizer | None) -> Featurizer:
    """The user's, checked; or else the one fitted on the task's training split."""
    assert task.featurizer is not None
    if featurizer is None:
        return _fitted_on_train(task, task.featurizer, settings)
    if not isinstance(featurizer, Featurizer):
        raise UsageError(f"featurizer must be one, such as `agent.featurizer`, not a {type(featurizer).__name__}.")
    if featurizer.PROBLEM is not task.featurizer.PROBLEM:
        raise UsageError(
            f"This environment's features come from the {task.featurizer.NAME!r} featurizer, not from "
            f"{featurizer.NAME!r}. An agent runs only on the features that it was trained on."
        )
    featurizer.check_options(settings)
    return featurizer


def _fitted_on_train(task: Task, kind: type[Featurizer], settings: Mapping[str, Any]) -> Featurizer:
    unselected = dict(settings)  # it learns from the whole split, whichever examples the episodes will use
    for name in task.selecting:
        unselected[name] = task.settings[name]
    options = {}
    for name in task.fitting:
        value = settings[name]
        options[name] = _plain(value)
    if options.get("features") == RAW:
        return fitted(kind, _NO_EXAMPLES, None, **options)
    return fitted(kind, task.dataset("train", unselected), task.further_examples(settings), **options)


def _plain(value: object) -> object:
    """As a cache's key. A path becomes text."""
    if isinstance(value, bool | None):
        return value
    return int(value) if isinstance(value, Integral) else str(value)


@functools.lru_cache(maxsize=12)
def _transformed(featurizer: Featurizer, data: Dataset) -> Sequence[Instance]:
    return featurizer.transform_cached(data)
