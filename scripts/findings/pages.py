"""The tables of scores in the results page, and the README's figures beside published work."""

from collections.abc import Iterator
from pathlib import Path

from findings import keeping
from findings.comparisons import LOCAL_ILP, PAIRS
from findings.keeping import KeptLine
from mapgym import storage
from mapgym.experiments.constraints import WITH, WITHOUT
from mapgym.learning.classifiers import PARADIGMS
from marked_tables import table_text, with_table

ROOT = Path(__file__).parents[2]
RESULTS = "docs/leaderboard/results.md"
PAPERS, OURS = "the paper's", "our defaults"
# Other people's figures, whose sources the page gives
HUNGARIAN = ("0.744", "0.777")
PUBLISHED_ON_DBP15K = [
    ("Published: each source's best target", "0.603", "0.627", ""),
    ("Published: an RL matcher", "0.670", "0.716", ""),
    ("Published: the Hungarian method", *HUNGARIAN, ""),
]
ECO_DQN, ANYCSP = "2.69%", "0.68%"
PUBLISHED_ON_GSET = [
    ("Published: ECO-DQN", ECO_DQN, "80 to 187"),
    ("Published: tabu search with a fixed tenure, on ten threads", "2.00%", "2 to 3"),
    ("Published: SoftTabu, a linear learner", "1.50%", "27 to 63"),
    ("Published: ANYCSP, whose step changes many vertices", ANYCSP, "165 to 364"),
]


def texts() -> Iterator[tuple[Path, str]]:
    """Each file, with the text that it should have."""
    in_results = {
        "dbp15k": _dbp15k(),
        "gset": _gset(),
        "options": _options(),
        "alignment": _alignment(),
        "graph-alignment": _graph_alignment(),
        "rewards": _rewards(),
        "inference": _inference(),
        "feedback": _feedback(),
    }
    for name, tables in {RESULTS: in_results, "README.md": {"dbp15k and gset": _headline()}}.items():
        page = (ROOT / name).read_text("utf-8")
        for experiment, drawn in tables.items():
            page = with_table(page, f"make findings writes this table, from {experiment}", drawn)
        yield ROOT / name, page


def write_all() -> None:
    for path, text in texts():
        storage.write_atomically(path, text.encode())


def _f1(line: KeptLine) -> str:
    return f"{line.f1:.3f}"


def _dbp15k() -> str:
    kept = keeping.read("dbp15k")["dbp15k"]
    pairs = [*PAIRS, "both"]
    ours = [
        [f"`{agent}`, with `known=0.2`", *(_f1(kept[pair, agent]) for pair in pairs)] for agent in ("rule", "dagger")
    ]
    return table_text(["F1 with 20% given", *pairs], [*PUBLISHED_ON_DBP15K, *ours])


def _gset() -> str:
    kept = keeping.read("gset")["gset"]
    labels = {
        "tabu": "`tabu`",
        "q-lambda": "`q-lambda`",
        "rule": "`rule`, untrained",
        "policy-search": "`policy-search`, with a hidden layer",
        "anneal": "`anneal`, with as many proposals",
        "anneal, one run": "`anneal`, one run in the network's time",
    }
    ours = []
    for agent, label in labels.items():
        line = kept["all", agent]
        ours.append([label, f"{line.gap:.2%}", f"{line.more['seconds']:.2g}"])
    return table_text(["method", "gap", "seconds a graph"], [*PUBLISHED_ON_GSET, *ours])


def _options() -> str:
    kept = keeping.read("options")["options"]
    rows = []
    for label, setting, baseline in [
        ("`OntologyAlign-v0`, `embeddings=True`", "embeddings", "greedy"),
        ('`SRL-PropBank-v0`, `features="minimal"`', "minimal", LOCAL_ILP),
    ]:
        agents = [baseline, "q-lambda", "samplerank"]
        scores = [_f1(kept[setting, agent]) for agent in agents]
        rows.append([label, " / ".join(f"`{agent}`" for agent in agents), " / ".join(scores)])
    more = kept["no auxiliary", LOCAL_ILP].more
    rows.append(
        [
            "`EntityRelation-CoNLL04-v0`, `auxiliary=False`",
            f"`{LOCAL_ILP}`, macro F1 of entities / of relations",
            f"{more['entity_macro_f1']:.3f} / {more['relation_macro_f1']:.3f}",
        ]
    )
    return table_text(["id and option", "agent", "F1"], rows, texts=2)


def _alignment() -> str:
    kept = keeping.read("alignment")
    systems = {
        "`greedy`": (OURS, "GA"),
        "`q-lambda`, the paper's protocol": (PAPERS, "RL"),
        "`samplerank`, the paper's protocol": (PAPERS, "SR"),
        "`q-lambda`, our defaults": (OURS, "RL"),
        "`samplerank`, our defaults": (OURS, "SR"),
        "`glue`": (OURS, "GLUE"),
    }
    rows = [
        [label, _f1(kept["alignment"][key]), _f1(kept["alignment-directories"][key])] for label, key in systems.items()
    ]
    return table_text(["agent", "`OntologyAlign-v0`", "`OntologyAlign-WebDirectory-v0`"], rows)


def _graph_alignment() -> str:
    kept = keeping.read("graph-alignment")
    rows = []
    for label, finding, setting in [
        ("Table 2, the paper's protocol", kept["graph-alignment"], PAPERS),
        ("Table 2, our defaults", kept["graph-alignment"], OURS),
        ("Table 3, from random starts", kept["graph-alignment-restarts"], "random"),
        ("Table 3, from where SampleRank stopped", kept["graph-alignment-restarts"], "where SR stopped"),
    ]:
        lines = [finding.get((setting, system)) for system in ("RL", "SR", "GA")]
        rows.append([label, *(_f1(line) if line else "" for line in lines)])
    return table_text(["F1", "`q-lambda`", "`samplerank`", "`greedy`"], rows)


def _rewards() -> str:
    kept = keeping.read("rewards")["rewards"]
    rewards = ["delta", "distance", "goal"]
    env_ids = dict.fromkeys(env_id for env_id, _ in kept)
    rows = [[f"`{env_id}`", *(_f1(kept[env_id, reward]) for reward in rewards)] for env_id in env_ids]
    return table_text(["id", *(f"`{reward}`" for reward in rewards)], rows)


def _inference() -> str:
    kept = keeping.read("inference")["inference"]
    rows = []
    for setting in dict.fromkeys(setting for setting, _ in kept):
        before, after = kept[setting, WITHOUT], kept[setting, WITH]
        rows.append([setting.capitalize(), _f1(before), _f1(after), f"{after.more['relative gain']:.1%}"])
    return table_text(["learner, predicates", WITHOUT, WITH, "error removed"], rows)


def _feedback() -> str:
    kept = keeping.read("feedback")["feedback-perceptron"]
    feature_sets = dict.fromkeys(features for features, _ in kept)
    rows = [[features, *(_f1(kept[features, paradigm]) for paradigm in PARADIGMS)] for features in feature_sets]
    return table_text(["features", *(f"`{paradigm}`" for paradigm in PARADIGMS)], rows)


def _headline() -> str:
    gset = keeping.read("gset")["gset"]
    network, annealer = gset["all", "policy-search"], gset["all", "anneal, one run"]
    on_gset = [
        f"[Gap on Gset]({RESULTS}#max-cut), best of 50 episodes",
        f"{network.gap:.2%}, `policy-search` after 130 million steps; "
        f"`anneal` leaves {annealer.gap:.2%} in the same time",
        f"ANYCSP {ANYCSP}, ECO-DQN {ECO_DQN}",
    ]
    dbp15k = keeping.read("dbp15k")["dbp15k"]
    on_dbp15k = [
        f"[F1 on DBP15K]({RESULTS}#graph-alignment), ja-en and fr-en, with 20% of the links given where the table "
        "above has 2%. Their task differs, so this is no ranking",
        f"{' and '.join(_f1(dbp15k[pair, 'dagger']) for pair in PAIRS)}, `dagger`",
        f"{' and '.join(HUNGARIAN)}, the Hungarian method on embeddings",
    ]
    return table_text(["beside published work", "mapgym", "published"], [on_gset, on_dbp15k], texts=3)
