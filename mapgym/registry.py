"""The environment ids, agent names and featurizers. Strings only, so that importing mapgym stays cheap."""

import functools
import importlib
import importlib.util
from typing import Any, NamedTuple

from mapgym.errors import MissingExtra, UsageError, check_choice
from mapgym.tracks import LEARNING, SEARCH, TRACKS


class Entry(NamedTuple):
    target: str  # "module:attribute"
    summary: str
    data: str | None = None  # the data set that an id downloads
    extra: str | None = None  # the optional dependencies that an agent needs
    tracks: tuple[str, ...] = (LEARNING,)  # an id's one track, or those on which an agent runs
    is_outside: bool = False  # an id that a user has registered


ENVIRONMENTS = {
    "OntologyAlign-v0": Entry(
        "mapgym.tasks.ontology:INDUSTRIES", "Real: four national industry classifications against ISIC 4. Matching F1."
    ),
    "OntologyAlign-Conference-v0": Entry(
        "mapgym.tasks.ontology:CONFERENCE", "Real: classes of seven ontologies, one to one.", "oaei-conference"
    ),
    "OntologyAlign-Anatomy-v0": Entry(
        "mapgym.tasks.ontology:ANATOMY", "Real: mouse against human anatomy; trains on oaei-conference.", "oaei-anatomy"
    ),
    "OntologyAlign-WebDirectory-v0": Entry(
        "mapgym.tasks.ontology:WEB_DIRECTORY",
        "Real: two web directories; trains on generated ones.",
        "webdir-lebensmittel",
    ),
    "GraphAlign-v0": Entry(
        "mapgym.tasks.graph_alignment:GENERATED", "Generated: two knowledge graphs, from a few links. Matching F1."
    ),
    "GraphAlign-DBP15K-v0": Entry(
        "mapgym.tasks.graph_alignment:DBP15K", "Real: DBpedia in two languages, from a few links.", "dbp15k"
    ),
    "Coreference-v0": Entry("mapgym.tasks.coreference:GENERATED", "Generated citations. B-cubed F1."),
    "Coreference-Cora-v0": Entry("mapgym.tasks.coreference:CORA", "Real citations. Pairwise F1.", "cora"),
    "ClusterTrap-v0": Entry(
        "mapgym.tasks.trap:TRAP", "Generated: two clusters that only downhill moves can separate. Pairwise F1."
    ),
    "SRL-v0": Entry("mapgym.tasks.srl:GENERATED", "Generated: semantic roles, boundaries given. Argument F1."),
    "SRLSpan-v0": Entry("mapgym.tasks.srl:GENERATED_SPANS", "Generated: semantic roles of candidate spans."),
    "EntityRelation-v0": Entry("mapgym.tasks.relations:GENERATED", "Generated: types of entities and relations."),
    "SRL-PropBank-v0": Entry("mapgym.tasks.srl:PROPBANK", "Real: semantic roles, boundaries given.", "propbank-ewt"),
    "SRLSpan-PropBank-v0": Entry(
        "mapgym.tasks.srl:PROPBANK_SPANS", "Real: semantic roles of candidate spans.", "propbank-ewt"
    ),
    "EntityRelation-CoNLL04-v0": Entry(
        "mapgym.tasks.relations:CONLL04", "Real: types of entities and relations in news.", "conll04"
    ),
    "CliquePartition-v0": Entry(
        "mapgym.tasks.cliques:GENERATED", "Generated signed graphs: the most weight inside clusters.", tracks=(SEARCH,)
    ),
    "CliquePartition-CPLib-v0": Entry(
        "mapgym.tasks.cliques:CP_LIB",
        "Public: CP-Lib's hard graphs; trains on generated ones.",
        "cp-lib",
        tracks=(SEARCH,),
    ),
    "MaxCut-v0": Entry(
        "mapgym.tasks.cuts:GENERATED", "Generated graphs: the most weight between two sides.", tracks=(SEARCH,)
    ),
    "MaxCut-Gset-v0": Entry(
        "mapgym.tasks.cuts:GSET", "Public: G1 to G42 of Gset; trains on generated graphs.", "gset", tracks=(SEARCH,)
    ),
    "FactorGraph-v0": Entry(
        "mapgym.tasks.factors:GENERATED", "Generated factor graphs: the likeliest labels.", tracks=(SEARCH,)
    ),
    "FactorGraph-Grids-v0": Entry(
        "mapgym.tasks.factors:GRIDS",
        "Public: spin glasses on grids; trains on generated ones.",
        "uai-grids",
        tracks=(SEARCH,),
    ),
    "FactorGraph-Protein-v0": Entry(
        "mapgym.tasks.factors:PROTEINS",
        "Real: side chains of proteins; trains on small ones.",
        "uai-protein",
        tracks=(SEARCH,),
    ),
}

AGENTS = {
    "random": Entry("mapgym.baselines.random:RandomAgent", "A valid move at random.", tracks=TRACKS),
    "best-match": Entry(
        "mapgym.baselines.decoders:BestMatch", "Each item's best local choice, ignoring constraints.", tracks=TRACKS
    ),
    "greedy": Entry(
        "mapgym.baselines.decoders:Greedy", "Takes merges or labels in order of score, while feasible.", tracks=TRACKS
    ),
    "ilp": Entry("mapgym.baselines.ilp:Ilp", "Exact inference under the constraints.", tracks=TRACKS),
    "climb": Entry(
        "mapgym.baselines.climb:Climb", "The best move by the model's own score, while one gains.", tracks=TRACKS
    ),
    "rule": Entry(
        "mapgym.baselines.rule:Rule", "The best policy written by hand, for search and graph alignment.", tracks=TRACKS
    ),
    "tabu": Entry("mapgym.baselines.tabu:Tabu", "Tabu search with aspiration, over the rows.", tracks=(SEARCH,)),
    "anneal": Entry(
        "mapgym.baselines.anneal:Anneal", "Simulated annealing, with a proposal for each row.", tracks=(SEARCH,)
    ),
    "samplerank": Entry("mapgym.baselines.samplerank:SampleRank", "SampleRank, with annealed Metropolis-Hastings."),
    "q-lambda": Entry(
        "mapgym.agents.q_lambda:QLambda", "Watkins's Q(lambda) with a linear value function.", tracks=TRACKS
    ),
    "q-margin": Entry(
        "mapgym.agents.q_variants:QMargin", "Q(lambda) with a ranking step beside the TD step.", tracks=TRACKS
    ),
    "q-neural": Entry("mapgym.agents.q_variants:QNeural", "Q(lambda) with a small network over rows.", tracks=TRACKS),
    "q-reward": Entry("mapgym.agents.q_variants:QReward", "Q(lambda) on each test instance, against a learned reward."),
    "policy-search": Entry(
        "mapgym.agents.policy_search:PolicySearch",
        "An evolution strategy, for search and graph alignment.",
        tracks=TRACKS,
    ),
    "dagger": Entry("mapgym.agents.dagger:Dagger", "A small network that imitates the best row, for graph alignment."),
    "glue": Entry("mapgym.baselines.glue:Glue", "GLUE: naive Bayes and relaxation labeling. For taxonomies only."),
    "ppo": Entry(
        "mapgym.agents.ppo:Ppo",
        "Stable-Baselines3's PPO, with a policy that scores each row.",
        extra="sb3",
        tracks=TRACKS,
    ),
    "gnn": Entry("mapgym.agents.gnn:Gnn", "Message passing over the graph observation.", extra="torch", tracks=TRACKS),
    "expert": Entry(
        "mapgym.agents.expert:Expert", "The row with the best true reward, read from the gold.", tracks=TRACKS
    ),
}
BY_REQUEST = ("glue", "ppo", "gnn", "expert")  # not on a leaderboard unless they are named
ENTRY_POINTS = "mapgym.agents"  # the group in which other packages offer their agents
EXTRAS = {
    "sb3": ("stable_baselines3", "torch"),
    "torch": ("torch",),
    "dask": ("distributed",),
    "embeddings": ("onnxruntime", "tokenizers", "huggingface_hub"),
}

EXPERIMENTS = {
    "downhill": Entry("mapgym.experiments.search:downhill", "Figure 3, and escape rates as the trap deepens."),
    "alignment": Entry("mapgym.experiments.search:alignment", "Table 2, by the paper's protocol and by our defaults."),
    "restarts": Entry(
        "mapgym.experiments.search:restarts", "Table 3: from random starts, and from SampleRank's answer."
    ),
    "graph-alignment": Entry("mapgym.experiments.search:graph_alignment", "Tables 2 and 3, on GraphAlign-v0."),
    "rewards": Entry("mapgym.experiments.search:rewards", "The three rewards of section 3.3."),
    "lookahead": Entry("mapgym.experiments.search:lookahead", "q-lambda beside itself with gamma=0, on every id."),
    "inference": Entry("mapgym.experiments.constraints:inference", "The second paper's Table 1."),
    "feedback": Entry("mapgym.experiments.constraints:feedback", "The second paper's Figure 2."),
    "conference": Entry("mapgym.experiments.conference:conference", "All 21 Conference pairs, leaving both out."),
}

DATA_SETS = {
    "conll04": "Entities and relations (Roth and Yih, 2004). No licence is stated: do not redistribute.",
    "cora": "Citations (Andrew McCallum). No licence is stated.",
    "cp-lib": "Clique partitioning instances (CP-Lib; Sorensen and Letchford, 2024). No licence is stated.",
    "dbp15k": "DBpedia in four languages (DBP15K; Sun, Hu and Li, 2017). No licence is stated in this copy.",
    "gset": "Max-cut graphs (Gset; Helmberg and Rendl, 2000), as copied by openising. MIT in that copy.",
    "oaei-anatomy": "Mouse and human anatomy (OAEI). No licence is stated.",
    "oaei-conference": "Conference ontologies (OAEI; Zamazal and Svatek, 2017). No licence is stated.",
    "propbank-ewt": "PropBank on Universal Dependencies English-EWT. Annotations CC BY-SA 4.0; mixed text rights.",
    "uai-grids": "Spin glasses of the UAI inference competitions, as collected at UC Irvine. MIT.",
    "uai-protein": "Protein models of the UAI inference competitions, as collected at UC Irvine. MIT.",
    "webdir-lebensmittel": "German web directories (Leipzig database group). No licence is stated.",
}

FEATURIZERS = {
    "ontology": "mapgym.tasks.ontology:OntologyFeaturizer",
    "equivalence": "mapgym.tasks.ontology:EquivalenceFeaturizer",
    "crosswalk-with-rules": "mapgym.apps.align.featurizers:CrosswalkWithRules",
    "equivalence-with-rules": "mapgym.apps.align.featurizers:EquivalenceWithRules",
    "text-columns": "mapgym.apps.dedupe.featurizers:TextColumnsFeaturizer",
    "typed-columns": "mapgym.apps.dedupe.featurizers:TypedColumnsFeaturizer",
    "citations": "mapgym.tasks.coreference:CitationFeaturizer",
    "similarities": "mapgym.tasks.trap:SimilarityFeaturizer",
    "roles": "mapgym.tasks.srl:RoleFeaturizer",
    "relations": "mapgym.tasks.relations:RelationFeaturizer",
}


def resolve(target: str) -> Any:
    module, _, attribute = target.partition(":")
    return getattr(importlib.import_module(module), attribute)


def require_extra(extra: str, needed_by: str) -> None:
    if missing := [module for module in EXTRAS[extra] if importlib.util.find_spec(module) is None]:
        raise MissingExtra(
            f"{needed_by} needs {missing[0]}, which is not installed. Install mapgym[{extra}]: in a clone of mapgym, "
            f'run `pip install ".[{extra}]"`.'
        )


@functools.cache
def plugins() -> dict[str, Entry]:
    """The agents that installed packages offer. They cannot take a built-in agent's name."""
    from importlib.metadata import entry_points

    found = (point for point in entry_points(group=ENTRY_POINTS) if point.name not in AGENTS)
    return {
        point.name: Entry(point.value, f"From the package {point.dist and point.dist.name}.", tracks=TRACKS)
        for point in found
    }


def environment_id(name: str) -> str:
    """A registered id, given with or without Gymnasium's "mapgym:" prefix."""
    if not isinstance(name, str):
        raise UsageError(f"Expected an id, such as 'OntologyAlign-v0', not a {type(name).__name__}.")
    return check_choice("environment", name.removeprefix("mapgym:"), ENVIRONMENTS)


def task_of(env_id: str) -> Any:
    """The id's `Task`. This imports it."""
    return resolve(ENVIRONMENTS[environment_id(env_id)].target)


def track_of(env_id: str) -> str:
    return ENVIRONMENTS[environment_id(env_id)].tracks[0]


def offline_ids() -> list[str]:
    return [name for name, entry in ENVIRONMENTS.items() if entry.data is None]


def register_environments() -> None:
    import gymnasium

    for name, entry in ENVIRONMENTS.items():
        if name not in gymnasium.registry:
            # The environment does its own checking, so it needs none of the wrappers that would slow each step.
            gymnasium.register(
                name,
                "mapgym.envs.search:SearchEnv",
                vector_entry_point="mapgym.envs.vector:SearchVectorEnv",
                kwargs={"_task": entry.target},
                order_enforce=False,
                disable_env_checker=True,
            )
