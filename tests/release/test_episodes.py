"""Released ids keep their data, features and dynamics. A failure here is a broken promise, not a stale recording."""

import functools
import math

import gymnasium as gym
import numpy as np
import pytest

from mapgym import registry
from mapgym.envs.spec import spec_of
from mapgym.tasks import public_instances
from tests.conftest import need_data
from tests.release import episodes
from tests.release.recordings import HERE, RELEASES, assert_same, read

RECORDED_IDS = [path for release in RELEASES for path in sorted((release / "ids").glob("*.json"))]
FINGERPRINTS = read(HERE / "fingerprints.json")


def assert_same_parts(recorded, found):
    assert recorded.keys() == found.keys()
    for part in recorded:
        assert_same({part: recorded[part]}, {part: found[part]}, episodes.TOLERANCES[part])


@pytest.fixture
def plain_logarithms(monkeypatch):
    """UAI models as on a processor without AVX-512, with which NumPy's log10 differs in the last bit."""

    def log10(values, out):
        distinct, places = np.unique(values, return_inverse=True)
        out[:] = np.array([math.log10(value) if value else -math.inf for value in distinct.tolist()])[places]

    def parsed_afresh(name, inputs, parse, code):
        with monkeypatch.context() as patch:
            patch.setattr(np, "log10", log10)
            return parse()

    monkeypatch.setattr(public_instances, "cached", parsed_afresh)
    monkeypatch.setattr(public_instances, "_instance", functools.cache(public_instances._instance.__wrapped__))


@pytest.mark.parametrize("path", RECORDED_IDS, ids=lambda path: f"{path.parents[1].name}-{path.stem}")
def test_an_id_has_its_recorded_data_features_and_episodes(path, plain_logarithms):
    need_data(registry.ENVIRONMENTS[path.stem].data)
    assert_same_parts(read(path), episodes.describe(path.stem))


def test_a_slice_of_propbank_has_its_recorded_spans():
    need_data("propbank-ewt")
    assert_same_parts(read(RELEASES[0] / "propbank-slice.json"), episodes.describe_propbank_slice())


def test_every_released_id_keeps_its_fingerprint():
    assert {path.stem for path in RECORDED_IDS} == FINGERPRINTS.keys()
    assert {env_id: spec_of(env_id).fingerprint for env_id in FINGERPRINTS} == FINGERPRINTS


@pytest.mark.parametrize(("env_id", "task"), [("OntologyAlign-v0", "ontology"), ("Coreference-v0", "coreference")])
def test_one_neighbour_fewer_is_noticed(env_id, task, monkeypatch):
    recorded = read(RELEASES[0] / "ids" / f"{env_id}.json")["episodes"]["default"]
    # Given as a problem, the instance is made afresh and never enters the cache.
    options = {"instances": [episodes.example(gym.make(env_id, split="test").unwrapped, 0)]}
    assert_same(recorded, episodes.play(env_id, options), episodes.TOLERANCES["episodes"])
    monkeypatch.setattr(f"mapgym.tasks.{task}.featurizer.NEIGHBOURS", 4)
    with pytest.raises(AssertionError, match="differ from the release's"):
        assert_same(recorded, episodes.play(env_id, options), episodes.TOLERANCES["episodes"])
