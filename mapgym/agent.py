"""The one interface that serves learners, samplers and solvers, and chains of agents."""

import contextlib
import dataclasses
import inspect
import os
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

import gymnasium as gym
import numpy as np

from mapgym import storage
from mapgym.envs.engine.meter import REWARD, ROW_REWARDS, SUPERVISION, BudgetSpent, Meter
from mapgym.envs.observations import Observation
from mapgym.envs.rollout import run_policy
from mapgym.envs.search import SearchEnv
from mapgym.errors import UsageError, check_integer
from mapgym.graphs.interface import Model
from mapgym.tasks.task import Featurizer

FILE_KIND, FILE_VERSION = "mapgym agent file", 2  # `training/migration.py` reads the earlier ones


class Agent:
    """A policy writes only `act`. Solvers, samplers and restarts override `solve`.

    A policy may also write `act_batch(observations)`, which gives an action for each observation of a batch. It is
    then tested on many episodes at once. Which episodes a batch holds changes from call to call.
    """

    # The featurizer that the agent was fitted with. `evaluate` uses it, if there is one, in place of the id's own.
    featurizer: Featurizer | None = None
    # What it learns from: "none", "reward", "row rewards" or "labels". The leaderboard raises this to what it sees.
    supervision: str | None = None
    # Options of `gym.make` that change what it is shown, and not the dynamics: `{"observation": "graph"}`.
    env_options: Mapping[str, Any] = MappingProxyType({})
    # Whether it needs the gold at test time. It then gets it, and is shown as a ceiling and never ranked.
    reads_gold: bool = False

    @property
    def name(self) -> str:
        return type(self).__name__

    def fit(self, env: gym.Env, *, seed: int = 0) -> None:
        """Learn from an environment that holds gold. By default there is nothing to learn."""

    def act(self, observation: Observation) -> int:
        if (act_batch := getattr(self, "act_batch", None)) is None:
            raise UsageError(f"{self.name} does not choose single actions. Call solve, or define act.")
        return int(act_batch({name: array[None] for name, array in observation.items()})[0])

    def before_batches(self, env: gym.Env, seed: int) -> None:
        """Called once before `act_batch` is tested, since `solve` is then not. A policy that draws may seed itself."""

    def solve(self, env: gym.Env, observation: Observation, *, seed: int = 0) -> np.ndarray:
        """The answer for an environment that has just been reset: by default, that of the episode that `act` plays."""
        run_policy(env, observation, self.act)
        return core(env).answer

    def refine(self, env: gym.Env, observation: Observation, *, seed: int = 0) -> np.ndarray:
        """`solve`, when the start is another agent's answer. An agent that would ignore the start overrides this."""
        return self.solve(env, observation, seed=seed)

    def report(self) -> dict[str, float]:
        """Figures about the last `solve`. `evaluate` averages them into `result.extra`."""
        return {}

    def model(self, env: gym.Env) -> Model | None:
        """The objective that `solve` optimises, if the ILP can solve it too. The leaderboard then shows the gap."""
        return None

    def to_state(self) -> dict[str, Any]:
        raise UsageError(f"Only built-in agents, and chains of them, save to an agent file. {self.name} is neither.")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which `mapgym.load_agent` reads."""
        storage.save(path, FILE_KIND, FILE_VERSION, self.to_state())


@dataclasses.dataclass(frozen=True, kw_only=True)
class Progress:
    """What the `callback` of a built-in agent's `fit` is given. It stops the training by returning False."""

    agent: Agent  # a copy of the agent as it stands, ready to evaluate or save. Further training leaves it alone.
    steps: int  # of training, so far
    score: float | None  # the mean final score of the latest training episodes; None if there is none
    call: int  # 1 in the first call, 2 in the second, and so on
    done: bool  # whether training has run to its end


Callback = Callable[[Progress], object]


def check_callback(callback: object, every: object) -> None:
    if callback is not None and not callable(callback):
        raise UsageError(f"callback must be a function of one argument, the progress, not {callback!r:.200}.")
    if every is not None:
        check_integer("callback_every, unless None,", every, 1)


def says_stop(returned: object) -> bool:
    """Only False does, so that a callback which returns nothing lets training go on."""
    return returned is False or returned is np.False_


class Chain(Agent):
    """Each agent starts from the answer of the one before it, repaired if it breaks a constraint."""

    def __init__(self, *agents: Agent) -> None:
        if len(agents) < 2 or not all(isinstance(agent, Agent) for agent in agents):
            raise UsageError("A chain takes two or more Agent objects. For names, use make_agent('a+b').")
        self.agents = agents
        declared = [agent.supervision for agent in agents if agent.supervision]
        self.supervision = max(declared, key=SUPERVISION.index, default=None)
        self.env_options = {name: value for agent in agents for name, value in agent.env_options.items()}
        self.reads_gold = any(agent.reads_gold for agent in agents)
        self._adopt_featurizer()

    def _adopt_featurizer(self) -> None:
        stored = {agent.featurizer.digest: agent.featurizer for agent in self.agents if agent.featurizer is not None}
        if len(stored) > 1:
            raise UsageError(f"The agents of {self.name} were fitted with different featurizers. Fit them together.")
        self.featurizer = next(iter(stored.values()), None)

    @property
    def name(self) -> str:
        return "+".join(agent.name for agent in self.agents)

    def fit(
        self, env: gym.Env, *, seed: int = 0, callback: Callback | None = None, callback_every: int | None = None
    ) -> None:
        """Those that may learn by stepping have equal shares of any budget.

        The callback sees the chain up to the agent that is learning. If it stops the training, the later agents still
        train until their first report, so that the chain can be used.
        """
        check_callback(callback, callback_every)
        relay = None if callback is None else _Relay(callback, callback_every)
        meter = core(env).meter or Meter()
        stepping = [agent.supervision in (None, REWARD, ROW_REWARDS) for agent in self.agents]
        for turn, agent in enumerate(self.agents):
            with meter.shared_among(max(sum(stepping[turn:]), 1)), contextlib.suppress(BudgetSpent):
                agent.fit(env, seed=seed, **(relay.keywords_for(agent) if relay else {}))
        self._adopt_featurizer()
        if relay:
            relay.finish()

    def solve(self, env: gym.Env, observation: Observation, *, seed: int = 0) -> np.ndarray:
        return self._pass_on(env, observation, seed, self.agents[0].solve)

    def refine(self, env: gym.Env, observation: Observation, *, seed: int = 0) -> np.ndarray:
        return self._pass_on(env, observation, seed, self.agents[0].refine)

    def _pass_on(
        self, env: gym.Env, observation: Observation, seed: int, begin: Callable[..., np.ndarray]
    ) -> np.ndarray:
        search = core(env)
        episode = search.episode_options
        instance = search.instance
        answer = begin(env, observation, seed=seed)
        for agent in self.agents[1:]:
            observation, _ = env.reset(options=episode | {"start": instance.repair(answer)})
            answer = agent.refine(env, observation, seed=seed)
        return answer

    def report(self) -> dict[str, float]:
        return self.agents[-1].report()

    def model(self, env: gym.Env) -> Model | None:
        return self.agents[-1].model(env)

    def to_state(self) -> dict[str, Any]:
        return {"chain": [agent.to_state() for agent in self.agents]}


class _Relay:
    """Passes the reports of a chain's agents to one callback, as those of a single training."""

    def __init__(self, callback: Callback, every: int | None) -> None:
        self._callback = callback
        self._every = every
        self._agents: list[Agent] = []  # so far, each as it last reported itself
        self._steps_before = 0  # the present agent's turn
        self._steps = 0
        self._score: float | None = None
        self._calls = 0
        self._stopped = False

    def keywords_for(self, agent: Agent) -> dict[str, Any]:
        """Begin this agent's turn. A user's `fit` need take neither keyword."""
        self._agents.append(agent)
        self._steps_before = self._steps
        offered = {"callback": self._report, "callback_every": self._every}
        return {name: value for name, value in offered.items() if name in inspect.signature(agent.fit).parameters}

    def _report(self, progress: Progress) -> bool:
        self._agents[-1] = progress.agent
        self._steps = self._steps_before + progress.steps
        if progress.score is not None:
            self._score = progress.score
        if not progress.done and not self._stopped:
            self._stopped = says_stop(self._call(done=False))
        return not self._stopped

    def finish(self) -> None:
        if not self._stopped:
            self._call(done=True)

    def _call(self, *, done: bool) -> object:
        self._calls += 1
        agent = Chain(*self._agents) if len(self._agents) > 1 else self._agents[0]
        return self._callback(Progress(agent=agent, steps=self._steps, score=self._score, call=self._calls, done=done))


def core(env: gym.Env) -> SearchEnv:
    """The mapgym environment inside any wrappers."""
    inner = getattr(env, "unwrapped", None)
    if not isinstance(inner, SearchEnv):
        raise UsageError(f"Expected an environment from gym.make with a mapgym id, not {env!r}.")
    return inner
