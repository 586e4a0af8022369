"""Making an agent from its name and hyperparameters."""

import importlib
import inspect
from collections.abc import Mapping
from typing import Any

from mapgym import registry
from mapgym.agent import Agent, Chain
from mapgym.errors import UsageError, check_choice, unknown
from mapgym.training.builtin import BuiltinAgent


def make_agent(name: str, /, **hyperparameters: Any) -> Agent:
    """An agent by name, or a chain such as "greedy+q-lambda". In a chain, a keyword goes to each agent that takes it.

    `preset="paper"` gives the paper's settings, which other keywords then change.
    """
    names = name.split("+") if isinstance(name, str) else [name]
    classes = [_named_class(part) for part in names]
    accepted = [_accepted_keywords(agent_class, hyperparameters) for agent_class in classes]
    known = dict.fromkeys(keyword for keywords in accepted for keyword in keywords)
    if strangers := [keyword for keyword in hyperparameters if keyword not in known]:
        raise unknown(f"{name} hyperparameter", strangers[0], known)

    agents = []
    for agent_class, keywords in zip(classes, accepted, strict=True):
        arguments = {keyword: value for keyword, value in hyperparameters.items() if keyword in keywords}
        if issubclass(agent_class, BuiltinAgent) and "preset" in arguments:
            preset = check_choice("preset", arguments.pop("preset"), agent_class.PRESETS)
            arguments = {**agent_class.PRESETS[preset], **arguments}
        try:
            agents.append(agent_class(**arguments))
        except TypeError as error:
            raise UsageError(f"Cannot make the agent {name!r}: {error}.") from None
    return agents[0] if len(agents) == 1 else Chain(*agents)


def import_agent(target: str) -> type[Agent]:
    """The subclass of `Agent` that "module:Class" names."""
    module, _, attribute = target.partition(":")
    try:
        found = getattr(importlib.import_module(module), attribute, None)
    except Exception as error:
        raise UsageError(f"Cannot import the agent {target!r}: {type(error).__name__}: {error}.") from None
    if not (isinstance(found, type) and issubclass(found, Agent)):
        raise UsageError(f"The module {module!r} has no subclass of mapgym.Agent named {attribute!r}.")
    return found


def _named_class(name: str) -> type[Agent]:
    """A built-in agent, or one that a package offers by an entry point."""
    known = registry.AGENTS
    if not isinstance(name, str) or name not in known:  # looking for packages is slow
        known = known | registry.plugins()
    entry = known[check_choice("agent", name, known)]
    if entry.extra is not None:
        registry.require_extra(entry.extra, f"The agent {name}")
    return import_agent(entry.target)


def _accepted_keywords(agent_class: type[Agent], offered: Mapping[str, object]) -> list[str]:
    parameters = inspect.signature(agent_class).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return list(offered)
    if getattr(agent_class, "PRESETS", None):
        return [*parameters, "preset"]
    return list(parameters)
