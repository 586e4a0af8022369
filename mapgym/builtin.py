"""What the built-in agents share: hyperparameters by name, the features they were fitted on, and their files."""

import dataclasses
import importlib
import inspect
import os
import warnings
from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from mapgym import registry, storage
from mapgym.agent import FILE_KIND, FILE_VERSION, Agent, Chain, core
from mapgym.envs.search import Observation, SearchEnv
from mapgym.errors import FileFormatError, UsageError, check_choice, check_integer, unknown
from mapgym.tasks.task import Featurizer


@dataclasses.dataclass(kw_only=True, eq=False)
class BuiltinAgent(Agent):
    """A subclass is a dataclass of its hyperparameters, and writes `_fit` and either `act` or `_solve`."""

    NAME: ClassVar[str]
    PRESETS: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    LEARNS: ClassVar[bool] = False  # whether `fit` needs gold or rewards, and `solve` needs `fit`

    def __post_init__(self) -> None:
        self.move_feature_names: tuple[str, ...] | None = None
        self.learned: dict[str, np.ndarray] = {}
        self._check()

    @property
    def name(self) -> str:
        return self.NAME

    @property
    def hyperparameters(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def _check(self) -> None:
        """Raise on a hyperparameter that is out of range."""

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """All that is learned."""
        return {}

    def _shapes(self, columns: int) -> dict[str, tuple[int, ...]]:
        """The shapes of what `_fit` returns, given the number of move features."""
        return {}

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        return super().solve(env, observation, seed=seed)

    def fit(self, env: gym.Env, *, seed: int = 0) -> None:
        search = core(env)
        if self.LEARNS and search.blind and isinstance(search.options.reward, str):
            raise UsageError(f"{self.name} cannot learn from a blind environment. Fit it on one that holds gold.")
        self.learned = self._fit(env, np.random.default_rng(check_integer("seed", seed, 0)))
        self.featurizer, self.move_feature_names = search.featurizer, search.move_feature_names

    def solve(self, env: gym.Env, observation: Observation, *, seed: int = 0) -> np.ndarray:
        self.check_env(core(env))
        return self._solve(env, observation, seed)

    def check_fitted(self) -> None:
        if self.LEARNS and self.move_feature_names is None:
            raise UsageError(f"This {self.name} agent is not trained. Call fit(env) first, or load a saved one.")

    def check_names(self, env: SearchEnv) -> None:
        self.check_fitted()
        own, given = self.move_feature_names, env.move_feature_names
        if own is not None and own != given:
            strangers = [name for name in (*own, *given) if (name in own) != (name in given)]
            detail = f"such as {strangers[0]!r}" if strangers else "in another order"
            raise UsageError(
                f"This {self.name} agent was trained on {len(own)} move features, and the environment has {len(given)} "
                f"whose names differ ({detail}). Train it on this environment."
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
            "hyperparameters": self.hyperparameters,
            "move_feature_names": self.move_feature_names,
            "featurizer": featurizer_state(self.featurizer),
            "learned": self.learned,
        }


def featurizer_state(featurizer: Featurizer | None) -> dict[str, Any] | None:
    return None if featurizer is None else {"name": featurizer.NAME, "state": featurizer.to_state()}


def featurizer_from(state: dict[str, Any]) -> Featurizer:
    kind = registry.FEATURIZERS[check_choice("featurizer", state["name"], registry.FEATURIZERS)]
    return registry.resolve(kind).from_state(state["state"])


def import_agent(target: str) -> type[Agent]:
    """The subclass of `Agent` that "module:Class" names."""
    module, _, attribute = target.partition(":")
    try:
        kind = getattr(importlib.import_module(module), attribute, None)
    except Exception as error:
        raise UsageError(f"Cannot import the agent {target!r}: {type(error).__name__}: {error}.") from None
    if not (isinstance(kind, type) and issubclass(kind, Agent)):
        raise UsageError(f"The module {module!r} has no subclass of mapgym.Agent named {attribute!r}.")
    return kind


def _named_class(name: str) -> type[Agent]:
    """A built-in agent, or one that a package offers by an entry point."""
    known = (
        registry.AGENTS if isinstance(name, str) and name in registry.AGENTS else registry.AGENTS | registry.plugins()
    )
    entry = known[check_choice("agent", name, known)]
    if entry.extra is not None:
        registry.require_extra(entry.extra, f"The agent {name}")
    return import_agent(entry.target)


def _agent_class(name: str) -> type[BuiltinAgent]:
    return registry.resolve(registry.AGENTS[check_choice("agent", name, registry.AGENTS)].target)


def is_builtin(agent: Agent) -> bool:
    """Whether a name and hyperparameters are enough to make the agent again. A user's subclass is not built in."""
    if isinstance(agent, Chain):
        return all(map(is_builtin, agent.agents))
    return isinstance(agent, BuiltinAgent) and type(agent) is _agent_class(agent.NAME)


def _keywords(kind: type[Agent], given: Mapping[str, Any]) -> list[str]:
    parameters = inspect.signature(kind).parameters
    if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return list(given)
    return [*parameters, *["preset"] * bool(getattr(kind, "PRESETS", None))]


def make_agent(name: str, /, **hyperparameters: Any) -> Agent:
    """An agent by name, or a chain such as "greedy+q-lambda". In a chain, a keyword goes to each agent that takes it.

    `preset="paper"` gives the paper's settings, which other keywords then change.
    """
    kinds = [_named_class(part) for part in (name.split("+") if isinstance(name, str) else [name])]
    known = dict.fromkeys(keyword for kind in kinds for keyword in _keywords(kind, hyperparameters))
    if strangers := [keyword for keyword in hyperparameters if keyword not in known]:
        raise unknown(f"{name} hyperparameter", strangers[0], known)
    agents = []
    for kind in kinds:
        own = {
            keyword: value for keyword, value in hyperparameters.items() if keyword in _keywords(kind, hyperparameters)
        }
        if issubclass(kind, BuiltinAgent) and "preset" in own:
            own = {**kind.PRESETS[check_choice("preset", own.pop("preset"), kind.PRESETS)], **own}
        try:
            agents.append(kind(**own))
        except TypeError as error:
            raise UsageError(f"Cannot make the agent {name!r}: {error}.") from None
    return agents[0] if len(agents) == 1 else Chain(*agents)


def load_agent(path: str | os.PathLike[str]) -> Agent:
    """Read a file written by `agent.save`. No code in it is run."""
    if isinstance(path, str) and path in registry.AGENTS and not os.path.exists(path):
        raise FileFormatError(f"{path!r} is an agent's name, not a file. Use make_agent or load_pretrained for a name.")
    state = storage.load(path, FILE_KIND, FILE_VERSION)
    try:
        return agent_from_state(state)
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise FileFormatError(f"{path} does not hold a usable agent: {cause}.") from None


def agent_from_state(state: dict[str, Any]) -> Agent:
    if "chain" in state:
        return Chain(*map(agent_from_state, state["chain"]))
    agent = _agent_class(state["agent"])(**state["hyperparameters"])
    if state["featurizer"] is not None:
        agent.featurizer = featurizer_from(state["featurizer"])
    agent.learned = state["learned"]
    if state["move_feature_names"] is not None or agent.LEARNS:
        agent.move_feature_names = tuple(state["move_feature_names"] or ())
        shapes = {name: array.shape for name, array in agent.learned.items() if np.isfinite(array).all()}
        if shapes != agent._shapes(len(agent.move_feature_names)):
            raise ValueError("its weights are not finite, or do not fit its feature names")
    return agent
