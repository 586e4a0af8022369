"""The `gnn` agent, and the converters of the graph observation."""

import copy
import importlib.util

import gymnasium as gym
import numpy as np
import pytest
import torch

import mapgym
from mapgym.agents.gnn_network import GraphNetwork, Widths
from mapgym.agents.graph_batches import join_graphs, to_pyg
from mapgym.errors import DivergenceError, UsageError
from mapgym.leaderboard.running.budget import StepBudget
from tests.conftest import missing

SMALL = {"size": 16}
KINDS = [("Coreference-v0", SMALL), ("SRL-v0", {}), ("CliquePartition-v0", SMALL), ("FactorGraph-v0", SMALL)]


def graphs(env_id="Coreference-v0", **options):
    return gym.make(env_id, observation="graph", **SMALL | options)


def fitted(env=None, **hyperparameters):
    agent = mapgym.make_agent("gnn", **{"steps": 64, "envs": 4} | hyperparameters)
    agent.fit(env or graphs())
    return agent


def batch_and_members(env_id, options):
    envs = gym.make_vec(env_id, 3, observation="graph", **options)
    envs.reset(seed=0)
    batch = envs.step([1, 2, 3])[0]
    return envs, batch, [{key: array[index] for key, array in batch.items()} for index in range(3)]


@pytest.mark.parametrize(("env_id", "options"), KINDS)
def test_a_graphs_values_do_not_depend_on_the_rest_of_its_batch(env_id, options):
    envs, batch, members = batch_and_members(env_id, options)
    network = GraphNetwork(Widths.of_env(envs.envs[0]), hidden=8, layers=2)
    rng = np.random.default_rng(0)
    network.adopt({name: rng.normal(0, 0.3, array.shape) for name, array in network.weights().items()})
    together = np.array(network.predict(join_graphs(batch, 2)))
    for index, member in enumerate(members):
        alone = np.array(network.predict(join_graphs(member, 2)))
        np.testing.assert_allclose(together[:, index], alone[:, 0], rtol=1e-3, atol=1e-3)
    assert not np.allclose(together, network.predict(join_graphs(batch, 0)))  # so the edges count


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("env_id", "options"), KINDS)
def test_to_pyg_drops_the_padding_and_numbers_the_nodes_through_the_batch(env_id, options):
    if importlib.util.find_spec("torch_geometric") is None:
        missing("needs torch_geometric, of the extra `examples`")
    _, batch, members = batch_and_members(env_id, options)
    converted = to_pyg(batch)
    assert converted.validate()
    assert converted.moves.shape == batch["moves"].shape
    assert torch.equal(*converted.batch[converted.edge_index])
    for graph, member in zip(converted.to_data_list(), members, strict=True):
        nodes, edges = member["node_mask"].sum(), member["edge_mask"].sum()
        assert np.array_equal(graph.x, member["nodes"][:nodes])
        assert np.array_equal(graph.row_items.T, member["row_items"][:, :nodes])
        assert np.array_equal(graph.edge_index.T[:edges], member["edges"][:edges])
        assert np.array_equal(graph.edge_index.T[edges:], member["edges"][:edges, ::-1])
        assert torch.equal(graph.edge_attr, to_pyg(member).edge_attr)


def test_it_learns_and_then_stops_by_keeping():
    agent = fitted(steps=3000, envs=16)
    assert mapgym.evaluate(agent, "Coreference-v0", "dev", **SMALL).f1 > 0.88
    env = graphs(split="dev")
    for instance in range(5):
        agent.solve(env, env.reset(seed=0, options={"instance": instance})[0])
        assert env.steps < env.max_steps


def test_it_learns_to_search():
    agent = fitted(graphs("CliquePartition-v0"), steps=1500, envs=8)
    some = gym.make("CliquePartition-v0", split="dev", **SMALL).instances[:4]
    ours, chance = (
        sum(mapgym.evaluate(each, "CliquePartition-v0", instances=some).objectives)
        for each in (agent, mapgym.make_agent("random"))
    )
    assert ours > chance


@pytest.mark.parametrize(("budget", "steps", "taken"), [(100, None, 100), (100, 40, 40), (3, 64, 3), (103, 500, 100)])
def test_it_keeps_to_a_budget(budget, steps, taken):
    env = graphs()
    env.meter = StepBudget(budget)
    fitted(env, steps=steps)
    assert env.meter.steps == taken


def test_a_callback_gets_agents_that_act_and_changes_nothing():
    env, seen = graphs(), []
    agent = mapgym.make_agent("gnn", steps=64, envs=4)
    agent.fit(env, callback=seen.append, callback_every=32)
    observation, _ = env.reset(seed=0)
    halfway, last = (progress.agent.values(observation) for progress in seen)
    assert not np.array_equal(halfway, last)
    assert np.array_equal(last, fitted().values(observation))
    assert np.array_equal(last, copy.deepcopy(agent).values(observation))


def test_training_leaves_pytorchs_generator_alone():
    before = torch.get_rng_state()
    fitted()
    assert torch.equal(before, torch.get_rng_state())


def test_it_says_what_it_needs():
    rows = gym.make("Coreference-v0", **SMALL)
    observation, _ = rows.reset(seed=0)
    for call in (lambda: fitted(rows), lambda: fitted().solve(rows, observation), lambda: fitted().act(observation)):
        with pytest.raises(UsageError, match="observation='graph'"):
            call()
    with pytest.raises(DivergenceError, match="Lower rate"):
        fitted(rate=1e30)


def test_solve_takes_it():
    agent = fitted(graphs("CliquePartition-v0"))
    graph = mapgym.SignedGraph(3, pairs=[(0, 1), (1, 2), (0, 2)], weights=[2, 1, -4])
    assert mapgym.solve(graph, seconds=0.5, agent=agent).objective == 2
