"""Listing a release's names, arguments and flags, and finding what today's code lacks of such a listing."""

import dataclasses
import inspect
import pkgutil
import re

import gymnasium as gym
import pytest
import typer

import mapgym
import mapgym.cli

from .files import INPUTS, ONTOLOGIES

DOCUMENTED_PATHS = {
    "mapgym.agent": "Progress",
    "mapgym.agents.graph_batches": "join_graphs to_pyg",
    "mapgym.agents.networks": "RowActorCritic RowScorer",
    "mapgym.agents.sb3": "RowPolicy VecEnvAdapter make_vec_env",
    "mapgym.apps.solve": "Interrupted NoValidAnswer",
    "mapgym.envs.normalize": "FeatureNormalizer NormalizeFeatures NormalizeVectorFeatures",
    "mapgym.envs.shaping": "ShapeRewards ShapeVectorRewards",
    "mapgym.formats.models": "write_answer",
    "mapgym.errors": "ConstraintError DataError DivergenceError FileFormatError MapgymError MissingExtra UsageError",
    "mapgym.tasks.coreference": "Bibliography Citation CitationFeaturizer",
    "mapgym.tasks.generating": "generated_split made_up_words mistyped seeded",
    "mapgym.tasks.pairwise": "Evidence Knowledge PairFeaturizer background logit_feature",
    "mapgym.tasks.task": "Example Problem Task",
    "mapgym.tasks.ontology": "Concept EquivalenceFeaturizer OntologyFeaturizer Taxonomy TaxonomyPair generate",
}
# Members by which instances and featurizers serve the rest of mapgym. No page of the docs shows them.
WIRING = """
    begin block check_episode checked_start exhaustive_rows graph interactions rows search sweep_steps
    BALANCE NETWORKS ROUNDS STRENGTH UNITS adapted changed instance outside_inputs rescored scored transform_cached
"""
ENVIRONMENT = """
    action_masks assignment episode_options factor_names featurizer gold golds instance instance_index instances
    max_steps move_feature_names move_rewards patience render reset simulate state_feature_names step steps steps_left
    structure answer restore snapshot track
"""
VECTOR_ENVIRONMENT = "action_masks autoreset_mode call close num_envs render reset step threads"
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
VARIADIC = ("VAR_POSITIONAL", "VAR_KEYWORD")


def released_paths():
    paths = [f"mapgym:{name}" for name in mapgym.__all__]
    return paths + [f"{module}:{name}" for module, names in DOCUMENTED_PATHS.items() for name in names.split()]


def parameters(function):
    """For each parameter: its name, its kind, and whether it is required."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # the constructor of a built-in class
        return []
    return [
        [name, parameter.kind.name, parameter.default is parameter.empty and parameter.kind.name not in VARIADIC]
        for name, parameter in signature.parameters.items()
        if name != "self"
    ]


def members(owner, names=None):
    """The parameters of each method, and None for each other attribute. Those of libraries' classes are left out."""
    kind = owner if isinstance(owner, type) else type(owner)
    if names is None:
        names = set() if owner is kind else set(getattr(owner, "__dict__", ()))
        names |= {name for base in kind.__mro__ if base.__module__.startswith("mapgym") for name in vars(base)}
        names = {name for name in names if not name.startswith("_")} - set(WIRING.split())
    fields = {field.name for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()
    found = dict.fromkeys(fields)
    for name in names:
        if hasattr(owner, name):
            value = getattr(owner, name)
            found[name] = parameters(value) if inspect.isroutine(value) and callable(value) else None
    return dict(sorted(found.items()))


def describe_path(path, names=None):
    value = pkgutil.resolve_name(path)
    if not isinstance(value, type):
        return {"()": parameters(value)}
    return {"()": parameters(value)} | members(value, names)


def describe_objects(files, scratch):
    """Objects that only a call gives, or whose attributes are set by their constructors."""
    envs = {"clustering": gym.make("OntologyAlign-v0").unwrapped, "labeling": gym.make("SRL-v0").unwrapped}
    vector = gym.make_vec("SRL-v0", 2)
    vector.reset(seed=0)
    described = {"vector environment": members(vector, VECTOR_ENVIRONMENT.split())}
    objects = {}
    for structure, env in envs.items():
        env.reset(seed=0)
        described[f"{structure} environment"] = members(env, ENVIRONMENT.split())
        objects[f"{structure} instance"] = env.instance
        objects[f"{structure} constraint"] = env.instance.constraints[0]
        objects[f"{structure} solution"] = env.instance.optimise()
    aligned = mapgym.align(*ONTOLOGIES)
    leaderboard = mapgym.compare(["greedy"], ["ClusterTrap-v0", "OntologyAlign-v0"], seeds=1, workers=0, out=scratch)
    objects |= {
        "clustering gold": mapgym.ClusteringGold([0]),
        "labeling gold": mapgym.LabelingGold(["A"]),
        "chain": mapgym.make_agent("greedy+random"),
        "align()": aligned,
        "align().links[0]": aligned.links[0],
        "dedupe()": mapgym.dedupe(INPUTS / "people.csv"),
        "label()": mapgym.label(files / "roles.txt", scratch / "roles.txt", model=files / "roles.model"),
        "compare()[0]": leaderboard[0],
        "compare().overall[0]": leaderboard.overall[0],
        "verify()": mapgym.verify(scratch),
    }
    described["compare()"] = members(leaderboard, ["failed", "overall"])
    return described | {name: members(value) for name, value in objects.items()}


def describe_agent(name):
    return sorted(mapgym.make_agent(name).hyperparameters)


def describe_options(env_id):
    """The options of `gym.make`, which the refusal of an unknown one lists."""
    with pytest.raises(mapgym.MapgymError, match="Choose from: ") as refusal:
        gym.make(env_id, no_such_option=1)
    return re.findall(r"\w+", str(refusal.value).partition("Choose from: ")[2].partition(".")[0])


def describe_commands(command=None, name="mapgym"):
    """For each command: its arguments in order, and each spelling of each option."""
    command = command or typer.main.get_command(mapgym.cli.app)
    arguments, options = [], {}
    for parameter in command.params:
        form = {"required": parameter.required, "several": parameter.multiple or parameter.nargs == -1}
        if parameter.param_type_name == "argument":
            arguments.append(form)
        else:
            options |= dict.fromkeys([*parameter.opts, *parameter.secondary_opts], form | {"flag": parameter.is_flag})
    described = {name: {"arguments": arguments, "options": options}}
    for word, subcommand in getattr(command, "commands", {}).items():
        described |= describe_commands(subcommand, f"{name} {word}")
    return described


def broken_members(released, current):
    """Why a program that used the released members might fail on the current ones."""
    reasons = []
    for name, old in released.items():
        if name not in current:
            reasons.append(f"{name} is gone")
        elif (old is None) != (current[name] is None):
            reasons.append(f"{name} has changed between a method and an attribute")
        elif old is not None:
            reasons += [f"{name}: {reason}" for reason in broken_calls(old, current[name])]
    return reasons


def broken_calls(released, current):
    kinds = {name: kind for name, kind, _ in current}
    positional = [name for name, kind, _ in current if kind in POSITIONAL]
    reasons = []
    for position, (name, kind, _) in enumerate(released):
        if kind in VARIADIC:
            if kind not in kinds.values():
                reasons.append(f"it no longer takes any number of {name}")
            continue
        if kind in POSITIONAL and positional[position : position + 1] != [name]:
            reasons.append(f"{name} is no longer argument {position + 1}")
        if kind != "POSITIONAL_ONLY" and kinds.get(name) not in ("POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY"):
            reasons.append(f"{name} is no longer a keyword")
    was_required = {name for name, _, required in released if required}
    return reasons + [
        f"{name} is now required" for name, _, required in current if required and name not in was_required
    ]


def broken_command(released, current):
    old = dict(enumerate(released["arguments"])) | released["options"]
    new = dict(enumerate(current["arguments"])) | current["options"]
    reasons = [f"{name} is gone" for name in old if name not in new]
    for name, form in new.items():
        before = old.get(name)
        if form["required"] and not (before and before["required"]):
            reasons.append(f"{name} is now required")
        if before and before["several"] and not form["several"]:
            reasons.append(f"{name} can no longer be repeated")
        if before and before.get("flag") != form.get("flag"):
            reasons.append(f"{name} has changed whether it takes a value")
    return reasons
