"""The options that choose an environment's instances and columns: `instances=function`, `family` and `columns`."""

import pickle

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym import generators
from mapgym.errors import UsageError
from tests.search.reference import random_row

GENERATORS = {
    "MaxCut-v0": lambda rng: generators.max_cut(rng, size=rng.integers(20, 40)),
    "CliquePartition-v0": lambda rng: generators.signed_graph(rng, 20),
    "FactorGraph-v0": lambda rng: generators.factor_graph(rng, 16),
    "GraphAlign-v0": lambda rng: generators.graph_pair(rng, size=60),
    "OntologyAlign-v0": lambda rng: generators.taxonomy_pair(rng, size=16),
    "Coreference-v0": lambda rng: generators.citations(rng, size=16),
    "ClusterTrap-v0": generators.cluster_trap,
    "SRL-v0": generators.predicate,
    "EntityRelation-v0": generators.mentions,
}


@pytest.mark.parametrize("name", GENERATORS)
def test_a_function_makes_an_instance_at_each_reset_and_a_seed_repeats_it(name):
    env = gym.make(name, instances=GENERATORS[name]).unwrapped
    firsts, numbers = [], []
    for seed in (0, 1, 2, 0):
        firsts.append(env.reset(seed=seed)[0]["moves"])
        numbers.append(env.instance_index)
        env.step(1)
    assert len(set(numbers)) == 3
    assert np.array_equal(firsts[0], firsts[3])
    assert not np.array_equal(firsts[0], firsts[1])


def test_an_agent_trains_on_more_instances_than_any_list_of_the_environment_holds():
    made = []

    def small_graph(rng):
        made.append(generators.max_cut(rng, 12))
        return made[-1]

    mapgym.make_agent("q-lambda", steps=2400).fit(gym.make("MaxCut-v0", instances=small_graph))
    assert len({graph.name for graph in made}) >= 100


def test_one_function_gives_each_split_its_own_instances_and_none_of_a_users_plain_seeds():
    function = GENERATORS["MaxCut-v0"]
    seen = {function(np.random.default_rng(seed)).name for seed in range(24)}
    seen |= {graph.name for graph in gym.make("MaxCut-v0", instances=function).unwrapped.instances}
    for split in ("dev", "test"):
        seen |= set(mapgym.evaluate(lambda _: 0, "MaxCut-v0", split, instances=function, max_steps=1).names)
    assert len(seen) == 4 * 24


def test_a_leaderboard_tests_on_none_of_the_functions_training_instances():
    class Looks(mapgym.Agent):
        def fit(self, env, *, seed=0):
            self.known = {graph.name for graph in env.unwrapped.instances}

        def solve(self, env, observation, *, seed=0):
            assert env.unwrapped.instance.name not in self.known
            return env.unwrapped.instance.greedy()

    splits = dict.fromkeys(("train", "test"), GENERATORS["MaxCut-v0"])
    (row,) = mapgym.compare([Looks()], "MaxCut-v0", instances=splits, seeds=1, workers=0)
    assert row.status == "ok"


def test_a_size_that_a_function_would_ignore_is_refused():
    with pytest.raises(UsageError, match="size is for the id's own instances"):
        gym.make("MaxCut-v0", instances=generators.max_cut, size=30)


def test_a_pickled_environment_draws_the_same_fresh_instances():
    env = gym.make("MaxCut-v0", size=20)
    env.reset(seed=0)
    other = pickle.loads(pickle.dumps(env))
    assert np.array_equal(env.reset()[0]["moves"], other.reset()[0]["moves"])


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda rng: None, "not NoneType"),
        (lambda: None, "given one NumPy generator"),
        (lambda rng: [generators.max_cut(rng, 9)] * 3, "one instance, not a list of 3"),
        (lambda rng: rng.choice([generators.max_cut, generators.signed_graph])(rng, 9), "environment for each kind"),
    ],
)
def test_a_bad_function_is_named(function, cause):
    def play():
        env = gym.make("MaxCut-v0", instances=function)
        for seed in range(20):
            env.reset(seed=seed)

    with pytest.raises(UsageError, match=cause):
        play()


@pytest.mark.parametrize("name", ["MaxCut-v0", "CliquePartition-v0", "FactorGraph-v0"])
def test_a_family_keeps_its_instances_of_the_split_with_their_references(name):
    whole = gym.make(name, split="dev").unwrapped
    for family in {instance.family for instance in whole.instances}:
        part = gym.make(name, split="dev", family=family).unwrapped
        expected = [
            (one.digest, gold) for one, gold in zip(whole.instances, whole.golds, strict=True) if one.family == family
        ]
        assert [(one.digest, gold) for one, gold in zip(part.instances, part.golds, strict=True)] == expected
        training = gym.make(name, family=family, size=12).unwrapped
        assert {training.reset(seed=seed) and training.instance.family for seed in range(6)} == {family}
    with pytest.raises(UsageError, match="family"):
        gym.make(name, family="cubic")


@pytest.mark.parametrize("name", ["MaxCut-v0", "FactorGraph-v0", "Coreference-v0", "SRL-v0"])
def test_chosen_columns_are_those_of_the_whole_row_in_the_users_order(name):
    whole, rng = gym.make(name).unwrapped, np.random.default_rng(0)
    places = [len(whole.move_feature_names) - 1, 0, 5]
    names = [whole.move_feature_names[place] for place in places]
    part, batch = gym.make(name, columns=names).unwrapped, gym.make_vec(name, 1, columns=names)
    full, few, stacked = (env.reset(seed=0)[0] for env in (whole, part, batch))
    assert part.move_feature_names == tuple(names)
    for _ in range(6):
        assert few in part.observation_space
        assert np.array_equal(few["moves"], full["moves"][:, places])
        assert np.array_equal(few["moves"], stacked["moves"][0])
        row = random_row(full, rng)
        full, few, stacked = whole.step(row)[0], part.step(row)[0], batch.step([row])[0]


@pytest.mark.parametrize("name", ["q-lambda", "policy-search"])
def test_a_learner_trains_and_is_tested_on_chosen_columns(name):
    options = {"columns": ["log_age", "keep", "gain"], "size": 30}
    agent = mapgym.make_agent(name, steps=4000)
    agent.fit(gym.make("MaxCut-v0", **options))
    tested = (
        mapgym.evaluate(each, "MaxCut-v0", split="dev", **options) for each in (agent, mapgym.make_agent("random"))
    )
    learned, random = (np.mean(result.objectives) for result in tested)
    assert learned > random


@pytest.mark.parametrize(("columns", "cause"), [(["gian"], "gain"), ([], "columns"), (["gain", "gain"], "gain")])
def test_bad_columns_are_named(columns, cause):
    with pytest.raises(UsageError, match=cause):
        gym.make("MaxCut-v0", columns=columns)


def test_an_agent_names_the_column_that_it_lacks():
    with pytest.raises(UsageError, match="tabu needs the column 'log_age'"):
        mapgym.evaluate(mapgym.make_agent("tabu"), "MaxCut-v0", split="dev", columns=["gain"])
