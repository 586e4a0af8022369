"""A run: one agent, setting and seed, with all that it did. This is what a result file holds."""

import dataclasses
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from mapgym import storage
from mapgym.envs.engine.journal import EpisodeSetup
from mapgym.envs.engine.meter import UnscoredEnding
from mapgym.envs.objectives import OBJECTIVES, Objective
from mapgym.graphs.interface import Assignment, Model
from mapgym.leaderboard.store import migration
from mapgym.leaderboard.store.objective_values import ObjectiveValues
from mapgym.leaderboard.store.repeats import Repeats
from mapgym.tracks import LEARNING, SEARCH

# A run's flags: why its score may not compare with the others' in its table
OPENED_TEST = "training opened the test split"
OPENED_DEV = "training opened the dev split, on which it is scored"
UNCOUNTED_STEPS = "steps could not be counted"
TESTED_WITH_GOLD = "testing used an environment that holds gold"
OVERRAN = "testing took more than its seconds"


@dataclass(frozen=True)
class Setting:
    """What must be equal for two runs to be ranked in one table."""

    env: str
    split: str
    options: dict[str, Any]  # those of `gym.make` that are plain values
    objects: dict[str, str]  # the fingerprints of the others, and of the user's instances
    train_steps: int | None
    data: dict[str, str]  # a hash of each split that was used
    env_fingerprint: str  # of the id's spec, which stands for its features and dynamics
    objective: str  # a key of `OBJECTIVES`
    test_options: dict[str, Any] = field(default_factory=dict)  # for the scored split alone, over `options`
    episodes: int = 1  # see `Repeats`
    best_of: int = 1
    seconds_per_answer: float | None = None

    @property
    def repeats(self) -> Repeats:
        return Repeats(self.episodes, self.best_of, self.seconds_per_answer)

    def repeated(self, repeats: Repeats) -> Self:
        episodes, best_of, seconds = repeats
        return dataclasses.replace(self, episodes=episodes, best_of=best_of, seconds_per_answer=seconds)

    @property
    def key(self) -> str:
        parts: list[object] = [
            self.env,
            self.split,
            sorted(self.options.items()),
            sorted(self.objects.items()),
            self.train_steps,
            sorted(self.data.items()),
        ]
        parts += migration.additions_to_key(self.env, self.env_fingerprint, self.objective, self.test_options)
        if self.repeats != Repeats():
            parts.append([part for part in self.repeats if part is not None])
        return storage.digest(parts)

    @property
    def passed_objects(self) -> dict[str, str]:
        """Those that the user must pass again. The id leads to its own task, and the options to an encoder's folder."""
        return {name: fingerprint for name, fingerprint in self.objects.items() if name not in ("task", "encoder")}

    @property
    def scored_instances(self) -> str:
        """Equal for the settings whose scores are on the same instances of one id."""
        return f"{self.env} {self.data[self.split]}"

    @property
    def objective_is_given(self) -> bool:
        """Whether answers are judged by the model's own objective against reference values, and not by gold."""
        return OBJECTIVES[self.objective].IS_GIVEN

    @property
    def track(self) -> str:
        return SEARCH if self.objective_is_given else LEARNING

    @property
    def title(self) -> str:
        details = [f"{name}={value}" for name, value in sorted(self.options.items())]
        details += [f"own {name}" for name in sorted(self.objects)]
        details += [f"tested with {name}={value}" for name, value in sorted(self.test_options.items())]
        details += self.repeats.words
        if self.train_steps:
            details.append(f"{self.train_steps:,} training steps")
        if self.split != "test":
            details.append(f"{self.split} split")
        return f"{self.env} ({', '.join(details)})" if details else self.env


class RecordedEpisode(NamedTuple):
    setup: EpisodeSetup
    actions: np.ndarray


@dataclass(frozen=True, eq=False)
class Trace:
    """A run's answers and actions, end to end in a few arrays."""

    answers: np.ndarray
    sizes: np.ndarray  # the length of each attempt's answer
    openings: list[list[EpisodeSetup]]  # for each attempt, how each of its episodes began
    actions: np.ndarray
    steps: np.ndarray  # the number of actions in each episode

    def attempts(self) -> Iterator[tuple[Assignment, list[RecordedEpisode]]]:
        """For each attempt, the answer and the episodes."""
        actions = iter(np.split(self.actions, np.cumsum(self.steps)[:-1]))
        answers = np.split(self.answers.astype(np.int64), np.cumsum(self.sizes)[:-1])
        for answer, openings in zip(answers, self.openings, strict=True):
            yield answer, [RecordedEpisode(setup, next(actions)) for setup in openings]

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        openings = [[EpisodeSetup(*values) for values in episodes] for episodes in state["openings"]]
        return dataclasses.replace(cls(**state), openings=openings)


@dataclass(frozen=True)
class Gap:
    """A run's answers beside the optimum of the agent's own model."""

    mean: float  # from an answer's value to the optimum, over the instances on which that is proven
    optimal: float  # the share of those answers that reach it
    proven: float  # the share of the instances on which it is proven
    timed_out: float  # the share on which the clock stopped the solver
    optimum_score: float  # the score of the solver's answers


@dataclass(frozen=True, eq=False)
class Measurements:
    """All that follows from a run's trace.

    Without reference values there is no `score`, and all that pools into one is empty. See `references.scored`.
    """

    metric: str
    score: float | None
    figures: dict[str, float]  # see `Objective.figures`
    breakdown: dict[str, float]  # see `Objective.breakdown`
    invalid: int  # the answers that break a constraint or hold a forbidden combination
    stepped: float  # the share of answers that are where the actions led
    # One entry per instance
    names: list[str]
    groups: list[str]
    tallies: np.ndarray
    checksums: np.ndarray  # by attempt: of the states in which its episodes were left
    # The score over the split against the proposals scored, as the search goes on
    curve_proposals: np.ndarray
    curve_scores: np.ndarray
    gap: Gap | None
    values: ObjectiveValues | None = None  # on the search track

    def to_state(self) -> dict[str, Any]:
        return vars(self) | {
            "gap": None if self.gap is None else vars(self.gap),
            "values": None if self.values is None else vars(self.values),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        gap = None if state["gap"] is None else Gap(**state["gap"])
        values = None if state["values"] is None else ObjectiveValues.from_state(state["values"])
        measured = dataclasses.replace(cls(**state), gap=gap, values=values)
        _check_texts([measured.metric, *measured.groups])
        _check_numbers([measured.invalid, measured.stepped])
        if values is None or values.references is not None:
            _check_numbers([measured.score])
        elif measured.score is not None:
            raise ValueError("it has a score, but no reference values")
        _check_numbers([*measured.figures.values(), *measured.breakdown.values()])
        for array in (measured.tallies, measured.curve_proposals, measured.curve_scores):
            _check_numbers(array.ravel().tolist())
        if gap is not None:
            _check_numbers(vars(gap).values())
        one_tally_each = measured.tallies.ndim == 2 and 0 < len(measured.tallies) == len(measured.groups)
        curve_fits = measured.score is None or measured.curve_scores.shape == measured.curve_proposals.shape
        expected = (len(measured.curve_proposals), len(measured.groups))
        values_fit = values is None or (len(values.steps), len(values.units)) == expected
        if not (one_tally_each and curve_fits and values_fit):
            raise ValueError("its arrays do not fit each other")
        return measured


@dataclass(frozen=True, eq=False)
class Run:
    setting: Setting
    agent: str
    fingerprint: str  # of the agent's code and arguments, or of its weights
    seed: int
    pretrained: bool
    versions: dict[str, str]
    failure: str = ""  # empty if it finished
    traceback: str = ""
    timed_out: bool = False
    hyperparameters: dict[str, Any] = field(default_factory=dict)  # as they stood after fitting
    supervision: str = "unknown"
    featurizer: str | None = None  # the digest of the one that made the test instances
    model: Model | None = None  # see `Agent.model`
    train_seconds: float = 0.0
    train_steps: int | None = None  # None where it was trained elsewhere, and does not say
    train_proposals: int = 0
    test_seconds: float = 0.0
    test_steps: int = 0
    test_proposals: int = 0
    learning_curve: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    reported: dict[str, float] = field(default_factory=dict)  # the agent's own figures
    flags: tuple[str, ...] = ()  # such as OPENED_TEST and UNCOUNTED_STEPS
    ceiling: bool = False  # the agent read the gold at test time, so it is shown but never ranked
    published: bool = False  # it ships with mapgym, so its seconds are another machine's, and it may have no trace
    inputs: dict[str, str] = field(default_factory=dict)  # by path, a hash of each of the user's files that it read
    gap_may_be_partial: bool = False  # its solver proved fewer optima than a replay may
    # A failed run has neither
    trace: Trace | None = None
    measured: Measurements | None = None
    # On the search track
    curve_seconds: np.ndarray = field(default_factory=lambda: np.empty(0))  # over the split, at each point of the curve
    bounds: np.ndarray | None = None  # on each instance's optimum, if the agent reported one for all
    read_model: bool = False  # at test time, the agent read an instance's weights or objective
    computed_references: np.ndarray | None = None  # for generated instances that have no others
    # Rows of `UnscoredEnding`, in place of `learning_curve` where the training instances have no reference values
    training_values: np.ndarray = field(default_factory=lambda: np.empty((0, len(UnscoredEnding._fields))))

    @property
    def key(self) -> str:
        return storage.digest([self.setting.key, self.agent, self.fingerprint, self.seed])

    @property
    def row_key(self) -> tuple[str, str, str]:
        return self.setting.key, self.agent, self.fingerprint

    @property
    def title(self) -> str:
        return f"{self.setting.title}: {self.agent}, seed {self.seed}"

    @property
    def machine(self) -> tuple[object, ...]:
        """Equal for a user's runs whose seconds compare. The published ones share a value that no other run has."""
        if self.published:
            return ("published",)
        return tuple(self.versions.get(name) for name in ("platform", "machine", "processor"))

    @property
    def is_ranked(self) -> bool:
        return not (self.failure or self.ceiling or OVERRAN in self.flags)

    @property
    def measurements(self) -> Measurements:
        """`measured`, of a run that finished."""
        if self.measured is None:
            raise ValueError("it has no scores")
        return self.measured

    @property
    def values(self) -> ObjectiveValues:
        """Of a run that finished on the search track."""
        if self.measurements.values is None:
            raise ValueError("it has no objectives")
        return self.measurements.values

    @property
    def objective(self) -> Objective:
        """That which scored a run that finished."""
        return OBJECTIVES[self.setting.objective](self.measurements.metric)

    def attempts(self) -> Iterator[tuple[Assignment, list[RecordedEpisode]]]:
        if self.trace is None:
            raise ValueError("it has no answers")
        return self.trace.attempts()

    def to_state(self) -> dict[str, Any]:
        return vars(self) | {
            "setting": vars(self.setting),
            "model": None if self.model is None else self.model._asdict(),
            "trace": None if self.trace is None else vars(self.trace),
            "measured": None if self.measured is None else self.measured.to_state(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """Raises a built-in error unless a table can be made of it."""
        run = dataclasses.replace(
            cls(**state),
            setting=Setting(**state["setting"]),
            flags=tuple(state["flags"]),
            model=None if state["model"] is None else Model(**state["model"]),
            trace=None if state["trace"] is None else Trace.from_state(state["trace"]),
            measured=None if state["measured"] is None else Measurements.from_state(state["measured"]),
        )
        _check_run(run)
        return run


def by_row(runs: Iterable[Run]) -> list[list[Run]]:
    """Grouped, so that those of a group differ only in their seed."""
    rows: dict[tuple[str, str, str], list[Run]] = {}
    for run in runs:
        rows.setdefault(run.row_key, []).append(run)
    return list(rows.values())


def inputs_of(runs: Iterable[Run]) -> list[tuple[str, str]]:
    """The path and the hash of each file that any of them read."""
    return sorted({entry for run in runs for entry in run.inputs.items()})


def as_another_version(row: list[Run]) -> list[Run]:
    """The same runs under a fingerprint that holds their inputs too, and which no job has."""
    fingerprint = storage.digest([row[0].fingerprint, inputs_of(row)])
    return [dataclasses.replace(run, fingerprint=fingerprint) for run in row]


def _check_run(run: Run) -> None:
    setting = run.setting
    if setting.objective not in OBJECTIVES:
        raise ValueError(f"its objective, {setting.objective!r}, needs a newer mapgym")
    Repeats.checked(*setting.repeats, setting.objective_is_given)
    _check_texts([run.agent, run.fingerprint, run.failure, run.supervision, run.key, *run.flags])
    if not isinstance(run.ceiling, bool):
        raise ValueError("it does not say whether it is a ceiling")
    _check_texts([setting.env, setting.title, setting.env_fingerprint, *setting.data.values()])
    _check_texts(
        [*run.versions, *run.versions.values(), *run.hyperparameters.keys(), *run.inputs, *run.inputs.values()]
    )
    _check_numbers([run.seed, run.train_seconds, run.test_seconds, run.train_steps or 0, run.test_proposals])
    if not run.failure:
        _check_numbers(run.reported.values())
        if run.measurements.score is not None:
            _check_numbers(run.objective.pool(run.measurements.tallies).tolist())
        if run.learning_curve.shape[1:] != (2,) or run.training_values.shape[1:] != (len(UnscoredEnding._fields),):
            raise ValueError("its arrays do not fit each other")
        _check_numbers(run.training_values.ravel().tolist())
        if setting.objective_is_given:
            _check_search_run(run)


def _check_search_run(run: Run) -> None:
    by_instance = [array for array in (run.bounds, run.computed_references) if array is not None]
    fits = all(array.shape == run.values.units.shape for array in by_instance)
    if run.curve_seconds.shape != run.values.steps.shape or not fits:
        raise ValueError("its arrays do not fit each other")
    _check_numbers([run.test_steps, *np.concatenate([run.curve_seconds, *by_instance]).tolist()])


def _check_texts(values: Iterable[object]) -> None:
    if not all(isinstance(value, str) for value in values):
        raise ValueError("a name is not text")


def _check_numbers(values: Iterable[object]) -> None:
    if not all(isinstance(value, Real) and math.isfinite(value) for value in values):
        raise ValueError("a figure is not a number")
