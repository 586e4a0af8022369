"""The leaderboard under an objective that is not F1: it has no bounds, other tallies, and other figures."""

import csv
import dataclasses
import json
import math
import shutil

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym import registry, storage
from mapgym.envs.objectives import OBJECTIVES, Objective
from mapgym.envs.spec import spec_of
from mapgym.leaderboard.store.folder import RESULT_KIND, RESULT_VERSION, Store
from mapgym.tasks.trap import TRAP

ID = "Surplus-v0"
SMALL = {"size": 8, "max_steps": 12}


class Surplus(Objective):
    """The mean over instances of how many more clusters than three the answer has."""

    NAME = "surplus"
    LABEL = "surplus"
    INFO_KEY = "score"
    PERFECT = math.inf

    def tally(self, instance, gold, answer):
        return len(np.unique(answer)), 1

    def pool(self, totals):
        clusters, instances = np.moveaxis(np.asarray(totals, float), -1, 0)
        return clusters / instances - 3

    def figures(self, total):
        return {"clusters": float(total[0])}


class Splits(mapgym.Agent):
    """Seed 0 makes a cluster of each of the eight items, and later seeds make fewer."""

    def fit(self, env, *, seed=0):
        self.clusters = 8 - seed

    def solve(self, env, observation, *, seed=0):
        return np.arange(8) % self.clusters


TASK = dataclasses.replace(TRAP, objective=Surplus.NAME)


@pytest.fixture(scope="module", autouse=True)
def registered():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(OBJECTIVES, Surplus.NAME, Surplus)
        patch.setitem(registry.ENVIRONMENTS, ID, registry.Entry(f"{__name__}:TASK", ""))
        registry.register_environments()
        yield
    del gym.registry[ID]
    spec_of.cache_clear()


@pytest.fixture(scope="module")
def folder(registered, tmp_path_factory):
    """Two tables of each objective."""
    folder = tmp_path_factory.mktemp("objectives")
    agents = {"splits": Splits(), "greedy": "greedy", "random": "random"}
    for split in ("test", "dev"):
        mapgym.compare(
            agents, [ID, "ClusterTrap-v0"], seeds=2, split=split, options=SMALL, out=folder, workers=0, reports=False
        )
    return folder


@pytest.fixture(scope="module")
def leaderboard(folder):
    return mapgym.report(folder)


def test_evaluate_gives_the_objectives_score(run):
    result = mapgym.evaluate(mapgym.make_agent("greedy"), ID, **SMALL)
    assert (result.score, result.objective, result.f1, result.precision) == (-1, "surplus", None, None)
    assert (result.counts, result.figures) == (((2, 1),) * 20, {"clusters": 40})
    assert run("train", ID, "--agent=greedy", "-o", "greedy.agent", "--option=size=8")[0] == 0
    out = run("evaluate", ID, "greedy.agent", "--option=size=8")[1]
    assert ("surplus -1.0000" in out, "clusters 40" in out, "F1" in out) == (True, True, False)


def test_rows_hold_scores_beyond_0_and_1(leaderboard):
    rows = {row.agent: row for row in leaderboard if row.env == ID and row.split == "test"}
    splits, greedy = rows["splits"], rows["greedy"]
    assert (splits.rank, splits.score, splits.score_by_seed, splits.f1, splits.f1_by_seed) == (1, 4.5, [5, 4], None, [])
    assert splits.ci_low < 4 < 5 < splits.ci_high
    assert (greedy.score, greedy.optimum_score, greedy.optimum_f1, greedy.behind) == (-1, -1, None, -5.5)
    assert greedy.behind_low < -6


def test_objectives_are_never_averaged_together(leaderboard):
    overall = {(row.objective, row.agent): row for row in leaderboard.overall}
    assert len(overall) == 6
    assert (overall["surplus", "greedy"].score, overall["surplus", "greedy"].f1) == (-1, None)
    assert overall["gold-f1", "greedy"].score == overall["gold-f1", "greedy"].f1 == 1
    assert "mean surplus of the 2 tables" in str(leaderboard)
    assert "mean F1 of the 2 tables" in str(leaderboard)


def test_reports_speak_of_the_objective(folder, leaderboard):
    scores = [row.score for row in leaderboard]
    assert [row["score"] for row in json.loads((folder / "leaderboard.json").read_text())] == scores
    read = csv.DictReader((folder / "leaderboard.csv").read_text().splitlines())
    assert [float(row["score"]) for row in read] == pytest.approx(scores, abs=1e-6)
    markdown = (folder / "leaderboard.md").read_text().split(f"## {ID}")[1]
    page = (folder / "leaderboard.html").read_text("utf-8").split("<h2")[-2]
    for section in (markdown, page):
        assert ("surplus at optimum" in section, "clusters" in section, "F1" in section) == (True, True, False)
    assert ">surplus</text>" in page


def test_verify_recomputes_the_objective(folder, leaderboard, tmp_path):
    verdict = mapgym.verify(folder)
    assert (verdict.problems, verdict.verified) == ([], 24)
    forged = Store(tmp_path, create=True)
    shutil.copytree(folder / "featurizers", tmp_path / "featurizers", dirs_exist_ok=True)
    run = next(run for run in Store(folder).runs() if run.setting.env == ID and run.agent == "greedy")
    state = run.to_state()
    state["measured"]["score"] = 2.0
    storage.save(forged.path(run.key), RESULT_KIND, RESULT_VERSION, state)
    assert "records score 2, but its answers give -1" in mapgym.verify(tmp_path).problems[0]
