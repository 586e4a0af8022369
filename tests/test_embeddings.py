"""These use the default encoder, which they download if they can."""

import importlib.util
import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym.data import cache
from mapgym.envs import supply
from mapgym.errors import DataError, UsageError
from mapgym.leaderboard.store.folder import Store
from mapgym.learning import embeddings
from mapgym.tasks import fitting
from tests.conftest import missing, need_data
from tests.encoders import tiny_encoder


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


def saved_encoder(folder, pooling=None, **changes):
    files = tiny_encoder(**changes) | (
        {} if pooling is None else {"1_Pooling/config.json": json.dumps(pooling).encode()}
    )
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return str(folder)


@pytest.mark.parametrize(
    ("pooling", "expected"),
    [
        (None, [2, 0, 1]),
        ({"pooling_mode": "cls"}, [1, 0, 0]),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, [1, 0, 0]),
        ({"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}, [2, 0, 1]),
        ({"pooling_mode": ["max"]}, [1, 0, 1]),
        ({"pooling_mode_lasttoken": True}, [0, 0, 1]),
    ],
)
def test_both_forms_of_the_pooling_setting_count(tmp_path, pooling, expected):
    vector = embeddings._encode(saved_encoder(tmp_path, pooling), ["a a c", "b b b b b"])[0]
    assert vector == pytest.approx(expected / np.linalg.norm(expected), abs=1e-3)


def test_the_caches_key_covers_the_pooling_and_the_weights(tmp_path):
    folders = [
        saved_encoder(tmp_path / "plain"),
        saved_encoder(tmp_path / "pooled", {"pooling_mode": "cls"}),
        saved_encoder(tmp_path / "weighted", scale=2),
    ]
    assert len({embeddings._files(folder)[2] for folder in folders}) == 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pooling": {"pooling_mode": "weightedmean"}}, "asks for the pooling weightedmean"),
        ({"pooling": []}, "not a pooling setting"),
        ({"location": "other"}, "other, which is not there"),
        ({"location": "../weights"}, "outside its folder"),
    ],
)
def test_an_encoder_that_cannot_be_honoured_is_refused(tmp_path, options, cause):
    with pytest.raises(UsageError, match=cause):
        embeddings.embed(saved_encoder(tmp_path, **options), ["a"])


@pytest.mark.parametrize(
    ("folder", "origin", "prefix"),
    [("e5-small-v2", "", "query: "), ("mine", "intfloat/multilingual-e5-base", "query: "), ("base5", "", "")],
)
def test_an_e5_encoder_gets_its_prefix(tmp_path, monkeypatch, folder, origin, prefix):
    (tmp_path / folder).mkdir()
    name, encoded = saved_encoder(tmp_path / folder), []
    Path(name, "config.json").write_text(json.dumps({"_name_or_path": origin}))
    monkeypatch.setattr(embeddings, "cached", lambda kind, inputs, make, code: make())
    monkeypatch.setattr(embeddings, "_encode", lambda name, texts: encoded.extend(texts) or np.eye(len(texts)))
    embeddings.embed(name, ["a", ""])
    assert encoded == [f"{prefix}a"]


@pytest.mark.slow
def test_an_encoder_costs_anatomy_nothing(encoder):
    folder = need_data("oaei-anatomy")
    result = mapgym.align(
        folder / "mouse.owl", folder / "human.owl", reference=folder / "reference.rdf", embeddings=True
    )
    assert result.scores["f1"] >= 0.9


def test_the_default_encoder_is_pinned(monkeypatch):
    asked = []
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, revision, **__: asked.append(revision) or "file")
    for fetch in (embeddings._from_hub, embeddings._from_hub_cache):
        fetch(embeddings.DEFAULT, embeddings.TOKENIZER)
    assert asked == ["751bff37182d3f1213fa05d7196b954e230abad9"] * 2


def test_a_leaderboard_never_answers_for_an_encoder_whose_files_were_replaced(tmp_path, monkeypatch):
    plain = gym.make("OntologyAlign-v0").featurizer
    monkeypatch.setattr(
        fitting, "_fitted", lambda *arguments, **keywords: plain
    )  # a fit takes long, and is not the point
    folder = saved_encoder(tmp_path / "encoder")

    def compare(**keywords):
        mapgym.compare("climb", "OntologyAlign-v0", seeds=1, workers=0, reports=False, **keywords)
        return {run.setting.key for run in Store(keywords["out"]).runs()}

    keywords = {"options": {"embeddings": folder, "max_steps": 3}, "out": tmp_path / "out"}
    (table,) = compare(**keywords)
    assert compare(**keywords) == {table}
    assert compare(against=tmp_path / "out", out=tmp_path / "other") == {table}
    assert mapgym.verify(tmp_path / "out").verified == 1

    saved_encoder(tmp_path / "encoder", scale=2)
    with pytest.raises(UsageError, match="has changed since it was loaded"):
        compare(**keywords)
    embeddings._files.cache_clear()  # as a new process would
    assert len(compare(**keywords)) == 2
