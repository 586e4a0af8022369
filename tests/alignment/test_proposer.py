"""What is offered: every source in turn, connected blocks, and draws with their true ratio."""

import itertools
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym.graphs.arrays import components

from .test_kept_state import ID, wander


def moved_sources(env, row):
    return np.flatnonzero(env.simulate(row) != env.assignment)


@pytest.mark.parametrize("rows", [3, 7, 32])
def test_one_sweep_of_keeps_offers_every_single_move(rows):
    def offered(**options):
        env = gym.make(ID, size=60, proposer="single", start="greedy", max_steps=999, **options)
        observation, _ = env.reset(seed=0, options={"instance": 0})
        answers = set()
        for _ in range(env.instance.sweep_steps(env.proposals)):
            first = 1 if env.proposals.exhaustive else 2
            answers |= {
                env.simulate(row).tobytes() for row in np.flatnonzero(observation["action_mask"]) if row >= first
            }
            observation, *_ = env.step(0)
        return answers

    every = offered(num_moves="all")
    assert len(every) > 30
    assert offered(num_moves=rows) == every


@pytest.mark.parametrize("proposer", ["split-merge", "single"])
def test_blocks_link_and_unlink_connected_regions(proposer):
    env = gym.make(ID, size=200, known=0.1, proposer=proposer).unwrapped
    observation, _ = env.reset(seed=0)
    ends = env.instance.triples[0][:, [0, 2]]
    rng, changes = np.random.default_rng(0), []
    for _ in range(120):
        observation, _ = wander(env, observation, rng, 1)
        for row in np.flatnonzero(observation["moves"][:, env.move_feature_names.index("block")]):
            sources = moved_sources(env, row)
            region = components(env.instance.sources, ends[np.isin(ends, sources).all(axis=1)])
            assert len(set(region[sources])) == 1
            assert abs(observation["moves"][row, 0]) == len(sources) > 1
            changes.append(observation["moves"][row, 0])
    assert {-3, -2, 2, 3} <= set(changes) if proposer == "split-merge" else not changes


def test_the_neighbours_of_a_new_link_come_next():
    chain = [(k, "next", k + 1) for k in range(300)]
    pair = mapgym.GraphPair(chain, chain, known=[(0, 0)], links=[(k, k) for k in range(301)])
    env = gym.make(ID, instances=[pair], num_moves=12, proposer="single")
    env.reset(seed=0)
    for _ in range(310):  # a sweep for each link would take thousands
        *_, info = env.step(env.move_rewards().argmax())
    assert info["score"] == 1


def test_metropolis_hastings_on_the_plain_draw_visits_all_matchings_alike():
    pair = mapgym.GraphPair([("a", "r", "b"), ("a", "r", "c")], [(1, "s", 2), (2, "s", 3)], known=[("a", 1)])
    env = gym.make(ID, instances=[pair], num_moves=2, max_steps=10**6)
    observation, _ = env.reset(seed=0)
    column, rng, visits = env.move_feature_names.index("log_ratio"), np.random.default_rng(0), Counter()
    for chance in np.log(rng.random(60_000)):
        observation, *_ = env.step(int(chance < observation["moves"][1, column]))
        visits[env.assignment.tobytes()] += 1
    assert len(visits) == 7  # no link, one of four, or one of two pairs
    assert np.array(list(visits.values())) / 60_000 == pytest.approx(1 / 7, abs=0.045)


def test_a_move_of_a_target_is_refused():
    class Backwards:
        def propose(self, instance, assignment, rng, k):
            return [mapgym.Move([instance.size - 1], [0])]

    with pytest.raises(mapgym.MapgymError, match="items must be sources"):
        gym.make(ID, size=20, proposer=Backwards()).reset()


def test_the_assignment_is_exact():
    instance = gym.make(ID, size=20).instances[0]
    free = np.setdiff1d(np.arange(instance.size), instance.given)
    links = np.array(list(itertools.product(free[:3], free[-3:])))
    for gains in np.random.default_rng(0).normal(size=(20, 9)):
        answer = instance.best_assignment(links, gains)
        table = np.maximum(gains, 0).reshape(3, 3)
        best = max(table[[0, 1, 2], order].sum() for order in itertools.permutations(range(3)))
        assert gains[answer[links[:, 0]] == links[:, 1]].sum() == pytest.approx(best)
        assert not instance.violations(answer)
