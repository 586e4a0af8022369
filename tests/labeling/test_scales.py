"""Exact inference gives the same answer at every scale of the scores, and no false proof where scales are mixed."""

import itertools
from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest

from mapgym import (
    ClusteringInstance,
    Constraint,
    LabelingInstance,
    LabelPairs,
    LabelSequence,
    SequenceScores,
    has,
    total,
)

SIZE = 5
PAIRS = list(itertools.combinations(range(SIZE), 2))
both_solvers = pytest.mark.parametrize("solver", ["compiled", "pulp"])


def drawn(seed, scale):
    rng = np.random.default_rng(seed)
    sequences = {symbols: rng.normal() * scale for symbols in itertools.product((1, 2), repeat=2)}
    return rng.normal(size=(SIZE, 3)) * scale, rng.normal(size=(len(PAIRS), 3, 3)) * scale, sequences


def labeling(scores, tables, sequences, **options):
    return LabelingInstance(
        "ABC",
        scores,
        [Constraint("few", total(has(variable, "B") for variable in range(SIZE)) <= 1)],
        pairs=LabelPairs([(a, b, table) for table, (a, b) in enumerate(PAIRS)], tables),
        sequence=LabelSequence([0, 1, 2], SequenceScores(sequences)),
        **options,
    )


def exact_values(scores, tables, sequences):
    """By feasible labeling, as fractions."""
    values = {}
    for state in itertools.product(range(3), repeat=SIZE):
        if state.count(1) <= 1:
            terms = [scores[variable, label] for variable, label in enumerate(state)]
            terms += [tables[table, state[a], state[b]] for table, (a, b) in enumerate(PAIRS)]
            values[state] = sum(map(Fraction, [*terms, sequences.get(tuple(filter(None, state)), 0.0)]))
    return values


@both_solvers
@pytest.mark.parametrize("scale", [1e5, 1, 1e-8, 1e-200])
def test_the_optimum_is_proven_at_every_scale(scale, solver):
    for seed in range(3):
        model = drawn(seed, scale)
        values = exact_values(*model)
        solution = labeling(*model).optimise(solver=solver)
        assert (tuple(solution.assignment), solution.proven) == (max(values, key=values.get), True)
        assert solution.objective == pytest.approx(float(max(values.values())), rel=1e-12, abs=0)


@both_solvers
@pytest.mark.parametrize("huge", ["offset", "liked label", "disliked label", "disliked pair", "liked sequence"])
def test_a_huge_score_that_the_optimum_obeys_hides_no_small_one(huge, solver):
    for seed in range(3):
        scores, tables, sequences = drawn(seed, 1e-8)
        if huge == "offset":
            scores += 1e3
        elif huge == "liked sequence":
            sequences[2, 2] = 1e9
        elif huge == "disliked pair":
            tables[:4, 0, 0] = -1e12
        else:
            scores[0, 2] = 1e6 if huge == "liked label" else -1e6
        values = exact_values(scores, tables, sequences)
        solution = labeling(scores, tables, sequences).optimise(solver=solver)
        assert (tuple(solution.assignment), solution.proven) == (max(values, key=values.get), True)


@both_solvers
def test_a_huge_loss_that_every_answer_has_leaves_no_false_proof(solver):
    for seed in range(3):
        scores, tables, sequences = drawn(seed, 1e-8)
        scores[:2, 1] = 1e6  # and only one variable may have that label
        values = exact_values(scores, tables, sequences)
        solution = labeling(scores, tables, sequences).optimise(solver=solver)
        assert not solution.proven or values[tuple(solution.assignment)] == max(values.values())
        assert solution.bound >= max(values.values())


def test_stages_are_held_at_every_scale():
    for seed in range(3):
        solutions = [labeling(*drawn(seed, scale), stages=[0, 0, 1, 1, 2]).optimise(staged=True) for scale in (1, 1e-9)]
        assert solutions[0].assignment.tolist() == solutions[1].assignment.tolist()
        assert solutions[1].proven


def test_a_clustering_whose_probabilities_are_all_near_the_threshold():
    pairs = list(itertools.combinations(range(7), 2))
    for seed in range(4):
        weights = np.random.default_rng(seed).normal(size=len(pairs))
        ordinary, tiny = (ClusteringInstance(7, pairs, 1 / (1 + np.exp(-weights * s))).optimise() for s in (1, 1e-8))
        assert tiny.proven
        assert tiny.objective == pytest.approx(ordinary.objective * 1e-8, rel=1e-5, abs=0)


def test_huge_pair_scores_round_nothing_away_in_an_episode():
    scores, tables, sequences = drawn(0, 1)
    tables[:6] = 1e12 * np.eye(3)
    env = gym.make("SRL-v0", instances=[labeling(scores, tables, sequences)], max_steps=100).unwrapped
    column = env.factor_names.index("label_pairs")

    def pairs_total(state):
        return sum(Fraction(tables[table, state[a], state[b]]) for table, (a, b) in enumerate(PAIRS))

    observation, _ = env.reset(seed=0)
    rng = np.random.default_rng(0)
    for _ in range(40):
        rows = np.flatnonzero(observation["action_mask"])
        changes = [float(pairs_total(env.simulate(row)) - pairs_total(env.assignment)) for row in rows]
        np.testing.assert_allclose(observation["moves"][rows, column], changes, rtol=2e-7)
        observation = env.step(rng.choice(rows))[0]
        shown = observation["state"][env.state_feature_names.index("label_pairs")]
        assert shown == pytest.approx(float(pairs_total(env.assignment)) / SIZE, rel=2e-7)
