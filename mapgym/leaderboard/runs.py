"""A run: one agent, setting and seed, with all that it did. This is what a result file holds."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Self

import numpy as np

from mapgym import storage
from mapgym.envs.replay import Opening
from mapgym.leaderboard.evaluation import Attempt


@dataclass(frozen=True)
class Setting:
    """What must be equal for two runs to be ranked in one table."""

    env: str
    split: str
    options: dict[str, Any]  # those of `gym.make` that are plain values
    objects: dict[str, str]  # the fingerprints of the others, and of the user's instances
    train_steps: int | None
    data: dict[str, str]  # a hash of each split that was used

    @property
    def key(self) -> str:
        return storage.digest([sorted(v.items()) if isinstance(v, dict) else v for v in dataclasses.astuple(self)])

    @property
    def title(self) -> str:
        details = [f"{name}={value}" for name, value in sorted(self.options.items())]
        details += [f"own {name}" for name in sorted(self.objects)]
        details += [f"{self.train_steps:,} training steps"] if self.train_steps else []
        details += [f"{self.split} split"] if self.split != "test" else []
        return self.env + (f" ({', '.join(details)})" if details else "")


@dataclass(frozen=True)
class Run:
    setting: Setting
    agent: str
    fingerprint: str  # of its code and arguments, or of its weights
    seed: int
    pretrained: bool
    versions: dict[str, str]
    failure: str = ""  # empty if it finished
    traceback: str = ""
    timed_out: bool = False
    hyperparameters: dict[str, Any] = field(default_factory=dict)
    supervision: str = "unknown"
    featurizer: str | None = None  # the digest of the one that made the test instances
    model: dict[str, Any] | None = None  # `Agent.model`
    train_seconds: float = 0.0
    train_steps: int | None = None  # None where it was trained elsewhere, and does not say
    train_proposals: int = 0
    test_seconds: float = 0.0
    test_steps: int = 0
    test_proposals: int = 0
    learning_curve: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    reported: dict[str, float] = field(default_factory=dict)  # the agent's own figures
    trace: dict[str, Any] = field(default_factory=dict)  # see `trace_of`
    measured: dict[str, Any] = field(default_factory=dict)  # see `measures.measure`

    @property
    def key(self) -> str:
        return storage.digest([self.setting.key, self.agent, self.fingerprint, self.seed])

    def to_state(self) -> dict[str, Any]:
        return vars(self) | {"setting": vars(self.setting)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """Raises a built-in error unless a table can be made of it."""
        run = dataclasses.replace(cls(**state), setting=Setting(**state["setting"]))
        texts = [run.agent, run.fingerprint, run.failure, run.supervision, run.setting.title, run.key]
        texts += [*run.versions, *run.versions.values(), *run.hyperparameters.keys(), *run.setting.data.values()]
        numbers = [run.seed, run.train_seconds, run.test_seconds, run.train_steps or 0, run.test_proposals]
        if not run.failure:
            own, gap = run.measured, run.measured["gap"]
            numbers += [own[name] for name in ("f1", "precision", "recall", "invalid", "stepped")]
            numbers += [*own["scores"].values(), *run.reported.values(), *own["counts"].ravel().tolist()]
            numbers += [gap[name] for name in ("gap", "optimal", "proven", "timed_out", "optimum_f1")] if gap else []
            texts += [own["metric"], *own["groups"]]
            curves = own["curve_f1"].shape == own["curve_proposals"].shape and run.learning_curve.shape[1:] == (2,)
            if own["counts"].shape != (len(own["groups"]), 4) or not curves:
                raise ValueError("its arrays do not fit each other")
        if not all(isinstance(each, str) for each in texts):
            raise ValueError("a name is not text")
        if not all(isinstance(each, Real) and math.isfinite(each) for each in numbers):
            raise ValueError("a figure is not a number")
        return run

    def attempts(self) -> Iterator[tuple[np.ndarray, list[tuple[Opening, np.ndarray]]]]:
        """For each instance: the answer, and its episodes, each with its actions."""
        trace = self.trace
        actions = iter(np.split(trace["actions"], np.cumsum(trace["steps"])[:-1]))
        answers = np.split(trace["answers"].astype(np.int64), np.cumsum(trace["sizes"])[:-1])
        for answer, openings in zip(answers, trace["openings"], strict=True):
            yield answer, [(Opening(*opening), next(actions)) for opening in openings]


def trace_of(attempts: Sequence[Attempt]) -> dict[str, Any]:
    """Answers and actions, end to end. `sizes` has an entry per instance, and `steps` one per episode."""
    journals = [attempt.journal for attempt in attempts]
    return {
        "answers": np.concatenate([attempt.answer for attempt in attempts]),
        "sizes": np.array([len(attempt.answer) for attempt in attempts]),
        "openings": [[list(opening) for opening in journal.openings] for journal in journals],
        "actions": np.concatenate([np.array(journal.actions, np.int16) for journal in journals]),
        "steps": np.concatenate([np.diff([*journal.firsts, len(journal.actions)]) for journal in journals]),
    }
