"""The ILPs of signed graphs and factor graphs."""

import itertools
import math

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym import FactorGraph, SignedGraph
from mapgym.graphs.budget import UNLIMITED, Budget
from mapgym.graphs.factored import messages, program
from mapgym.graphs.factored.evidence import allowed_labels
from mapgym.graphs.factored.fusion import fused
from mapgym.graphs.factored.pruning import pruned
from mapgym.graphs.signed import ilp as signed_ilp
from mapgym.tasks import cliques, factors
from tests.solving.models import WEIGHTS, factor_graph, optimum, pigeons, signed_graph

both = pytest.mark.parametrize("make", [signed_graph, factor_graph])
hard = pytest.mark.parametrize(
    "model", [cliques.signed_graph(1, 30), factors.factor_graph(1, 60)], ids=["signed", "factored"]
)


def unlimited():
    return Budget(UNLIMITED, math.inf)


def all_answers(domains):
    return map(np.array, itertools.product(*map(range, domains)))


@both
@pytest.mark.parametrize("kind", WEIGHTS)
def test_the_ilp_and_brute_force_agree(make, kind):
    """From a random start, so that the program has to find the optimum too."""
    for seed in range(12):
        model = make(seed, kind)
        best = optimum(model)
        solution = model.solve_exactly(model.start("random", np.random.default_rng(seed)), unlimited())
        assert solution.objective == model.objective(solution.assignment)
        assert solution.bound >= best
        assert solution.proven or kind.startswith("mixed")
        if solution.proven:
            assert solution.objective == solution.bound == best


def test_a_chordless_cycle_is_cut_at_its_weakest_pair():
    ring = SignedGraph(6, [(k, (k + 1) % 6) for k in range(6)], [5, 4, 2, 4, 5, -3])
    solution = ring.optimise()
    assert (solution.objective, solution.proven) == (18, True)


def test_huge_weights_that_the_optimum_obeys_do_not_hide_tiny_ones():
    tiny = signed_graph(3, "tiny")
    weights = tiny.weights.copy()
    weights[[0, -1]] = -1e30
    graph = SignedGraph(tiny.size, tiny.pairs, weights)
    solution = graph.solve_exactly(np.zeros(graph.size, np.int64), unlimited())
    assert (solution.objective, solution.proven) == (optimum(graph), True)

    differ = np.array([[0, 1, -1e40], [1, 0, -1e40], [-1e40, -1e40, 5]]) * 1e-9
    model = FactorGraph([3] * 3, [((0, 1), differ), ((1, 2), differ), ((0, 2), -abs(differ))])
    solution = model.solve_exactly(np.array([2, 0, 0]), unlimited())
    assert (solution.objective, solution.proven) == (optimum(model), True)


def test_no_proof_is_claimed_below_the_solvers_precision():
    """A huge weight must be given up, so that the program holds it beside the small ones."""
    graph = SignedGraph(4, [(0, 1), (1, 2), (0, 2), (0, 3), (2, 3)], [1e15, 1e15, -1e15, 1, 2])
    solution = graph.optimise()
    assert not solution.proven
    assert solution.bound >= optimum(graph)


@pytest.mark.parametrize(
    "model",
    [
        pigeons(4, 3),
        pigeons(2, 2).with_evidence({0: 1, 1: 1}),
        FactorGraph([2], [([0], [-np.inf, -np.inf])]),
        FactorGraph([2], [([], -np.inf)]),
    ],
)
def test_it_is_proven_that_no_valid_answer_exists(model):
    solution = model.optimise()
    assert (solution.objective, solution.bound, solution.proven) == (-math.inf, -math.inf, True)


@pytest.mark.parametrize("model", [SignedGraph(1, [], []), SignedGraph(3, [(0, 1)], [0]), FactorGraph([3, 1], [])])
def test_a_model_without_weights_is_solved(model):
    solution = model.optimise()
    assert (solution.objective, solution.proven) == (0, True)


@hard
@pytest.mark.parametrize("limits", [{"node_limit": 0}, {"node_limit": 1}, {"time_limit": 0}])
def test_a_bound_holds_at_any_limit(model, limits):
    found = mapgym.solve(model, 0.05)
    solution = model.optimise(**limits)
    assert solution.nodes <= limits.get("node_limit", 0)
    assert solution.timed_out == ("time_limit" in limits)
    assert not solution.proven
    assert found.objective <= solution.bound < math.inf


@hard
def test_a_program_that_is_too_large_is_not_built(model, monkeypatch):
    monkeypatch.setattr(signed_ilp, "MOST_PAIRS", 5)
    monkeypatch.setattr(program, "MOST_COEFFICIENTS", 5)
    solution = model.optimise()
    assert (solution.nodes, solution.proven, solution.timed_out) == (0, False, False)
    assert solution.objective < solution.bound < math.inf


@pytest.mark.parametrize("seed", range(8))
def test_pruning_keeps_an_optimum_and_passing_messages_keeps_each_objective(seed):
    model = factor_graph(seed, "whole", size=5)
    start = model.start("random", np.random.default_rng(seed))
    core = pruned(model.tables, allowed_labels(model.tables, model.evidence), start, unlimited())
    answers = [] if core is None else [core.restored(answer) for answer in all_answers(core.tables.domains)]
    assert max(map(model.objective, answers), default=-math.inf) == optimum(model)
    assert core is None or model.objective(core.restored(core.start)) >= model.objective(start)

    (tables, bound), _ = messages.tightened(model.tables, unlimited())
    assert tables.entries.max() <= 0
    for answer in all_answers(model.domains):
        assert bound - program.loss_of(tables, answer) == pytest.approx(-program.loss_of(model.tables, answer))


def test_fusion_takes_the_better_side_of_each_component():
    chain = [((k, k + 1), [1, 0, 0, 1]) for k in range(4)]
    model = FactorGraph([2] * 5, [*chain, ([0], [0, 5]), ([4], [0, -np.inf])])
    assert fused(model.tables, np.array([0, 0, 0, 0, 0]), np.array([1, 1, 0, 1, 1])).tolist() == [1, 1, 0, 0, 0]


@pytest.mark.parametrize(("env_id", "make"), [("CliquePartition-v0", signed_graph), ("FactorGraph-v0", factor_graph)])
def test_the_agent_reports_its_bound_and_its_limits(env_id, make):
    model = make(1)
    env = gym.make(env_id, instances=[model])
    agent = mapgym.make_agent("ilp")
    agent.fit(env)
    answer = agent.solve(env, env.reset(seed=0)[0])
    assert model.objective(answer) == agent.report()["bound"] == optimum(model)
    assert (agent.supervision, agent.model(env), agent.hyperparameters["time_limit"]) == ("none", None, 3)
