"""Solving with an agent: its episodes, again and again, until the time is up."""

import contextlib
import copy
import os
from typing import Any

import gymnasium as gym
import numpy as np

from mapgym import registry
from mapgym.agent import Agent, core
from mapgym.agents.outside import as_agent
from mapgym.apps.solve.incumbent import Incumbent
from mapgym.baselines.decoders import BestMatch, Greedy
from mapgym.baselines.ilp import Ilp
from mapgym.errors import ConcurrentUse
from mapgym.graphs.capabilities import Solvable, require
from mapgym.graphs.walks.instance import WalkInstance
from mapgym.leaderboard.running import entrants
from mapgym.leaderboard.running.evaluation import env_options_of
from mapgym.pretrained import is_shipped, load_pretrained
from mapgym.progress import say
from mapgym.tracks import SEARCH
from mapgym.training.builtin import BuiltinAgent, is_builtin
from mapgym.training.columns import is_of_search_track, search_options

ONE_ANSWER = (BestMatch, Greedy, Ilp)  # a second episode would give nothing new


class _OutOfTime(BaseException):
    """No `Exception`, so that an agent's own handlers let it pass."""


class _Timed(gym.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: gym.Env, incumbent: Incumbent) -> None:
        super().__init__(env)
        self._incumbent = incumbent

    def step(self, action: Any) -> Any:
        if self._incumbent.seconds_left <= 0:
            raise _OutOfTime
        return self.env.step(action)


def _id_for(model: WalkInstance) -> str:
    """The first id that works offline and has the model's structure, or else the first of the search track."""
    ids = [env_id for env_id in registry.offline_ids() if registry.track_of(env_id) == SEARCH]
    return next((env_id for env_id in ids if isinstance(model, registry.task_of(env_id).instance_class)), ids[0])


def ready_agent(source: object, model: WalkInstance, seed: int) -> Agent:
    """An object or a file is taken as it is. A name gets the shipped weights, or is fitted on generated instances."""
    env_id = _id_for(model)
    if not isinstance(source, str | os.PathLike):
        agent = as_agent(source)
    elif isinstance(source, str) and source in registry.AGENTS and is_shipped(env_id, source):
        agent = load_pretrained(env_id, source)
    else:
        entrant = entrants.entrant(source)
        agent = entrant.build()
        if not entrant.trained:
            if any(getattr(member, "LEARNS", False) for member in entrants.members(agent)):
                say(f"mapgym: training {entrant.name} on {env_id}")
            agent.fit(gym.make(env_id, **env_options_of(agent)), seed=seed)
    if any(isinstance(member, Ilp) for member in entrants.members(agent)):
        agent = copy.deepcopy(agent)  # since its time limit will be set
    if is_builtin(agent) and (tiny := model.tiny()) is not None:  # load its kernels
        _play(agent, Incumbent(tiny, seconds=1e6), _environment(tiny, agent), seed)
    return agent


def run_episodes(agent: Agent, incumbent: Incumbent, rng: np.random.Generator) -> None:
    env = _environment(incumbent.model, agent)
    while True:
        _play(agent, incumbent, env, int(rng.integers(2**31)))
        if incumbent.is_done or all(isinstance(member, ONE_ANSWER) for member in entrants.members(agent)):
            return


def _environment(model: WalkInstance, agent: Agent) -> gym.Env:
    """With the columns that the agent was trained on."""
    options = env_options_of(agent)
    for member in entrants.members(agent):
        names = member.move_feature_names if isinstance(member, BuiltinAgent) and member.LEARNS else None
        if names and is_of_search_track(names):
            options |= search_options(names)
    return gym.make(_id_for(model), instances=[model], **options).unwrapped


def _play(agent: Agent, incumbent: Incumbent, env: gym.Env, seed: int) -> None:
    """An episode that is cut short counts with its best state."""
    observation, _ = env.reset(seed=seed)
    solvers = [member for member in entrants.members(agent) if isinstance(member, Ilp)]
    if solvers:  # the ILP gives nothing back if it is interrupted, so its start is kept first
        incumbent.offer(require(incumbent.model, Solvable, "ilp").optimise(time_limit=0).assignment)
    for solver in solvers:
        solver.time_limit = max(incumbent.seconds_left, 0.0)
        solver.solution = None
    try:
        answer = agent.solve(_Timed(env, incumbent), observation, seed=seed)
    except _OutOfTime:
        answer = core(env).answer
    except KeyboardInterrupt:
        with contextlib.suppress(ConcurrentUse):  # Ctrl-C may have come just as a step took its lock
            incumbent.offer(core(env).answer)
        raise
    incumbent.offer(incumbent.model.as_assignment(answer))
    for solver in solvers:
        if solver.solution is not None:
            incumbent.accept(solver.solution)
