"""Making an agent from its name and hyperparameters."""

import importlib
import inspect
from collections.abc import Mapping
from typing import Any

from mapgym import registry
from mapgym.agent import Agent, Chain
from mapgym.errors import UsageError, check_choice, unknown
from mapgym.training.builtin import BuiltinAgent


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
