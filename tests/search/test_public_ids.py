"""The ids whose instances are downloaded."""

import csv
import pickle

import gymnasium as gym
import pytest

from mapgym import read_model
from mapgym.errors import UsageError
from mapgym.formats.models import uai
from mapgym.tasks import cliques, factors, public_instances

from ..conftest import need_data

IDS = {
    "cp-lib": "CliquePartition-CPLib-v0",
    "uai-grids": "FactorGraph-Grids-v0",
    "uai-protein": "FactorGraph-Protein-v0",
}


def listed(data_set, split):
    rows = csv.DictReader(public_instances.REFERENCE_VALUES.read_text(encoding="utf-8").splitlines())
    return [row for row in rows if (row["data"], row["split"]) == (data_set, split)]


@pytest.mark.parametrize(
    ("data_set", "split", "count"),
    [
        ("cp-lib", "dev", 33),
        ("uai-protein", "dev", 10),
        pytest.param("cp-lib", "test", 63, marks=pytest.mark.slow),
        pytest.param("uai-grids", "dev", 7, marks=pytest.mark.slow),
        pytest.param("uai-grids", "test", 14, marks=pytest.mark.slow),
        pytest.param("uai-protein", "train", 20, marks=pytest.mark.slow),
        pytest.param("uai-protein", "test", 10, marks=pytest.mark.slow),
    ],
)
def test_each_instance_is_the_listed_one_and_in_its_references_scale(data_set, split, count):
    need_data(data_set)
    env = gym.make(IDS[data_set], split=split)
    assert len(env.instances) == count
    scores = []
    for instance, reference, row in zip(env.instances, env.golds, listed(data_set, split), strict=True):
        assert (instance.name, instance.family, instance.size) == (row["instance"], row["family"], int(row["items"]))
        assert reference.value == float(row["value"])
        scores.append(instance.score(instance.local_optimum(instance.best_match()), reference.value))
    assert 0.7 < max(scores) <= 1 + 1e-4


def test_a_family_selects_dev_and_test_alone():
    need_data("cp-lib")

    def names(split, family):
        return [instance.name for instance in gym.make(IDS["cp-lib"], split=split, family=family).instances[:6]]

    assert names("dev", "ABR") == ["hayes-roth", "soup"]
    assert (
        names("dev", "artificial") == names("test", "artificial") == [r["instance"] for r in listed("cp-lib", "trap")]
    )
    assert names("train", "artificial") == names("train", None)
    assert gym.make(IDS["cp-lib"]).instances[0].size == cliques.CP_LIB_TRAINING_SIZE
    for family in ("traps", 3):
        with pytest.raises(UsageError, match=r"Unknown family .* abr, artificial"):
            gym.make(IDS["cp-lib"], family=family)


def test_the_size_is_that_of_the_training_grids():
    need_data("uai-grids")
    sizes = [gym.make(IDS["uai-grids"], split=split, size=25).instances[0].size for split in ("train", "dev")]
    assert sizes == [25, 400]
    with pytest.raises(UsageError, match="size must be"):
        gym.make(IDS["uai-grids"], split="dev", size=0)


def test_an_instance_is_parsed_once_and_hashing_parses_none(monkeypatch):
    folder = need_data("uai-protein")
    parsed = read_model(folder / "pdb1noa.uai")
    assert factors.PROTEINS.dataset("dev", {}).problems[0].digest == parsed.digest
    public_instances._instance.cache_clear()
    monkeypatch.delattr(uai, "parse_tables")
    assert factors.PROTEINS.dataset("dev", {}).problems[0].digest == parsed.digest
    assert len({factors.PROTEINS.dataset(split, {}).content_digest for split in ("train", "dev", "test")}) == 3
    assert public_instances._instance.cache_info().currsize == 1


def test_a_pickled_environment_carries_at_most_its_episodes_instance():
    need_data("uai-protein")
    env = gym.make(IDS["uai-protein"], split="dev")
    sizes = [instance.tables.entries.nbytes for instance in env.instances]
    assert len(pickle.dumps(env)) < min(sizes) / 4
    for index in (2, 1, 0):
        env.reset(seed=0, options={"instance": index})
    assert len(pickle.dumps(env)) < sum(sizes) / 3
