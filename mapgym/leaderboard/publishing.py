"""Keeping a store that has one row for each id and agent, and is small enough to ship."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from mapgym.leaderboard.running.environments import EnvFactory
from mapgym.leaderboard.store.folder import Store
from mapgym.leaderboard.store.runs import Run, Setting
from mapgym.tasks.labelwise.featurizer import LabelFeaturizer
from mapgym.tasks.task import Featurizer
from mapgym.training.featurizers import featurizer_from, featurizer_state


def publish(runs: Sequence[Run], source: Store, target: Store) -> None:
    """These runs of `source` replace the target's rows of the same id and agent. Its other rows stay."""
    users = {run.featurizer: run.setting for run in runs if run.featurizer is not None}
    digests: dict[str | None, str] = {}
    for digest, setting in users.items():
        featurizer = _for_replay(featurizer_from(source.featurizer(digest)), setting)
        digests[digest] = featurizer.digest
        if not target.has_featurizer(featurizer.digest) and (state := featurizer_state(featurizer)):
            target.add_featurizer(featurizer.digest, state)
    for run in runs:
        target.add(dataclasses.replace(run, featurizer=digests.get(run.featurizer), published=True))
    rows = {(run.setting.env, run.agent) for run in runs}
    keys = {run.key for run in runs}
    withdraw(target, lambda run: (run.setting.env, run.agent) in rows and run.key not in keys)


def withdraw(store: Store, is_outdated: Callable[[Run], bool]) -> None:
    """Remove those runs, and the featurizers that no other run needs."""
    needed = set()
    for run in store.runs():
        if is_outdated(run):
            store.remove(run)
        else:
            needed.add(run.featurizer)
    store.keep_featurizers(needed)


def _for_replay(featurizer: Featurizer, setting: Setting) -> Featurizer:
    """Most of a classifier is the models of its folds, which score training data alone. A replay needs none of them."""
    if not isinstance(featurizer, LabelFeaturizer):
        return featurizer
    small = type(featurizer)(featurizer.state | {"models": featurizer.state["models"][-1:], "fold_of": {}})
    scoring_env, _ = EnvFactory.of(setting).testing(featurizer)
    problems = [instance.problem for instance in scoring_env.instances]
    table = featurizer.tabulate(problems, featurizer.options["features"])
    return small if np.array_equal(small.raw_scores(table), featurizer.raw_scores(table)) else featurizer
