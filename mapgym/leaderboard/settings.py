"""The options and instances of a comparison: checked, split into training and testing, and described for the record."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from mapgym import registry, storage
from mapgym.agent import core
from mapgym.envs.rewards import ends_at_gold
from mapgym.errors import UsageError, check_choice
from mapgym.leaderboard.evaluation import examples, judge_and_blind
from mapgym.leaderboard.runs import Setting
from mapgym.leaderboard.shipping import fingerprint
from mapgym.tasks.task import SPLITS

_ADVICE = {
    "split": "training is on the train split, and --split (or `split=`) picks the one to score",
    "blind": "training needs the gold, and testing is blind",
    "instances": "pass instances={'train': ..., 'test': ...} to mapgym.compare",
    "_task": "the id decides it",
}


def check_options(options: Mapping[str, Any]) -> None:
    for name in _ADVICE.keys() & options.keys():
        raise UsageError(f"{name!r} cannot be an option here: {_ADVICE[name]}.")


def plain(value: Any) -> Any:
    """As JSON would give it back. Raises TypeError or ValueError for what JSON cannot hold."""

    def listed(array: Any) -> Any:
        if isinstance(array, np.ndarray | np.generic):
            return array.tolist()
        raise TypeError(type(array).__name__)

    return json.loads(json.dumps(value, default=listed, allow_nan=False))


def object_mark(value: Any) -> str | None:
    return getattr(value, "digest", None) or fingerprint(value)


@dataclass(frozen=True)
class Protocol:
    """How to make the environments of a run."""

    env: str
    split: str
    options: Mapping[str, Any]
    instances: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        registry.environment_id(self.env)
        check_choice("split", self.split, SPLITS)
        check_options(self.options)
        given = self.instances
        if given is not None and not (isinstance(given, Mapping) and {"train", self.split} <= given.keys()):
            raise UsageError(
                f"instances must be a dict with a list of examples for 'train' and one for {self.split!r}."
            )

    def _options(self, split: str) -> dict[str, Any]:
        return {**self.options, "split": split} | ({"instances": self.instances[split]} if self.instances else {})

    def training(self) -> gym.Env:
        return gym.make(self.env, **self._options("train"))

    def testing(self, featurizer: Any = None) -> tuple[Any, gym.Env]:
        """The judge and the blind environment. The agent's featurizer, if it has one, makes their instances."""
        options = self._options(self.split) | ({"featurizer": featurizer} if featurizer else {})
        if ends_at_gold(options.get("reward")):  # those are for training only
            del options["reward"]
        return judge_and_blind(self.env, options)

    def setting(self, train_steps: int | None) -> Setting:
        options, objects = {}, {"instances": ""} if self.instances else {}
        for name, value in self.options.items():
            try:
                options[name] = plain(value)
            except (TypeError, ValueError):
                objects[name] = object_mark(value) or secrets.token_hex(12)
        data = {split: self.data_digest(split) for split in dict.fromkeys(("train", self.split))}
        return Setting(self.env, self.split, options, objects, train_steps, data)

    def data_digest(self, split: str) -> str:
        """A hash of the problems and their gold."""
        env = core(gym.make(self.env, **self._options(split)))
        if env.blind:
            raise UsageError(f"The {split!r} instances have no gold. Pass each of them paired with its gold.")
        if not self.instances:
            task = registry.resolve(registry.ENVIRONMENTS[self.env].target)
            return task.dataset(split, env.options.settings).content_digest
        sources = ((getattr(each.problem, "digest", None) or each.to_state(), gold) for each, gold in examples(env))
        return storage.digest([storage.digest([source, gold.to_state()]) for source, gold in sources])
