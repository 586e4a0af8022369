"""Jobs: what they record, how they fail, and where they run."""

import dataclasses
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil
import pytest
from distributed import Client

import mapgym
from mapgym import registry
from mapgym.leaderboard.running import schedulers
from mapgym.leaderboard.running.entrants import entrant
from mapgym.leaderboard.running.environments import EnvFactory
from mapgym.leaderboard.running.jobs import Job
from mapgym.leaderboard.store.folder import Store
from tests.conftest import first_examples
from tests.labeling.reference import phi
from tests.leaderboard import agents

ROOT = Path(__file__).parents[2]
MODULE = "tests.leaderboard.agents"
SMALL = {"envs": "Coreference-v0", "options": {"size": 150, "max_steps": 20}}
FLAGS = ["--env", "Coreference-v0", "--option", "size=150", "--option", "max_steps=20"]


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def without_times(rows):
    return [{name: value for name, value in row.items() if not name.endswith("_seconds")} for row in rows]


def test_a_run_records_what_it_did(tmp_path):
    mapgym.compare("q-lambda:gamma=0.5", seeds=1, train_steps=900, out=tmp_path, workers=0, **SMALL)
    (run,) = Store(tmp_path).runs()
    assert (run.seed, run.supervision, run.train_steps, run.hyperparameters["gamma"]) == (0, "reward", 900, 0.5)
    assert run.versions["numpy"] == np.__version__
    assert run.versions["processor"] in run.machine
    assert len(set(run.setting.data.values())) == 2
    assert run.learning_curve[-1, 0] == 900
    assert min(run.train_seconds, run.test_seconds, run.train_proposals) > 0

    env, proposals = gym.make("Coreference-v0", split="test", **SMALL["options"]).unwrapped, 0
    for answer, ((setup, actions),) in run.attempts():
        observation, _ = env.begin(setup)
        for action in actions:
            proposals += observation["action_mask"][1:].sum()
            observation = env.step(action)[0]
        assert np.array_equal(env.assignment, answer)
    assert run.test_proposals == proposals == run.measured.curve_proposals[-1]
    assert run.measured.curve_scores[0] < run.measured.curve_scores[-1] == pytest.approx(run.measured.score)


def test_hyperparameters_are_recorded_as_fitting_left_them(tmp_path):
    names = [f"{MODULE}:Settles:gamma=none", f"{MODULE}:Declares"]
    mapgym.compare(names, "ClusterTrap-v0", seeds=1, options={"size": 8}, out=tmp_path, workers=0)
    assert [run.hyperparameters for run in Store(tmp_path).runs()] == [{"gamma": 0.25}] * 2


def test_fit_sees_only_training_data_and_solve_no_gold():
    class Spy(agents.Keeps):
        def fit(self, env, *, seed=0):
            seen["fit"] = {each.name for each in env.unwrapped.instances}

        def solve(self, env, observation, *, seed=0):
            seen.setdefault("solve", set()).add(env.unwrapped.instance.name)
            assert env.unwrapped.golds is None
            assert "score" not in env.step(1)[4]
            return env.unwrapped.assignment

    seen = {}
    assert not mapgym.compare(Spy(), "OntologyAlign-v0", seeds=1, workers=0).failed
    assert (len(seen["fit"]), len(seen["solve"]), seen["fit"] & seen["solve"]) == (25, 22, set())


def test_budgets_are_equal_and_supervision_is_what_was_read():
    learners = ["q-lambda", "samplerank", "samplerank+q-lambda", "ppo:envs=4,rollout=25"]
    readers = {what: agents.Reads(what) for what in ("steps", "rows", "gold")}
    named = dict(zip(learners, learners, strict=True)) | readers | {"greedy": "greedy", "random": "random"}
    rows = mapgym.compare(named, seeds=1, train_steps=300, workers=0, **SMALL)
    assert {row.agent: (row.train_steps, row.supervision) for row in rows} == {
        **dict.fromkeys(["q-lambda", learners[3], "steps"], (300, "reward")),
        **dict.fromkeys(["samplerank", "samplerank+q-lambda", "rows"], (300, "row rewards")),
        **{"gold": (300, "labels"), "greedy": (0, "labels"), "random": (0, "none")},
    }


def test_the_gap_separates_search_error_from_model_error():
    names = ["ilp", "greedy", "best-match", "samplerank:steps=2000,inference=climb", "ilp:interactions=false"]
    own = gym.make("SRL-v0", split="dev")
    instances = dict.fromkeys(("train", "test"), tuple(first_examples(own, 150)))
    rows = {row.agent: row for row in mapgym.compare(names, "SRL-v0", seeds=1, instances=instances, workers=0)}
    ilp, greedy, best_match, samplerank, local = (rows[name] for name in names)
    assert (ilp.gap, ilp.optimal, ilp.proven, ilp.optimum_f1) == (0, 1, 1, ilp.f1)
    assert (local.proven, local.optimum_f1) == (1, ilp.f1)  # the leaderboard proves the whole model's optimum itself
    assert local.gap > 0
    assert local.optimal < 1
    assert greedy.optimum_f1 == ilp.f1
    whole_model = np.array([1, 0, 1, 1, 0])
    shortfalls = [i.optimise().objective - whole_model @ phi(i, i.greedy()) for i in own.instances[:150]]
    assert greedy.gap == pytest.approx(np.mean(shortfalls), abs=1e-5)
    assert greedy.gap > 0
    assert best_match.gap is None
    assert samplerank.optimal > 0.8


def test_a_weighted_model_scores_a_move_as_its_row_does():
    env = gym.make("SRLSpan-v0")
    observation, _ = env.reset(seed=0)
    weights = np.array([2.0, -1.0, 0.5, 1.5, 0.25])
    model = mapgym.Model(0.5, dict(zip(env.factor_names, weights, strict=True)))
    before, solution = env.instance.certify(model, env.assignment)
    for row in np.flatnonzero(observation["action_mask"])[1:3]:
        after, _ = env.instance.certify(model, env.simulate(row))
        assert after - before == pytest.approx(observation["moves"][row, :5] @ weights, abs=1e-3)
        assert after <= solution.bound + 1e-6


def test_a_time_limit_is_flagged_and_a_node_limit_is_not():
    env = gym.make("Coreference-v0", **SMALL["options"])
    instances = dict.fromkeys(("train", "test"), ((env.instances[0], env.golds[0]),))
    rows = mapgym.compare(
        ["ilp:time_limit=0", "ilp:node_limit=0"], "Coreference-v0", seeds=1, workers=0, instances=instances
    )
    assert {row.agent: row.timed_out for row in rows} == {"ilp:time_limit=0": True, "ilp:node_limit=0": False}
    assert "ilp:time_limit=0 (*) hit a time limit" in str(rows)


def test_crashes_are_failed_rows_and_the_others_go_on(run):
    causes = {"Raises": "seed 1: ZeroDivisionError: division by zero (agents.py", "Segfaults": "Segmentation"}
    causes |= {"Exits": "exited with status 3"}
    names = [f"--agent={MODULE}:{name}" for name in causes]
    status, out, err = run("leaderboard", *FLAGS, "--seeds=2", *names, "--agent=random", "--json", "--out=results")
    first, *failed = json.loads(out)
    assert (status, first["agent"], first["rank"], len(failed)) == (1, "random", 1, 3)
    for row in failed:
        assert (row["status"], row["f1"], row["rank"]) == ("failed", None, None)
        assert causes[row["agent"].split(":")[1]] in row["reason"]
    assert "Raises failed on Coreference-v0" in err
    assert run("verify", "results")[0] == 0


def test_a_hang_is_ended():
    (row,) = mapgym.compare(agents.Hangs(), seeds=1, timeout=4, **SMALL)
    assert (row.status, row.timed_out) == ("failed", True)
    assert "time limit of 4 s" in row.reason
    assert not [child for child in psutil.Process().children() if re.search("LokyProcess|guard", str(child.cmdline()))]


def test_a_worker_with_other_dynamics_refuses_the_job():
    factory = EnvFactory("ClusterTrap-v0", "test", {"size": 8})
    setting = factory.setting(None)
    senders = dataclasses.replace(setting, env_fingerprint="0123456789ab")
    jobs = [Job(factory, each, entrant("random"), seed=0) for each in (senders, setting)]
    failures = {each.run.setting.key: each.run.failure for each in schedulers.run_locally(jobs, 1, 600)}
    assert f"other dynamics (fingerprint {setting.env_fingerprint})" in failures[senders.key]
    assert failures[setting.key] == ""


SCRIPT = """
import multiprocessing, os, gymnasium as gym, mapgym
print("started")

class Parallel(mapgym.Agent):
    def fit(self, env, *, seed=0):
        print("training")
        assert multiprocessing.get_start_method() == multiprocessing.get_all_start_methods()[0]
        os.chdir("..")
        for context in (None, "spawn"):
            envs = gym.vector.AsyncVectorEnv([lambda: gym.make("CartPole-v1")], context=context)
            envs.reset(seed=seed)
            envs.close()

    def act(self, observation):
        return 0

(row,) = mapgym.compare(Parallel(), "ClusterTrap-v0", seeds=1, options={"size": 8}, workers=1)
print(row.status, row.reason)
"""


def test_a_script_needs_no_guard_and_its_agent_may_start_processes(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "work").mkdir()
    (tmp_path / "work/queue.py").write_text("raise ImportError('this is not the library')")
    done = subprocess.run([sys.executable, "../script.py"], cwd=tmp_path / "work", capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr.split()) == (["started", "ok"], ["training"])


def test_a_crash_is_seen_and_cleared_up_while_the_agents_fork_lives(tmp_path):
    (row,) = mapgym.compare(agents.Forks(tmp_path, crash=True), "ClusterTrap-v0", seeds=1, timeout=170)
    assert "exited with status 4" in row.reason
    (marker,) = tmp_path.iterdir()
    wait_until(lambda: gone(int(marker.name)))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda stop: stop.name)
def test_a_stopped_run_leaves_no_process_though_its_job_holds_the_gil(tmp_path, stop):
    with leaderboard(f"--agent={MODULE}:HoldsTheGil:folder={tmp_path}", "--seeds=3", "--workers=1") as parent:
        wait_until(lambda: len(list(tmp_path.iterdir())) == 3)
        started = {int(marker.name) for marker in tmp_path.iterdir()}
        descendants = {each.pid for each in psutil.Process(parent.pid).children(recursive=True)}
        parent.send_signal(stop)
    assert len(started - descendants) == 1  # the daemon
    wait_until(lambda: all(map(gone, started | descendants)))
    assert len(list(tmp_path.iterdir())) == 3


def test_nonsense_is_a_failed_row():
    causes = {
        "none": "list of integers",
        "short": "one integer for each",
        "nan": "float64",
        "report": "dict of numbers",
    }
    named = {what: agents.Returns(what) for what in causes} | {"far": lambda _: 99, "word": lambda _: "keep"}
    rows = mapgym.compare(named, seeds=1, workers=0, **SMALL)
    causes |= {"far": "out of range", "word": "one integer"}
    assert all(causes[row.agent] in row.reason for row in rows)
    assert rows.failed == rows


def test_an_agent_that_cannot_be_pickled_runs_in_this_process(capsys):
    lock = threading.Lock()
    assert not mapgym.compare(lambda _: int(lock.locked()), seeds=1, **SMALL).failed
    assert "runs in this one" in capsys.readouterr().err


def test_agents_join_by_an_entry_point(run, tmp_path, monkeypatch):
    (tmp_path / "extra-1.0.dist-info").mkdir()
    (tmp_path / "extra-1.0.dist-info/METADATA").write_text("Name: extra\nVersion: 1.0\n")
    points = f"[mapgym.agents]\nmine = {MODULE}:Returns\nbroken = nowhere:Nothing\ngreedy = {MODULE}:Exits\n"
    (tmp_path / "extra-1.0.dist-info/entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "plugins", registry.plugins.__wrapped__)
    assert "From the package extra" in run("list")[1]
    status, out, _ = run("leaderboard", *FLAGS, "--seeds=1", "--agent=mine:what=x", "--agent=greedy+mine:what=x")
    assert (status, "First place is shared by greedy+mine:what=x, mine:what=x" in out) == (0, True)
    assert "Cannot import the agent 'nowhere:Nothing'" in run("leaderboard", "--agent=broken")[2]
    monkeypatch.setattr(registry, "AGENTS", {"greedy": registry.AGENTS["greedy"]})
    rows = mapgym.compare(seeds=1, workers=0, **SMALL)
    assert {row.agent: row.status for row in rows} == {"greedy": "ok", "mine": "failed", "broken": "failed"}


def leaderboard(*arguments):
    command = [sys.executable, "-m", "mapgym", "leaderboard", *FLAGS, "--json", *arguments]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)


def test_a_killed_run_resumes_and_loses_no_finished_job(tmp_path):
    arguments = [f"--agent={MODULE}:Waits:folder={tmp_path}", "--seeds=2", "--workers=1", f"--out={tmp_path / 'out'}"]
    with leaderboard(*arguments) as first:
        (waiting,) = wait_until(lambda: list(tmp_path.glob("1-*")))
        (stored,) = wait_until(lambda: list(tmp_path.glob("out/results/*.zip")))
        first.kill()
    wait_until(lambda: gone(int(waiting.name.split("-")[1])))
    content = stored.read_bytes()
    (tmp_path / "go").touch()
    (row,) = json.loads(leaderboard(*arguments).communicate()[0])
    assert (row["status"], row["seeds"]) == ("ok", [0, 1])
    assert (len(list(tmp_path.glob("0-*"))), stored.read_bytes()) == (1, content)


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler, which cannot import mapgym, and two workers. Those are daemons, as Dask's nanny makes them."""
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare/mapgym.py").write_text("raise ImportError('mapgym is not installed here')")
    environment = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES": "[]"}
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", str(tmp_path / "scheduler.json")]

    def start(*arguments, **variables):
        command = [sys.executable, "-m", "dask", *arguments, *shared]
        return subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL, env=environment | variables)

    started = [
        start("scheduler", "--port", "0", PYTHONPATH=str(tmp_path / "bare")),
        start("worker", "--nworkers", "2", "--nthreads", "1", "--local-directory", str(tmp_path)),
    ]
    try:
        wait_until((tmp_path / "scheduler.json").exists)
        with Client(scheduler_file=tmp_path / "scheduler.json", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
            workers = set(client.run(os.getpid).values())
        yield address, workers
    finally:
        for process in started:
            for child in psutil.Process(process.pid).children():
                child.kill()
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_results_of_local_processes(cluster, tmp_path):
    address, workers = cluster
    names = [f"{MODULE}:Waits:folder={tmp_path}", "q-lambda:steps=500", f"{MODULE}:Exits"]
    arguments = [*(f"--agent={name}" for name in names), "--seeds=2"]
    with leaderboard(*arguments, "--scheduler", address, "--out", tmp_path / "out") as remote:
        try:
            (waiting,) = wait_until(lambda: list(tmp_path.glob("1-*")))
            job, worker = map(int, waiting.name.split("-")[1:])
            assert worker in workers
            os.kill(worker, signal.SIGKILL)
            wait_until(lambda: gone(job))
        finally:
            (tmp_path / "go").touch()
        rows = json.loads(remote.communicate(timeout=180)[0])
    assert (remote.returncode, [row["status"] for row in rows]) == (1, ["ok", "ok", "failed"])
    assert len(list(tmp_path.glob("1-*"))) == 2
    assert without_times(rows) == without_times(json.loads(leaderboard(*arguments).communicate()[0]))
    assert mapgym.verify(tmp_path / "out").verified == 4
