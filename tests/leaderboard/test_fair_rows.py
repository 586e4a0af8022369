"""Equal seconds, the solver's mark, the ceiling's, and references at other sizes."""

import dataclasses
import time

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym.errors import UsageError
from mapgym.leaderboard.running.computed_references import annealed_value
from mapgym.leaderboard.running.timed import SHORTEST_ATTEMPT
from mapgym.leaderboard.store.folder import Store

ID = "CliquePartition-v0"
SECONDS = 0.04


@pytest.fixture(scope="module")
def given():
    """The arguments of a comparison on three dev instances."""
    env = gym.make(ID, split="dev").unwrapped
    examples = list(zip(env.instances[:3], env.golds[:3], strict=True))
    return {"instances": {"train": examples, "test": examples}, "seeds": 1, "workers": 0, "reports": False}


def work_for(seconds):
    until = time.process_time() + seconds
    while time.process_time() < until:
        pass


class Climbs(mapgym.Agent):
    def __init__(self, seconds_a_step=0.0):
        self.seconds_a_step = seconds_a_step

    def act(self, observation):
        work_for(self.seconds_a_step)
        return int(np.where(observation["action_mask"], observation["moves"][:, 0], -np.inf).argmax())


class Thinks(mapgym.Agent):
    """Works for a share of the seconds. Its first answer for an instance is its start, and later ones are better."""

    def __init__(self, share):
        self.share = share
        self.seen = set()

    def solve(self, env, observation, *, seed=0):
        work_for(self.share * SECONDS)
        search = env.unwrapped
        is_first = search.instance_index not in self.seen
        self.seen.add(search.instance_index)
        return search.assignment if is_first else search.instance.greedy()


def test_at_equal_seconds_every_agent_starts_again_and_none_gains_by_being_late(given, tmp_path):
    agents = {"rule": "rule", "anneal": "anneal:hot=0.6,cold=0.08", "quick": Climbs(), "slow": Climbs(0.002)}
    agents |= {"twice": Thinks(0.4), "late again": Thinks(0.7), "late": Thinks(2)}
    options = {"max_steps": 150}
    table = mapgym.compare(agents, ID, test_seconds=SECONDS, episodes=2, options=options, out=tmp_path, **given)
    rows = {row.agent: row for row in table}
    assert "0.04 s an answer" in table.tables[0].title
    for name in agents.keys() - {"late"}:
        assert 6 * (SECONDS - SHORTEST_ATTEMPT) <= rows[name].test_seconds <= 6 * SECONDS * 1.25, name
        assert rows[name].flags == []
    assert rows["slow"].test_steps <= 6 * (SECONDS / 0.002 + 1)
    assert min(rows["rule"].test_steps, rows["quick"].test_steps) > 6 * 150
    assert [rows[name].solver for name in ("rule", "quick", "slow", "anneal")] == [False, False, False, True]
    assert rows["anneal"].proposals > 6 * 150 * 31
    assert rows["twice"].gap < 0.5 < rows["late again"].gap
    assert (rows["late"].rank, rows["late"].flags) == (None, ["testing took more than its seconds"])

    verdict = mapgym.verify(tmp_path, instances=given["instances"], workers=0)
    assert (verdict.verified, verdict.problems) == (len(agents), [])


def test_an_agent_can_read_its_seconds(given):
    class Notes(mapgym.Agent):
        def solve(self, env, observation, *, seed=0):
            left.append(env.unwrapped.seconds_left)
            work_for(SECONDS)
            return env.unwrapped.assignment

    left = []
    examples = given["instances"]["test"][:1]
    mapgym.evaluate(Notes(), ID, instances=examples)
    mapgym.evaluate(Notes(), ID, instances=examples, test_seconds=SECONDS)
    assert left == [None, pytest.approx(SECONDS, rel=0.5)]


def test_no_attempt_begins_with_too_little_time_to_plan_with(given):
    class UsesNearlyAll(mapgym.Agent):
        def solve(self, env, observation, *, seed=0):
            left.append(env.unwrapped.seconds_left)
            work_for(env.unwrapped.seconds_left - SHORTEST_ATTEMPT / 2)
            return env.unwrapped.assignment

    left = []
    mapgym.evaluate(UsesNearlyAll(), ID, instances=given["instances"]["test"], test_seconds=SECONDS)
    assert left == pytest.approx([SECONDS] * 3, rel=0.5)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"envs": "SRL-v0"}, "test_seconds is for the search track"),
        ({"best_of": 2}, "best_of or test_seconds, not both"),
        ({"test_seconds": 0}, "test_seconds"),
        ({"test_seconds": float("nan")}, "test_seconds"),
    ],
)
def test_seconds_that_mean_nothing_are_refused(keywords, cause):
    with pytest.raises(UsageError, match=cause):
        mapgym.compare(**{"agents": "climb", "envs": ID, "test_seconds": 1, **keywords})


READINGS = {
    "nothing": lambda env: None,
    "size and name": lambda env: (env.instance.size, env.instance.name, len(env.instances), env.size_of(0)),
    "printed": lambda env: f"{env.instance} {env.instance!r}",
    "class": lambda env: isinstance(env.instance, mapgym.SignedGraph) or 1 / 0,
    "solve": lambda env: mapgym.solve(env.instance, seconds=0.05),
    "weights": lambda env: env.instance.weights,
    "own objective": lambda env: env.instance.objective(env.assignment),
    "another objective": lambda env: env.instance.objective(env.simulate(2)),
    "the list": lambda env: env.instances[env.instance_index].pairs,
    "by index": lambda env: env.instance_at(0).greedy(),
    "another environment": lambda env: gym.make(ID, split="dev", blind=True).unwrapped.instances[0].weights,
}


class ReadsAndSteps(Climbs):
    def __init__(self, reading):
        super().__init__()
        self.reading = reading

    def fit(self, env, *, seed=0):
        assert env.unwrapped.instances[0].weights is not None  # in training, anyone may

    def solve(self, env, observation, *, seed=0):
        READINGS[self.reading](env.unwrapped)
        return super().solve(env, observation, seed=seed)


def test_an_agent_that_reads_the_model_is_a_solver_even_if_it_steps(given):
    agents = {name: ReadsAndSteps(name) for name in READINGS}
    agents |= {name: name for name in ("climb", "rule", "tabu:tenure=1", "expert")}
    rows = mapgym.compare(agents, ID, options={"max_steps": 20}, **given)
    assert rows.failed == []
    harmless = {"nothing", "size and name", "printed", "class", "own objective"}
    assert {row.agent for row in rows if row.solver} == READINGS.keys() - harmless


def test_the_expert_is_a_ceiling_only_above_the_others(given):
    rows = {row.agent: row for row in mapgym.compare(["expert", "climb"], ID, options={"max_steps": 20}, **given)}
    assert (rows["expert"].ceiling, rows["expert"].reads_gold, rows["expert"].rank) == (False, False, 1)
    assert rows["expert"].score == pytest.approx(rows["climb"].score)

    on_the_trap = mapgym.compare(["expert", "greedy"], "ClusterTrap-v0", seeds=1, workers=0)
    assert [(row.rank, row.reads_gold, row.ceiling) for row in on_the_trap] == [(1, False, False), (None, True, False)]
    assert "ceiling" not in str(on_the_trap)


@pytest.mark.parametrize("env_id", [ID, "MaxCut-v0", "FactorGraph-v0"])
def test_computed_references_come_near_the_best_known(env_id):
    env = gym.make(env_id, split="dev").unwrapped
    gaps = [1 - annealed_value(env.instances[index]) / env.golds[index].value for index in range(4)]
    assert np.mean(gaps) < 0.003


@pytest.mark.parametrize("env_id", ["MaxCut-Gset-v0", "FactorGraph-Grids-v0"])
def test_a_public_split_cannot_be_tested_at_another_size(env_id):
    with pytest.raises(UsageError, match=f"on {env_id} it changes only the train split"):
        mapgym.compare("rule", env_id, test_options={"size": 30}, workers=0)


def test_another_size_is_scored_the_same_whoever_else_is_in_the_table(tmp_path):
    settings = {"options": {"size": 10}, "test_options": {"size": 24}, "seeds": 1, "workers": 0, "reports": False}
    (alone,) = mapgym.compare("best-match", ID, out=tmp_path, **settings)
    beside = mapgym.compare(["best-match", "greedy"], ID, **settings)[1]
    assert alone.reference == "computed"
    assert alone.gap == beside.gap > 0.05
    assert mapgym.evaluate(mapgym.make_agent("best-match"), ID, size=24).score == pytest.approx(alone.score)
    assert mapgym.verify(tmp_path, workers=0).verified == 1

    (run,) = Store(tmp_path).runs()
    Store(tmp_path).add(dataclasses.replace(run, computed_references=0.9 * run.computed_references))
    assert "computed references" in mapgym.verify(tmp_path, workers=0).problems[0]
