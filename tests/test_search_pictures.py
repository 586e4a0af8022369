"""Text, pictures and `mapgym watch` on the search track."""

import math

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

import mapgym
from mapgym.envs import rollout
from mapgym.envs.pictures.trajectories import BEST
from mapgym.graphs.canvas import RIGHT, WRONG
from mapgym.graphs.factored.picture import FORBIDDEN, grid_width
from mapgym.tasks.factors import factor_graph, spin_grid
from tests.test_pictures import has

CURRENT, ANSWER, CURVES = np.s_[76:520, :640], np.s_[76:520, 640:], np.s_[570:700]


def walk(env, steps):
    """The objective at the start and after each step."""
    _, info = env.reset(seed=0, options={"instance": 0})
    return [info["objective"], *(env.step(1)[-1]["objective"] for _ in range(steps))]


@pytest.mark.parametrize("env_id", ["CliquePartition-v0", "FactorGraph-v0"])
@pytest.mark.parametrize("blind", [False, True])
def test_text_shows_the_climb_the_best_and_the_downhill_moves(env_id, blind):
    env = gym.make(env_id, render_mode="ansi", blind=blind)
    values = walk(env, 40)
    heading, objective, best, _, marks = env.render().splitlines()[:5]
    downhill = np.flatnonzero(np.diff(values) < -1e-9)
    assert len(downhill) > 1
    assert f"objective {values[-1]:.7g}, best {max(values):.7g}" in heading
    assert heading.endswith(f", {len(downhill)} downhill moves")
    assert ("gap" in heading) is not blind
    objective, best, marks = (line[len("last steps ") :] for line in (objective, best, marks))
    assert [place - 1 for place, mark in enumerate(marks) if mark == "v"] == downhill.tolist()
    assert (objective[np.argmin(values)], objective[np.argmax(values)]) == ("\u2581", "\u2588")
    assert list(best) == sorted(best)


def test_text_rendering_leaves_training_compiled_and_unchanged():
    weights = []
    for mode in (None, "ansi"):
        env = gym.make("CliquePartition-v0", size=12, render_mode=mode).unwrapped
        agent = mapgym.make_agent("q-lambda", steps=300)
        agent.fit(env)
        weights.append(agent.learned["weights"])
    assert rollout.can_compile(env)
    assert np.array_equal(*weights)
    assert "outside compiled loops" in env.render()
    walk(env, 3)
    assert "outside compiled loops" not in env.render()


def test_a_vector_environment_keeps_each_members_history():
    envs = gym.make_vec("CliquePartition-v0", 2, size=12, render_mode="ansi")
    values = [envs.reset(seed=0)[1]["objective"], *(envs.step([1, 1])[-1]["objective"] for _ in range(20))]
    for text, downhill in zip(envs.render(), (np.diff(values, axis=0) < 0).sum(axis=0), strict=True):
        assert f", {downhill} downhill moves\n" in text


def test_the_picture_orders_the_weights_by_cluster_and_marks_downhill_moves():
    pairs = np.column_stack(np.triu_indices(6, 1))
    graph = mapgym.SignedGraph(6, pairs, np.where(pairs.sum(axis=1) % 2 == 0, 1, -1))
    env = gym.make("CliquePartition-v0", instances=[graph], render_mode="rgb_array", start=np.arange(6) % 2)
    env.reset(seed=0)
    before = env.render()
    matrix = before[76:520, 98:542]
    assert (has(matrix[:220, :220], RIGHT), has(matrix[224:, :220], RIGHT), has(matrix, WRONG)) == (True, False, False)
    assert not has(before[CURVES], WRONG)
    env.step(2)
    after = env.render()
    assert (has(after[CURVES], WRONG), has(after[CURVES], BEST)) == (True, True)
    assert np.array_equal(before[ANSWER], after[ANSWER])
    assert not np.array_equal(before[CURRENT], after[CURRENT])


def test_forbidden_combinations_are_crossed_out():
    model = mapgym.FactorGraph([2, 2], [([0, 1], [[0, -math.inf], [1, 2]])], names=["日本\n", "x" * 500])
    for start, is_invalid in (([0, 1], True), ([0, 0], False)):
        env = gym.make("FactorGraph-v0", instances=[model], render_mode="rgb_array", start=start)
        env.reset(seed=0)
        assert has(env.render()[ANSWER], FORBIDDEN) == is_invalid


def test_a_grid_is_drawn_as_one():
    assert [grid_width(model) for model in (spin_grid(0, 400), spin_grid(1, 900), factor_graph(1))] == [20, 30, None]


@pytest.mark.parametrize("size", [1, 2, 6400])
def test_models_of_any_size_are_drawn(size):
    chain = np.column_stack([np.arange(size - 1), np.arange(1, size)])
    models = [mapgym.SignedGraph(size, chain, np.ones(size - 1)), mapgym.FactorGraph([90] * size, [])]
    for model in models:
        env = gym.make("FactorGraph-v0", instances=[model], render_mode="rgb_array")
        walk(env, 2)
        picture = env.render()
        assert picture.shape == (720, 1280, 3)
        assert (picture[CURRENT] < 200).any()


@pytest.mark.parametrize("agent", ["tabu:tenure=2", "anneal:hot=1,cold=0.1", "greedy+random"])
def test_watch_ends_at_the_agents_answer(run, tmp_path, agent):
    command = ["watch", "CliquePartition-v0", "--agent", agent, "--option=size=8", "--option=max_steps=6"]
    status, out, _ = run(*command)
    assert (status, out.splitlines()[1].startswith("Step 0: objective")) == (0, True)
    graph = gym.make("CliquePartition-v0", split="test", size=8).unwrapped.instances[0]
    answer = np.zeros(8, int)
    for number, line in enumerate(out.split("clusters, by size:\n")[1].splitlines()[:-1]):
        answer[list(map(int, line.split(":")[1].split(",")))] = number
    assert f"best {graph.objective(answer):g}," in out.splitlines()[-1]
    assert run(*command, "-o", "a.gif")[1].endswith(out.splitlines()[-1] + "\n")
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == out.count("Step ") > 1


def test_a_long_episode_is_thinned(run):
    out = run("watch", "CliquePartition-v0", "--agent=climb")[1]
    assert 50 < out.count("Step ") <= 80
    assert out.splitlines()[-1].startswith("Step 1000: ")
    assert "(gap " in out.splitlines()[-1]
