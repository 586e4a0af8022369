"""Checking one stored run: replay its actions, score its answers again, and compare all with its record."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import gymnasium as gym
import numpy as np

from mapgym import registry, storage
from mapgym.agent import core
from mapgym.compiled import processor
from mapgym.envs.engine.journal import EpisodeSetup, Journal
from mapgym.envs.engine.meter import Meter
from mapgym.envs.search import SearchEnv
from mapgym.envs.spec import spec_of
from mapgym.errors import DataError, FileFormatError, UsageError
from mapgym.graphs.interface import Assignment, Model
from mapgym.leaderboard.running.attempts import Attempt
from mapgym.leaderboard.running.computed_references import computed_references
from mapgym.leaderboard.running.environments import EnvFactory
from mapgym.leaderboard.running.measures import gap_of, measure
from mapgym.leaderboard.store.folder import Store
from mapgym.leaderboard.store.objective_values import ObjectiveValues
from mapgym.leaderboard.store.runs import Gap, Measurements, RecordedEpisode, Run, Setting
from mapgym.tasks.task import Featurizer
from mapgym.training.featurizers import featurizer_from

TOLERANCE = 1e-7  # between a stored figure and its replay
RELATIVE_TOLERANCE = 1e-9  # for objectives, which can be of any size
REFERENCE_TOLERANCE = 0.01  # of a computed reference, since annealing may take another path on another processor
FEATURIZERS_KEPT = 4


def environment_key(run: Run) -> str:
    """Equal for runs that replay in the same environments."""
    return f"{dataclasses.replace(run.setting, train_steps=None).key} {run.featurizer}"


class _Unplayable(Exception):
    """Why a run's environments cannot be made."""


@dataclass
class _Environments:
    """Those of one `environment_key`, whose data has been checked against the setting's hashes."""

    key: str
    scoring: SearchEnv
    blind: gym.Env
    gaps: dict[str, Gap | None] = field(default_factory=dict)

    def gap(self, attempts: Sequence[Attempt], model: Model) -> Gap | None:
        """The same answers under the same model, as a solver gives for every seed, are solved only once."""
        key = storage.digest([model._asdict(), [attempt.answer for attempt in attempts]])
        if key not in self.gaps:
            self.gaps[key] = gap_of(self.scoring, attempts, model)
        return self.gaps[key]


class Replayer:
    """Replays the runs of one store, with the objects that the user has given again.

    It keeps the last run's environments, so it is fastest on runs in the order of their `environment_key`.
    """

    def __init__(self, store: Store, options: Mapping[str, Any], instances: Mapping[str, Any] | None) -> None:
        self._options = options
        self._instances = instances
        self._featurizer: Callable[[str], Featurizer] = functools.lru_cache(FEATURIZERS_KEPT)(
            lambda digest: featurizer_from(store.featurizer(digest))
        )
        self._environments: _Environments | None = None

    def faults(self, run: Run) -> list[str]:
        try:
            return list(self._faults(run))
        except _Unplayable as fault:
            return [str(fault)]
        except DataError:
            raise
        except Exception as error:  # an edited file can hold anything
            self._environments = None  # they may have been left in the middle of a step
            return [f"it cannot be replayed: {str(error).rstrip('.') or type(error).__name__}"]

    def _factory(self, setting: Setting) -> EnvFactory:
        if "task" in setting.objects and setting.env not in registry.ENVIRONMENTS:
            raise UsageError(f"{setting.env} is a user's own id, so call mapgym.register and then mapgym.verify")
        supplied = {**self._options, "instances": self._instances}
        for name in setting.passed_objects:
            if supplied.get(name) is None and name != "featurizer":  # the store has that
                raise UsageError(f"it used the user's own {name}, so call mapgym.verify with that")
        objects = {name: self._options[name] for name in setting.objects if name in self._options}
        instances = self._instances if "instances" in setting.objects else None
        return EnvFactory(setting.env, setting.split, setting.options | objects, instances, setting.test_options)

    def _environments_of(self, run: Run) -> _Environments:
        key = environment_key(run)
        if self._environments is not None and self._environments.key == key:
            return self._environments
        factory = self._factory(run.setting)
        for split, digest in run.setting.data.items():
            if factory.data_digest(split) != digest:
                raise _Unplayable(f"its hash of the {split} data is not that of the data here")
        try:
            featurizer = None if run.featurizer is None else self._featurizer(run.featurizer)
        except FileFormatError as error:
            raise _Unplayable(
                f"its featurizer is lost. {error} Running its `mapgym leaderboard` command again rewrites the file"
            ) from None
        self._environments = _Environments(key, *factory.testing(featurizer))
        return self._environments

    def _faults(self, run: Run) -> Iterator[str]:
        if run.setting.objective != spec_of(run.setting.env).objective:
            yield f"its objective is not that of {run.setting.env}"
            return
        environments = self._environments_of(run)
        meter = Meter()
        core(environments.blind).meter = meter
        count, repeats = len(environments.scoring.instances), run.setting.repeats
        recorded = list(run.attempts())
        if len(recorded) != count * repeats.passes:
            yield f"it holds {len(recorded):,} answers, and its setting asks for {count * repeats.passes:,}"
            return
        attempts = [_replay(environments.blind, number % count, *each) for number, each in enumerate(recorded)]
        stored = run.measurements
        replayed = measure(environments.scoring, attempts, None, repeats)
        if run.timed_out:  # how far the solver got depended on the clock, so the gap is taken as it stands
            replayed = dataclasses.replace(replayed, gap=stored.gap)
        elif run.model is not None:
            replayed = dataclasses.replace(replayed, gap=environments.gap(attempts, run.model))
        if _may_have_other_proofs(run, replayed.gap):
            replayed = dataclasses.replace(replayed, gap=stored.gap)
        if not _same(stored.checksums, replayed.checksums):
            yield "its actions do not lead to the states that it recorded"
        elif _understates_its_work(run, replayed, meter):
            yield "it claims fewer steps or proposals than its actions take"
        yield from _differences(stored, replayed)
        if run.computed_references is not None:
            references = computed_references(
                run.setting.env, environments.scoring, run.setting.objects.get("instances")
            )
            if references is None or not np.allclose(run.computed_references, references, REFERENCE_TOLERANCE):
                yield "its computed references are not those that this mapgym computes"


def _replay(env: gym.Env, index: int, answer: Assignment, episodes: Sequence[RecordedEpisode]) -> Attempt:
    search = core(env)
    journal = Journal(search.meter or Meter())
    search.accounts.journal = journal
    if episodes[0].setup.instance != index:
        raise UsageError(f"the episodes of instance {index} begin with another")
    if search.objective.IS_GIVEN and not _follows_the_options(episodes[0].setup, search):
        raise UsageError(f"the first episode of instance {index} has another start or budget than its setting gives")
    budgets = []
    for setup, actions in episodes:
        search.begin(setup)
        budgets.append(search.max_steps)
        for action in actions.tolist():
            search.step(action)
    return Attempt(answer, journal.closed(), {}, 0.0, budgets[0])


def _follows_the_options(setup: EpisodeSetup, env: SearchEnv) -> bool:
    """Whether an agent counts as a solver depends on both."""
    return setup.max_steps == env.options.max_steps and np.array_equal(setup.start, env.options.start)


def _may_have_other_proofs(run: Run, replayed: Gap | None) -> bool:
    """Which optima are proven within the node limit depends on the solver, and on how the processor rounds."""
    if replayed is None:
        return False
    stored = run.measurements.gap
    are_all_proven = stored is not None and stored.proven == replayed.proven == 1
    is_solved_alike = run.versions.get("processor") == processor.generation() and not run.gap_may_be_partial
    return not (are_all_proven or is_solved_alike)


def _understates_its_work(run: Run, replayed: Measurements, meter: Meter) -> bool:
    """Steps on copies of the environment are counted but not recorded, so a run may claim more than its replay."""
    claimed = np.append(run.measurements.curve_proposals, [run.test_steps, run.test_proposals])
    least = np.append(replayed.curve_proposals, [meter.steps, meter.proposals])
    return claimed.shape != least.shape or bool((claimed < least).any())


def _differences(stored: Measurements, replayed: Measurements) -> Iterator[str]:
    for name, value in vars(replayed).items():
        claim = getattr(stored, name)
        if isinstance(value, ObjectiveValues):
            yield from _differences_in_values(claim, value, replayed.names)
            continue
        if name in ("checksums", "curve_proposals") or _same(claim, value):  # those two have checks of their own
            continue
        if isinstance(value, Real) and isinstance(claim, Real):
            yield f"it records {name} {claim:.6g}, but its answers give {value:.6g}"
        elif isinstance(value, dict) and claim.keys() == value.keys():
            for key in value:
                if not _same(claim[key], value[key]):
                    yield f"it records {key} {claim[key]:.6g}, but its answers give {value[key]:.6g}"
        else:
            yield f"its record of the {name.replace('_', ' ')} does not follow from its answers and actions"


def _differences_in_values(stored: ObjectiveValues, replayed: ObjectiveValues, names: Sequence[str]) -> Iterator[str]:
    for name, claim, objective in zip(names, stored.objectives.tolist(), replayed.objectives.tolist(), strict=True):
        if not math.isclose(claim, objective, rel_tol=RELATIVE_TOLERANCE):
            yield f"it records the objective {claim:.12g} for {name}, but its answer gives {objective:.12g}"
            return
    for name, value in vars(replayed).items():
        claim = getattr(stored, name)
        if isinstance(value, np.ndarray) and np.shape(claim) == value.shape:
            is_same = np.allclose(claim, value, rtol=RELATIVE_TOLERANCE, atol=0)
        else:
            is_same = np.array_equal(claim, value)
        if not is_same:
            yield f"its record of the objectives ({name.replace('_', ' ')}) does not follow from its answers"


def _same(stored: Any, replayed: Any) -> bool:
    if isinstance(replayed, Gap):
        return isinstance(stored, Gap) and _same(vars(stored), vars(replayed))
    if isinstance(replayed, dict):
        return stored.keys() == replayed.keys() and all(_same(stored[key], replayed[key]) for key in replayed)
    if isinstance(replayed, np.ndarray | float):
        return np.shape(stored) == np.shape(replayed) and np.allclose(stored, replayed, rtol=0, atol=TOLERANCE)
    return bool(stored == replayed)
