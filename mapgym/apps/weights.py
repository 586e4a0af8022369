"""Rebuild the weights that the package ships: `python -m mapgym.apps.weights [NAME ...]`.

None of them sees Anatomy, the web directories, or a test split of the industry classifications or of Cora.
"""

import sys
from collections.abc import Callable, Sequence

import gymnasium as gym

from mapgym import pretrained, registry
from mapgym.apps.files import use_featurizer, weights_path
from mapgym.errors import check_choice
from mapgym.formats.entities import CLASS, PROPERTY
from mapgym.leaderboard.entrants import entrant
from mapgym.progress import say
from mapgym.tasks import ontology
from mapgym.tasks.coreference import cora
from mapgym.tasks.ontology import benchmarks, industries, versions
from mapgym.tasks.pairwise import PairFeaturizer
from mapgym.tasks.tables import RecordFeaturizer, generator
from mapgym.tasks.task import Example


def equivalences() -> list[Example]:
    conferences = benchmarks.conference_pairs((CLASS, PROPERTY)).values()
    return [*conferences, *versions.crosswalks("train"), *map(versions.generate, range(16))]


def crosswalks() -> list[Example]:
    generated = (ontology.generate(seed, size=110, noise=0.3 + seed % 5 / 10) for seed in range(15))
    return [*industries.load("train"), *industries.load("dev"), *generated]


def cora_tables(split: str) -> list[Example]:
    """In columns, and again as one text."""
    examples = []
    for problem, gold in cora.load(split):
        rows = [citation._asdict() for citation in problem.citations]
        examples += [
            generator.as_table(rows, gold.labels, problem.name, joined=j, group=problem.name) for j in (False, True)
        ]
    return examples


def records() -> list[Example]:
    small = (generator.generate(seed, 6 + seed % 23) for seed in range(1000, 1400))
    large = (generator.generate(seed, 4000) for seed in (100, 102, 105, 106, 110, 116))
    return [*map(generator.generate, range(100)), *small, *large, *cora_tables("train")]


# The agents are those that did best on held-out examples of the same kinds.
RECIPES: dict[str, tuple[type[PairFeaturizer], Callable[[], Sequence[Example]], str]] = {
    "one-to-one": (ontology.EquivalenceFeaturizer, equivalences, "q-lambda:gamma=0.95"),
    "many-to-one": (ontology.OntologyFeaturizer, crosswalks, "q-lambda:gamma=0.95"),
    "tables": (RecordFeaturizer, records, "greedy"),
}


def rebuild(name: str, embeddings: bool) -> None:
    kind, load, decoder = RECIPES[name]
    examples, agent = load(), entrant(decoder).build()
    featurizer = kind.fit(examples, embeddings=embeddings)
    instances = [(featurizer.transform(problem), gold) for problem, gold in examples]
    agent.fit(gym.make("OntologyAlign-v0", instances=instances))
    use_featurizer(agent, featurizer.changed())
    agent.save(weights_path(name, embeddings))


def retrain(env_id: str, name: str) -> None:
    agent, path = entrant(name).build(), pretrained.shipped_path(env_id, name)
    agent.fit(gym.make(env_id))
    agent.featurizer = None
    path.parent.mkdir(exist_ok=True)
    agent.save(path)


def main() -> None:
    known = [*RECIPES, *registry.offline_ids()]
    for name in [check_choice("weights", name, known) for name in sys.argv[1:]] or known:
        say(f"mapgym: building the weights of {name}")
        for embeddings in (False, True) if name in RECIPES else ():
            rebuild(name, embeddings)
        for agent in () if name in RECIPES else pretrained.NAMES:
            retrain(name, agent)


if __name__ == "__main__":
    main()
