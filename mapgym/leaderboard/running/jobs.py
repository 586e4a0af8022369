"""One job: fit an agent on training data alone, run it on blind episodes, and record what it did."""

import contextlib
import dataclasses
import functools
import os
import platform
import random
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from mapgym import storage, version
from mapgym.agent import Agent, core
from mapgym.compiled import clock, processor
from mapgym.envs.engine.meter import REWARD, ROW_REWARDS, SUPERVISION, BudgetSpent, Meter, UnscoredEnding
from mapgym.envs.spec import spec_of
from mapgym.errors import MapgymError, UsageError, check_choice
from mapgym.graphs.interface import Model
from mapgym.leaderboard.running.attempts import Attempt
from mapgym.leaderboard.running.audit import ELSEWHERE, READ_MODEL, SIGHTED, Audit
from mapgym.leaderboard.running.budget import StepBudget
from mapgym.leaderboard.running.computed_references import computed_references
from mapgym.leaderboard.running.entrants import Entrant, members
from mapgym.leaderboard.running.environments import EnvFactory, plain
from mapgym.leaderboard.running.evaluation import attempt_all, means
from mapgym.leaderboard.running.inputs import UNKNOWN, FilesRead, file_digest
from mapgym.leaderboard.running.measures import learning_curve, measure, trace_of
from mapgym.leaderboard.running.search_measures import over_the_split
from mapgym.leaderboard.running.timed import has_overrun
from mapgym.leaderboard.store.folder import FeaturizerState
from mapgym.leaderboard.store.runs import (
    OPENED_DEV,
    OPENED_TEST,
    OVERRAN,
    TESTED_WITH_GOLD,
    UNCOUNTED_STEPS,
    Run,
    Setting,
)
from mapgym.training.builtin import BuiltinAgent
from mapgym.training.featurizers import featurizer_state

_LIBRARIES = ("gymnasium", "numpy", "numba", "scipy", "scikit-learn", "pulp", "highspy", "stable-baselines3", "torch")

ProgressCallback = Callable[[str, int, int], None]  # what has just happened, the jobs done, and the jobs in all


class JobResult(NamedTuple):
    run: Run
    featurizer: FeaturizerState | None = None  # the run's, unless the sender of the job has it
    suits_any_budget: bool = False  # training took no step, and never asked how many it might


@functools.cache
def versions() -> dict[str, str]:
    found = {
        "mapgym": version.__version__,
        "python": platform.python_version(),
        "platform": platform.platform(terse=True),
        "machine": storage.digest(platform.node())[:6],  # tells whose seconds compare, and hides the name
        "processor": processor.generation(),  # copies of one container have one name on every kind of host
    }
    for library in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


@dataclass(frozen=True)
class Job:
    factory: EnvFactory
    setting: Setting
    entrant: Entrant
    seed: int
    known_featurizer: str | None = None  # the digest of the one that the sender has
    sources: Mapping[str, str] = field(default_factory=dict)  # see `EnvFactory.sources`

    @property
    def runs_users_code(self) -> bool:
        return not self.entrant.builtin or bool(self.setting.objects)

    @property
    def key_across_budgets(self) -> str:
        """Equal for the jobs that differ in their budget alone."""
        unlimited = dataclasses.replace(self, setting=dataclasses.replace(self.setting, train_steps=None))
        return unlimited.empty_run().key

    def empty_run(self) -> Run:
        entrant = self.entrant
        return Run(
            self.setting,
            entrant.name,
            entrant.fingerprint,
            self.seed,
            entrant.trained,
            versions(),
            ceiling=entrant.ceiling,
        )

    def failed(self, reason: str, *, traceback: str = "", timed_out: bool = False) -> JobResult:
        return JobResult(
            dataclasses.replace(self.empty_run(), failure=reason, traceback=traceback, timed_out=timed_out)
        )

    def run(self) -> JobResult:
        """Whatever the agent raises becomes a failed run."""
        try:
            if not self.runs_users_code:
                return self._run(None)
            with FilesRead() as files:
                return self._run(files)
        except (Exception, SystemExit) as error:
            return self.failed(_reason(error), traceback=traceback.format_exc())

    def _check_this_machine(self) -> None:
        """The run will be filed under the sender's setting, so that must hold here too."""
        setting = self.setting
        fingerprint = spec_of(setting.env).fingerprint
        if fingerprint != setting.env_fingerprint:
            raise UsageError(
                f"The worker refused the job: its {setting.env} has other dynamics (fingerprint {fingerprint}) than "
                f"the sender's ({setting.env_fingerprint}). Install the same mapgym on both."
            )
        if any(self.factory.data_digest(split) != digest for split, digest in setting.data.items()):
            raise UsageError("This machine's copy of the data differs from that of the one which sent the job.")
        for path, digest in {**self.sources, **self.entrant.sources}.items():
            if file_digest(path) not in (digest, UNKNOWN):  # a cluster's worker may have no such file
                raise UsageError(f"{path} was edited after the comparison began. Run it again.")

    def _inputs(self, agent: Agent, files: FilesRead) -> dict[str, str]:
        """A file that the agent's settings name counts too, since a compiled library may have read it unseen."""
        for value in [*self.entrant.keywords.values(), *getattr(agent, "__dict__", {}).values()]:
            if isinstance(value, str | os.PathLike):
                files.add(value)
        fingerprinted = {*self.sources.values(), *self.entrant.sources.values()}
        return {**self.entrant.inputs, **files.inputs(fingerprinted)}

    def _run(self, files: FilesRead | None) -> JobResult:
        self._check_this_machine()
        _seed_globally(self.seed)
        train_meter = StepBudget(self.setting.train_steps)
        with Audit(train_meter) as training:
            agent = self.entrant.build()
            train_seconds = 0.0 if self.entrant.trained else fit(agent, self.factory.training(agent), self.seed)
        train_steps = getattr(agent, "training_steps", None) if self.entrant.trained else train_meter.steps

        scoring_env, agents_env = self.factory.testing(agent.featurizer, agent)
        test_meter = core(agents_env).accounts.own_meter or Meter()
        with Audit(test_meter, watches_models=True) as testing:
            attempts = attempt_all(agent, agents_env, self.seed, self.setting.repeats)
            # Where the objective is given every agent has the same model, and the reference stands for its optimum.
            model = None if self.setting.objective_is_given else agent.model(agents_env)
        if not isinstance(model, Model | None):
            raise UsageError(f"{agent.name}.model must return a mapgym.Model or None, not {model!r:.200}.")
        measured = measure(scoring_env, attempts, model, self.setting.repeats)
        reported = means(attempt.report for attempt in attempts)
        featurizer = scoring_env.featurizer
        run = dataclasses.replace(
            self.empty_run(),
            timed_out=bool(reported.get("timed_out") or (measured.gap and measured.gap.timed_out)),
            hyperparameters=_hyperparameters(agent, self.entrant.keywords),
            supervision=_supervision(agent, train_meter),
            featurizer=None if featurizer is None else featurizer.digest,
            model=None if model is None else Model(**plain(model._asdict())),
            train_seconds=train_seconds,
            train_steps=train_steps,
            train_proposals=train_meter.proposals,
            test_seconds=sum(attempt.seconds for attempt in attempts),
            test_steps=test_meter.steps,
            test_proposals=test_meter.proposals,
            learning_curve=learning_curve(train_meter.endings),
            reported=reported,
            inputs={} if files is None else self._inputs(agent, files),
            flags=self._flags(agent, training.findings, testing.findings, attempts),
            ceiling=bool(agent.reads_gold),
            trace=trace_of(attempts),
            measured=measured,
        )
        if measured.values is not None:
            run = dataclasses.replace(
                _with_search_records(run, attempts, train_meter),
                read_model=READ_MODEL in testing.findings,
                computed_references=computed_references(self.setting.env, scoring_env, self.factory.instances),
            )
        return JobResult(
            run,
            None if run.featurizer == self.known_featurizer else featurizer_state(featurizer),
            suits_any_budget=not (train_meter.steps or train_meter.limit_mattered),
        )

    def _flags(
        self, agent: Agent, training: set[str], testing: set[str], attempts: Sequence[Attempt]
    ) -> tuple[str, ...]:
        """From the findings of the two audits."""
        flags = []
        if "test" in training:
            flags.append(OPENED_TEST)
        if "dev" in training and self.setting.split == "dev":
            flags.append(OPENED_DEV)
        took_no_steps = self.entrant.builtin and not any(map(_may_step, members(agent)))
        if ELSEWHERE in training | testing or (self.entrant.trained and not took_no_steps):
            flags.append(UNCOUNTED_STEPS)
        if SIGHTED in testing and not agent.reads_gold:
            flags.append(TESTED_WITH_GOLD)
        if has_overrun(attempts, self.setting.seconds_per_answer):
            flags.append(OVERRAN)
        return tuple(flags)


def _may_step(agent: Agent) -> bool:
    """In training."""
    return agent.supervision in (None, REWARD, ROW_REWARDS)


def _with_search_records(run: Run, attempts: Sequence[Attempt], train_meter: Meter) -> Run:
    bounds = [attempt.report.get("bound") for attempt in attempts[: len(run.measurements.names)]]
    return dataclasses.replace(
        run,
        curve_seconds=over_the_split(attempts, "seconds", run.setting.repeats),
        bounds=None if None in bounds else np.array(bounds, float),
        training_values=np.array(train_meter.unscored_endings, float).reshape(-1, len(UnscoredEnding._fields)),
    )


def fit(agent: Agent, env: gym.Env, seed: int) -> float:
    """Return the seconds that it took. An agent that steps past the budget is stopped there."""
    search = core(env)
    if search.objective.IS_GIVEN:
        for instance in search.instances:
            _ = instance.unit  # each is loaded and prepared before the clock starts
    for member in members(agent):
        if isinstance(member, BuiltinAgent):
            member.load_libraries()
    started = clock.now()
    with contextlib.suppress(BudgetSpent):
        agent.fit(env, seed=seed)
    return clock.now() - started


def _reason(error: BaseException) -> str:
    """One line. For an error that is not mapgym's own, it names the last place in other code."""
    if isinstance(error, MapgymError) and str(error):
        return str(error)
    reason = f"{type(error).__name__}: {error!s:.500}"
    frames = traceback.extract_tb(error.__traceback__)
    outside = [frame for frame in frames if not Path(frame.filename).is_relative_to(Path(version.__file__).parent)]
    in_users_code = [frame for frame in outside if "site-packages" not in frame.filename]
    last = (in_users_code or outside or frames)[-1]
    return f"{reason} ({Path(last.filename).name}, line {last.lineno})"


def _seed_globally(seed: int) -> None:
    """For agents that draw from the global generators."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _supervision(agent: Agent, meter: Meter) -> str:
    """The strongest of what the agent declares and what it was seen to read."""
    kinds = set(meter.supervision)
    if meter.steps:
        kinds.add(REWARD)
    if agent.supervision:
        kinds.add(check_choice("supervision", agent.supervision, SUPERVISION))
    return max(kinds, key=SUPERVISION.index, default="unknown")


def _hyperparameters(agent: Agent, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The agent's `hyperparameters`; or else its keywords and its public numbers and words.

    They are read after fitting, since an agent may settle a value only once it has seen the environment.
    """
    if hasattr(agent, "agents"):
        turns = enumerate(agent.agents, start=1)
        return {f"{turn}:{member.name}": _hyperparameters(member, {}) for turn, member in turns}
    values = getattr(agent, "hyperparameters", None)
    if not isinstance(values, Mapping):
        public = _public_values(agent)
        values = public | {name: value for name, value in keywords.items() if name not in public}
    recorded = {}
    for name, value in values.items():
        try:
            recorded[str(name)] = plain(value)
        except (TypeError, ValueError):
            recorded[str(name)] = f"{value!r:.200}"
    return recorded


def _public_values(agent: Agent) -> dict[str, Any]:
    names = [each.name for each in dataclasses.fields(agent)] if dataclasses.is_dataclass(agent) else vars(agent)
    values = {name: getattr(agent, name) for name in names if not name.startswith("_")}
    return {name: value for name, value in values.items() if isinstance(value, int | float | str)}
