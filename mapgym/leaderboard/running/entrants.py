"""The ways to name an agent: "q-lambda", "q-lambda:gamma=0", an entry point, "module:Class", a file, or an object."""

import copy
import functools
import json
import os
import re
import secrets
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mapgym import registry, storage
from mapgym.agent import Agent
from mapgym.agents.outside import as_agent
from mapgym.errors import UsageError
from mapgym.graphs.capabilities import track_of
from mapgym.graphs.interface import Instance
from mapgym.leaderboard.running.evaluation import env_options_of
from mapgym.leaderboard.running.fingerprints import fingerprint_of
from mapgym.leaderboard.running.inputs import FilesRead
from mapgym.paths import source_digest
from mapgym.tracks import LEARNING, SEARCH, TUNINGS
from mapgym.training.builtin import BuiltinAgent, builtin_class, is_builtin
from mapgym.training.columns import is_of_search_track
from mapgym.training.loading import agent_from_state, load_agent
from mapgym.training.making import import_agent, make_agent

_WORDS = {"none": None, "true": True, "false": False}
_READ_ON_IMPORT: dict[str, dict[str, str]] = {}  # by module, since it is imported only once
_SOURCES = (
    "agent.py",
    "agents",
    "baselines",
    "training",
    "envs",
    "tasks",
    "apps",
    "learning",
    "graphs",
    "compiled",
)  # results follow these


class Entrant(NamedTuple):
    """An agent as it is entered in a comparison."""

    name: str
    build: Callable[[], Agent]  # a fresh agent for each run
    fingerprint: str  # equal for two entrants only if they would give the same results
    keywords: Mapping[str, Any] = {}
    trained: bool = False
    builtin: bool = False
    ceiling: bool = False  # see `Agent.reads_gold`
    loaded_fingerprint: str | None = None  # see `Fingerprint.as_loaded`
    sources: Mapping[str, str] = {}  # by path, the digests of the user's modules that the fingerprint covers
    inputs: Mapping[str, str] = {}  # those of the files that its module read as this process imported it

    def as_loaded(self) -> "Entrant":
        return self._replace(fingerprint=self.loaded_fingerprint or self.fingerprint)


def parse_value(text: str) -> Any:
    """A number, None, True, False or JSON where the text is one; otherwise the text."""
    try:
        return json.loads(text)
    except ValueError:
        if re.fullmatch(r"[-+]?(\d*\.\d+|\d+\.)", text):  # such as .5, which is no JSON
            return float(text)
        return _WORDS.get(text.lower(), text)


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    parsed = {}
    for setting in settings:
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not key or not equals:
            raise UsageError(f"Expected key=value, not {setting!r}.")
        if key in parsed:
            raise UsageError(f"{key!r} is given twice.")
        parsed[key] = parse_value(value)
    return parsed


def members(agent: Agent) -> Sequence[Agent]:
    """The agents of a chain, or else the agent alone."""
    return getattr(agent, "agents", [agent])


def refusal(entered: Entrant, structure: type[Instance]) -> str | None:
    """Why a built-in agent cannot run on this structure, if it cannot. A user's own is always tried."""
    if not entered.builtin:
        return None
    for agent in members(entered.build()):
        if not isinstance(agent, BuiltinAgent):
            continue
        if reason := agent.refusal(structure):
            return reason if agent.name == entered.name else f"{entered.name}, since {reason}"
        if entered.trained and agent.move_feature_names is not None:
            trained_on = SEARCH if is_of_search_track(agent.move_feature_names) else LEARNING
            if trained_on != track_of(structure):
                return f"{entered.name} was trained on the {trained_on} track, whose move features differ."
    return None


def default_names(structure: type[Instance]) -> list[str]:
    """Of the built-in agents that run on this structure and need not be named."""
    names = [name for name in registry.AGENTS if name not in registry.BY_REQUEST]
    return [name for name in names if not builtin_class(name).refusal(structure)]


def default_entrants(structure: type[Instance]) -> list[Entrant]:
    return [*map(entrant, default_names(structure)), *map(_plugin, registry.plugins())]


def entrants_of(agents: Any) -> list[Entrant]:
    if isinstance(agents, Mapping):
        entrants = [entrant(agent, str(name)) for name, agent in agents.items()]
    elif isinstance(agents, Iterable) and not isinstance(agents, str):
        entrants = [entrant(agent) for agent in agents]
    else:
        entrants = [entrant(agents)]
    names = [entered.name for entered in entrants]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"Two agents are named {repeated[0]!r}. Give each once, or pass a dict of them by name.")
    if not entrants:
        raise UsageError("There is no agent to compare.")
    return entrants


def entrant(source: Any, name: str | None = None) -> Entrant:
    """An `Agent` object is copied and fitted for each run. A file, a model or a function is taken as trained."""
    if isinstance(source, os.PathLike):
        return _from_file(os.fspath(source), name)
    if isinstance(source, str):
        return _from_text(source, name)
    return _from_object(source, name)


def _from_object(source: object, name: str | None) -> Entrant:
    agent = as_agent(source)
    if agent is source:
        return _entrant(name or agent.name, functools.partial(copy.deepcopy, agent), agent, agent, {})
    name = name or str(getattr(source, "__name__", type(source).__name__))
    return _entrant(name, functools.partial(copy.copy, agent), agent, agent, {})._replace(trained=True)


def _from_text(text: str, name: str | None) -> Entrant:
    head, _, tail = text.partition(":")
    if "+" in head and tail and "=" not in tail and not os.path.isfile(text):
        raise UsageError(f"Only agents with names chain by name, not {text!r}. In Python, mapgym.Chain takes any.")
    is_known = all(part in registry.AGENTS or part in registry.plugins() for part in head.split("+"))
    if not is_known:
        if os.path.isfile(text):
            return _from_file(text, name)
        if head.endswith(".py"):
            raise UsageError(f"Name an agent by its module and class, as in {Path(head).stem}:{tail or 'MyAgent'}.")
        names_a_module = all(part.isidentifier() for part in head.split("."))
        if names_a_module and tail and "=" not in tail.partition(":")[0]:
            return _from_class(text, name)
        if Path(head).suffix or os.sep in head:
            return _from_file(text, name)
    keywords = _keywords(tail)
    build = functools.partial(make_agent, head, **keywords)
    agent = as_agent(build())  # any mistake shows now, before anything is trained
    classes = [type(member) for member in members(agent)]
    return _entrant(name or text, build, agent, [classes, keywords], keywords)


def _from_file(path: str, name: str | None) -> Entrant:
    agent = load_agent(path)
    state = agent.to_state()
    build = functools.partial(agent_from_state, state)
    return Entrant(
        name or path, build, _with_code(storage.digest(state)), trained=True, builtin=True, ceiling=agent.reads_gold
    )


def _from_class(text: str, name: str | None) -> Entrant:
    module, attribute, *settings = text.split(":", 2)
    is_new = module not in sys.modules
    with FilesRead() as files:
        agent_class = import_agent(f"{module}:{attribute}")
    keywords = _keywords("".join(settings))
    build = functools.partial(agent_class, **keywords)
    try:
        agent = as_agent(build())
    except Exception as error:
        raise UsageError(f"Cannot make the agent {text!r}: {str(error).rstrip('.')}.") from None
    entered = _entrant(name or text, build, agent, [agent_class, keywords], keywords)
    if is_new:
        _READ_ON_IMPORT[module] = files.inputs(entered.sources.values())
    return entered._replace(inputs=_READ_ON_IMPORT.get(module, {}))


def _plugin(name: str) -> Entrant:
    """Nobody asked for it by name, so if it is broken that is its own failed row."""
    try:
        return entrant(name)
    except UsageError:
        return Entrant(name, functools.partial(make_agent, name), "broken")


def _entrant(
    name: str, build: Callable[[], Agent], agent: Agent, identity: object, keywords: Mapping[str, Any]
) -> Entrant:
    """A user's agent is fingerprinted by its `identity`. If that fails, no stored result may stand in for it."""
    env_options_of(agent)  # a mistake shows now
    builtin = is_builtin(agent)
    entered = Entrant(name, build, secrets.token_hex(12), keywords, builtin=builtin, ceiling=bool(agent.reads_gold))
    if builtin:
        settings = storage.digest([_settings_by_tuning(member) for member in members(agent)])
        return entered._replace(fingerprint=_with_code(settings))
    fingerprint = fingerprint_of(identity)
    if fingerprint is None:
        return entered
    return entered._replace(
        fingerprint=_with_code(fingerprint.as_imported),
        loaded_fingerprint=_with_code(fingerprint.as_loaded),
        sources=fingerprint.sources,
    )


def _settings_by_tuning(agent: Any) -> list[object]:
    """A value that the user has set holds everywhere, even if it equals one of the defaults."""
    return [agent.name, *(agent.hyperparameters_on(tuning) for tuning in TUNINGS)]


def _with_code(digest: str) -> str:
    return storage.digest([digest, source_digest(*_SOURCES)])


def _keywords(text: str) -> dict[str, Any]:
    """Settings are separated by commas, but for those inside a list."""
    return parse_settings(re.split(r",(?![^\[]*\])", text) if text else [])
