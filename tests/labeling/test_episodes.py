import math
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mapgym import Move
from mapgym.baselines import metropolis
from mapgym.errors import ConstraintError
from mapgym.graphs.labeling import Constraint, LabelingGold, LabelingInstance, has, total
from tests.labeling import reference
from tests.labeling.reference import NAMES


class AnyMoves:
    def propose(self, instance, assignment, rng, k):
        groups = (rng.integers(4, size=length) for length in rng.integers(instance.size + 1, size=k))
        return [Move(rng.permutation(instance.size)[: len(each)], each) for each in groups]


def make(instance, **options):
    return gym.make("SRL-v0", instances=[instance], **options)


PROPOSERS = [{"proposer": name, "num_moves": 9} for name in ("split-merge", "uniform", "single", AnyMoves())]


@settings(max_examples=400)
@given(
    seed=st.integers(0, 10**6),
    size=st.integers(1, 5),
    constraints=st.integers(0, 3),
    forbidden=st.sampled_from([0, 0, 0.3]),
    proposer=st.sampled_from([*PROPOSERS, {"proposer": "single", "num_moves": "all"}]),
    choices=st.lists(st.integers(0, 1000), min_size=3, max_size=10),
)
def test_incremental_features_and_scores_equal_the_plain_ones(seed, size, constraints, forbidden, proposer, choices):
    instance, rules = reference.random_instance(seed, size, constraints, forbidden)
    gold = LabelingGold(map(str, np.random.default_rng(seed).choice([*NAMES, "unseen"], size)), missed=seed % 2)
    env, states = make((instance, gold), **proposer), set(reference.feasible_states(instance, rules))
    if not states:
        with pytest.raises(ConstraintError, match="No labeling"):
            env.reset(seed=seed)
        return
    observation, info = env.reset(seed=seed)
    for choice in choices:
        state = env.assignment
        here, score = reference.phi(instance, state), reference.f1(instance, state, gold)
        assert info["score"] == pytest.approx(score) == gold.counts(instance, state).f1
        np.testing.assert_allclose(observation["state"][3:] * size, here, atol=1e-5)
        assert not observation["moves"][observation["action_mask"] == 0].any()
        valid, rewards = np.flatnonzero(observation["action_mask"]), env.move_rewards()
        afters = [tuple(env.simulate(row)) for row in valid]
        for row, after in zip(valid, afters, strict=True):
            assert after in states
            assert (after == tuple(state)) == (row == 0)
            np.testing.assert_allclose(observation["moves"][row, :5], reference.phi(instance, after) - here, atol=1e-5)
            assert rewards[row] == pytest.approx(reference.f1(instance, after, gold) - score)
        if proposer["num_moves"] == "all":
            assert set(afters) == {other for other in states if (np.array(other) != state).sum() <= 1}
        observation, _, _, _, info = env.step(valid[choice % len(valid)])
        assert tuple(env.assignment) == afters[choice % len(valid)]


@pytest.mark.parametrize("proposer", ["split-merge", "uniform", "single"])
def test_metropolis_hastings_visits_labelings_with_the_exact_probabilities(proposer):
    instance = reference.random_instance(1, 3, 0)[0].with_constraints([Constraint("x", has(0, "A") + has(1, "A") <= 1)])
    weights, steps = np.array([0.3, -0.5, 0.4, 0.4, 0.2]), 300_000
    states = reference.feasible_states(instance, {"x": lambda names: names[:2] != ["A", "A"]})
    mass = {state: math.exp(weights @ reference.phi(instance, state)) for state in states}
    env = make(instance, proposer=proposer, num_moves=2)
    env.reset(seed=0)
    walk = metropolis.walk(env, weights, [1.0] * steps, np.random.default_rng(0))
    visits = Counter(tuple(env.assignment.tolist()) for _ in walk)
    assert set(visits) == set(mass)
    assert sum(abs(visits[state] / steps - mass[state] / sum(mass.values())) for state in mass) / 2 < 0.02


def offered(instance, start):
    env = make(instance, num_moves=200)
    mask = env.reset(seed=0, options={"start": [NAMES.index(name) for name in start]})[0]["action_mask"]
    return {"".join(instance.names(env.simulate(row))) for row in np.flatnonzero(mask) if row > 1}


def test_split_merge_splits_merges_and_swaps_groups():
    instance = LabelingInstance(NAMES, np.tile([0, 2, 3, 1.0], (3, 1)), null="O")
    assert offered(instance, "AAB") >= {"CAB", "BBB", "BBA"}


def test_split_merge_splits_and_merges_spans_and_makes_room():
    apart = Constraint("apart", [~has(0, "O") + ~has(child, "O") <= 1 for child in (1, 2)])
    once = Constraint("once", total(has(v, "A") for v in range(4)) <= 1)
    scores = [[0, 1, 2, 3], [0, 3, 2, 1], [0, 1, 3, 2], [0, 3, 1, 2]]
    instance = LabelingInstance(NAMES, scores, [apart, once], null="O", parents=[-1, 0, 0, -1])
    assert "OABC" in offered(instance, "COOC")
    assert offered(instance, "OABC") >= {"BOOC", "OBBA"}
