"""One job: fit an agent on training data alone, run it on blind episodes, and record what it did."""

import contextlib
import dataclasses
import functools
import platform
import random
import sys
import time
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

import mapgym
from mapgym.agent import Agent, core
from mapgym.envs.meter import REWARD, SUPERVISION, BudgetSpent, Meter
from mapgym.errors import MapgymError, UsageError, check_choice
from mapgym.graphs.interface import Model
from mapgym.leaderboard.entrants import Entrant
from mapgym.leaderboard.evaluation import attempt_all, means
from mapgym.leaderboard.measures import learning_curve, measure
from mapgym.leaderboard.runs import Run, Setting, trace_of
from mapgym.leaderboard.settings import Protocol, plain
from mapgym.training.featurizers import featurizer_state

_LIBRARIES = ("gymnasium", "numpy", "numba", "scipy", "scikit-learn", "pulp", "highspy", "stable-baselines3", "torch")


class Outcome(NamedTuple):
    run: Run
    featurizer: dict[str, Any] | None = None  # the state of one that the client does not have


@functools.cache
def versions() -> dict[str, str]:
    found = {
        "mapgym": mapgym.__version__,
        "python": platform.python_version(),
        "platform": platform.platform(terse=True),
    }
    for library in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


@dataclass(frozen=True)
class Job:
    protocol: Protocol
    setting: Setting
    entrant: Entrant
    seed: int
    known_featurizer: str | None = None

    def blank(self, **fields: Any) -> Run:
        entrant = self.entrant
        return Run(self.setting, entrant.name, entrant.fingerprint, self.seed, entrant.trained, versions(), **fields)

    def run(self) -> Outcome:
        """Whatever the agent raises becomes a failed run."""
        try:
            return self._run()
        except (Exception, SystemExit) as error:
            return Outcome(self.blank(failure=reason(error), traceback=traceback.format_exc()))

    def _run(self) -> Outcome:
        if self.protocol.data_digest(self.setting.split) != self.setting.data[self.setting.split]:
            raise UsageError("This machine's copy of the data differs from that of the one which sent the job.")
        _seed_globally(self.seed)
        agent, meter = self.entrant.build(), Meter(self.setting.train_steps)
        seconds = 0.0 if self.entrant.trained else fit(agent, self.protocol.training(), self.seed, meter)

        judge, env = self.protocol.testing(agent.featurizer)
        test_meter = core(env).meter or Meter()
        attempts = attempt_all(agent, env, self.seed)
        if not isinstance(model := agent.model(env), Model | None):
            raise UsageError(f"{agent.name}.model must return a mapgym.Model or None, not {model!r:.200}.")
        measured, reported = measure(judge, attempts, model), means(attempt.report for attempt in attempts)
        run = self.blank(
            timed_out=bool(reported.get("timed_out") or (measured["gap"] or {}).get("timed_out")),
            hyperparameters=_hyperparameters(agent, self.entrant.keywords),
            supervision=_supervision(agent, meter),
            featurizer=judge.featurizer and judge.featurizer.digest,
            model=model and plain(model._asdict()),
            train_seconds=seconds,
            train_steps=getattr(agent, "training_steps", None) if self.entrant.trained else meter.steps,
            train_proposals=meter.proposals,
            test_seconds=sum(attempt.seconds for attempt in attempts),
            test_steps=test_meter.steps,
            test_proposals=test_meter.proposals,
            learning_curve=learning_curve(meter.endings),
            reported=reported,
            trace=trace_of(attempts),
            measured=measured,
        )
        return Outcome(run, None if run.featurizer == self.known_featurizer else featurizer_state(judge.featurizer))


def fit(agent: Agent, env: gym.Env, seed: int, meter: Meter | None = None) -> float:
    """Return the seconds that it took. An agent that steps past the meter's limit is stopped there."""
    core(env).meter, started = meter, time.perf_counter()
    with contextlib.suppress(BudgetSpent):
        agent.fit(env, seed=seed)
    return time.perf_counter() - started


def reason(error: BaseException) -> str:
    """One line. For an error that is not mapgym's own, it names the last place in other code."""
    if isinstance(error, MapgymError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    outside = [frame for frame in frames if not Path(frame.filename).is_relative_to(Path(mapgym.__file__).parent)]
    own = [frame for frame in outside if "site-packages" not in frame.filename] or outside or frames
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error!s:.500}{place}"


def _seed_globally(seed: int) -> None:
    """For agents that draw from the global generators."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _supervision(agent: Agent, meter: Meter) -> str:
    """The strongest of what the agent declares and what it was seen to read."""
    seen = meter.supervision | ({REWARD} if meter.steps else set())
    declared = {check_choice("supervision", agent.supervision, SUPERVISION)} if agent.supervision else set()
    return max(seen | declared, key=SUPERVISION.index, default="unknown")


def _hyperparameters(agent: Agent, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The agent's `hyperparameters`; or else its keywords and its public numbers and words."""
    if hasattr(agent, "agents"):
        return {f"{turn}:{each.name}": _hyperparameters(each, {}) for turn, each in enumerate(agent.agents, start=1)}
    own = getattr(agent, "hyperparameters", None)
    if not isinstance(own, Mapping):
        names = [each.name for each in dataclasses.fields(agent)] if dataclasses.is_dataclass(agent) else vars(agent)
        values = ((name, getattr(agent, name)) for name in names if not name.startswith("_"))
        own = {name: value for name, value in values if isinstance(value, int | float | str)} | dict(keywords)
    found = {}
    for name, value in own.items():
        try:
            found[str(name)] = plain(value)
        except (TypeError, ValueError):
            found[str(name)] = f"{value!r:.200}"
    return found
