"""The agents on the search track. Every gate is on the dev split."""

import copy
import math

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym import evaluate, make_agent, pretrained, registry
from mapgym.baselines import tabu
from mapgym.envs.engine.meter import Meter
from mapgym.errors import UsageError
from mapgym.graphs.walks import columns
from mapgym.leaderboard.running.budget import StepBudget
from mapgym.training.builtin import builtin_class
from tests.conftest import first_examples, need_data

OFFLINE = ("CliquePartition-v0", "FactorGraph-v0")
BRIEF = {
    "tabu": {"rounds": 2},
    "anneal": {"rounds": 2},
    "policy-search": {"steps": 1000, "population": 4},
    "q-lambda": {"steps": 300},
    "q-margin": {"steps": 300},
    "q-neural": {"steps": 300},
    "ppo": {"steps": 256, "envs": 2},
    "gnn": {"steps": 128},
    "greedy+tabu": {"rounds": 1},
}
NAMES = [name for name, entry in registry.AGENTS.items() if "search" in entry.tracks]


def fitted(name, env_id="CliquePartition-v0", seed=0, **options):
    agent = make_agent(name, **BRIEF.get(name, {}))
    agent.fit(gym.make(env_id, **{"size": 8} | options, **agent.env_options), seed=seed)
    return agent


def dev_gap(agent, env_id, count=6):
    dev = gym.make(env_id, split="dev")
    return 1 - evaluate(agent, env_id, instances=first_examples(dev, count)).score


@pytest.mark.parametrize("env_id", OFFLINE)
@pytest.mark.parametrize("name", [*NAMES, "greedy+tabu"])
def test_every_agent_runs_reproducibly_and_survives_its_file(name, env_id, tmp_path):
    some = gym.make(env_id, split="dev", size=8).instances[:3]
    fitted(name, env_id, seed=3).save(tmp_path / "saved.agent")
    agents = fitted(name, env_id, seed=3), mapgym.load_agent(tmp_path / "saved.agent")
    first, second = (evaluate(agent, env_id, seed=4, instances=some).objectives for agent in agents)
    assert first == second
    assert all(map(math.isfinite, first))


@pytest.mark.parametrize("name", registry.AGENTS)
def test_an_agent_says_why_it_cannot_run_on_a_track(name):
    assert builtin_class(name).TRACKS == registry.AGENTS[name].tracks  # noqa: SIM300
    for track, env_id in (("learning", "ClusterTrap-v0"), ("search", "CliquePartition-v0")):
        if track not in registry.AGENTS[name].tracks:
            with pytest.raises(UsageError, match=f"{name} does not run on the {track} track: it"):
                make_agent(name).fit(gym.make(env_id))


@pytest.mark.parametrize("name", ["tabu", "anneal", "policy-search", "q-lambda"])
def test_training_reads_no_reference(name):
    graphs = gym.make("CliquePartition-v0", size=8).instances[:4]
    states = []
    for instances in (graphs, [(graph, 1e6) for graph in graphs]):
        state = fitted(name, instances=instances).to_state()
        states.append((state["chosen"], {key: array.tolist() for key, array in state["learned"].items()}))
    assert states[0] == states[1] != ({}, {})


@pytest.mark.parametrize("name", ["tabu", "policy-search"])
def test_a_wrapper_changes_nothing_and_a_budget_is_kept(name):
    states = []
    for wrap in (lambda env: env, gym.Wrapper):
        env = gym.make("CliquePartition-v0", size=8)
        env.meter = StepBudget(1500)
        agent = make_agent(name, **{"population": 4} if name == "policy-search" else {})
        agent.fit(wrap(env))
        assert env.meter.steps == 1500
        states.append((agent.chosen, [array.tolist() for array in agent.learned.values()]))
    assert states[0] == states[1]


def test_each_track_has_its_own_defaults_and_the_users_values_hold_on_both():
    agent = make_agent("q-lambda", steps=50, alpha=0.2)
    agent.epsilon = 0.5
    assert (agent.lam, agent.gamma) == (0.9, None)
    agent = copy.deepcopy(agent)
    agent.fit(gym.make("CliquePartition-v0", size=8))
    used = agent.hyperparameters
    assert (used["gamma"], used["lam"]) == (agent.DEFAULTS["search"]["gamma"], agent.DEFAULTS["search"]["lam"])
    assert (used["alpha"], used["epsilon"]) == (0.2, 0.5)
    agent.fit(gym.make("Coreference-v0", size=16))
    used = agent.hyperparameters
    assert (used["gamma"], used["lam"], used["alpha"], used["epsilon"]) == (0.3, 0.9, 0.2, 0.5)


def test_tabu_takes_a_tabu_move_only_to_a_new_best():
    moves = np.zeros((4, len(columns.COLUMN_NAMES)), np.float32)
    moves[:, columns.GAIN] = [0, 5, -2, -1]
    moves[:, columns.LOG_AGE] = np.log(np.array([1, 1, 50, 50]) / 100)
    observation = {"moves": moves, "state": np.float32([math.log(100)]), "action_mask": np.int8([1, 1, 1, 1])}
    agent = tabu.Tabu(tenure=1.0)  # ten steps, with a hundred items
    assert agent.act(observation) == 3
    assert tabu.Tabu(tenure=6.0).act(observation) == 0
    moves[1, columns.NEW_BEST] = 1
    assert agent.act(observation) == 1


def test_anneal_has_as_many_proposals_as_an_episode_has_rows():
    env = gym.make("CliquePartition-v0", size=20)
    env.meter = Meter()
    make_agent("anneal").solve(env, env.reset(seed=0)[0])
    assert (env.meter.steps, env.meter.proposals) == (0, 200 * 31)


def test_climb_never_goes_downhill():
    env, agent = gym.make("FactorGraph-v0", size=30), make_agent("climb")
    observation, _ = env.reset(seed=0)
    rewards = []
    for _ in range(300):
        observation, reward, *_ = env.step(agent.act(observation))
        rewards.append(reward)
    assert min(rewards) == 0 < max(rewards)


@pytest.mark.parametrize("env_id", OFFLINE)
def test_the_shipped_agents_beat_climb(env_id):
    climbed = dev_gap(make_agent("climb"), env_id)
    for name in pretrained.shipped_names(env_id):
        share = 1 if name == "anneal" else 0.75  # it alone has no block moves
        assert dev_gap(mapgym.load_pretrained(env_id, name), env_id) < share * climbed, name


def test_looking_ahead_halves_the_gap():
    gaps = []
    for settings in ({"steps": 100_000}, {"steps": 20_000, "gamma": 0}):
        agent = make_agent("q-lambda", **settings)
        agent.fit(gym.make("CliquePartition-v0"))
        gaps.append(dev_gap(agent, "CliquePartition-v0"))
    assert gaps[0] < min(0.02, gaps[1] / 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env_id", "limits"),
    [
        ("CliquePartition-CPLib-v0", {"anneal": 0.008, "tabu": 0.01, "q-lambda": 0.008}),
        ("FactorGraph-Grids-v0", {"anneal": 0.03, "tabu": 0.012, "q-lambda": 0.011}),
        ("FactorGraph-Protein-v0", {"anneal": 0.007, "tabu": 0.007, "q-lambda": 0.002}),
    ],
)
def test_the_gaps_on_public_instances(env_id, limits):
    need_data(registry.ENVIRONMENTS[env_id].data)
    rows = mapgym.compare([*limits, "q-lambda:gamma=0"], env_id, split="dev", seeds=3, workers=0)
    gaps = {row.agent: row.gap for row in rows}
    assert all(gaps[name] <= limit for name, limit in limits.items()), gaps
    assert gaps["q-lambda"] <= gaps["q-lambda:gamma=0"] / 2


def test_a_stand_in_for_minus_infinity_rounds_nothing_away():
    rng = np.random.default_rng(0)
    preferences = [([variable], rng.normal(size=3)) for variable in range(12)]
    answers = []
    for forbidding in (-np.inf, -1e30):
        differ = [([variable, (variable + 1) % 12], np.where(np.eye(3), forbidding, 0)) for variable in range(12)]
        model = mapgym.FactorGraph([3] * 12, preferences + differ)
        answers.append(evaluate(make_agent("tabu"), "FactorGraph-v0", instances=[model]).objectives)
    assert answers[0] == answers[1] == (pytest.approx(model.optimise().objective),)


def test_the_unit_ignores_weights_that_only_keep_items_apart():
    pairs = np.column_stack(np.triu_indices(6, 1))
    assert mapgym.SignedGraph(6, pairs, [3] + [-1e4] * 14).unit == 3


def test_a_table_flags_a_bound_below_the_reference():
    class Boasting(mapgym.Agent):
        def solve(self, env, observation, *, seed=0):
            return [0, 1]

        def report(self):
            return {"proven": 1, "bound": 0}

    examples = [(mapgym.SignedGraph(2, [(0, 1)], [3]), 3)]
    instances = {"train": examples, "test": examples}
    rows = mapgym.compare([Boasting(), "ilp"], "CliquePartition-v0", instances=instances, seeds=1, workers=0)
    shown = " ".join(str(rows).split())
    assert "Boasting reports bounds that lie below" in shown
    assert "ilp reports" not in shown


def test_a_learned_agent_leaves_the_trap_that_merging_falls_into():
    need_data("cp-lib")
    traps = gym.make("CliquePartition-CPLib-v0", split="dev", family="artificial")
    smallest = [min(zip(traps.instances, traps.golds, strict=True), key=lambda pair: pair[0].size)]
    agents = make_agent("climb"), mapgym.load_pretrained("CliquePartition-v0", "q-lambda")
    climbed, learned = (evaluate(agent, "CliquePartition-v0", instances=smallest, start="greedy") for agent in agents)
    assert climbed.score < 0.5
    assert learned.score == 1
