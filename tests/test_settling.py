"""Learned policies end their episodes by keeping, and do not undo their own moves until the step limit."""

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym import pretrained, registry, storage
from mapgym.agent import FILE_KIND, FILE_VERSION
from mapgym.apps.files import weights_path
from mapgym.apps.watch import scenes
from mapgym.leaderboard.running.environments import EnvFactory
from mapgym.training.settling import settled_row, undoing_of

SHIPPED_IDS = [name for name in registry.offline_ids() if registry.track_of(name) == "learning"]
SHIPPED_IDS.remove("GraphAlign-v0")  # its episodes have a fixed length


def endless(agent, env, count=None):
    """The instances whose episodes reach the step limit, in a user's plain loop."""
    found = []
    for index in range(len(env.instances))[:count]:
        observation, _ = env.reset(seed=index, options={"instance": index})
        terminated = truncated = False
        while not (terminated or truncated):
            observation, _, terminated, truncated, _ = env.step(agent.act(observation))
        if truncated:
            found.append(index)
    return found


@pytest.mark.parametrize("name", pretrained.NAMES)
@pytest.mark.parametrize("env_id", SHIPPED_IDS)
def test_every_shipped_agent_ends_by_keeping(env_id, name):
    assert endless(mapgym.load_pretrained(env_id, name), gym.make(env_id, split="dev", blind=True), 12) == []


def test_the_shipped_q_lambda_ends_on_every_test_instance_and_when_watched():
    agent = mapgym.load_pretrained("OntologyAlign-v0")
    env = gym.make("OntologyAlign-v0", split="test", blind=True)
    assert len(env.instances) == 22
    assert endless(agent, env) == []
    watched = scenes(agent, EnvFactory("OntologyAlign-v0", "test", {}), 0, 0)
    assert len({scene.assignment.tobytes() for scene in watched[:-1]}) == len(watched) - 1


@pytest.mark.parametrize("embeddings", [False, True])
def test_the_crosswalks_agent_settles(embeddings):
    assert mapgym.load_agent(weights_path("many-to-one", embeddings)).settle


@pytest.mark.parametrize(("name", "steps"), [("q-lambda", 3000), ("q-neural", 100), ("ppo", 8200)])
def test_a_briefly_trained_agent_ends_by_keeping_only_because_it_settles(name, steps):
    agent = mapgym.make_agent(name, steps=steps)
    agent.fit(gym.make("Coreference-v0"))
    env = gym.make("Coreference-v0", split="dev", blind=True)
    assert endless(agent, env, 6) == []
    agent.settle = False
    assert endless(agent, env, 6) != []


@pytest.mark.parametrize("env_id", ["OntologyAlign-v0", "Coreference-v0", "SRL-v0"])
def test_the_predicted_undoing_is_the_row_that_the_environment_gives(env_id):
    class Undo:
        """Moves one item into another's group, and then offers the way back."""

        def propose(self, instance, assignment, rng, k):
            return [mapgym.Move([item], [start[item] if assignment[item] != start[item] else group])]

    source = gym.make(env_id, split="dev", start="greedy", proposer="single", num_moves="all")
    observation, _ = source.reset(seed=0, options={"instance": 0})
    start = source.assignment
    undoing = undoing_of(source.move_feature_names)
    checked = 0
    for row in observation["action_mask"].nonzero()[0][1:40]:
        after = source.simulate(row)
        if (after != start).sum() != 1:
            continue
        item = int(np.flatnonzero(after != start)[0])
        group = after[item]
        env = gym.make(env_id, instances=[source.instance], proposer=Undo())
        forth = env.reset(seed=0, options={"start": start})[0]["moves"][1]
        back = env.step(1)[0]["moves"][1]
        np.testing.assert_allclose(undoing.row(forth, 1), back, atol=1e-5)
        checked += 1
    assert checked > 1


def test_late_in_an_episode_a_recent_item_moves_only_uphill():
    names = ("factor", "keep", "recency", "affinity_left", "affinity_joined")
    weights = np.array([1.0, 0, 0, -5, 5])

    def chosen(recency, budget_left):
        moves = np.array([[0, 1, 0, 0, 0], [-1, 0, recency, 0, 1]], np.float32)
        observation = {"moves": moves, "state": np.array([0, budget_left, 0]), "action_mask": np.ones(2, np.int8)}
        return settled_row(moves @ weights, observation, names, lambda rows: rows @ weights, weights)

    assert [chosen(1, 0.9), chosen(0, 0.1), chosen(1, 0.1)] == [1, 1, 0]


def test_a_file_from_before_settling_acts_as_it_did(tmp_path):
    state = mapgym.load_pretrained("OntologyAlign-v0").to_state()
    del state["hyperparameters"]["settle"]
    storage.save(tmp_path / "old.agent", FILE_KIND, FILE_VERSION, state)
    assert mapgym.load_agent(tmp_path / "old.agent").settle is False
