"""What only cuts have. The tests beside this file run on cuts too, against the plain definitions."""

import collections
import itertools

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest

import mapgym
from mapgym import MaxCut, generators
from mapgym.errors import UsageError
from mapgym.tasks.cuts import cut_graph
from tests.conftest import need_data

from .reference import cut, random_row


def gap(agent, env_id, **options):
    return 1 - mapgym.evaluate(agent, env_id, split="dev", **options).score


def test_the_objective_is_networkxs_cut_size():
    graph = nx.les_miserables_graph()
    model = MaxCut.from_networkx(graph)
    sides = np.random.default_rng(0).integers(2, size=model.size)
    assert model.objective(sides) == nx.cut_size(graph, itertools.compress(model.names, sides), weight="weight")
    assert MaxCut.from_networkx(graph, None).objective(sides) == nx.cut_size(graph, itertools.compress(graph, sides))
    assert model.objective(1 - sides) == model.objective(sides)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: MaxCut(3, [(0, 1), (1, 0)], [1, 1]), "twice|once"),
        (lambda: MaxCut(3, [(1, 1)], [1]), "two different"),
        (lambda: MaxCut(3, [(0, 1)], [np.nan]), "finite"),
        (lambda: MaxCut.tiny().objective([1, -1, 1]), "sides are 0 and 1|negative"),
        (lambda: MaxCut.tiny().objective([0, 2, 1]), "vertex 1 on side 2"),
    ],
)
def test_a_mistake_is_named(build, cause):
    with pytest.raises(UsageError, match=cause):
        build()


@pytest.mark.parametrize("agent", [None, "ilp"])
def test_solve_finds_the_best_cut_of_a_small_graph(agent):
    model = cut(10, 0.6)
    best = max(map(model.objective, itertools.product((0, 1), repeat=model.size)))
    result = mapgym.solve(model, seconds=20, agent=agent)
    assert (result.objective, result.proven, result.assignment[0]) == (pytest.approx(best), True, 0)


def test_a_crossing_is_no_worse_than_either_parent():
    model, rng = cut(30, 0.15), np.random.default_rng(0)
    gains = []
    for _ in range(30):
        parents = [model.local_optimum(model.start("random", rng)) for _ in range(2)]
        gains.append(model.objective(model.crossed(*parents, None)) - max(map(model.objective, parents)))
    assert min(gains) >= 0
    assert max(gains) > 0


def test_an_episode_has_two_single_flips_for_each_vertex():
    env, rng = gym.make("MaxCut-v0", size=50).unwrapped, np.random.default_rng(0)
    observation, _ = env.reset(seed=0)
    for step in range(1, 101):
        before = env.assignment
        row = random_row(observation, rng)
        observation, _, terminated, truncated, _ = env.step(row)
        assert ((env.assignment != before).sum(), terminated, truncated) == (row > 0, False, step == 100)


def test_the_best_neighbours_of_the_last_flip_are_offered():
    model, rng = cut_graph(1, 600), np.random.default_rng(0)
    model = MaxCut(model.size, model.pairs, rng.normal(size=len(model.pairs)))
    env = gym.make("MaxCut-v0", instances=[model]).unwrapped
    env.reset(seed=0)
    for _ in range(10):
        before = env.assignment
        env.step(rng.integers(1, 32))
        state = env.assignment
        (flipped,) = np.flatnonzero(state != before)
        around = model.pairs[(model.pairs == flipped).any(axis=1)].sum(axis=1) - flipped
        best = sorted(around, key=lambda vertex: -model.objective(state ^ (np.arange(model.size) == vertex)))[:3]
        assert set(best) <= {(env.simulate(row) != state).argmax() for row in range(1, 32)}


def test_the_generator_makes_the_kinds_of_gset():
    graphs = [cut_graph(seed, 100) for seed in range(5)]
    kinds = [(graph.family, sorted(set(graph.weights.tolist()))) for graph in graphs]
    signs = [-1, 1]
    assert kinds == [("random", [1]), ("random", signs), ("toroidal", signs), ("planar", [1]), ("planar", signs)]
    assert set(np.bincount(graphs[2].pairs.ravel())) == {4}
    assert 3 * 100 - 6 < len(graphs[3].pairs) <= 2 * (3 * 100 - 6)


def test_training_meets_a_new_graph_at_each_reset_and_none_of_dev_or_test():
    env = gym.make("MaxCut-v0", size=30).unwrapped
    held_out = {one.name for split in ("dev", "test") for one in gym.make("MaxCut-v0", split=split, size=30).instances}
    env.reset(seed=0)
    met = [env.reset() and env.instance.name for _ in range(60)]
    assert len(set(met) - held_out) == 60
    assert generators.max_cut(0, 30, "toroidal").family == "toroidal"


def test_gset_has_the_published_graphs():
    need_data("gset")
    test, dev = (gym.make("MaxCut-Gset-v0", split=split).unwrapped for split in ("test", "dev"))
    assert {graph.name for graph in test.instances} == {f"G{number}" for number in range(1, 43)}
    assert {graph.name for graph in dev.instances} == {f"G{number}" for number in (*range(43, 48), *range(51, 55))}
    assert collections.Counter(graph.family for graph in test.instances) == {"random": 20, "toroidal": 6, "planar": 16}
    (first,) = [(graph, gold) for graph, gold in zip(test.instances, test.golds, strict=True) if graph.name == "G1"]
    assert (first[0].size, len(first[0].pairs), first[1].value) == (800, 19_176, 11_624)


def test_the_shipped_network_leaves_less_than_the_rule_and_tabu_on_gsets_dev_graphs():
    need_data("gset")
    rivals = [mapgym.make_agent("rule"), mapgym.load_pretrained("MaxCut-v0", "tabu")]
    network = mapgym.load_pretrained("MaxCut-v0", "policy-search")
    own, *others = (gap(agent, "MaxCut-Gset-v0", best_of=4) for agent in (network, *rivals))
    assert network.hidden
    assert own < min(0.005, 0.85 * min(others))  # 0.44%, where the rule has 0.56%
