"""`rgb_array` rendering, and `mapgym watch`."""

import gymnasium as gym
import numpy as np
import pytest
from moviepy import VideoFileClip
from PIL import Image, ImageColor

import mapgym
from mapgym.envs.pictures import Scene, draw
from mapgym.graphs.canvas import RIGHT, WRONG
from mapgym.tasks import ontology

ANSWER, SCORE = np.s_[50:590], np.s_[606:, 310:]


def has(picture, colour):
    return (picture == ImageColor.getrgb(colour)).all(axis=2).any()


@pytest.mark.parametrize("blind", [False, True])
def test_the_picture_follows_the_state(env_id, blind):
    env, pictures = gym.make(env_id, render_mode="rgb_array", blind=blind, start="random"), []
    index = next(k for k, instance in enumerate(env.instances) if instance.size > 2)
    for start in ("random", "greedy", "greedy"):
        env.reset(seed=len(pictures), options={"instance": index, "start": start})
        pictures.append(env.render())
    assert (pictures[0].shape, pictures[0].dtype) == ((720, 1280, 3), np.uint8)
    assert not np.array_equal(pictures[0][ANSWER], pictures[1][ANSWER])
    assert np.array_equal(pictures[1], pictures[2])


def test_wrong_links_and_downhill_moves_are_marked():
    problem, gold = ontology.generate(0, size=30)
    instance = gym.make("OntologyAlign-v0", instances=[problem]).instances[0]
    perfect = draw(Scene(instance, gold.labels, gold, [0.1, 0.5, 1.0], "matching"))
    assert has(perfect[ANSWER], RIGHT)
    assert not has(perfect[ANSWER], WRONG)
    assert not has(perfect[SCORE], WRONG)
    spoiled = draw(Scene(instance, instance.start("random", np.random.default_rng(0)), gold, [0.5, 0.1], "matching"))
    assert has(spoiled[ANSWER], WRONG)
    assert has(spoiled[SCORE], WRONG)


@pytest.mark.parametrize("size", [1, 3000])
def test_a_users_instances_of_any_size_and_text_are_drawn(size):
    names = [f"日本\n{'x' * 500 * (k == 0)}{k}" for k in range(size)]
    instances = [
        mapgym.ClusteringInstance(names, [], []),
        mapgym.ClusteringInstance(names, [], [], sides=np.arange(size) % 2),
        mapgym.LabelingInstance(["a", "b"], np.zeros((size, 2)), items=names),
    ]
    for instance in instances:
        env = gym.make("Coreference-v0", instances=[instance], render_mode="rgb_array")
        env.reset(seed=0)
        assert (env.render()[ANSWER] < 200).any()


@pytest.mark.parametrize("env_id", ["SRL-v0", "SRLSpan-v0", "EntityRelation-v0"])
@pytest.mark.parametrize("pick", [min, max])
def test_a_short_sentence_and_a_long_one_both_fill_the_frame(env_id, pick):
    env = gym.make(env_id, split="dev", render_mode="rgb_array", start="greedy")
    problems = [env.instances[index].problem for index in range(30)]
    lengths = [len(getattr(problem, "sentence", problem).words) for problem in problems]
    env.reset(seed=0, options={"instance": lengths.index(pick(lengths))})
    inked = (env.render()[ANSWER] < 250).any(axis=2)
    cells = inked.reshape(6, 90, 4, 320).any(axis=(1, 3))
    assert cells.mean() > 0.7


def test_gymnasium_records_a_video(tmp_path):
    env = gym.wrappers.RecordVideo(gym.make("OntologyAlign-v0", render_mode="rgb_array"), str(tmp_path / "videos"))
    env.reset(seed=0)
    for _ in range(7):
        env.step(2)
    env.close()
    with VideoFileClip(next((tmp_path / "videos").glob("*.mp4"))) as clip:
        assert (list(clip.size), clip.n_frames) == ([1280, 720], 8)


@pytest.mark.parametrize("agent", ["ilp", "samplerank:steps=500", "greedy+q-lambda:steps=500"])
def test_watch_ends_at_the_agents_answer(run, tmp_path, agent):
    command = ["watch", "Coreference-v0", "--agent", agent, "--option", "size=30", "--instance", "2"]
    status, out, _ = run(*command)
    assert status == 0
    assert out.splitlines()[1].startswith("Step 0:")
    assert sum(line.startswith("  ") for line in out.splitlines()) == 30
    assert float(out.split("F1 ")[-1].split(",")[0]) > 0.8
    saved = run(*command, "-o", "a.gif")[1]
    assert saved.endswith(out.splitlines()[-1] + "\n")
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == out.count("Step ") > 1
