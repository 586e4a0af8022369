"""The options and instances of a comparison: checked, split into training and testing, and described for the record."""

import functools
import itertools
import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import gymnasium as gym
import numpy as np

from mapgym import registry, storage
from mapgym.agent import Agent, core
from mapgym.envs.engine.rewards import ends_at_gold
from mapgym.envs.objectives import OBJECTIVES
from mapgym.envs.registering import register
from mapgym.envs.search import SearchEnv
from mapgym.envs.spec import spec_of
from mapgym.errors import UsageError, check_choice
from mapgym.graphs.interface import Instance
from mapgym.leaderboard.running.evaluation import env_options_of, scoring_and_blind
from mapgym.leaderboard.running.fingerprints import fingerprint_of
from mapgym.leaderboard.store.runs import Setting
from mapgym.learning.embeddings import folder_digest
from mapgym.tasks.task import SPLITS, Featurizer, Task

_REFUSED_OPTIONS = {
    "split": "training is on the train split, and --split (or `split=`) picks the one to score",
    "blind": "training needs the gold, and testing is blind",
    "instances": "pass instances={'train': ..., 'test': ...} to mapgym.compare",
    "_task": "the id decides it",
}


def plain(value: Any) -> Any:
    """As JSON would give it back. Raises TypeError or ValueError for what JSON cannot hold."""

    def listed(array: Any) -> Any:
        if isinstance(array, np.ndarray | np.generic):
            return array.tolist()
        raise TypeError(type(array).__name__)

    return json.loads(json.dumps(value, default=listed, allow_nan=False))


def object_fingerprint(value: object) -> str | None:
    """Of an option that is no plain value. None if it can have none."""
    fingerprint = fingerprint_of(value)
    if state := getattr(value, "digest", None):  # a featurizer's, which says nothing of its code
        return storage.digest([state, fingerprint.code]) if fingerprint and fingerprint.code else state
    return fingerprint.as_loaded if fingerprint else None


def described(options: Mapping[str, Any], instances: object) -> tuple[dict[str, Any], dict[str, str]]:
    """The `options` and the `objects` of a `Setting`."""
    values = {}
    objects = {}
    if instances:  # the hashes of the data stand for their content
        fingerprint = fingerprint_of(instances)
        objects["instances"] = fingerprint.code if fingerprint else ""
    for name, value in options.items():
        try:
            values[name] = plain(value)
        except (TypeError, ValueError):
            objects[name] = object_fingerprint(value) or secrets.token_hex(12)
    return values, objects


@dataclass(frozen=True)
class EnvFactory:
    """Makes the environments of a run."""

    env_id: str
    split: str  # the one to score
    options: Mapping[str, Any]
    instances: Mapping[str, Any] | None = None  # the user's, by split
    test_options: Mapping[str, Any] = field(default_factory=dict)  # for the scored split alone

    @classmethod
    def of(cls, setting: Setting) -> Self:
        """For a setting that used no objects of the user's."""
        return cls(setting.env, setting.split, setting.options, test_options=setting.test_options)

    def __post_init__(self) -> None:
        registry.environment_id(self.env_id)
        check_choice("split", self.split, SPLITS)
        for name, advice in _REFUSED_OPTIONS.items():
            if name in self.options and not (name == "blind" and self._needs_no_gold):
                raise UsageError(f"{name!r} cannot be an option here: {advice}.")
        self._check_test_options()
        has_splits = isinstance(self.instances, Mapping) and {"train", self.split} <= self.instances.keys()
        if self.instances is not None and not has_splits:
            raise UsageError(
                f"instances must be a dict with a list or a function for 'train' and one for {self.split!r}."
            )

    def __getstate__(self) -> tuple[dict[str, Any], registry.Entry]:
        return vars(self), registry.ENVIRONMENTS[registry.environment_id(self.env_id)]

    def __setstate__(self, state: tuple[dict[str, Any], registry.Entry]) -> None:
        """A worker has not run the user's `mapgym.register`."""
        fields, entry = state
        vars(self).update(fields)
        if entry.is_outside:
            register(self.env_id, entry.target, entry.summary)

    @property
    def _outside_task(self) -> Task | None:
        """The user's own, whose code may be edited between two runs."""
        return self._task if registry.ENVIRONMENTS[registry.environment_id(self.env_id)].is_outside else None

    def _check_test_options(self) -> None:
        for name, value in self.test_options.items():
            if name in ("featurizer", "auxiliary", *self._task.fitting):
                raise UsageError(
                    f"{name!r} cannot be a test option: it decides the features, which training and testing share."
                )
            if name in self._task.training_only:
                raise UsageError(f"{name!r} cannot be a test option: on {self.env_id} it changes only the train split.")
            if name in _REFUSED_OPTIONS:
                raise UsageError(f"{name!r} cannot be a test option: {_REFUSED_OPTIONS[name]}.")
            try:
                plain(value)
            except (TypeError, ValueError):
                raise UsageError(
                    f"Test options are stored, so {name!r} must be a number, a word or a list, not {value!r:.200}."
                ) from None
        if ends_at_gold(self.test_options.get("reward")):
            raise UsageError(f"reward={self.test_options['reward']} needs the gold, so it cannot be a test option.")
        if self.test_options and self.split == "train":
            raise UsageError("Test options are for a split that is held out. Score the dev or the test split.")

    @functools.cached_property
    def structure(self) -> type[Instance]:
        """The class of the instances. The user's own may be of another structure than the id's."""
        return core(self.training()).instance_class if self.instances else self._task.instance_class

    @property
    def _needs_no_gold(self) -> bool:
        return OBJECTIVES[spec_of(self.env_id).objective].IS_GIVEN

    @property
    def _task(self) -> Task:
        return registry.task_of(self.env_id)

    def _options(self, split: str) -> dict[str, Any]:
        options = {**self.options, "split": split}
        options.pop("blind", None)  # it is for training only
        if split != "train":
            options |= self.test_options
        if self.instances:
            options["instances"] = self.instances[split]
        return options

    def training(self, agent: Agent | None = None) -> gym.Env:
        """With the `env_options` of the agent, if one is given."""
        options = self._options("train") | env_options_of(agent)
        return gym.make(self.env_id, **options, blind=self.options.get("blind", False))

    def testing(self, featurizer: Featurizer | None = None, agent: Agent | None = None) -> tuple[SearchEnv, gym.Env]:
        """See `scoring_and_blind`. The featurizer that is given, or else that of training, makes their instances."""
        options = self._options(self.split)
        if featurizer is None and self.test_options:  # or the id would fit another, on training data of their kind
            featurizer = core(self.training()).featurizer
        if featurizer is not None:
            options["featurizer"] = featurizer
        if ends_at_gold(options.get("reward")):  # those are for training only
            del options["reward"]
        return scoring_and_blind(self.env_id, options, agent)

    def setting(self, train_steps: int | None) -> Setting:
        options, objects = described(self.options, self.instances)
        if self._outside_task is not None:
            objects["task"] = object_fingerprint(self._outside_task) or secrets.token_hex(12)
        if encoder := folder_digest(self.options.get("embeddings")):
            objects["encoder"] = encoder
        data = {split: self.data_digest(split) for split in dict.fromkeys(("train", self.split))}
        spec = spec_of(self.env_id)
        return Setting(
            env=self.env_id,
            split=self.split,
            options=options,
            objects=objects,
            train_steps=train_steps,
            data=data,
            env_fingerprint=spec.fingerprint,
            objective=spec.objective,
            test_options=plain(dict(self.test_options)),
        )

    def sources(self) -> Mapping[str, str]:
        """By path, the digests of the user's modules behind the options and the instances."""
        fingerprint = fingerprint_of([dict(self.options), self.instances, self._outside_task])
        return fingerprint.sources if fingerprint else {}

    def data_digest(self, split: str) -> str:
        """A hash of the problems and their gold, or any reference values."""
        if split != "train" and self.test_options:
            env, _ = self.testing()
        else:
            env = core(gym.make(self.env_id, **self._options(split)))
        if env.blind and not env.objective.IS_GIVEN:
            raise UsageError(f"The {split!r} instances have no gold. Pass each of them paired with its gold.")
        if not self.instances:
            return self._task.dataset(split, env.options.settings).content_digest
        digests = []
        for instance, gold in itertools.zip_longest(env.instances, env.golds or ()):
            source = getattr(instance.problem, "digest", None) or instance.to_state()
            digests.append(storage.digest([source, None if gold is None else gold.to_state()]))
        return storage.digest(digests)
