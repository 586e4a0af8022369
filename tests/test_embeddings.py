"""These use the default encoder, which they download if they can."""

import importlib.util
import shutil

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym.data import cache
from mapgym.envs import supply
from mapgym.errors import DataError, UsageError
from mapgym.learning import embeddings
from mapgym.tasks import fitting
from tests.conftest import missing


@pytest.fixture
def encoder():
    try:
        return embeddings._files(embeddings.DEFAULT)
    except DataError as error:
        return missing(f"needs the default encoder: {error}")


def test_meanings_are_found_by_name_or_folder_and_cached(encoder, tmp_path, monkeypatch):
    texts = ["physician", "doctor", "tractor", "", "a rather longer sentence about the weather"]
    vectors = embeddings.embed(embeddings.DEFAULT, texts)
    assert vectors[0] @ vectors[1] > vectors[2] @ vectors[1] + 0.3
    assert not vectors[3].any()
    for path in encoder[:2]:
        shutil.copy(path, tmp_path)
    monkeypatch.setattr(embeddings, "_encode", None)
    assert np.array_equal(embeddings.embed(embeddings.encoder_name(tmp_path), texts), vectors)


def test_the_option_fills_a_column_and_goes_with_the_agent(encoder, tmp_path):
    def column(env):
        return env.reset(seed=0)[0]["moves"][:, env.move_feature_names.index("embedding.sum")]

    agent, env = mapgym.make_agent("greedy"), gym.make("Coreference-v0", size=150, noise=0.1)
    train = [(each.problem, gold) for each, gold in zip(env.instances[:2], env.golds, strict=False)]
    agent.fit(gym.make("Coreference-v0", instances=train, featurizer=type(env.featurizer).fit(train, embeddings=True)))
    agent.save(tmp_path / "a")
    again = gym.make("Coreference-v0", instances=train, featurizer=mapgym.load_agent(tmp_path / "a").featurizer)
    assert again.move_feature_names == env.move_feature_names
    assert column(again).any()
    assert not column(env).any()


def test_the_commands_take_them(encoder, run, tmp_path):
    (tmp_path / "a").write_text("Services\n  Physicians\n  Lawyers\n  Automobile mechanics\n")
    (tmp_path / "b").write_text("Services\n  Car repair\n  Doctors\n  Attorneys\n")
    links = {link[3:] for link in mapgym.align("a", "b", many_to_one=True, embeddings=True).links}
    assert {("Physicians", "Doctors"), ("Lawyers", "Attorneys")} <= links
    assert run("align", "a", "b", "-o", "out.csv", "--embeddings")[0] == 0
    (tmp_path / "t.csv").write_text(
        "name\nAcme Rocket Works Ltd\nAcme Rocket Works Limited\nBlue Bakery\nCity Library\n"
    )
    assert mapgym.dedupe("t.csv", embeddings=True).cluster_ids == [1, 1, 2, 3]


@pytest.fixture
def fits(monkeypatch, tmp_path):
    """The encoders that the taxonomies' featurizer is fitted with, given empty caches and a fit that costs nothing."""
    plain, found = gym.make("OntologyAlign-v0").featurizer, []
    monkeypatch.setattr(cache, "cache_folder", lambda *parts: tmp_path)
    monkeypatch.setattr(fitting, "_fitted", fitting._fitted.__wrapped__)
    monkeypatch.setattr(supply, "_transformed", lambda featurizer, data: featurizer.transform_all(data.problems[:1]))
    monkeypatch.setattr(type(plain), "fit", lambda examples, embeddings, **_: found.append(embeddings) or plain)
    return found


def test_two_folders_of_one_name_do_not_share_a_featurizer(fits, tmp_path, monkeypatch):
    for place in ("a", "b", "a"):
        (folder := tmp_path / place / "encoder").mkdir(parents=True, exist_ok=True)
        for file in ("model.onnx", "tokenizer.json"):
            (folder / file).write_text(place)
        monkeypatch.chdir(folder.parent)
        gym.make("OntologyAlign-v0", embeddings="encoder")
    assert len(fits) == 2


def test_without_the_extra_it_says_how_to_install_it_even_with_a_warm_cache(fits, monkeypatch):
    gym.make("OntologyAlign-v0", embeddings=True)
    assert fits == [True]
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == "onnxruntime" else find(name))
    with pytest.raises(UsageError, match=r"\.\[embeddings\]"):
        gym.make("OntologyAlign-v0", embeddings=True)
