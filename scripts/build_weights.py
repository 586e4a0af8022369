"""Rebuild the weights that the package ships: `python scripts/build_weights.py [NAME ...]`.

A name is that of a recipe below, an id that works offline, or "entity-confidence". No weights see Anatomy, the web
directories, or the test split of the industry classifications. Those of `dedupe` see generated tables only.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium as gym

import mapgym
from mapgym import pretrained, registry
from mapgym.apps.align import entities, entity_confidence
from mapgym.apps.align.featurizers import CrosswalkWithRules, EquivalenceWithRules
from mapgym.apps.dedupe.featurizers import TypedColumnsFeaturizer
from mapgym.apps.files import use_featurizer, weights_path
from mapgym.errors import check_choice
from mapgym.formats.ontologies.entities import CLASS, PROPERTY
from mapgym.progress import say
from mapgym.tasks import ontology
from mapgym.tasks.ontology import benchmarks, industries
from mapgym.tasks.pairwise import PairFeaturizer
from mapgym.tasks.task import Example
from training_data import equivalences, graph_pairs, near_misses, phenotypes, tables, typed_tables

ENTITY_CONFIDENCE = "entity-confidence"
CONFIDENCE_PAIRS = 240


class Recipe(NamedTuple):
    """How a model of `align` or `dedupe` is made."""

    featurizer: type[PairFeaturizer]
    examples: Callable[[], Sequence[Example]]
    agent: str
    hyperparameters: Mapping[str, float]


def one_to_one() -> list[Example]:
    conferences = benchmarks.conference_pairs((CLASS, PROPERTY)).values()
    return [
        *conferences,
        *equivalences.crosswalks("train"),
        *map(equivalences.generate, range(16)),
        *phenotypes.pairs(),
    ]


def many_to_one() -> list[Example]:
    generated = (ontology.generate(seed, size=110, noise=0.3 + seed % 5 / 10) for seed in range(15))
    return [*industries.load("train"), *industries.load("dev"), *generated]


def records() -> list[Example]:
    small = (tables.generate(seed, 6 + seed % 23) for seed in range(1000, 1400))
    large = (tables.generate(seed, 4000) for seed in (100, 102, 105, 106, 110, 116))
    further = map(typed_tables.generate, range(225))
    sizes = [4, 5, 6, 8, 10, 14, 20, 40, 80, 150, 300]
    alike = (
        typed_tables.generate(seed, sizes[seed % 11], kinds)
        for kinds in (near_misses.KINDS, near_misses.FURTHER_KINDS)
        for seed in range(1000, 1198)
    )
    papers = (typed_tables.generate(seed, kinds=typed_tables.PAPERS) for seed in range(2000, 2080))
    return [*map(tables.generate, range(100)), *small, *large, *further, *alike, *papers]


# The agents are those that did best on held-out examples of the same kinds.
RECIPES = {
    "one-to-one": Recipe(EquivalenceWithRules, one_to_one, "greedy", {"threshold": 0.35}),
    "many-to-one": Recipe(CrosswalkWithRules, many_to_one, "q-lambda", {"gamma": 0.95}),
    "tables": Recipe(TypedColumnsFeaturizer, records, "greedy", {}),
}


def build_model(name: str, *, embeddings: bool) -> None:
    recipe = RECIPES[name]
    examples = recipe.examples()
    featurizer = recipe.featurizer.fit(examples, embeddings=embeddings)
    agent = mapgym.make_agent(recipe.agent, **recipe.hyperparameters)
    if recipe.agent == "greedy":
        examples = examples[:1]  # it takes only the features' names
    instances = [(featurizer.transform(problem), gold) for problem, gold in examples]
    agent.fit(gym.make("OntologyAlign-v0", instances=instances))
    use_featurizer(agent, featurizer.changed())  # without the models of the folds
    agent.save(weights_path(name, embeddings))


# The shipped agents that differ from the defaults: their hyperparameters, and the options of their environments
LONGER_TRAINING: dict[tuple[str, str], tuple[dict[str, Any], dict[str, Any]]] = {
    ("MaxCut-v0", "policy-search"): ({"hidden": 12, "steps": 130_000_000}, {"size": 1000}),
}


def build_agent(env_id: str, name: str) -> None:
    hyperparameters, options = LONGER_TRAINING.get((env_id, name), ({}, {}))
    agent = mapgym.make_agent(name, **hyperparameters)
    agent.fit(gym.make(env_id, **options))
    agent.featurizer = None  # the id has its own
    path = pretrained.shipped_path(env_id, name)
    path.parent.mkdir(exist_ok=True)
    agent.save(path)


def build_entity_confidence() -> None:
    """On the answers of the agent that `align --entities` uses, so that must be built first."""
    examples = [graph_pairs.generate(seed) for seed in range(CONFIDENCE_PAIRS)]
    agent = mapgym.load_pretrained(entities.ENV_ID, entities.BEST_AGENT)
    answers = mapgym.evaluate(agent, entities.ENV_ID, instances=examples).answers
    entity_confidence.fit_and_save((*example, answer) for example, answer in zip(examples, answers, strict=True))


def main() -> None:
    known = [*RECIPES, *registry.offline_ids(), ENTITY_CONFIDENCE]
    chosen = [check_choice("weights", name, known) for name in sys.argv[1:]]
    for name in chosen or known:
        say(f"mapgym: building the weights of {name}")
        if name in RECIPES:
            build_model(name, embeddings=False)
            build_model(name, embeddings=True)
        elif name == ENTITY_CONFIDENCE:
            build_entity_confidence()
        else:
            for agent in pretrained.shipped_names(name):
                build_agent(name, agent)


if __name__ == "__main__":
    main()
