"""Evaluating, ranking, storing and verifying on the search track."""

import copy
import csv
import io
import json
import math
import re
import shutil
import time

import gymnasium as gym
import numpy as np
import pytest
from numba.core.compiler_lock import global_compiler_lock
from rich.console import Console

import mapgym
from mapgym import registry, storage
from mapgym.compiled.jit import kernel
from mapgym.envs.engine.journal import EpisodeSetup
from mapgym.envs.objectives import percent
from mapgym.graphs.alignment import AlignmentInstance
from mapgym.leaderboard.reports import table_panels, terminal, text_formats
from mapgym.leaderboard.running.entrants import default_entrants
from mapgym.leaderboard.store.folder import RESULT_KIND, RESULT_VERSION, Store

CLIQUES = "CliquePartition-v0"
FACTORS = "FactorGraph-v0"
SMALL = {"size": 8, "max_steps": 12}


def one_variable(*potentials, **keywords):
    """Its objective is the potential of the label that it is given."""
    return mapgym.FactorGraph([len(potentials)], [([0], potentials)], **keywords)


MODELS = [one_variable(50, 100, 80, -math.inf, family="a"), one_variable(-30, -20, -10, -40, family="b")]


class Says(mapgym.Agent):
    def __init__(self, label):
        self.label = label

    def solve(self, env, observation, *, seed=0):
        return [self.label]


def compare(agents, env_id=FACTORS, models=MODELS, **keywords):
    instances = {"train": models, "test": models}
    return mapgym.compare(agents, env_id, **{"seeds": 1, "workers": 0, "instances": instances} | keywords)


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_evaluate_gives_the_mean_score_and_each_objective():
    result = mapgym.evaluate(Says(0), FACTORS, instances=list(zip(MODELS, [100, -10], strict=True)))
    assert (result.objectives, result.invalid, result.f1, result.precision) == ((50, -30), 0, None, None)
    assert result.score == pytest.approx((0.5 - 1) / 2)
    assert result.extra == pytest.approx({"a_gap": 0.5, "b_gap": 2})
    assert mapgym.evaluate(Says(1), FACTORS, instances=[(MODELS[0], 80)]).score == 1.25


def test_an_ids_score_follows_from_its_references():
    env = gym.make(CLIQUES, split="test").unwrapped
    result = mapgym.evaluate(mapgym.make_agent("random"), CLIQUES, max_steps=5)
    objectives = [graph.objective(answer) for graph, answer in zip(env.instances, result.answers, strict=True)]
    references = np.array([reference.value for reference in env.golds])
    assert list(result.objectives) == objectives
    assert result.score == pytest.approx(np.mean(1 - (references - objectives) / abs(references)))


def test_without_references_there_is_no_score():
    result = mapgym.evaluate(Says(3), FACTORS, instances=MODELS)
    assert (result.score, result.objectives, result.invalid) == (None, (-math.inf, -40), 1)


def test_the_evaluate_command_shows_the_gap_and_the_seconds(run):
    command = ["evaluate", FACTORS, "climb", "--option=max_steps=3"]
    figures = strict_json(run(*command, "--json")[1])
    out = run(*command)[1]
    assert f" s\ngap {1 - figures['score']:.2%} (95% interval" in out
    assert f"\nspin-grid gap {figures['extra']['spin-grid_gap']:.2%}" in out
    assert f"\n{figures['objectives'].count(None)} invalid answers" in out
    status, _, error = run("evaluate", FACTORS, "samplerank")
    assert (status, "does not run on the search track" in error) == (2, True)


@pytest.mark.parametrize(
    ("gap", "text"),
    [(0.0031, "0.31%"), (0.00012, "0.012%"), (-0.00001, "-0.0010%"), (-1e-12, "0.00%"), (1.5, "150.00%")],
)
def test_a_small_gap_keeps_its_digits(gap, text):
    assert percent(gap) == text


def test_a_table_takes_the_best_value_that_any_of_its_agents_found(tmp_path):
    first, second, merged = (tmp_path / name for name in ("first", "second", "merged"))
    alone = compare({"zero": Says(0)}, out=first, reports=False)
    assert (alone[0].score, alone[0].reference) == (1, "best found")
    compare({"one": Says(1), "two": Says(2)}, out=second, reports=False)
    rows = mapgym.merge([first, second], merged)
    assert {row.agent: row.gap for row in rows} == pytest.approx({"two": 0.1, "one": 0.5, "zero": 1.25})
    assert rows[0].extra == pytest.approx({"a_gap": 0.2, "b_gap": 0})
    assert min(1 - row.ci_high for row in rows) >= 0
    for name in ("md", "html"):
        assert "best value that any of the table" in (merged / f"leaderboard.{name}").read_text("utf-8")
    for name in ("json", "csv"):
        assert (merged / f"leaderboard.{name}").read_text("utf-8").count("best found") == 3
    assert {run.measurements.score for run in Store(merged).runs()} == {None}
    verdict = mapgym.verify(merged, instances={"train": MODELS, "test": MODELS})
    assert (verdict.problems, verdict.verified) == ([], 3)

    compare({"one": Says(1)}, out=first, reports=False)
    added = mapgym.report(first)
    assert {row.agent: row.gap for row in added} == pytest.approx({"one": 0, "zero": 0.5})


def test_an_invalid_answer_is_flagged_in_every_report(tmp_path):
    rows = compare({"invalid": Says(3), "valid": Says(0)}, out=tmp_path)
    assert [(row.agent, row.invalid) for row in rows] == [("valid", 0), ("invalid", 1)]
    assert rows[1].objectives_by_seed == [[-math.inf, -40]]
    assert rows[1].extra["a_gap"] >= 1
    assert strict_json((tmp_path / "leaderboard.json").read_text())[1]["objectives_by_seed"] == [[None, -40]]
    _, read = csv.DictReader((tmp_path / "leaderboard.csv").read_text().splitlines())
    assert strict_json(read["objectives_by_seed"]) == [[None, -40]]
    for text in (str(rows), *((tmp_path / f"leaderboard.{name}").read_text("utf-8") for name in ("md", "html"))):
        assert "invalid has a forbidden combination in 1 answer per run" in text
    assert mapgym.verify(tmp_path, instances={"train": MODELS, "test": MODELS})
    assert compare({"invalid": Says(3)}, models=MODELS[:1])[0].score == 0


class Walks(mapgym.Agent):
    """Runs an episode for each of `starts`, and answers with the best that any reached."""

    def __init__(self, steps, starts=(None,), on_copies=0):
        self.steps, self.starts, self.on_copies = steps, starts, on_copies

    def solve(self, env, observation, *, seed=0):
        search = env.unwrapped
        answers = []
        for start in self.starts:
            if start is not None:
                start = answers[-1] if start == "last answer" else start
                env.reset(options=search.episode_options | {"start": start})
            for _ in range(self.steps):
                env.step(1)
            answers.append(search.answer)
        twin = copy.deepcopy(env)
        for _ in range(self.on_copies):
            twin.step(1)
        return max(answers, key=search.instance.objective)


class StepsForShow(mapgym.Agent):
    def solve(self, env, observation, *, seed=0):
        env.step(0)
        return env.unwrapped.instance.greedy()


def test_solvers_are_those_whose_answers_were_not_reached_by_steps_within_the_budget(tmp_path):
    stepping = {
        "walk": Walks(12),
        "restarts": Walks(4, [None, "random", "random"]),
        "goes on": Walks(6, [None, "last answer"]),
        "tabu": "tabu:tenure=2",
    }
    solving = {
        "too long": Walks(13),
        "too many restarts": Walks(7, [None, "random"]),
        "looks ahead": Walks(12, on_copies=1),
        "greedy start": Walks(6, ["greedy"]),
        "for show": StepsForShow(),
        "chain": "greedy+climb",
        "anneal": "anneal:hot=1,cold=0.1",
    }
    graphs = list(gym.make(CLIQUES, size=20).unwrapped.instances[:3])
    rows = compare(stepping | solving, CLIQUES, graphs, options={"max_steps": 12}, out=tmp_path, reports=False)
    assert {row.agent: row.solver for row in rows} == dict.fromkeys(stepping, False) | dict.fromkeys(solving, True)
    assert ("anneal (solver)" in str(rows), "tabu (solver)" in str(rows)) == (True, False)
    assert next(row.proposals for row in rows if row.agent == "anneal") == 3 * 12 * 31
    assert mapgym.verify(tmp_path, instances={"train": graphs, "test": graphs}).verified == len(rows)

    (run,) = rows.tables[0].runs["restarts"]
    assert run.values.steps.tolist() == [3 * steps for steps in (0, 1, 2, 4, 8, 12)]
    assert (np.diff(run.measurements.curve_scores) >= 0).all()
    assert (np.diff(run.curve_seconds) > 0).all()
    assert run.curve_seconds[-1] == pytest.approx(run.test_seconds)


def test_the_ilp_shows_its_own_bound_and_proven_share():
    (row,) = rows = compare("ilp", models=list(zip(MODELS, [80, -10], strict=True)))
    assert (row.proven, row.solver, row.optimum_score, row.objectives_by_seed) == (1, True, None, [[100, -10]])
    assert (row.bound, row.gap) == pytest.approx((0.125, -0.125))
    assert "100%  +12.50%" in str(rows)


def test_seconds_leave_out_compiling_and_preparing(monkeypatch):
    """Time passes only while Numba compiles, while the unit is worked out, and when the agent says so."""
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])

    class Slow(mapgym.FactorGraph):
        @property
        def unit(self):
            now[0] += 1000 * ("_seen" not in vars(self))
            self._seen = True
            return 1.0

    class Compiles(Says):
        def solve(self, env, observation, *, seed=0):
            with global_compiler_lock:
                now[0] += 100
                assert kernel(lambda: 1)() == 1
            now[0] += 2
            return [0]

    assert mapgym.evaluate(Compiles(0), FACTORS, instances=[Slow([2], [([0], [0, 1])])]).seconds == 2
    assert now[0] == 1102


@pytest.fixture(scope="module")
def both_tracks(tmp_path_factory):
    """Two tables of each track."""
    folder = tmp_path_factory.mktemp("tracks")
    agents = ["random", "greedy", "tabu:tenure=2", "samplerank:steps=50"]
    ids = ["ClusterTrap-v0", CLIQUES]
    for split in ("test", "dev"):
        rows = mapgym.compare(agents, ids, seeds=1, split=split, options=SMALL, out=folder, workers=0, reports=False)
    return folder, rows


def test_an_agent_is_skipped_on_a_track_where_it_cannot_run(both_tracks, run):
    _, rows = both_tracks
    assert [skip[:2] for skip in rows.skipped] == [
        ("ClusterTrap-v0", "tabu:tenure=2"),
        (CLIQUES, "samplerank:steps=50"),
    ]
    assert (len(rows), rows.failed) == (6, [])
    assert "samplerank does not run on the search track" in str(rows).split(CLIQUES)[1]
    command = ["leaderboard", "--env", CLIQUES, "--option=size=8", "--seeds=1", "--workers=0", "--agent=samplerank"]
    status, out, error = run(*command, "--agent=greedy", "--json")
    assert (status, len(json.loads(out)), f"Skipped on {CLIQUES}: samplerank does not" in error) == (0, 1, True)
    status, _, error = run(*command)
    assert (status, "nothing to run. samplerank does not run" in error) == (2, True)


def test_a_trained_file_is_skipped_on_the_other_track(tmp_path):
    agent = mapgym.make_agent("q-lambda", steps=50)
    agent.fit(gym.make(CLIQUES, size=8, blind=True))
    agent.save(tmp_path / "q.agent")
    rows = mapgym.compare(tmp_path / "q.agent", ["ClusterTrap-v0", CLIQUES], seeds=1, options=SMALL, workers=0)
    assert [row.env for row in rows] == [CLIQUES]
    assert "was trained on the search track" in rows.skipped[0].reason


def test_the_default_agents_are_those_of_the_track():
    structures = (mapgym.ClusteringInstance, mapgym.SignedGraph)
    learning, search = ({entrant.name for entrant in default_entrants(structure)} for structure in structures)
    assert {"samplerank", "q-reward"} <= learning - search
    assert {"tabu", "anneal", "policy-search", "rule"} <= search - learning
    assert learning | search == registry.AGENTS.keys() - {*registry.BY_REQUEST, "dagger"}
    assert {entrant.name for entrant in default_entrants(AlignmentInstance)} - learning == {
        "rule",
        "dagger",
        "policy-search",
    }


def test_the_tracks_are_never_averaged_together(both_tracks, tmp_path):
    folder = shutil.copytree(both_tracks[0], tmp_path / "copy")
    rows = mapgym.report(folder)
    assert len(rows.overall) == 6
    for overall in rows.overall:
        scores = [row.score for row in rows if (row.agent, row.track) == (overall.agent, overall.track)]
        assert (len(scores), overall.score) == (2, pytest.approx(np.mean(scores)))
    assert all(row.f1 == (row.score if row.track == "learning" else None) for row in rows)
    section = text_formats.to_markdown(rows).split(f"## {CLIQUES}")[1]
    assert ("| gap | 95% interval | vs first | test s |" in section, "Gap by family" in section) == (True, True)
    assert "(solver) |" in section.split("Gap by family")[1]
    assert not any(word in section for word in ("F1", "precision", "recall", "optimum"))
    page = (folder / "leaderboard.html").read_text("utf-8")
    assert (page.count(">steps per instance<"), page.count(">seconds for one answer to each instance<")) == (2, 2)
    assert re.findall("<dt>gap</dt>\\s*<dd>on the (\\w+) track", page) == ["learning", "search"]
    verdict = mapgym.verify(folder)
    assert (verdict.problems, verdict.verified) == ([], 12)


def test_a_narrow_terminal_keeps_the_seconds_and_every_family(both_tracks):
    written = io.StringIO()
    terminal.show(table_panels.panels(both_tracks[1]), Console(file=written, width=50, markup=False))
    table, by_family = written.getvalue().split(CLIQUES)[1].split("Gap by family")
    assert " test" in table.split("seed")[1].split("\u2500")[0]
    assert by_family.count("agent") > 1
    assert by_family.count("%") == 3 * 6


def merge_all(state):
    state["trace"]["answers"][:] = 0


def raise_an_objective(state):
    state["measured"]["values"]["penalised"][-1, 3] += 1e-3


def raise_the_curve(state):
    state["measured"]["values"]["penalised"][1, 3] += 1


def change_the_last_action(state):
    state["trace"]["actions"][-1] = 0 if state["trace"]["actions"][-1] else 2


def claim_a_larger_budget(state):
    state["trace"]["openings"][0][0][EpisodeSetup._fields.index("max_steps")] = 1000


def bring_references(state):
    state["measured"]["values"]["references"] = np.ones(24)


@pytest.mark.parametrize(
    ("tamper", "problem"),
    [
        (merge_all, "it records the objective"),
        (raise_an_objective, "for sparse-signs-2003, but its answer gives"),
        (raise_the_curve, "its record of the objectives"),
        (change_the_last_action, "its actions do not lead to the states"),
        (claim_a_larger_budget, "another start or budget"),
        (bring_references, "does not hold a usable result"),
    ],
)
def test_verify_notices_tampering(both_tracks, tmp_path, tamper, problem):
    store = Store(both_tracks[0])
    run = next(run for run in store.runs() if run.title == f"{CLIQUES} (max_steps=12, size=8): random, seed 0")
    state = storage.load(store.path(run.key), RESULT_KIND, RESULT_VERSION)
    tamper(state)
    storage.save(Store(tmp_path, create=True).path(run.key), RESULT_KIND, RESULT_VERSION, state)
    assert problem in " ".join(mapgym.verify(tmp_path).problems)
