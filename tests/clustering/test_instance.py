import gymnasium as gym
import numpy as np
import pytest

from mapgym import Cardinality, ClusteringGold, ClusteringInstance, PairFeature
from mapgym.errors import UsageError
from tests.clustering import reference

GOOD = {"items": 3, "pairs": [(0, 1), (1, 2)], "probability": [0.5, 0.5]}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"items": -1}, "items must be"),
        ({"pairs": [(0, 1), (1, 3)]}, "from 0 to 2"),
        ({"pairs": [(0, 1), (1, 1)]}, "row 1 repeats"),
        ({"pairs": [(0, 1), (1, 0)]}, "twice"),
        ({"pairs": [(0, 1), (1,)]}, "equal length"),
        ({"pairs": [0, 1]}, "rows of two integers"),
        ({"probability": [0.5]}, "must be 2 numbers"),
        ({"probability": [0.5, 1.5]}, "entry 1 is 1.5"),
        ({"sides": [0, 1, 1]}, "a source and a target"),
        ({"sides": [0, 2, 0]}, "0 .source. or 1"),
        ({"constraints": [1]}, "Cardinality"),
        ({"features": [[1, 2]]}, "PairFeature objects"),
        ({"features": [PairFeature("x", [0, np.nan])]}, "'x'.*entry 1 is nan"),
        ({"features": [PairFeature("x", [0, 0.5], "boolean")]}, "0 or 1"),
        ({"features": [PairFeature("x", [0, 1], "bool")]}, "Did you mean 'boolean'"),
        ({"features": [PairFeature("x", [0, 1], applies=[True])]}, "applies"),
        ({"features": [PairFeature("x", [0, 1], bins=(2, 1))]}, "rising"),
        ({"features": [PairFeature("x", [1], supports=[(0, 2)])]}, "supports"),
        ({"features": [PairFeature(["x"], [0, 1])]}, "name must be a string"),
        ({"features": [PairFeature("probability", [0, 1])]}, "Two extractors"),
    ],
)
def test_a_bad_instance_is_named(change, cause):
    with pytest.raises(UsageError, match=cause):
        ClusteringInstance(**GOOD | change)


def test_gold_must_fit_its_instance():
    instance = ClusteringInstance(**GOOD, sides=[0, 1, 0])
    with pytest.raises(UsageError, match="gold has 2 items"):
        ClusteringGold([0, 0]).check(instance)
    with pytest.raises(UsageError, match="same side"):
        ClusteringGold.from_links(3, [(0, 2)]).check(instance)
    with pytest.raises(UsageError, match="limit"):
        Cardinality(0)


def test_an_instance_does_not_share_its_callers_arrays():
    probability, values = np.array([0.5, 0.5]), np.array([0.25, 0.5], np.float32)
    instance = ClusteringInstance(3, GOOD["pairs"], probability, [PairFeature("x", values)])
    probability[:] = values[:] = 0
    assert instance.probability.tolist() == [0.5, 0.5]
    assert instance.features[0].values.tolist() == [0.25, 0.5]


def test_a_feature_keeps_the_values_that_it_was_made_with():
    buffer, applies, supports = np.zeros(2), np.ones(3, bool), np.array([(0, 1), (1, 0)])
    features = []
    for name, value in (("x", 0.25), ("y", 0.5)):
        buffer[:] = value
        features.append(PairFeature(name, buffer, applies=applies, supports=supports))
    applies[:] = supports[:] = 0
    x, y = ClusteringInstance(**GOOD, features=features).features
    assert (x.values.tolist(), y.values.tolist()) == ([0.25, 0.25], [0.5, 0.5])
    assert (x.applies.all(), x.supports.tolist()) == (True, [[0, 1], [1, 0]])


def test_a_gold_does_not_share_its_callers_arrays():
    labels, links = np.array([0, 0, 2]), np.array([(0, 1)])
    golds = ClusteringGold(labels), ClusteringGold.from_links(3, links)
    labels[:] = links[:] = 2
    assert [gold.labels.tolist() for gold in golds] == [[0, 0, 2]] * 2
    assert golds[1].links.tolist() == [[0, 1]]
    assert not golds[1].links.flags.writeable


def test_no_solver_or_episode_writes_to_an_instance():
    def contents():
        return [np.array(value).tobytes() for value in instance.graph.__getstate__().values()]

    instance = reference.random_instance(0, 16, density=1.0)
    before = contents()
    instance.optimise(start=instance.greedy(), node_limit=0)
    env = gym.make("Coreference-v0", instances=[instance], start="one-cluster")
    observation, _ = env.reset(seed=0)
    for _ in range(10):
        observation = env.step(np.flatnonzero(observation["action_mask"])[-1])[0]
    assert contents() == before


def test_the_state_rebuilds_the_instance():
    instance = reference.random_instance(0, 9, two_sided=True, limits=(2, 1))
    rebuilt, state = ClusteringInstance.from_state(instance.to_state()), [0, 0, 0, 1, 1, 1, 1, 2, 2]
    assert reference.phi(rebuilt, state).tolist() == reference.phi(instance, state).tolist()
    assert rebuilt.constraints == instance.constraints


def test_users_text_cannot_steer_the_terminal():
    text = ClusteringInstance(["a\x1b[2Jb", "two\nlines"], [], []).describe(np.array([0, 0]))
    assert text.splitlines() == ["cluster 0 (2 items)", "  a [2Jb", "  two lines"]
