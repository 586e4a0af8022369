"""Agent files, and the caches."""

import io
import json
import os
import pickle
import tempfile
import zipfile

import gymnasium as gym
import numpy as np
import pytest

from mapgym import Agent, ClusteringInstance, evaluate, load_agent, make_agent, paths, storage
from mapgym.agent import FILE_VERSION
from mapgym.data.cache import cached
from mapgym.errors import FileFormatError, UsageError
from tests.test_agents import LEARNING_AGENTS, SMALL, fitted


@pytest.fixture(scope="module")
def content(tmp_path_factory):
    path = tmp_path_factory.mktemp("agent") / "q.agent"
    fitted("q-lambda").save(path)
    return path.read_bytes()


def written(tmp_path, data):
    path = tmp_path / "agent"
    path.write_bytes(data)
    return path


def edited(content, change, **members):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | members
    manifest = json.loads(members["manifest.json"])
    change(manifest)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, data)
    return buffer.getvalue()


@pytest.mark.parametrize("name", [*LEARNING_AGENTS, "greedy+samplerank+q-lambda"])
def test_a_loaded_agent_gives_the_same_answers(name, tmp_path):
    env_id, options = ("OntologyAlign-v0", {}) if name == "glue" else ("Coreference-v0", SMALL)
    agent = fitted(name, env_id, options=options)
    agent.save(tmp_path / "first")
    loaded = load_agent(tmp_path / "first")
    assert evaluate(loaded, env_id, **options).counts == evaluate(agent, env_id, **options).counts
    assert loaded.featurizer.digest == agent.featurizer.digest
    loaded.save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_a_truncated_file_is_named(content, tmp_path):
    for length in [*range(2, len(content), 97), len(content) - 1]:
        with pytest.raises(FileFormatError, match="truncated or damaged"):
            load_agent(written(tmp_path, content[:length]))


def test_a_flipped_byte_is_caught_or_harmless(content, tmp_path):
    for position in range(0, len(content), 7):
        damaged = bytearray(content)
        damaged[position] ^= 0x55
        try:
            agent = load_agent(written(tmp_path, damaged))
        except FileFormatError:
            continue
        agent.save(tmp_path / "again")
        assert (tmp_path / "again").read_bytes() == content


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest: manifest.update(version=FILE_VERSION + 1), f"version {FILE_VERSION + 1}.*Upgrade"),
        (lambda manifest: manifest.update(format="other"), "not a mapgym agent file"),
        (lambda manifest: manifest.update(content=3), "usable agent"),
        (lambda manifest: manifest["content"].update(agent="os:system"), "Unknown agent"),
        (lambda manifest: manifest["content"].pop("learned"), "'learned' is missing"),
        (lambda manifest: manifest["content"].update(move_feature_names=None), "weights"),
        (lambda manifest: manifest["content"]["move_feature_names"].pop(), "do not fit"),
        (lambda manifest: manifest["content"]["hyperparameters"].update(gamma=7), "gamma"),
        (lambda manifest: manifest["content"]["featurizer"].update(name="new"), "Unknown featurizer"),
        (lambda manifest: manifest["content"]["featurizer"]["state"].update(model=[]), "featurizer"),
        (lambda manifest: manifest["content"]["featurizer"]["state"].update(folds=[]), "featurizer"),
    ],
)
def test_an_edited_file_is_named(content, tmp_path, change, cause):
    with pytest.raises(FileFormatError, match=cause):
        load_agent(written(tmp_path, edited(content, change)))


def test_other_files_are_named(tmp_path):
    for data, cause in [(b"", "is empty"), (b"<html>", "not a mapgym agent file"), (pickle.dumps(1), "not a mapgym")]:
        with pytest.raises(FileFormatError, match=cause):
            load_agent(written(tmp_path, data))
    np.savez(tmp_path / "arrays.npz", a=[1])
    for name, cause in [("arrays.npz", "no manifest"), ("missing", "No such file"), (".", "directory")]:
        with pytest.raises(FileFormatError, match=cause):
            load_agent(tmp_path / name)


def test_nothing_in_a_file_is_unpickled(content, tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "unpickled"),)

    buffer = io.BytesIO()
    np.save(buffer, np.array([Marker()], object))
    with pytest.raises(FileFormatError, match="damaged"):
        load_agent(written(tmp_path, edited(content, lambda _: None, **{"0.npy": buffer.getvalue()})))
    assert not (tmp_path / "unpickled").exists()


def test_an_agent_refuses_other_features(content, tmp_path):
    agent = load_agent(written(tmp_path, content))
    with pytest.raises(UsageError, match="'ontology' featurizer, not from 'citations'"):
        evaluate(agent, "OntologyAlign-v0")
    env = gym.make("Coreference-v0", instances=[ClusteringInstance(2, [], [])])
    observation, _ = env.reset()
    with pytest.raises(UsageError, match=r"names differ \(such as 'title_tfidf\.sum'"):
        agent.solve(env, observation)
    with pytest.raises(UsageError, match="move features"):
        agent.act(observation)


def test_only_trained_built_in_agents_save(tmp_path):
    class Mine(type(make_agent("greedy"))):
        pass

    for agent, cause in [(Agent(), "built-in"), (Mine(), "built-in"), (make_agent("q-lambda"), "not trained")]:
        with pytest.raises(UsageError, match=cause):
            agent.save(tmp_path / "agent")
    assert not list(tmp_path.iterdir())


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = written(tmp_path, b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FileFormatError, match="No space left"):
        storage.write_atomically(path, b"new")
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [("agent", b"old")]


def test_the_cache_builds_once_and_again_after_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("MAPGYM_CACHE", str(tmp_path))
    builds = []

    def fetch(inputs):
        return cached("thing", inputs, lambda: builds.append(inputs) or {"a": np.arange(3)})["a"].tolist()

    assert fetch(1) == fetch(1) == [0, 1, 2]
    next(tmp_path.rglob("*.zip")).write_bytes(b"PK")
    assert fetch(1) == fetch(1) == fetch(2) == [0, 1, 2]
    assert builds == [1, 1, 2]


def test_without_a_cache_it_warns_and_goes_on(tmp_path, monkeypatch):
    monkeypatch.setenv("MAPGYM_CACHE", str(written(tmp_path, b"a file")))
    with pytest.warns(UserWarning, match="MAPGYM_CACHE"):
        assert cached("thing", 1, lambda: 5) == 5


def test_a_folder_is_probed_once_and_left_as_it_was(tmp_path, monkeypatch):
    """On Windows, `tempfile` takes a refusal for a clash of names, and tries billions of others."""
    assert paths.why_unwritable(tmp_path / "new") is None
    assert not list((tmp_path / "new").iterdir())
    attempts = []

    def refuse(path, *arguments, **keywords):
        attempts.append(path)
        raise PermissionError(13, "Permission denied")

    monkeypatch.setenv("MAPGYM_CACHE", str(tmp_path))
    monkeypatch.setattr(os, "open", refuse)
    monkeypatch.setattr(tempfile, "_get_candidate_names", lambda: pytest.fail("tempfile was used"))
    with pytest.warns(UserWarning, match="Permission denied"):
        assert paths.cache_folder("new") is None
    assert len(attempts) == 1
