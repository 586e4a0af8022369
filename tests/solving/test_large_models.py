"""What `solve` does for large models: shared tables, messages, the vector annealers, and absent pairs."""

import itertools
import math

import numpy as np
import pytest

import mapgym
from mapgym import FactorGraph, SignedGraph, generators
from mapgym.apps.solve.leader import Leader
from mapgym.apps.solve.restarts import Restarts
from mapgym.errors import UsageError
from mapgym.graphs.budget import UNLIMITED, Budget
from mapgym.graphs.factored import ising
from mapgym.graphs.signed.completed import CompletedGraph, with_absent
from mapgym.graphs.walks import sweeps
from mapgym.graphs.walks.cooling import SingleMoves
from mapgym.tasks.search_track import grid_pairs
from tests.solving.models import WEIGHTS, annealer, factor_graph, optimum, signed_graph


def unlimited():
    return Budget(UNLIMITED, math.inf)


def potts_chain(size, labels=4):
    rng = np.random.default_rng(0)
    unary = [([variable], rng.normal(size=labels)) for variable in range(size)]
    return FactorGraph([labels] * size, unary + [(pair, np.eye(labels)) for pair in itertools.pairwise(range(size))])


def test_equal_tables_are_stored_once(saved, monkeypatch):
    monkeypatch.setattr("mapgym.formats.models.uai.BATCH_ENTRIES", 40)
    model = potts_chain(7)
    lines = ["MARKOV 7", "4 " * 7, "13", *(" ".join(map(str, [len(scope), *scope])) for scope, _ in model.factors)]
    lines += [" ".join(map(str, [table.size, *table.ravel()])) for _, table in model.factors]
    read = mapgym.read_model(saved("\n".join(lines), "chain.LG"))
    assert len(model.tables.entries) == len(read.tables.entries) == 7 * 4 + 16

    plain = FactorGraph(model.domains, model.tables.unshared())
    assert (len(plain.tables.entries), plain.digest, plain.unit) == (7 * 4 + 6 * 16, model.digest, model.unit)
    assert optimum(read) == pytest.approx(optimum(plain) / math.log(10))
    fixed = model.with_evidence({3: 1})
    assert mapgym.solve(fixed).objective == optimum(fixed)


def test_messages_solve_a_chain():
    model = potts_chain(7).with_evidence({3: 1})
    *_, last = model.relaxed(unlimited())
    assert last.objective == optimum(model) == pytest.approx(last.bound)


def test_messages_come_near_the_optimum_of_a_noisy_potts_grid():
    costs = np.random.default_rng(0).integers(1, 7, (1600, 16)).astype(float)
    costs[np.arange(1600), np.arange(1600) // 400] -= 1
    unary = [([variable], -row) for variable, row in enumerate(costs)]
    model = FactorGraph([16] * 1600, unary + [(pair, 2 * np.eye(16) - 2) for pair in grid_pairs(1600, wrapped=False)])
    *_, third = itertools.islice(model.relaxed(unlimited()), 3)
    assert third.objective == pytest.approx(third.bound, rel=0.002)
    assert model.objective(model.greedy()) < 1.02 * third.bound


def test_the_penalty_rises_until_annealing_finds_a_valid_answer():
    rng = np.random.default_rng(0)
    colours, pairs = rng.integers(4, size=1000), rng.integers(1000, size=(3500, 2))
    apart = [(pair, np.where(np.eye(4), -np.inf, 0)) for pair in pairs if np.ptp(colours[pair])]
    model = FactorGraph([4] * 1000, [([variable], rng.random(4)) for variable in range(1000)] + apart)
    assert model.objective(annealer().run(model, model.plain_answer(), 400, (0.3, 0.3))) == -math.inf
    leader = Leader(model, lambda answer, objective: None)
    search = Restarts(leader, annealer(), 3600)
    for _ in range(3):
        search.play_round()
    assert leader.best.objective > -math.inf


@pytest.mark.parametrize("kind", WEIGHTS)
def test_the_bound_of_messages_holds(kind):
    for model in (factor_graph(seed, kind) for seed in range(10)):
        best = optimum(model)
        for solution in itertools.islice(model.relaxed(unlimited()), 3):
            assert solution.objective <= best <= solution.bound


def test_a_binary_model_is_a_cut_but_for_a_constant():
    rng = np.random.default_rng(0)
    scopes = [(0,), (0, 1), (1, 0), (2, 1), (2,), ()]
    model = FactorGraph([2, 2, 2, 1], [(scope, rng.normal(size=(2,) * len(scope))) for scope in scopes])
    graph = ising.cut_graph(model.tables)
    ends = np.repeat(np.arange(5), np.diff(graph.first))
    differences = []
    for labels in itertools.product([0, 1], [0, 1], [0, 1], [0]):
        sides = np.array([*labels, 0])
        differences.append(graph.weights[sides[ends] != sides[graph.neighbours]].sum() / 2 - model.objective(labels))
    assert np.ptp(differences) == pytest.approx(0)


def dense_graph(rng, size=160):
    pairs = np.column_stack(np.triu_indices(size, 1))
    return SignedGraph(size, pairs, rng.normal(size=len(pairs)))


@pytest.mark.parametrize("make", [dense_graph, generators.max_cut, generators.spin_grid])
def test_a_vector_annealer_is_as_good_as_single_moves(make):
    rng = np.random.default_rng(0)
    model = make(rng)
    assert model.suits_lanes
    objectives = []
    for _ in range(6):
        start = model.start("random", rng)
        coolings = model.lane_cooling(start, rng), SingleMoves(model.position(start), rng)
        for cooling in coolings:
            cooling.advance(300 * model.size, 0.3 * model.unit, 0.1 * model.unit)
            cooling.advance(50 * model.size, 0.1 * model.unit, 0.01 * model.unit)
        objectives.append([model.objective(cooling.best()) for cooling in coolings])
    vector, single = np.mean(objectives, axis=0)
    assert vector > 0.995 * single > 0


@pytest.mark.parametrize("absent", [-1, -0.1, 0.5])
@pytest.mark.parametrize("kind", ["gaussian", "mixed-whole"])
def test_absent_pairs_weigh_as_if_they_were_listed(absent, kind):
    rng = np.random.default_rng(0)
    for seed in range(3):
        graph = signed_graph(seed, kind)
        listed = SignedGraph(7, graph.pairs[::2], graph.weights[::2])
        built, completed = with_absent(listed, absent), CompletedGraph(listed, absent)
        assert (type(built), len(built.pairs)) == (SignedGraph, 21)
        first, second = rng.integers(3, size=(2, 7))
        assert completed.objective(first) == pytest.approx(built.objective(first))

        position = completed.position(first)
        before = position.objective
        sweeps.descend(position)
        assert position.objective - before == pytest.approx(built.objective(position.group) - built.objective(first))
        assert built.objective(built.local_optimum(position.group)) == built.objective(position.group)

        child = completed.crossed(first, second, lambda part, start, hots: annealer().run(part, start, 5, hots))
        assert built.objective(child) >= max(built.objective(first), built.objective(second))
        exact = completed.solve_exactly(first, unlimited())
        assert exact.objective - 1e-9 <= optimum(built) <= exact.bound + 1e-9
        assert absent > 0 or (exact.proven and exact.objective == pytest.approx(optimum(built)))


def test_a_sparse_graph_keeps_only_its_own_pairs():
    size = 30_000
    firsts = np.arange(0, size, 3)
    pairs = np.concatenate([np.column_stack([firsts + a, firsts + b]) for a, b in [(0, 1), (1, 2), (0, 2)]])
    graph = SignedGraph(size, pairs, np.ones(size))
    result = mapgym.solve(graph, 3600, absent=-1)
    assert (len(result.model.pairs), result.objective, result.proven) == (size, size, True)
    with pytest.raises(UsageError, match="needs a list of all pairs"):
        mapgym.solve(graph, absent=-1, agent="climb")
