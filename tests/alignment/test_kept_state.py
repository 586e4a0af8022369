"""What a search keeps up to date equals its definition, after any moves and after a restore."""

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym.graphs.alignment import edges
from mapgym.graphs.alignment.shortlists import LISTED
from mapgym.tasks.graph_alignment.generator import generate

from . import reference

ID = "GraphAlign-v0"


class AnyLinks:
    """Moves of up to three sources. Some take given links, or one target twice."""

    def propose(self, instance, assignment, rng, k):
        moves = []
        for _ in range(k):
            sources = rng.choice(instance.sources, rng.integers(1, 4), replace=False)
            targets = rng.integers(instance.sources, instance.size, len(sources))
            moves.append(mapgym.Move(sources, np.where(rng.random(len(sources)) < 0.3, sources, targets)))
        return moves


def check(env, observation, info):
    instance, known = env.instance, env.runner.search.record.known
    plain = reference.Plain(instance, env.assignment, known.agreement.counted)
    entities = range(instance.size)
    assert not instance.violations(env.assignment)
    assert known.matching.support.tolist() == [plain.support(each) for each in entities]
    assert known.matching.linked_neighbours.tolist() == [len(plain.linked_neighbours(each)) for each in entities]
    assert known.matching.shared_edges == sum(map(plain.support, entities)) / 4
    assert known.matching.linked_edges == sum(len(plain.linked_neighbours(each)) for each in plain.partner) / 2
    for entity in np.flatnonzero(known.matching.is_listed):
        candidates, length = plain.candidates(entity), known.lists.length[entity]
        kept = known.lists.evidence[entity, :length]
        assert kept == pytest.approx(sorted(candidates.values(), reverse=True)[:LISTED], rel=1e-4)
        assert kept == pytest.approx([candidates[each] for each in known.lists.candidate[entity, :length]], rel=1e-4)

    score = reference.f1(instance, env.gold, env.assignment)
    assert info is None or info["score"] == pytest.approx(score)
    assert env.gold.counts(instance, env.assignment, "matching").f1 == pytest.approx(score)
    rewards = env.move_rewards()
    before = set(map(tuple, instance.links(env.assignment).tolist()))
    for row in np.flatnonzero(observation["action_mask"]):
        answer = env.simulate(row)
        assert not instance.violations(answer)
        assert rewards[row] == pytest.approx(reference.f1(instance, env.gold, answer) - score)
        after = set(map(tuple, instance.links(answer).tolist()))
        assert observation["moves"][row, 0] == len(after) - len(before)
        if len(after - before) <= 1:  # the links of a larger block are described one after another
            check_row(env, plain, observation["moves"][row], after - before, before - after)


def check_row(env, plain, row, made, ended):
    expected = np.zeros(len(env.factor_names))
    for links, sign in ((made, 1), (ended, -1)):
        for link in links:
            columns = plain.columns(*link)
            expected += sign * np.array([columns[name] for name in env.factor_names], float)
    is_defined = ~np.isnan(expected)
    assert row[: len(expected)][is_defined] == pytest.approx(expected[is_defined], abs=2e-4)


def wander(env, observation, rng, steps):
    """Mostly good moves, so that links spread, and the others at random."""
    for _ in range(steps):
        rewards = np.where(observation["action_mask"], env.move_rewards() + 1e-6 * rng.random(env.action_space.n), -1)
        row = rewards.argmax() if rng.random() < 0.5 else rng.choice(np.flatnonzero(observation["action_mask"]))
        observation, *_, info = env.step(row)
    return observation, info


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"start": "random"},
        {"proposer": "uniform", "start": "greedy"},
        {"proposer": "single", "num_moves": "all"},
        {"proposer": AnyLinks(), "num_moves": 8},
    ],
    ids=["split-merge", "random-start", "uniform", "all", "own"],
)
def test_evidence_and_f1_equal_their_definitions(options, monkeypatch):
    monkeypatch.setattr(edges, "MOST_TELLING", 8)  # so that a small graph has hubs
    env = gym.make(ID, instances=[generate(3, size=50, known=0.2)], max_steps=999, **options).unwrapped
    rng = np.random.default_rng(0)
    observation, info = env.reset(seed=0)
    assert env.instance.graph.first_telling[-1] < env.instance.graph.first[-1]
    snapshots = []
    for _ in range(4):
        check(env, observation, info)
        snapshots.append(env.snapshot())
        observation, info = wander(env, observation, rng, 17)
    for snapshot in (snapshots[1], snapshots[3]):
        observation = env.restore(snapshot)
        check(env, observation, None)
        check(env, *wander(env, observation, rng, 3))


@pytest.mark.parametrize("proposer", ["split-merge", "single", "uniform", AnyLinks()], ids=lambda each: str(each)[:11])
def test_given_links_never_move(proposer):
    env = gym.make(ID, size=20, known=0.5, proposer=proposer, start="random", max_steps=999)
    env.reset(seed=0)
    given, rng, answers = env.instance.given, np.random.default_rng(0), set()
    for _ in range(200):
        env.step(rng.integers(32))
        answers.add(env.assignment.tobytes())
        assert env.assignment[given[:, 0]].tolist() == given[:, 1].tolist()
    assert len(answers) > 15


def test_a_start_must_hold_the_given_links_and_be_one_to_one():
    env = gym.make(ID, size=20)
    instance = env.instances[0]
    with pytest.raises(mapgym.MapgymError, match="a given link is missing"):
        env.reset(options={"instance": 0, "start": np.arange(instance.size)})
    crowded = instance.best_match()
    crowded[: instance.sources] = instance.given[0, 1]
    assert "one-to-one" in instance.violations(crowded)[-1]
    assert not instance.violations(instance.repair(crowded))
    with pytest.raises(mapgym.MapgymError, match="Entity 1 holds 0"):
        instance.as_assignment(np.zeros(instance.size, int))
