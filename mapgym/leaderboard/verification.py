"""Checking stored results: replay each run's actions, score its answers again, and rebuild the reports."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.envs.meter import Meter
from mapgym.envs.replay import Journal
from mapgym.errors import DataError, FileFormatError, UsageError
from mapgym.graphs.interface import Model
from mapgym.leaderboard import reports
from mapgym.leaderboard.comparison import Progress
from mapgym.leaderboard.evaluation import Attempt
from mapgym.leaderboard.measures import measure
from mapgym.leaderboard.runs import Run
from mapgym.leaderboard.settings import Protocol, object_mark
from mapgym.leaderboard.standings import Leaderboard
from mapgym.leaderboard.store import Folder, Store
from mapgym.progress import say
from mapgym.training.featurizers import featurizer_from


@dataclass
class Verdict:
    """True if every finished run was replayed and nothing is wrong."""

    verified: int = 0
    skipped: int = 0  # runs that used other objects than those given
    failed: int = 0  # jobs that were stored as failed, and have no score to check
    problems: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return not self.problems


def verify(
    folder: Folder,
    *,
    options: Mapping[str, Any] | None = None,
    instances: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Verdict:
    """No agent is needed. Instances and options that were Python objects are not stored, so give them again."""
    store, verdict, runs = Store(folder), Verdict(), []
    featurizer_of = functools.lru_cache(maxsize=4)(lambda digest: featurizer_from(store.featurizer(digest)))
    for done, path in enumerate(paths := store.paths()):
        try:
            run = store.read(path)
        except FileFormatError as error:
            verdict.problems.append(str(error))
            continue
        runs.append(run)
        what = f"{run.setting.title}: {run.agent}, seed {run.seed}"
        if progress:
            progress(what, done, len(paths))
        found = [] if path == store.path(run.key) else ["its agent, seed or setting is not that of its file's name"]
        if not found and _of_other_objects(run, options or {}):
            verdict.skipped += 1
            continue
        if not run.failure:
            try:
                found += _check(run, run.featurizer and featurizer_of(run.featurizer), options or {}, instances)
            except DataError:
                raise
            except Exception as error:  # an edited file can hold anything
                found.append(f"it cannot be replayed: {str(error).rstrip('.') or type(error).__name__}")
        verdict.problems += [f"{what} ({path.name}): {each}." for each in found]
        verdict.failed += bool(run.failure)
        verdict.verified += not run.failure and not found
    if verdict.skipped:
        say(f"mapgym: {verdict.skipped} runs used other objects as options than those given, and are not checked.")
        verdict.problems += ["No run used the objects that were given."] * (
            not verdict.verified and not verdict.problems
        )
    if not verdict.problems:
        verdict.problems = [
            f"{path} is not what the stored results give. It was edited or is out of date: `mapgym report` rewrites it."
            for path in reports.outdated(Leaderboard(runs), store.folder)
        ]
    return verdict


def _of_other_objects(run: Run, options: Mapping[str, Any]) -> bool:
    marks = ((mark, object_mark(options[name])) for name, mark in run.setting.objects.items() if name in options)
    return any(given is not None and given != mark for mark, given in marks)


def _check(run: Run, featurizer: Any, options: Mapping[str, Any], instances: Any) -> Iterator[str]:
    setting = run.setting
    given = {**options, "instances": instances}
    if lacking := [name for name in setting.objects if given.get(name) is None and name != "featurizer"]:
        raise UsageError(f"it used the user's own {lacking[0]}, so call mapgym.verify with that")
    own = {name: options[name] for name in setting.objects if name in options}
    protocol = Protocol(
        setting.env, setting.split, setting.options | own, instances if "instances" in setting.objects else None
    )
    if changed := [split for split, digest in setting.data.items() if protocol.data_digest(split) != digest]:
        yield f"its hash of the {changed[0]} data is not that of the data here"
        return
    if featurizer and featurizer.digest != run.featurizer:
        yield "its featurizer's file was changed"
    judge, env = protocol.testing(featurizer)
    attempts = [_replay(env, index, answer, episodes) for index, (answer, episodes) in enumerate(run.attempts())]
    model = Model(**run.model) if run.model and not run.timed_out else None
    stored, replayed = dict(run.measured), measure(judge, attempts, model)
    if run.timed_out:  # how far the solver got depended on the clock
        del stored["gap"], replayed["gap"]
    # Steps on copies of the environment are counted but not recorded, so these figures may only be higher.
    meter = core(env).meter or Meter()
    least = np.append(replayed.pop("curve_proposals"), [meter.steps, meter.proposals])
    claimed = np.append(stored.pop("curve_proposals"), [run.test_steps, run.test_proposals])
    if not _same(stored.pop("checksums"), replayed.pop("checksums")):
        yield "its actions do not lead to the states that it recorded"
    elif claimed.shape != least.shape or (claimed < least).any():
        yield "it claims fewer steps or proposals than its actions take"
    for name, value in replayed.items():
        if not _same(stored.get(name), value):
            figures = f" {stored[name]:.6g}, but its answers give {value:.6g}" if isinstance(value, Real) else ""
            yield f"it records {name}{figures}" if figures else f"its {name} do not follow from its answers and actions"


def _replay(env: gym.Env, index: int, answer: np.ndarray, episodes: Any) -> Attempt:
    search = core(env)
    search.journal = journal = Journal(search.meter or Meter())
    if episodes[0][0].instance != index:
        raise UsageError(f"the episodes of instance {index} begin with another")
    for opening, actions in episodes:
        search.begin(opening)
        for action in actions.tolist():
            search.step(action)
    return Attempt(answer, journal.closed(), {}, 0.0)


def _same(stored: Any, value: Any) -> bool:
    if isinstance(value, dict):
        return (
            isinstance(stored, dict)
            and stored.keys() == value.keys()
            and all(_same(stored[k], value[k]) for k in value)
        )
    if isinstance(value, np.ndarray | float):
        return np.shape(stored) == np.shape(value) and np.allclose(stored, value, rtol=0, atol=1e-7)
    return bool(stored == value)
