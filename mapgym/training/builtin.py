"""What the built-in agents share: hyperparameters by name, and the features that they were fitted on."""

import copy
import dataclasses
import functools
import warnings
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import gymnasium as gym
import numpy as np

from mapgym import registry
from mapgym.agent import Agent, Callback, Chain, core
from mapgym.envs.observations import Observation
from mapgym.envs.search import SearchEnv
from mapgym.errors import UsageError, check_choice, check_integer
from mapgym.graphs.capabilities import Needs, lacking, track_of, tuning_of
from mapgym.graphs.interface import Instance
from mapgym.tasks.task import CLASSIFIER, RAW, Featurizer
from mapgym.tracks import BUILDS_ON, TRACKS
from mapgym.training.columns import is_of_search_track, search_options
from mapgym.training.featurizers import featurizer_state
from mapgym.training.reporting import Learned, Reporter, TrainingStopped

TunedDefaults = Mapping[str, Mapping[str, Any]]  # by one of `tracks.TUNINGS`, and then by hyperparameter


@dataclasses.dataclass(kw_only=True, eq=False)
class BuiltinAgent(Agent):
    """A subclass is a dataclass of its hyperparameters, and writes `_fit` and either `act` or `_solve`."""

    NAME: ClassVar[str]
    PRESETS: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    LEARNS: ClassVar[bool] = False  # whether `fit` needs gold or rewards, and `solve` needs `fit`
    TRACKS: ClassVar[tuple[str, ...]] = TRACKS  # those on which it runs
    WHY_NOT: ClassVar[str] = ""  # on the other
    NEEDS: ClassVar[Needs | None] = None  # of the structure, beside its episodes
    DEFAULTS: ClassVar[TunedDefaults] = {}  # they replace the defaults of the hyperparameters that the user has not set
    UNRECORDED: ClassVar[tuple[str, ...]] = ()  # fields that change no result, and so stay out of files and records

    def __new__(cls, *arguments: Any, **hyperparameters: Any) -> Self:
        agent = super().__new__(cls)
        # Those that are at a default, with that default. The dataclass's `__init__` cannot tell which they are.
        tuned = (name for defaults in cls.DEFAULTS.values() for name in defaults)
        vars(agent)["_defaulted"] = {name: getattr(cls, name) for name in tuned if name not in hyperparameters}
        return agent

    def __post_init__(self) -> None:
        self._defaulted: dict[str, Any]  # set by `__new__`
        self.move_feature_names: tuple[str, ...] | None = None
        self.learned: dict[str, np.ndarray] = {}
        self.chosen: dict[str, float] = {}  # what `fit` took for hyperparameters that were left at None
        self.reporter = Reporter()  # during `fit`, the one that `_fit` tells of its progress
        self._check()

    @property
    def name(self) -> str:
        return self.NAME

    @property
    def hyperparameters(self) -> dict[str, Any]:
        """As they were used. One that is left at None stays so on the agent, and the next `fit` chooses afresh."""
        return {name: self.chosen.get(name) if value is None else value for name, value in self._settings().items()}

    def _settings(self) -> dict[str, Any]:
        return {name: value for name, value in dataclasses.asdict(self).items() if name not in self.UNRECORDED}

    @classmethod
    def refusal(cls, structure: type[Instance]) -> str | None:
        """Why it cannot run on this structure, if it cannot."""
        if (track := track_of(structure)) not in cls.TRACKS:
            return f"{cls.NAME} does not run on the {track} track: {cls.WHY_NOT}."
        return None if cls.NEEDS is None else lacking(structure, cls.NEEDS, cls.NAME)

    def hyperparameters_on(self, tuning: str) -> dict[str, Any]:
        """`hyperparameters`, with that tuning's defaults for those that the user has not set."""
        return self.hyperparameters | self._tuned_defaults(tuning)

    def _tuned_defaults(self, tuning: str) -> dict[str, Any]:
        defaults = {field.name: field.default for field in dataclasses.fields(self)}
        defaults |= {**self.DEFAULTS.get(BUILDS_ON.get(tuning, tuning), {}), **self.DEFAULTS.get(tuning, {})}
        return {name: defaults[name] for name, value in self._defaulted.items() if getattr(self, name) == value}

    def _adapt_to(self, env: SearchEnv) -> None:
        if reason := self.refusal(env.instance_class):
            raise UsageError(reason)
        self._defaulted = self._tuned_defaults(tuning_of(env.instance_class))
        vars(self).update(self._defaulted)

    def _check(self) -> None:
        """Raise on a hyperparameter that is out of range."""

    def load_libraries(self) -> None:
        """Import what `fit` would, so that a leaderboard can do it before the clock starts."""

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """All that is learned. On the way, a learner calls `plan` and `advance` of `self.reporter`."""
        return {}

    def _fitted_featurizer(self, env: gym.Env) -> Featurizer | None:
        return core(env).featurizer

    def _shapes(self, columns: int) -> dict[str, tuple[int, ...]]:
        """The shapes of what `_fit` returns, given the number of move features."""
        return {}

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        return super().solve(env, observation, seed=seed)

    def fit(
        self, env: gym.Env, *, seed: int = 0, callback: Callback | None = None, callback_every: int | None = None
    ) -> None:
        """`callback` gets a `Progress` every `callback_every` steps, or twenty times in all, and at the end."""
        search = core(env)
        self._adapt_to(search)
        if self.LEARNS and search.blind and search.reward_needs_gold:
            raise UsageError(f"{self.name} cannot learn from a blind environment. Fit it on one that holds gold.")
        rng = np.random.default_rng(check_integer("seed", seed, 0))
        self.reporter = reporter = Reporter(callback, callback_every, functools.partial(self._copy_with, env))
        self.chosen = {}
        try:
            learned = self._fit(env, rng)
        except TrainingStopped:
            return
        finally:
            self.reporter = Reporter()
        if callback is None:
            self._adopt(env, learned)
        reporter.finish(learned)

    def _adopt(self, env: gym.Env, learned: Learned) -> None:
        self.learned = learned
        self.featurizer = self._fitted_featurizer(env)
        self.move_feature_names = core(env).move_feature_names

    def _copy_with(self, env: gym.Env, learned: Learned) -> Self:
        """Adopt what has been learned so far, and return a copy that further training leaves alone."""
        self._adopt(env, learned)
        other = copy.copy(self)
        other.chosen = dict(self.chosen)
        other.reporter = Reporter()
        return other

    def solve(self, env: gym.Env, observation: Observation, *, seed: int = 0) -> np.ndarray:
        self._adapt_to(core(env))
        self.check_env(core(env))
        return self._solve(env, observation, seed)

    def before_batches(self, env: gym.Env, seed: int) -> None:
        self._adapt_to(core(env))
        self.check_env(core(env))

    def check_fitted(self) -> None:
        if self.LEARNS and self.move_feature_names is None:
            raise UsageError(f"This {self.name} agent is not trained. Call fit(env) first, or load a saved one.")

    def check_names(self, env: SearchEnv) -> None:
        self.check_fitted()
        trained, offered = self.move_feature_names, env.move_feature_names
        is_bound = self.LEARNS or self.learned or self.featurizer  # the others find their columns by name
        if is_bound and trained is not None and trained != offered:
            strangers = [name for name in (*trained, *offered) if (name in trained) != (name in offered)]
            remedy = "Train it on this environment."
            own, other = self.featurizer, env.featurizer
            if own and other and own.INSTANCE is other.INSTANCE and own.is_raw != other.is_raw:
                features = RAW if own.is_raw else CLASSIFIER
                remedy = f"It was trained with the option features={features}. Give that here too."
            elif is_of_search_track(trained) and env.objective.IS_GIVEN:
                options = ", ".join(f"{name}={value!r}" for name, value in search_options(trained).items())
                remedy = f"It was trained with the options {options}. Give those here too."
            detail = f"such as {strangers[0]!r}" if strangers else "in another order"
            raise UsageError(
                f"This {self.name} agent was trained on {len(trained)} move features, and the environment has "
                f"{len(offered)} whose names differ ({detail}). {remedy}"
            )

    def check_env(self, env: SearchEnv) -> None:
        self.check_names(env)
        if self.featurizer and env.featurizer and self.featurizer.digest != env.featurizer.digest:
            message = f"This {self.name} agent was fitted with another featurizer than the environment's."
            warnings.warn(f"{message} Pass featurizer=agent.featurizer to gym.make.", stacklevel=3)

    def to_state(self) -> dict[str, Any]:
        self.check_fitted()
        if not is_builtin(self):
            return super().to_state()
        return {
            "agent": self.NAME,
            "hyperparameters": self._settings(),
            "chosen": self.chosen,
            "move_feature_names": self.move_feature_names,
            "featurizer": featurizer_state(self.featurizer),
            "learned": self.learned,
        }


def builtin_class(name: str) -> type[BuiltinAgent]:
    return registry.resolve(registry.AGENTS[check_choice("agent", name, registry.AGENTS)].target)


def is_builtin(agent: Agent) -> bool:
    """Whether a name and hyperparameters are enough to make the agent again. A user's subclass is not built in."""
    if isinstance(agent, Chain):
        return all(map(is_builtin, agent.agents))
    return isinstance(agent, BuiltinAgent) and type(agent) is builtin_class(agent.NAME)
