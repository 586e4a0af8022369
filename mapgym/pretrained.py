"""The trained agents that the package ships for the ids that work offline."""

from pathlib import Path

from mapgym import registry
from mapgym.agent import Agent
from mapgym.errors import UsageError, check_choice
from mapgym.tracks import SEARCH
from mapgym.training.loading import load_agent

WEIGHTS = Path(__file__).with_name("weights")
NAMES = ("q-lambda", "q-margin", "samplerank")
SEARCH_NAMES = ("q-lambda", "q-margin", "policy-search", "tabu", "anneal")
OWN_NAMES = {"GraphAlign-v0": (*NAMES, "policy-search", "dagger", "ilp")}


def shipped_names(env_id: str) -> tuple[str, ...]:
    """The agents that are shipped for this id, if it works offline."""
    return OWN_NAMES.get(env_id, SEARCH_NAMES if registry.track_of(env_id) == SEARCH else NAMES)


def shipped_path(env_id: str, name: str) -> Path:
    return WEIGHTS / env_id / f"{name}.agent"


def is_shipped(env_id: str, name: str) -> bool:
    return name in shipped_names(env_id) and shipped_path(env_id, name).is_file()


def load_pretrained(env_id: str, name: str = "q-lambda") -> Agent:
    """Trained with seed 0. The file holds no featurizer, so the agent uses the id's own."""
    env_id = registry.environment_id(env_id)
    if not is_shipped(env_id, check_choice("agent", name, registry.AGENTS)):
        names = shipped_names(env_id)
        shipped = f"only {', '.join(names)} are" if is_shipped(env_id, names[0]) else "it has none"
        if env_id == "MaxCut-Gset-v0":
            shipped += ", but those of MaxCut-v0 run on it"
        how = f"`mapgym train {env_id} --agent {name} -o FILE`"
        if registry.ENVIRONMENTS[env_id].is_outside:
            how = f"`mapgym.make_agent({name!r})` with `fit`"
        raise UsageError(f"No trained {name} is shipped for {env_id}: {shipped}. {how} makes one.")
    return load_agent(shipped_path(env_id, name))
