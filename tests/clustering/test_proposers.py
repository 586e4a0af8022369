import math
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

from mapgym import Cardinality, ClusteringInstance, Move
from mapgym.baselines import metropolis
from mapgym.errors import UsageError
from tests.clustering import reference

PROPOSERS = ["split-merge", "uniform", "single"]


def make(instance, **options):
    return gym.make("Coreference-v0", instances=[instance], **options)


def distance_from_exact(env, steps=300_000):
    """The total variation between Metropolis-Hastings's visits and exp(weights . phi), and the states it missed."""
    instance, weights = env.instances[0], np.random.default_rng(1).normal(0, 0.12, len(env.factor_names))
    states = [state for state in reference.partitions(5) if reference.is_feasible(instance, state)]
    mass = {reference.partition_of(state): math.exp(weights @ reference.phi(instance, state)) for state in states}
    env.reset(seed=0)
    raw = Counter(
        env.assignment.tobytes() for _ in metropolis.walk(env, weights, [1.0] * steps, np.random.default_rng(0))
    )
    visits = Counter()
    for state, count in raw.items():
        visits[reference.partition_of(np.frombuffer(state, np.int64))] += count
    assert set(visits) <= set(mass)
    total = sum(mass.values())
    return sum(abs(visits[state] / steps - mass[state] / total) for state in mass) / 2, set(mass) - set(visits)


@pytest.mark.parametrize("proposer", PROPOSERS)
@pytest.mark.parametrize("shape", [{}, {"two_sided": True, "limits": (None, 1)}], ids=["free", "constrained"])
def test_metropolis_hastings_visits_five_items_with_the_exact_probabilities(proposer, shape):
    env = make(reference.random_instance(3, 5, **shape), proposer=proposer, num_moves=2)
    distance, missed = distance_from_exact(env)
    assert distance < 0.015
    assert not missed


@pytest.mark.parametrize("proposer", PROPOSERS)
def test_without_the_ratios_it_would_not(proposer, monkeypatch):
    accepts = metropolis.accepts
    monkeypatch.setattr(metropolis, "accepts", lambda gain, _, *rest: accepts(gain, 0.0, *rest))
    env = make(reference.random_instance(3, 5), proposer=proposer, num_moves=2)
    assert distance_from_exact(env, 50_000)[0] > 0.06


@pytest.mark.parametrize("proposer", PROPOSERS)
def test_the_ratio_is_that_of_the_draws_frequencies_given_the_swept_item(proposer):
    env = make(reference.random_instance(4, 4, density=0.7), proposer=proposer, num_moves=2, patience=None)
    draws, ratios = Counter(), {}
    for state in reference.partitions(4):
        observation, _ = env.reset(seed=0, options={"start": state})  # the same seed, so the same sweep
        for step in range(8000):
            key = (step % 4, reference.partition_of(state), reference.partition_of(env.simulate(1)))
            draws[key] += 1
            ratio = observation["moves"][1, -1]
            assert abs(ratios.setdefault(key, ratio) - ratio) < 1e-5
            observation, *_ = env.step(0)
    compared = 0
    for (item, here, there), count in draws.items():
        assert here != there
        if reverse := draws[item, there, here]:
            assert ratios[item, here, there] == pytest.approx(-ratios[item, there, here], abs=1e-5)
        if count * math.exp(min(ratios[item, here, there], 0)) > 30:
            spread = math.sqrt(1 / count + 1 / reverse)
            assert abs(math.log(reverse / count) - ratios[item, here, there]) < 4.5 * spread
            compared += 1
    assert compared > 80


def single_moves(instance, state, items):
    """Each item to each neighbour's cluster and to a new one, where feasible."""
    found = set()
    for item in items:
        neighbours = [a + b - item for a, b in instance.pairs.tolist() if item in (a, b)]
        for cluster in [-1, *state[neighbours]]:
            after = state.copy()
            after[item] = cluster
            if reference.is_feasible(instance, after):
                found.add(reference.partition_of(after))
    return found - {reference.partition_of(state)}


def offered(env, observation, first=1):
    return {
        reference.partition_of(env.simulate(row)) for row in np.flatnonzero(observation["action_mask"]) if row >= first
    }


@pytest.mark.parametrize("seed", range(6))
def test_all_lists_every_single_move(seed):
    instance = reference.random_instance(seed, 11, two_sided=seed % 2, limits=(3, 1), density=0.5)
    env = make(instance, proposer="single", num_moves="all", start="random")
    observation, _ = env.reset(seed=seed)
    assert offered(env, observation) == single_moves(instance, env.assignment, range(11))


@pytest.mark.parametrize("proposer", ["split-merge", "single"])
@pytest.mark.parametrize("rows", [3, 8, 200])
@pytest.mark.parametrize("two_sided", [False, True])
def test_the_default_patience_covers_a_sweep_from_anywhere_in_it(proposer, rows, two_sided):
    instance = reference.random_instance(0, 20, two_sided=two_sided, density=0.3)
    env = make(instance, proposer=proposer, num_moves=rows, start="random")
    for moves_first in range(1, 5):
        env.reset(seed=moves_first)
        for _ in range(moves_first):
            observation, *_ = env.step(1)
        seen, terminated = set(), False
        while not terminated:
            seen |= offered(env, observation, first=2)
            observation, _, terminated, _, _ = env.step(0)
        assert seen >= single_moves(instance, env.assignment, np.flatnonzero(instance.sides == 0))


def test_the_sweep_does_not_depend_on_the_state():
    env = make(reference.random_instance(0, 12), proposer="single", patience=None)

    def swept(start, action):
        env.reset(seed=7, options={"start": start})
        items = []
        for _ in range(24):
            items += np.flatnonzero(env.simulate(1) != env.assignment).tolist()
            env.step(action)
        return items

    order = swept("singletons", 0)
    assert sorted(order[:12]) == list(range(12))
    assert order == swept("random", 1) == swept("one-cluster", 5)


def test_an_infeasible_draw_is_masked_and_not_redrawn():
    instance = ClusteringInstance(3, [(0, 1)], [0.9], constraints=[Cardinality(1)])
    observation, _ = make(instance).reset(seed=0)
    assert observation["action_mask"].tolist() == [1] + [0] * 31


def test_split_merge_makes_room_in_a_full_cluster():
    one_to_one = [Cardinality(1, 0), Cardinality(1, 1)]
    instance = ClusteringInstance(3, [(0, 2), (1, 2)], [0.4, 0.9], sides=[0, 0, 1], constraints=one_to_one)
    env = make(instance)
    observation, _ = env.reset(seed=0, options={"start": [0, 1, 0]})
    assert reference.partition_of([0, 1, 1]) in offered(env, observation, first=2)


class Fixed:
    def __init__(self, moves):
        self.moves = moves

    def propose(self, instance, assignment, rng, k):
        return self.moves


def test_a_users_moves_fill_the_rows():
    instance = ClusteringInstance(4, [(0, 1)], [0.9], constraints=[Cardinality(3)])
    moves = [Move([0, 1], [99, 99], -0.5), Move([3], [0]), Move([0], [0]), Move([0, 1], [-1, -2])]
    env = make(instance, proposer=Fixed(moves), num_moves=6)
    observation, _ = env.reset(seed=0, options={"start": [0, 0, 0, 1]})
    assert observation["action_mask"].tolist() == [1, 1, 0, 0, 1, 0]  # too full, no change, and a spare row
    assert observation["moves"][1, env.move_feature_names.index("log_ratio")] == -0.5
    assert reference.partition_of(env.simulate(1)) == reference.partition_of([0, 0, 1, 2])
    assert reference.partition_of(env.simulate(4)) == reference.partition_of([0, 1, 2, 3])


@pytest.mark.parametrize(
    ("moves", "cause"),
    [
        (None, "list of mapgym.Move"),
        ([([0], [1])], "list of mapgym.Move"),
        ([Move([0], [1])] * 3, "3 moves when asked for at most 2"),
        ([Move([4], [1])], "from 0 to 3"),
        ([Move([-1], [1])], "from 0 to 3"),
        ([Move([1, 1], [0, 2])], "distinct"),
        ([Move([1], [0, 2])], "one group for each item"),
        ([Move([1], [0.5])], "integers"),
        ([Move([1], [0], math.nan)], "log_ratio"),
    ],
)
def test_a_bad_proposal_is_named(moves, cause):
    with pytest.raises(UsageError, match=cause):
        make(ClusteringInstance(4, [], []), proposer=Fixed(moves), num_moves=3).reset()


def test_metropolis_hastings_refuses_the_exhaustive_list():
    env = gym.make("ClusterTrap-v0")
    env.reset(seed=0)
    with pytest.raises(UsageError, match="num_moves='all'"):
        metropolis.anneal(env, np.zeros(len(env.factor_names)), [1.0], np.random.default_rng(0))
