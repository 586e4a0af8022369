"""After any sequence of moves, the incremental features and metrics equal the from-scratch ones."""

import dataclasses

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mapgym import ClusteringGold, ClusteringInstance, Move, PairFeature
from mapgym.tasks import coreference, ontology
from tests.clustering import reference


class AnyMoves:
    """Any items to any groups, feasible or not."""

    def propose(self, instance, assignment, rng, k):
        lengths = rng.integers(0, instance.size + 1, size=rng.integers(k + 1))
        groups = (rng.integers(-2, instance.size + 2, size=length) for length in lengths)
        return [Move(rng.permutation(instance.size)[: len(each)], each, rng.normal()) for each in groups]


PROPOSERS = [
    {"proposer": "split-merge", "num_moves": 7},
    {"proposer": "uniform", "num_moves": 4},
    {"proposer": "single", "num_moves": 4},
    {"proposer": "single", "num_moves": "all"},
    {"proposer": AnyMoves(), "num_moves": 4},
]


def check_episode(env, seed, choices, most_rows=6):
    """Take the chosen valid rows. Check each state, and some of the rows that are not taken."""
    observation, info = env.reset(seed=seed)
    instance, gold, factors = env.instance, env.gold, len(env.factor_names)
    for choice in choices:
        state = env.assignment
        here = reference.phi(instance, state)
        score = reference.f1(instance, state, gold, env.metric)
        assert reference.is_feasible(instance, state)
        assert info["score"] == pytest.approx(score, abs=1e-12)
        assert gold.counts(instance, state, env.metric).f1 == pytest.approx(score, abs=1e-12)
        np.testing.assert_allclose(observation["state"][-factors:] * instance.size, here, atol=1e-4, rtol=1e-6)
        assert not observation["moves"][observation["action_mask"] == 0].any()

        valid, rewards = np.flatnonzero(observation["action_mask"]), env.move_rewards()
        taken = valid[choice % len(valid)]
        for row in np.roll(valid, -(choice % len(valid)))[:most_rows]:
            after = env.simulate(row)
            assert reference.is_feasible(instance, after)
            np.testing.assert_allclose(
                observation["moves"][row, :factors], reference.phi(instance, after) - here, atol=1e-5
            )
            assert rewards[row] == pytest.approx(reference.f1(instance, after, gold, env.metric) - score, abs=1e-12)
        expected = env.simulate(taken)
        observation, reward, _, _, info = env.step(taken)
        assert reward == rewards[taken]
        assert env.assignment.tolist() == expected.tolist()


@settings(max_examples=120)
@given(
    seed=st.integers(0, 10**6),
    size=st.integers(1, 12),
    two_sided=st.booleans(),
    limits=st.tuples(*[st.sampled_from([None, None, 1, 2, 3])] * 2),
    extractors=st.sampled_from([0, 6, 6, 37]),
    proposer=st.sampled_from(PROPOSERS),
    metric=st.sampled_from(["matching", "pairwise", "bcubed"]),
    start=st.sampled_from(["singletons", "random", "greedy"]),
    as_links=st.booleans(),
    choices=st.lists(st.integers(0, 1000), min_size=4, max_size=14),
)
def test_random_instances(seed, size, two_sided, limits, extractors, proposer, metric, start, as_links, choices):
    instance = reference.random_instance(seed, size, two_sided=two_sided, limits=limits, extractors=extractors)
    rng = np.random.default_rng(seed)
    gold = ClusteringGold(rng.integers(4, size=size))
    if as_links:  # neither transitive nor feasible, and not all of them candidates
        links = [pair for pair in reference.counted_pairs(instance, range(size)) if rng.random() < 0.25]
        gold = ClusteringGold.from_links(size, links)
    env = gym.make("Coreference-v0", instances=[(instance, gold)], metric=metric, start=start, **proposer)
    check_episode(env, seed, choices, most_rows=3)


@pytest.mark.parametrize("start", ["random", "greedy"])
@pytest.mark.parametrize(
    ("env_id", "example"),
    [
        ("OntologyAlign-v0", lambda: ontology.generate(1, size=40)),
        ("OntologyAlign-v0", lambda: ontology.industries.load("dev")[3]),
        ("Coreference-v0", lambda: coreference.generate(1, size=40)),
    ],
    ids=["taxonomies", "industries", "citations"],
)
def test_the_tasks_own_features(env_id, example, start):
    check_episode(gym.make(env_id, instances=[example()], start=start), 0, range(3, 250, 7), most_rows=3)


def test_nothing_drifts_in_a_long_episode():
    env = gym.make("OntologyAlign-v0", instances=[ontology.generate(2, size=60)], metric="bcubed", patience=None)
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(32, size=20_000):
        observation, _, _, _, info = env.step(action)
    state, instance = env.assignment, env.instance
    assert info["score"] == pytest.approx(reference.f1(instance, state, env.gold, "bcubed"), abs=1e-11)
    np.testing.assert_allclose(observation["state"][3:] * instance.size, reference.phi(instance, state), atol=1e-3)


@pytest.mark.parametrize("two_sided", [False, True])
def test_the_columns_that_describe_a_move(two_sided):
    instance = reference.random_instance(5, 14, two_sided=two_sided, limits=(3 if two_sided else 5, 2))
    affinity = dict(zip(map(tuple, instance.pairs.tolist()), instance.probability, strict=True))
    env = gym.make("Coreference-v0", instances=[instance], start="random")
    observation, _ = env.reset(seed=0)
    rng, history, kinds = np.random.default_rng(0), [], set()
    for _ in range(60):
        before, valid = env.assignment, np.flatnonzero(observation["action_mask"])[1:]
        for row in valid:
            after, columns = (
                env.simulate(row),
                dict(zip(env.move_feature_names, observation["moves"][row], strict=True)),
            )
            moved = set(np.flatnonzero(before != after).tolist())
            across = [(a, b) for a, b in reference.counted_pairs(instance, range(14)) if (a in moved) != (b in moved)]
            for name, state in (("affinity_left", before), ("affinity_joined", after)):
                values = [affinity.get((a, b), 0) for a, b in across if state[a] == state[b]]
                assert columns[name] == pytest.approx(np.mean(values or [0]), abs=1e-6)
            ages = [next((age for age, items in enumerate(history[::-1]) if item in items), 8) for item in moved]
            assert columns["recency"] == pytest.approx(np.mean([max(1 - age / 8, 0) for age in ages]))

            gained = len(set(after)) - len(set(before))
            names = {-1: "attach", 0: "transfer", 1: "detach"} if len(moved) == 1 else {-1: "merge", 1: "split"}
            kind = names.get(gained, "other") if len(set(after[list(moved)])) == 1 else "other"
            everything = ("keep", "attach", "detach", "transfer", "merge", "split", "other")
            assert {name: columns[name] for name in everything if columns[name]} == {kind: 1}
            kinds.add(kind)
        observation, *_ = env.step(rng.choice(valid))
        history.append(set(np.flatnonzero(before != env.assignment).tolist()))
    assert kinds == {"attach", "detach", "transfer", "merge", "split", "other"}


@pytest.mark.parametrize("two_sided", [False, True])
@pytest.mark.parametrize("proposer", PROPOSERS[:3] + PROPOSERS[4:])
def test_large_clusters_whose_extremes_come_from_witnesses(two_sided, proposer):
    rng, size = np.random.default_rng(0), 26
    sides = np.arange(size) % 2
    pairs = [(a, b) for a in range(size) for b in range(a) if rng.random() < 0.97 and (a + b) % 2 >= two_sided]
    features = [
        PairFeature(f"x{k}", values, kind, applies=rng.random(size) < 0.85)
        for k in range(6)
        for values, kind in [
            (rng.normal(size=len(pairs)), "real"),
            (rng.random(len(pairs)) < 0.05 + k / 5.6, "boolean"),
        ]
    ]
    features = [dataclasses.replace(each, name=str(k)) for k, each in enumerate(features * 2)][:19]
    instance = ClusteringInstance(size, pairs, rng.random(len(pairs)), features, sides=sides if two_sided else None)
    assert instance.graph.witnessed
    env = gym.make("Coreference-v0", instances=[(instance, ClusteringGold(sides))], start="one-cluster", **proposer)
    for seed in range(2):
        check_episode(env, seed, rng.integers(1000, size=12), most_rows=2)


@pytest.mark.slow
def test_a_huge_cluster_on_a_sparse_graph():
    size, rng = 1000, np.random.default_rng(0)
    pairs = np.column_stack([np.arange(size - 1), np.arange(1, size)])
    instance = ClusteringInstance(size, pairs, rng.random(size - 1))
    env = gym.make("Coreference-v0", instances=[(instance, ClusteringGold(np.arange(size) // 10))], start="one-cluster")
    check_episode(env, 0, [0, 1, 5], most_rows=2)
