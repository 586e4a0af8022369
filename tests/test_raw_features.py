"""features="raw": the evidence in place of a classifier's verdict."""

import dataclasses

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym import registry
from mapgym.envs.parts import assemble
from mapgym.envs.search import SearchEnv
from mapgym.errors import UsageError
from mapgym.graphs.clustering import ClusteringGold
from mapgym.tasks import coreference, ontology
from mapgym.tasks.ontology import EquivalenceFeaturizer, OntologyFeaturizer
from mapgym.tasks.task import Example
from tests.conftest import need_data

ID = "OntologyAlign-v0"


def taxonomies(count=3):
    return [ontology.generate(seed, size=24) for seed in range(count)]


def bibliographies(count=3):
    return [coreference.generate(seed, size=24) for seed in range(count)]


KINDS = [
    pytest.param(ID, taxonomies, id="crosswalks"),
    pytest.param("OntologyAlign-Conference-v0", taxonomies, id="equivalences"),
    pytest.param("Coreference-v0", bibliographies, id="citations"),
]


def shuffled(gold):
    return ClusteringGold(np.random.default_rng(0).permutation(gold.labels))


def seen(env):
    """All that an agent sees of some steps from the greedy start, and the candidates."""
    observation, _ = env.reset(seed=0, options={"instance": 0, "start": "greedy"})
    found = [env.instance.pairs, env.instance.probability, env.assignment.copy()]
    for _ in range(10):
        found += [array.copy() for array in observation.values()]
        observation, *_ = env.step(1)
    return np.concatenate([array.ravel() for array in found])


@pytest.mark.parametrize(("env_id", "make"), KINDS)
def test_no_label_reaches_an_observation_or_a_proposal(env_id, make):
    task = registry.resolve(registry.ENVIRONMENTS[env_id].target)
    honest = make()
    wrong = [Example(problem, shuffled(gold)) for problem, gold in honest]

    def observed(examples, **options):
        return seen(SearchEnv(assemble(dataclasses.replace(task, load=lambda split, **_: examples), **options)))

    assert np.array_equal(observed(honest, features="raw"), observed(wrong, features="raw"))
    assert np.array_equal(observed(honest, features="raw"), observed(honest, features="raw", blind=True))
    assert not np.array_equal(observed(honest), observed(wrong))  # so the test can tell


@pytest.mark.parametrize(("env_id", "make"), KINDS)
def test_a_users_problems_need_no_training_split(env_id, make):
    def unavailable(split, **_):
        raise AssertionError("a split was loaded")

    task = dataclasses.replace(registry.resolve(registry.ENVIRONMENTS[env_id].target), load=unavailable)
    env = SearchEnv(assemble(task, instances=[make(1)[0].problem], features="raw"))
    assert "logit.sum" not in env.move_feature_names
    assert np.isfinite(seen(env)).all()


@pytest.mark.parametrize("kind", [OntologyFeaturizer, EquivalenceFeaturizer])
@pytest.mark.parametrize(("sources", "targets"), [([], ["a"]), (["a"], []), (["a"], ["b"]), ([""], [""])])
def test_taxonomies_with_next_to_nothing(kind, sources, targets):
    sides = (ontology.Taxonomy(map(ontology.Concept, names)) for names in (sources, targets))
    instance = kind.fit([], features="raw").transform(ontology.TaxonomyPair(*sides))
    assert len(set(instance.greedy().tolist())) == instance.size


def test_q_lambda_learns_the_model_on_dev():
    def f1(name, **hyperparameters):
        agent = mapgym.make_agent(name, **hyperparameters)
        agent.fit(gym.make(ID, features="raw"))
        return mapgym.evaluate(agent, ID, "dev").f1

    trained = f1("q-lambda", steps=50_000)
    assert trained >= f1("q-lambda", steps=500) + 0.02
    climbed = f1("climb")
    assert trained >= climbed + 0.03
    assert climbed >= f1("best-match") - 0.01 > 0.6  # the threshold does not hold it back


@pytest.mark.parametrize(
    ("env_id", "data", "least"),
    [
        ("OntologyAlign-Conference-v0", "oaei-conference", 0.7),
        pytest.param("OntologyAlign-WebDirectory-v0", None, 0.6, marks=pytest.mark.slow),
        pytest.param("Coreference-v0", None, 0.75, marks=pytest.mark.slow),
    ],
)
def test_the_own_score_is_a_fair_baseline(env_id, data, least):
    need_data(data)
    assert mapgym.evaluate(mapgym.make_agent("climb"), env_id, "dev", features="raw").f1 >= least


@pytest.mark.parametrize(("env_id", "make"), KINDS)
def test_a_saved_agent_brings_its_features(env_id, make, tmp_path):
    examples = make(2)
    agent = mapgym.make_agent("q-lambda", steps=200)
    agent.fit(gym.make(env_id, instances=examples, features="raw", candidates=3))
    agent.save(tmp_path / "agent")
    loaded = mapgym.load_agent(tmp_path / "agent")
    with pytest.raises(UsageError, match="the option features=raw"):
        loaded.check_names(gym.make(ID).unwrapped)
    assert (loaded.featurizer.features, loaded.featurizer.candidates) == ("raw", 3)
    assert mapgym.evaluate(loaded, env_id, instances=examples).counts == (
        mapgym.evaluate(agent, env_id, instances=examples, features="raw").counts
    )


def test_a_vector_has_the_single_environments_rows():
    options = {"instances": taxonomies(1), "features": "raw"}
    rows = gym.make_vec(ID, 2, **options).reset(seed=0)[0]["moves"]
    assert np.array_equal(rows[0], gym.make(ID, **options).reset(seed=0)[0]["moves"])


def test_the_agents_are_ranked_and_verified(tmp_path):
    examples = taxonomies(2)
    instances = {"train": examples[:1], "test": examples[1:]}
    agents = ["best-match", "greedy", "ilp", "climb", "samplerank", "q-lambda", "q-margin"]
    settings = {"options": {"features": "raw"}, "instances": instances, "train_steps": 100, "reports": False}
    board = mapgym.compare(agents, ID, seeds=1, workers=0, out=tmp_path, **settings)
    assert {row.agent for row in board if row.f1 > 0} == set(agents)
    assert {row.agent for row in board if row.supervision == "none"} == {"best-match", "greedy", "climb"}
    verdict = mapgym.verify(tmp_path, instances=instances)
    assert (verdict.verified, verdict.problems) == (len(agents), [])


@pytest.mark.parametrize("features", ["classifier", "raw"])
def test_candidates_sets_the_length_of_a_sources_list(features):
    examples = taxonomies()
    for count in (2, 7):
        featurizer = OntologyFeaturizer.fit(examples, features=features, candidates=count)
        assert set(np.bincount(featurizer.transform(examples[0].problem).pairs[:, 0])) == {count}


def test_a_classifiers_instances_never_pass_for_raw_ones():
    examples = taxonomies()
    fitted = OntologyFeaturizer.fit(examples)
    assert not {"features", "candidates"} & fitted.to_state().keys()  # stores know it by its digest
    made = [fitted.transform(examples[0].problem)]
    assert "logit.sum" not in gym.make(ID, instances=made, features="raw").unwrapped.move_feature_names
    with pytest.raises(UsageError, match="features='raw' was asked for, but the featurizer has features='classifier'"):
        gym.make(ID, instances=made, features="raw", featurizer=fitted)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "row"}, "raw"),
        ({"features": None}, "features"),
        ({"candidates": 0}, "candidates"),
        ({"features": "raw", "candidates": True}, "candidates"),
        ({"features": "raw", "candidates": 2.5}, "candidates"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(UsageError, match=message):
        gym.make(ID, **options)


def test_align_says_that_it_needs_a_classifier(tmp_path):
    agent = mapgym.make_agent("greedy")
    agent.fit(gym.make(ID, instances=taxonomies(1), features="raw"))
    agent.save(tmp_path / "model")
    (tmp_path / "names.txt").write_text("bakery\ndairy\n")
    with pytest.raises(UsageError, match="needs a classifier"):
        mapgym.align(tmp_path / "names.txt", tmp_path / "names.txt", model=tmp_path / "model")
