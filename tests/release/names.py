"""Listing the names, arguments and flags that a release's pages show, and finding what today's code lacks of them."""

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

# Each import path that a page or an example shows, with the members that they show for it. "()" is a call of it.
PATHS = {
    "mapgym:Agent": "() act env_options featurizer fit model reads_gold report save solve supervision",
    "mapgym:Cardinality": "()",
    "mapgym:Chain": "() fit save",
    "mapgym:ClusteringGold": "() from_links",
    "mapgym:ClusteringInstance": "() describe greedy optimise",
    "mapgym:Constraint": "()",
    "mapgym:FactorGraph": "() from_pgmpy greedy objective optimise with_evidence",
    "mapgym:FlatObservation": "()",
    "mapgym:FlatVectorObservation": "()",
    "mapgym:LabelPairs": "() with_pairs",
    "mapgym:LabelSequence": "()",
    "mapgym:LabelingGold": "()",
    "mapgym:LabelingInstance": "() best_match describe names optimise violations with_constraints",
    "mapgym:MapgymError": "",
    "mapgym:Model": "()",
    "mapgym:Move": "()",
    "mapgym:PairFeature": "()",
    "mapgym:SequenceScores": "()",
    "mapgym:SignedGraph": "() from_networkx greedy objective optimise",
    "mapgym.agent:Progress": "agent call done score steps",
    "mapgym.agents.networks:RowActorCritic": "() act forward",
    "mapgym.agents.networks:RowScorer": "() act forward",
    "mapgym.agents.sb3:RowPolicy": "()",
    "mapgym.agents.sb3:VecEnvAdapter": "() set_attr",
    "mapgym.apps.solve:Interrupted": "",
    "mapgym.apps.solve:NoValidAnswer": "",
    "mapgym.compiled.records:Floats": "",
    "mapgym.compiled.records:Record": "",
    "mapgym.envs.normalize:FeatureNormalizer": "load save",
    "mapgym.envs.normalize:NormalizeFeatures": "()",
    "mapgym.envs.normalize:NormalizeVectorFeatures": "()",
    "mapgym.envs.objectives:GoldF1": "() describe",
    "mapgym.envs.search:SearchEnv": "()",
    "mapgym.envs.shaping:ShapeRewards": "()",
    "mapgym.envs.shaping:ShapeVectorRewards": "()",
    "mapgym.graphs.clustering:ClusteringGold": "",
    "mapgym.graphs.clustering:ClusteringInstance": "",
    "mapgym.graphs.clustering:PairFeature": "",
    "mapgym.tasks.coreference:Bibliography": "()",
    "mapgym.tasks.coreference:Citation": "()",
    "mapgym.tasks.coreference:CitationFeaturizer": "fit",
    "mapgym.tasks.coreference:GENERATED": "",
    "mapgym.tasks.ontology:Concept": "()",
    "mapgym.tasks.ontology:EquivalenceFeaturizer": "fit",
    "mapgym.tasks.ontology:OntologyFeaturizer": "fit",
    "mapgym.tasks.ontology:Taxonomy": "()",
    "mapgym.tasks.ontology:TaxonomyPair": "() gold",
    "mapgym.tasks.pairwise:Evidence": "() columns pairs",
    "mapgym.tasks.pairwise:Knowledge": "",
    "mapgym.tasks.pairwise:PairFeaturizer": "settings",
    "mapgym.tasks.task:Example": "()",
    "mapgym.tasks.task:Problem": "digest size",
    "mapgym.tasks.task:Task": "()",
}
FUNCTIONS = {
    "mapgym": "align all_of any_of compare dedupe evaluate has label load_agent load_pretrained make_agent read_model"
    " solve total verify",
    "mapgym.agents.graph_batches": "join_graphs to_pyg",
    "mapgym.agents.sb3": "make_vec_env",
    "mapgym.compiled.jit": "kernel",
    "mapgym.envs.parts": "assemble",
    "mapgym.envs.rollout": "can_compile is_running kernel run_episode run_policy step write_move_rewards",
    "mapgym.formats.models": "check_output write_answer",
    "mapgym.learning.logistic": "sigmoid",
    "mapgym.storage": "digest",
    "mapgym.tasks.generating": "generated_split made_up_words mistyped seeded",
    "mapgym.tasks.ontology": "generate",
    "mapgym.tasks.pairwise": "background logit_feature",
}
ERRORS = "ConcurrentUse ConstraintError DivergenceError FileFormatError MapgymError"
PATHS |= {f"{module}:{name}": "()" for module, names in FUNCTIONS.items() for name in names.split()}
PATHS |= {f"mapgym.errors:{name}": "" for name in ERRORS.split()}
PATHS |= {f"mapgym.compiled.jit:{name}": "" for name in ("compiled", "inlined")}

# The arguments of those calls that no page shows
UNSHOWN_ARGUMENTS = {
    "mapgym:compare": "progress reports",
    "mapgym:verify": "progress",
    "mapgym:ClusteringInstance": "start",
    "mapgym:FactorGraph": "family name start threshold",
    "mapgym:LabelingInstance": "start",
    "mapgym:LabelSequence": "marker position",
    "mapgym:SignedGraph": "family name start threshold",
    "mapgym.tasks.coreference:Bibliography": "name",
    "mapgym.tasks.coreference:CitationFeaturizer": "candidates embeddings features",
    "mapgym.tasks.ontology:Concept": "domain kind range",
    "mapgym.tasks.ontology:EquivalenceFeaturizer": "candidates embeddings features",
    "mapgym.tasks.ontology:OntologyFeaturizer": "candidates embeddings features",
    "mapgym.tasks.ontology:TaxonomyPair": "hints name",
    "mapgym.tasks.pairwise:Evidence": "extra local",
    "mapgym.tasks.task:Task": "auxiliary fitting objective selecting structure",
}

# The members that the pages show of objects that only a call gives, or that a constructor sets
ENVIRONMENT = """
    action_masks answer assignment auxiliary episode_options factor_names featurizer gold golds instance instance_index
    instances max_steps meter move_feature_names move_rewards objective options patience proposals render reset restore
    simulate size_of snapshot state_feature_names step steps steps_left structure track
"""
SOLUTION = "assignment bound left_out nodes objective proven timed_out"
OBJECTS = {
    "clustering environment": ENVIRONMENT,
    "labeling environment": ENVIRONMENT,
    "graph environment": "edge_feature_names node_feature_names",
    "vector environment": """
        action_masks call close episode_options get_attr np_random np_random_seed reset set_attr step
    """,
    "proposals": "rows",
    "clustering instance": "pairs size",
    "labeling instance": "name size",
    "signed graph": "family names unit",
    "factor graph": "label_names names unit",
    "clustering solution": SOLUTION,
    "labeling solution": SOLUTION,
    "ilp": "hyperparameters interactions solution",
    "expert": "act attach",
    "align()": "links scores",
    "dedupe()": "cluster_ids",
    "solve()": "assignment bound named objective proven seconds",
    "evaluate()": "answers counts extra f1 groups invalid names objectives precision recall score seconds",
    "compare()": "failed overall skipped",
    "compare()[0]": """
        agent beats behind behind_high behind_low bound budget ceiling ci_high ci_low covers env_fingerprint extra f1
        f1_by_seed figures flags gap invalid objective objectives_by_seed optimal optimum_f1 optimum_score precision
        pretrained proposals proven rank rank_high rank_low reason recall reference score score_by_seed solver status
        supervision test_options test_seconds test_steps timed_out track train_seconds train_steps
    """,
}
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
VARIADIC = ("VAR_POSITIONAL", "VAR_KEYWORD")


def parameters(function):
    """For each parameter: its name, its kind, and whether it is required."""
    return [
        [name, parameter.kind.name, parameter.default is parameter.empty and parameter.kind.name not in VARIADIC]
        for name, parameter in inspect.signature(function).parameters.items()
        if name != "self"
    ]


def members(owner, names):
    """Of those names that the owner has: the parameters of each method, and None for each other attribute."""
    fields = {field.name for field in dataclasses.fields(owner)} if dataclasses.is_dataclass(owner) else set()
    found = {}
    for name in names:
        if name == "()":
            found[name] = parameters(owner)
        elif name in fields or hasattr(owner, name):
            value = getattr(owner, name, None)
            found[name] = parameters(value) if inspect.isroutine(value) and callable(value) else None
    return found


def describe_path(path, names):
    return members(pkgutil.resolve_name(path), names)


def shown_of_path(path):
    """What a release promises of a path. An argument that no page shows leaves the later ones to their keywords."""
    unshown = UNSHOWN_ARGUMENTS.get(path, "").split()
    described = describe_path(path, PATHS[path].split())
    for member, listed in described.items():
        if listed is not None:
            first = next((place for place, (name, *_) in enumerate(listed) if name in unshown), len(listed))
            later = [[name, "KEYWORD_ONLY", required] for name, _, required in listed[first:] if name not in unshown]
            described[member] = listed[:first] + later
    return described


def make_objects():
    """One of each of OBJECTS."""
    objects = {}
    for structure, env_id in (("clustering", "OntologyAlign-v0"), ("labeling", "SRL-v0")):
        env = gym.make(env_id).unwrapped
        env.reset(seed=0)
        objects[f"{structure} environment"] = env
        objects[f"{structure} instance"] = env.instance
        objects[f"{structure} solution"] = env.instance.optimise()
    vector = gym.make_vec("SRL-v0", 2)
    vector.reset(seed=0)
    graph = mapgym.SignedGraph(3, [(0, 1), (1, 2)], [1, -1])
    ilp = mapgym.make_agent("ilp")
    rows = mapgym.compare(["greedy"], "ClusterTrap-v0", seeds=1, workers=0)
    return objects | {
        "graph environment": gym.make("ClusterTrap-v0", observation="graph").unwrapped,
        "vector environment": vector,
        "proposals": env.proposals,
        "signed graph": graph,
        "factor graph": mapgym.FactorGraph([2], [([0], [0.0, 1.0])]),
        "ilp": ilp,
        "expert": mapgym.make_agent("expert"),
        "align()": mapgym.align(*ONTOLOGIES),
        "dedupe()": mapgym.dedupe(INPUTS / "people.csv"),
        "solve()": mapgym.solve(graph),
        "evaluate()": mapgym.evaluate(ilp, "SRL-v0", instances=[(env.instance, env.gold)]),
        "compare()": rows,
        "compare()[0]": rows[0],
    }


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
