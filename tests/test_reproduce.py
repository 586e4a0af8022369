"""The experiments run, and the shipped agents are those that today's code trains."""

import csv
import math

import pytest
from PIL import Image

import mapgym
from mapgym import pretrained, registry
from mapgym.leaderboard.protocols import FIRST_STANDARD
from tests.conftest import need_data


@pytest.mark.parametrize("name", registry.EXPERIMENTS)
def test_an_experiment_writes_its_tables_and_plots(run, tmp_path, name):
    need_data("oaei-conference" if name == "conference" else None)
    status, out, _ = run("reproduce", name, "--quick", "--seeds=1", "--workers=0", "--out=found")
    assert (status, "quick run" in out) == (0, True)
    tables = sorted((tmp_path / "found").glob(f"{name}*.csv"))
    assert tables
    for table in tables:
        head, *rows = csv.reader(table.read_text().splitlines())
        assert (head[-2:], {tuple(row[-2:]) for row in rows}) == (["seeds", "quick run"], {("1", "yes")})
        assert all(math.isfinite(float(cell)) for row in rows for cell in row[2:-1] if cell)
        assert f"{float(rows[0][2]):.3f}" in table.with_suffix(".md").read_text()
        with Image.open(table.with_suffix(".png")) as plot:
            assert plot.width > 500
    if name == "downhill":
        path = [round(float(row[2]), 3) for row in list(csv.reader(tables[0].read_text().splitlines()))[1:]]
        assert (path[0], path[6], min(path), path[-1]) == (0.655, 0.619, 0.619, 1)


@pytest.mark.parametrize("env_id", [name for name in FIRST_STANDARD.ids if registry.track_of(name) == "learning"])
def test_the_shipped_agents_are_no_worse_than_greedy(run, env_id):
    greedy = mapgym.evaluate(mapgym.make_agent("greedy"), env_id, "dev").f1
    for name in ("q-lambda",) if env_id == "ClusterTrap-v0" else pretrained.NAMES:
        assert mapgym.evaluate(mapgym.load_pretrained(env_id, name), env_id, "dev").f1 >= greedy, name


def test_evaluate_and_watch_need_no_training(run, monkeypatch):
    monkeypatch.setattr(type(mapgym.make_agent("q-lambda")), "_fit", None)
    assert "pairwise F1 1.0000" in run("evaluate", "ClusterTrap-v0")[1]
    assert run("watch", "ClusterTrap-v0")[1].endswith("F1 1.0000, downhill moves: 6\n")


def test_an_agent_that_is_not_shipped_says_how_to_get_one(run):
    assert "samplerank on ClusterTrap-v0" in run("evaluate", "ClusterTrap-v0", "--agent=samplerank")[1]
    status, _, error = run("evaluate", "SRL-v0", "q-neural")
    assert (status, "mapgym train SRL-v0 --agent q-neural" in error) == (2, True)
    with pytest.raises(mapgym.MapgymError, match="load_pretrained"):
        mapgym.load_agent("q-margin")
