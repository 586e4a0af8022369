"""With weights that stand for "must" or "never", gains, rewards and objectives are still the recomputed ones."""

import itertools
import math
from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapgym
from mapgym.compiled import exact_sums
from mapgym.compiled.jit import kernel

SIZE = 12
HUGE = [1e12, 1e15, -1e30, 1e100]


def signed_graph(huge, share):
    rng = np.random.default_rng(0)
    pairs = list(itertools.combinations(range(SIZE), 2))
    weights = rng.normal(size=len(pairs))
    chosen = rng.random(len(pairs)) < share
    weights[chosen] = huge * rng.choice([-1, -1, 1, -1e-3], chosen.sum())
    return mapgym.SignedGraph(SIZE, pairs, weights)


def factor_graph(huge, share):
    rng = np.random.default_rng(0)
    pairs = [pair for pair in itertools.combinations(range(SIZE), 2) if rng.random() < 0.4]
    tables = [abs(huge) * np.eye(3) if rng.random() < share else rng.normal(size=(3, 3)) for _ in pairs]
    return mapgym.FactorGraph([3] * SIZE, list(zip(pairs, tables, strict=True)))


def exact_objective(model, state):
    if isinstance(model, mapgym.SignedGraph):
        terms = model.weights[state[model.pairs[:, 0]] == state[model.pairs[:, 1]]]
    else:
        terms = [table[tuple(state[list(scope)])] for scope, table in model.factors]
    return sum(map(Fraction, terms))


@pytest.mark.parametrize("share", [0.15, 0.7])
@pytest.mark.parametrize("huge", HUGE)
@pytest.mark.parametrize("build", [signed_graph, factor_graph])
def test_an_episode_agrees_with_exact_arithmetic(build, huge, share):
    model = build(huge, share)
    env = gym.make("FactorGraph-v0", instances=[model], num_moves=12, max_steps=1000).unwrapped
    observation, _ = env.reset(seed=0)
    rng = np.random.default_rng(0)
    best = current = exact_objective(model, env.assignment)
    for _ in range(60):
        rows = np.flatnonzero(observation["action_mask"])
        gains = np.array([float(exact_objective(model, env.simulate(row)) - current) for row in rows]) / model.unit
        np.testing.assert_allclose(observation["moves"][rows, 0], np.clip(gains, -1e12, 1e12), rtol=1e-6, atol=1e-37)
        np.testing.assert_allclose(env.move_rewards()[rows], gains, rtol=1e-12)
        choice = gains.argmax() if rng.random() < 0.7 else rng.integers(len(rows))
        observation, reward, _, _, info = env.step(rows[choice])
        current = exact_objective(model, env.assignment)
        best = max(best, current)
        assert reward == pytest.approx(gains[choice], rel=1e-12, abs=0)
        assert (info["objective"], info["best_objective"]) == (float(current), float(best))
        assert exact_objective(model, env.answer) == best


@pytest.mark.parametrize("build", [signed_graph, factor_graph])
def test_a_snapshot_keeps_the_exact_sums(build):
    env = gym.make("FactorGraph-v0", instances=[build(1e30, 0.15)]).unwrapped
    env.reset(seed=0)
    snapshot = env.snapshot()
    first = [env.step(row)[-1]["objective"] for row in range(1, 30)]
    env.restore(snapshot)
    assert [env.step(row)[-1]["objective"] for row in range(1, 30)] == first


@kernel
def summed(terms, parts):
    for term in terms:
        exact_sums.add(parts, term)
    return exact_sums.total(parts)


@given(st.lists(st.floats(-1e100, 1e100) | st.sampled_from([1.0, -1.0, 2.0**-53, 2.0**-106, 1e30, -1e30])))
def test_an_exact_sum_is_that_of_fsum(terms):
    assert summed(np.array(terms, float), exact_sums.new_sum()) == math.fsum(terms)


def test_a_huge_penalty_that_a_bonus_outweighs_is_not_taken_for_minus_infinity():
    model = mapgym.FactorGraph([2, 2], [([0], [0, 1e12]), ([0, 1], [[0, 1], [-1e9, -1e9]]), ([1], [1, 2])])
    env = gym.make("FactorGraph-v0", instances=[model]).unwrapped
    env.reset(seed=0, options={"start": [1, 1]})
    infos = [env.step(1)[-1] for _ in range(5)]
    assert (env.answer.tolist(), infos[-1]["best_objective"]) == ([1, 1], 1e12 - 1e9 + 2)
