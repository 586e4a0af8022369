"""`mapgym.solve` and `mapgym solve`."""

import json
import math
import signal
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym import FactorGraph, SignedGraph
from mapgym.apps.solve import Interrupted, NoValidAnswer
from mapgym.apps.solve.leader import Leader
from mapgym.apps.solve.restarts import Restarts
from mapgym.errors import UsageError
from mapgym.graphs import solver
from mapgym.graphs.signed.crossover import split_up
from mapgym.tasks import cliques, factors
from tests.solving.models import annealer, factor_graph, optimum, pigeons, signed_graph

FOREVER = 3600  # only a proof or Ctrl-C ends such a run
EDGES = "source,target,weight\nAda,Bo,3\nBo,Cy,2\nAda,Cy,-4\nCy,Di,1\n"
UAI = "MARKOV\n2\n2 3\n2\n1 0\n2 0 1\n2\n1 10\n6\n1 0 1000 10 1 0\n"
HARD = [cliques.signed_graph(1, 60), factors.factor_graph(1, 300)]
hard = pytest.mark.parametrize("model", HARD, ids=["signed", "factored"])


def press_ctrl_c(*arguments):
    raise KeyboardInterrupt


@pytest.mark.parametrize("make", [signed_graph, factor_graph])
@pytest.mark.parametrize("kind", ["whole", "tiny", "huge"])
def test_a_small_model_is_solved_with_a_proof(make, kind):
    for model in (make(seed, kind) for seed in range(4)):
        if optimum(model) > -math.inf:
            result = mapgym.solve(model, FOREVER)
            assert result.proven
            assert result.objective == result.bound == model.objective(result.assignment) == optimum(model)


@hard
@pytest.mark.parametrize("seconds", [1e-9, 0.05])
def test_any_time_gives_a_valid_answer(model, seconds):
    result = mapgym.solve(model, seconds)
    assert not result.proven
    assert 0 < result.objective == model.objective(result.assignment) < (result.bound or math.inf)


@pytest.mark.parametrize("env_id", ["CliquePartition-v0", "FactorGraph-v0"])
def test_four_rounds_come_near_the_best_known_values(env_id):
    env = gym.make(env_id, split="dev").unwrapped
    scores = []
    for index in range(6):
        leader = Leader(env.instances[index], lambda answer, objective: None)
        search = Restarts(leader, annealer(), FOREVER)
        for _ in range(4):
            search.play_round()
        scores.append(env.instances[index].score(leader.best.answer, env.golds[index].value))
    assert np.mean(scores) > 0.99


def test_runs_stop_growing_where_nothing_can_move():
    leader = Leader(FactorGraph([1], [([0], [0.1])]), lambda answer, objective: None)
    search = Restarts(leader, annealer(), FOREVER)
    for _ in range(30):
        search.play_round()
    assert leader.confirmations > 0


@hard
def test_a_crossing_is_no_worse_than_either_answer(model):
    rng = np.random.default_rng(0)
    gains = []
    for _ in range(5):
        parents = [model.local_optimum(model.start("random", rng)) for _ in range(2)]
        child = model.crossed(*parents, lambda part, start, hots: annealer().run(part, start, 10, hots))
        gains.append(model.objective(child) - max(map(model.objective, parents)))
    assert min(gains) >= 0
    assert max(gains) > 0


def test_a_split_only_cuts_clusters():
    answer = np.arange(60) % 12
    split = split_up(HARD[0], answer, np.random.default_rng(0))
    assert len(set(zip(split, answer, strict=True))) == len(set(split)) > 12


def test_the_answer_has_the_users_names():
    model = FactorGraph(
        [2, 2], [((0, 1), [[0, 1], [3, 2]])], names=["sky", "grass"], label_names=[["clear", "rain"], ["dry", "wet"]]
    )
    assert mapgym.solve(model).named == {"sky": "rain", "grass": "dry"}
    assert mapgym.solve(model, evidence={0: 0}).named == {"sky": "clear", "grass": "wet"}
    graph = SignedGraph(4, [(0, 1), (2, 3)], [1, 1], names=list("abcd"))
    assert mapgym.solve(graph).named == {"a": 0, "b": 0, "c": 1, "d": 1}


@pytest.mark.parametrize(
    ("agent", "seconds", "message"),
    [(None, FOREVER, "exists: every"), ("ilp", FOREVER, "exists: every"), ("climb", 0.02, "was found")],
)
def test_an_answer_of_probability_zero_is_no_solution(agent, seconds, message):
    with pytest.raises(NoValidAnswer, match=message) as caught:
        mapgym.solve(pigeons(4, 3), seconds, agent=agent)
    assert caught.value.proven == (agent != "climb")


def test_an_agent_plays_episodes_until_the_time_is_up():
    class Endless(mapgym.Agent):
        def solve(self, env, observation, *, seed=0):
            while True:
                *_, truncated, _ = env.step(2)
                if truncated:
                    env.reset()

    result = mapgym.solve(HARD[0], 0.05, agent=Endless())
    assert (result.proven, result.bound) == (False, None)
    assert result.objective == HARD[0].objective(result.assignment)


@hard
def test_ctrl_c_while_highs_runs_keeps_the_best_answer(model, monkeypatch):
    mapgym.solve(model, 1e-9)  # which loads the kernels
    monkeypatch.setattr(solver, "wait", press_ctrl_c)
    with pytest.raises(Interrupted) as caught:
        mapgym.solve(model, 5)
    result = caught.value.result
    assert result.objective == model.objective(result.assignment) > model.objective(model.greedy())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seconds": 0}, "seconds must be"),
        ({"seconds": math.inf}, "seconds must be"),
        ({"seed": -1}, "seed must be"),
        ({"model": [1, 2]}, "not a list"),
        ({"evidence": {0: 0}}, "is a signed graph"),
        ({"format": "uai"}, "format is for a file"),
        ({"progress": True}, "progress must be"),
        ({"agent": "anneel"}, "Did you mean 'anneal'"),
        ({"agent": "samplerank"}, "does not run on the search track"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(UsageError, match=message):
        mapgym.solve(**{"model": HARD[0]} | arguments)


def test_the_command_prints_or_writes_a_table(run, tmp_path):
    (tmp_path / "edges.csv").write_text(EDGES)
    status, printed, said = run("solve", "edges.csv")
    assert (status, printed) == (0, "Ada\t0\nBo\t0\nCy\t1\nDi\t1\n")
    assert "best objective" in said
    assert "Objective 4, proven optimal" in said
    assert run("solve", "edges.csv", "-o", "out.csv", "--agent", "ilp")[0] == 0
    assert (tmp_path / "out.csv").read_text(encoding="utf-8-sig").split()[1:] == ["Ada,0", "Bo,0", "Cy,1", "Di,1"]


def test_the_command_prints_one_object_in_log10(run, tmp_path):
    (tmp_path / "model.uai").write_text(UAI)
    (tmp_path / "seen.evid").write_text("1 0 1")
    for more, expected in [((), (3, [0, 2], True)), (("--evidence", "seen.evid", "-o", "out.mpe"), (2, [1, 0], True))]:
        found = json.loads(run("solve", "model.uai", "--json", *more)[1])
        assert (found["objective"], found["assignment"], found["proven"]) == expected
    assert (tmp_path / "out.mpe").read_text().split()[-3:] == ["2", "1", "0"]

    (tmp_path / "seen.evid").write_text("2 0 0 1 1")
    status, printed, said = run("solve", "model.uai", "--evidence", "seen.evid", "-o", "none.mpe", "--json")
    assert (status, printed, (tmp_path / "none.mpe").exists()) == (2, "", False)
    assert "agrees with the evidence has probability zero" in said


@pytest.mark.parametrize("output", ["edges.csv", "out.json", "."])
def test_the_output_is_checked_before_the_work(run, tmp_path, output):
    (tmp_path / "edges.csv").write_text(EDGES)
    status, _, said = run("solve", "edges.csv", "-o", output)
    assert status == 2
    assert "solving" not in said
    assert (tmp_path / "edges.csv").read_text() == EDGES


@pytest.mark.slow
def test_a_real_ctrl_c_writes_the_best_answer(tmp_path):
    graph = HARD[0]
    (tmp_path / "graph.txt").write_text("60\n" + " ".join(str(int(weight)) for weight in graph.weights))
    command = [sys.executable, "-m", "mapgym", "solve", tmp_path / "graph.txt", "-o", tmp_path / "out.csv", "--json"]
    with subprocess.Popen(
        [*command, "--seconds", str(FOREVER)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        next(line for line in process.stderr if b"best objective" in line)
        process.send_signal(signal.SIGINT)
        found = json.loads(process.stdout.read())
    assert (process.returncode, found["interrupted"]) == (130, True)
    assert found["objective"] == graph.objective(found["assignment"])
    assert len((tmp_path / "out.csv").read_text().split()) == 61


def test_evidence_is_added_to_the_models_own_and_may_use_names():
    factors = [([0], [0, 1]), ([1], [0, 1])]
    model = mapgym.FactorGraph([2, 2], factors, evidence={0: 0}, names=["a", "b"], label_names=["ny"] * 2)
    assert mapgym.solve(model, evidence={"b": "n"}).named == {"a": "n", "b": "n"}
    assert mapgym.solve(model, evidence={}).named == {"a": "n", "b": "y"}
    for evidence, cause in [({"a": "y"}, "own evidence"), ({"c": 0}, "Unknown variable"), ({"b": 0, 1: 1}, "twice")]:
        with pytest.raises(mapgym.MapgymError, match=cause):
            mapgym.solve(model, evidence=evidence)


def test_two_items_cannot_share_a_name():
    with pytest.raises(mapgym.MapgymError, match="2 are named 'a'"):
        mapgym.SignedGraph(3, [(0, 1)], [1], names=["a", "b", "a"])


def test_ctrl_c_before_the_search_gives_no_answer(monkeypatch):
    monkeypatch.setattr("mapgym.apps.solve.entry.load_kernels", press_ctrl_c)
    with pytest.raises(Interrupted) as caught:
        mapgym.solve(HARD[0])
    assert caught.value.result is None


def test_ctrl_c_keeps_the_start_of_the_ilp_agent(monkeypatch):
    monkeypatch.setattr("mapgym.apps.solve.episodes.ready_agent", lambda *arguments: mapgym.make_agent("ilp"))
    monkeypatch.setattr(solver, "wait", press_ctrl_c)
    with pytest.raises(Interrupted) as caught:
        mapgym.solve(HARD[0], 5, agent="ilp")
    assert caught.value.result.objective >= HARD[0].objective(HARD[0].greedy())
