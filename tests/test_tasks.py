import subprocess
import sys
import tracemalloc

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym import ClusteringGold
from mapgym.errors import UsageError
from mapgym.tasks import coreference, ontology, trap
from mapgym.tasks.coreference import Bibliography, Citation
from mapgym.tasks.ontology import Concept, OntologyFeaturizer, Taxonomy, TaxonomyPair, industries


@pytest.mark.parametrize(
    ("split", "instances", "links", "sectors"),
    [
        ("test", 22, 1253, {"A", "C18-25", "G", "J", "M", "Q"}),
        ("dev", 11, 443, {"H", "K", "N"}),
        ("train", 25, 1251, None),
    ],
)
def test_the_industry_splits(split, instances, links, sectors):
    examples = industries.load(split)
    assert len(examples) == instances
    assert sum(len(gold.links) for _, gold in examples) == links
    groups = {problem.group for problem, _ in examples}
    assert groups == sectors if sectors else groups.isdisjoint(sum(industries.HELD_OUT.values(), ()))


def test_the_order_of_the_items_gives_nothing_away():
    correlations = [np.corrcoef(gold.links.T)[0, 1] for _, gold in industries.load("train")]
    assert abs(np.mean(correlations)) < 0.1


def test_training_instances_are_scored_out_of_fold():
    examples = [ontology.generate(seed, size=30) for seed in range(4)]
    problem, other = examples[0].problem, ontology.generate(9, size=30).problem
    scrambled = [(problem, ClusteringGold(np.arange(30) % 5)), *examples[1:]]
    first, second = OntologyFeaturizer.fit(examples), OntologyFeaturizer.fit(scrambled)
    assert first.transform(problem).probability.tolist() == second.transform(problem).probability.tolist()
    assert first.transform(other).probability.tolist() != second.transform(other).probability.tolist()


def test_a_fold_keeps_a_sector_together():
    env = gym.make("OntologyAlign-v0")
    fold_of = env.featurizer.to_state()["fold_of"]
    pairs = {(instance.problem.group, fold_of[instance.problem.digest]) for instance in env.instances}
    assert len(pairs) == len(dict(pairs)) > len({fold for _, fold in pairs}) > 1


def test_generated_taxonomies_exercise_every_extractor():
    examples = [ontology.generate(seed) for seed in range(6)]
    env = gym.make("OntologyAlign-v0", instances=examples, featurizer=OntologyFeaturizer.fit(examples), start="greedy")
    assert env.move_feature_names == gym.make("OntologyAlign-v0").move_feature_names
    used, rng = np.zeros(len(env.move_feature_names), bool), np.random.default_rng(0)
    for instance in range(6):
        env.reset(seed=0, options={"instance": instance})
        for action in rng.integers(32, size=300):
            used |= env.step(action)[0]["moves"].any(axis=0)
    assert [name for name, seen in zip(env.move_feature_names, used, strict=True) if not seen] == [
        "embedding.sum",
        "other",
    ]


def test_the_structural_extractors_count_what_their_names_say():
    def tree():
        return Taxonomy([Concept("food"), Concept("fruit", 0), Concept("meat", 0), Concept("fish", 0)])

    env = gym.make("OntologyAlign-v0", instances=[TaxonomyPair(tree(), tree())])

    def totals(start):
        state = env.reset(options={"start": start})[0]["state"]
        names = ("parents_mapped.sum", "children_mapped.max", "siblings_mapped.sum", "siblings_together.sum")
        return [8 * state[env.state_feature_names.index(name)] for name in names]

    assert totals([0, 1, 2, 3, 0, 1, 2, 3]) == [3, 3, 6, 0]
    assert totals([4, 1, 2, 3, 0, 1, 2, 3]) == [0, 0, 6, 0]
    assert totals([0, 1, 1, 4, 0, 1, 2, 3]) == [2, 2, 0, 1]


@pytest.mark.parametrize("generate", [ontology.generate, coreference.generate, trap.generate])
def test_generators_are_seeded_and_sized(generate):
    assert generate(1).problem.digest == generate(1).problem.digest != generate(2).problem.digest
    assert generate(1, noise=0.9).problem.digest != generate(1).problem.digest
    for size in (2, 3, 7, 150):
        problem, gold = generate(0, size=size)
        assert problem.size == len(gold.labels) == size


def test_noise_makes_coreference_harder_and_no_baseline_is_perfect():
    def f1(agent, **options):
        return mapgym.evaluate(mapgym.make_agent(agent), "Coreference-v0", "dev", **options).f1

    assert f1("random") < f1("best-match") < f1("greedy") < 0.98
    assert f1("greedy", size=60, noise=0.9) < f1("greedy", size=60, noise=0.2) - 0.05


def test_the_way_out_of_the_trap_falls_six_times():
    env = gym.make("ClusterTrap-v0")
    scores = [env.reset(seed=0)[1]["score"]]
    leavers = np.flatnonzero(env.gold.labels == 0)
    for count in range(1, 21):
        scores.append(
            env.reset(options={"instance": env.instance_index, "start": np.isin(range(40), leavers[:count]) * 1})[1][
                "score"
            ]
        )
    assert (np.diff(scores) < 0).tolist() == [True] * 6 + [False] * 14
    assert [scores[0], min(scores), scores[-1]] == pytest.approx([0.6552, 0.6192, 1], abs=1e-4)


@pytest.mark.parametrize(
    ("env_id", "problem"),
    [
        ("OntologyAlign-v0", TaxonomyPair(Taxonomy([Concept("")]), Taxonomy([Concept("?!")]))),
        ("OntologyAlign-v0", TaxonomyPair(Taxonomy([Concept("only")]), Taxonomy([]))),
        ("OntologyAlign-v0", TaxonomyPair(Taxonomy([]), Taxonomy([Concept("only")]))),
        ("OntologyAlign-v0", TaxonomyPair(*[Taxonomy(Concept(f"x{k}") for k in range(70))] * 2, one_to_one=True)),
        ("Coreference-v0", Bibliography([Citation()])),
        ("Coreference-v0", Bibliography([Citation(), Citation(title="a"), Citation(year="1")])),
    ],
)
def test_degenerate_problems_still_run(env_id, problem):
    env = gym.make(env_id, instances=[problem], start="random")
    env.reset(seed=0)
    assert np.isfinite(env.step(1)[0]["moves"]).all()
    assert not env.instance.violations(env.instance.optimise().assignment)


def test_names_in_other_scripts_are_matched():
    source, target = ["Рыболовство", "製造業", "कृषि उत्पाद", "Café"], ["CAFE", "कृषि उत्पाद", "РЫБОЛОВСТВО", "製造業"]
    env = gym.make("OntologyAlign-v0", instances=[TaxonomyPair(*(Taxonomy(map(Concept, s)) for s in (source, target)))])
    assert env.instances[0].greedy().tolist() == [0, 1, 2, 3, 3, 2, 0, 1]


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Taxonomy([Concept("a", 1), Concept("b", 0)]), "its own ancestor"),
        (lambda: Taxonomy([Concept("a", 5)]), "parent of 'a'"),
        (lambda: Taxonomy(["a"]), "Concept objects"),
        (lambda: Taxonomy([Concept("a", instances="text")]), "list of texts"),
        (lambda: ontology.generate(0).problem.gold([(0, 999)]), "source item and a target item"),
        (lambda: Bibliography([Citation(year=1999)]), "fields are text"),
        (lambda: OntologyFeaturizer.fit([ontology.generate(0)]), "at least two problems"),
        (lambda: OntologyFeaturizer.fit([coreference.generate(0)]), "TaxonomyPair"),
    ],
)
def test_a_bad_problem_is_named(build, cause):
    with pytest.raises(UsageError, match=cause):
        build()


def step_on_a_chain(size):
    chain = np.column_stack([np.arange(size - 1), np.arange(1, size)])
    instance = mapgym.ClusteringInstance(size, chain, np.full(size - 1, 0.6))
    env = gym.make("Coreference-v0", instances=[(instance, ClusteringGold(np.arange(size) // 3))], start="random")
    env.reset(seed=0)
    env.step(1)


def test_nothing_is_dense_in_the_items():
    """At this size, a single byte per pair would be ten times the allowance."""
    size = 30_000
    step_on_a_chain(30)  # so that importing and compiling are not counted
    tracemalloc.start()
    step_on_a_chain(size)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size**2 / 10


def test_a_fingerprint_does_not_wait_for_scikit_learn():
    program = (
        "import sys; from mapgym import registry; from mapgym.envs.spec import spec_of\n"
        "fingerprints = {spec_of(env_id).fingerprint for env_id in registry.ENVIRONMENTS}\n"
        "print(len(fingerprints) == len(registry.ENVIRONMENTS), 'sklearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["True", "False"]
