"""Reading the agent files that `Agent.save` writes."""

import dataclasses
import os
from typing import Any

import numpy as np

from mapgym import registry, storage
from mapgym.agent import FILE_KIND, FILE_VERSION, Agent, Chain
from mapgym.envs.engine import watchers
from mapgym.errors import FileFormatError
from mapgym.training.builtin import builtin_class
from mapgym.training.featurizers import featurizer_from
from mapgym.training.migration import current_agent


def load_agent(path: str | os.PathLike[str]) -> Agent:
    """Read a file written by `agent.save`. No code in it is run."""
    if isinstance(path, str) and path in registry.AGENTS and not os.path.exists(path):
        raise FileFormatError(f"{path!r} is an agent's name, not a file. Use make_agent or load_pretrained for a name.")
    state = storage.load(path, FILE_KIND, FILE_VERSION)
    for watcher in watchers.watching():
        watcher.loaded_agent()
    try:
        return agent_from_state(current_agent(state))
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise FileFormatError(f"{path} does not hold a usable agent: {cause}.") from None


def agent_from_state(state: dict[str, Any]) -> Agent:
    if "chain" in state:
        return Chain(*map(agent_from_state, state["chain"]))
    agent = builtin_class(state["agent"])(**state["hyperparameters"])
    if state["featurizer"] is not None:
        agent.featurizer = featurizer_from(state["featurizer"])
    agent.learned = state["learned"]
    for name, value in state["chosen"].items():
        dataclasses.replace(agent, **{name: value})  # raises on a value that the agent would refuse
        agent.chosen[name] = value
    if state["move_feature_names"] is not None or agent.LEARNS:
        agent.move_feature_names = tuple(state["move_feature_names"] or ())
        shapes = {name: array.shape for name, array in agent.learned.items() if np.isfinite(array).all()}
        if shapes != agent._shapes(len(agent.move_feature_names)):
            raise ValueError("its weights are not finite, or do not fit its feature names")
    return agent
