"""The ILP, greedy agglomeration, best match and repair."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mapgym import Cardinality, ClusteringInstance
from tests.clustering import reference

instances = st.builds(
    reference.random_instance,
    seed=st.integers(0, 10**6),
    size=st.integers(1, 7),
    two_sided=st.booleans(),
    limits=st.tuples(*[st.sampled_from([None, None, 1, 2, 3])] * 2),
    extractors=st.just(0),
    density=st.sampled_from([0.5, 0.8, 1.0]),
)


def probabilities(instance):
    table = dict(zip(map(tuple, instance.pairs.tolist()), instance.probability, strict=True))
    return lambda pair: table.get(pair, instance.background)


def objective(instance, assignment, threshold):
    probability = probabilities(instance)
    pairs = [p for members in reference.clusters_of(assignment) for p in reference.counted_pairs(instance, members)]
    return sum(math.log(p / (1 - p) * (1 - threshold) / threshold) for p in map(probability, pairs))


def check_against_brute_force(instance, threshold):
    feasible = (state for state in reference.partitions(instance.size) if reference.is_feasible(instance, state))
    best = max(objective(instance, state, threshold) for state in feasible)
    solution = instance.optimise(threshold, time_limit=120)
    assert reference.is_feasible(instance, solution.assignment)
    assert solution.proven
    assert objective(instance, solution.assignment, threshold) == pytest.approx(best, abs=1e-5)
    assert solution.objective == solution.bound == pytest.approx(best, abs=1e-5)
    return best


@settings(max_examples=150)
@given(instances, st.sampled_from([0.03, 0.3, 0.5]))
def test_the_ilp_equals_brute_force(instance, threshold):
    check_against_brute_force(instance, threshold)


def test_the_ilp_equals_brute_force_where_greedy_contraction_does_not():
    improved = 0
    for seed in range(40):
        instance = reference.random_instance(seed, 7, two_sided=seed % 2, limits=(3, 2), extractors=0, density=0.9)
        improved += check_against_brute_force(instance, 0.3) > instance.optimise(0.3, time_limit=0).objective + 1e-3
    assert improved >= 5


@pytest.mark.parametrize("time_limit", [0, 0.3])
def test_out_of_time_it_returns_a_feasible_answer_and_a_bound(time_limit):
    instance = reference.random_instance(0, 70, limits=(30, None), extractors=0, density=1.0)
    solution = instance.optimise(time_limit=time_limit)
    assert not solution.proven
    assert not instance.violations(solution.assignment)
    assert solution.objective == pytest.approx(objective(instance, solution.assignment, 0.5))
    assert 0 < solution.objective < solution.bound < math.inf


def plain_agglomeration(instance, threshold):
    probability, state = probabilities(instance), np.arange(instance.size)
    while True:
        options = []
        for a, b in itertools.combinations(reference.clusters_of(state), 2):
            merged = state.copy()
            merged[b] = state[a[0]]
            pairs = [(i, j) for i, j in reference.counted_pairs(instance, a + b) if state[i] != state[j]]
            if pairs and reference.is_feasible(instance, merged):
                options.append((np.mean([probability(pair) for pair in pairs]), merged))
        best, merged = max(options, key=lambda option: option[0], default=(0, None))
        if best <= threshold:
            return state
        state = merged


@settings(max_examples=200)
@given(instances, st.sampled_from([0.2, 0.5]))
def test_greedy_is_average_linkage_under_the_constraints(instance, threshold):
    expected = plain_agglomeration(instance, threshold)
    assert reference.partition_of(instance.greedy(threshold)) == reference.partition_of(expected)


@given(instances, st.lists(st.integers(0, 2), min_size=7, max_size=7))
def test_repair_splits_only_the_clusters_that_break_a_constraint(instance, labels):
    answer = labels[: instance.size]
    assert bool(instance.violations(answer)) != reference.is_feasible(instance, answer)
    repaired = instance.repair(answer)
    assert reference.is_feasible(instance, repaired)
    for members in reference.clusters_of(answer):
        alone = [0 if item in members else item + 1 for item in range(instance.size)]
        assert frozenset(members) in reference.partition_of(repaired) or not reference.is_feasible(instance, alone)
    assert all(len({answer[item] for item in members}) == 1 for members in reference.clusters_of(repaired))


def test_best_match_ignores_the_constraints_and_repair_keeps_the_likeliest_link():
    one_source = [Cardinality(1, 0, "one source")]
    pairs, probability = [(0, 2), (0, 3), (1, 2)], [0.2, 0.1, 0.3]
    instance = ClusteringInstance(4, pairs, probability, sides=[0, 0, 1, 1], constraints=one_source)
    answer = instance.best_match()
    assert answer.tolist() == [0, 0, 0, 3]
    assert instance.violations(answer) == ["'one source' (cluster 0 holds 2)"]
    assert instance.repair(answer).tolist() == [0, 1, 1, 3]
