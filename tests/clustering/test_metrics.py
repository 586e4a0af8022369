import re
from collections import defaultdict

import gymnasium as gym
import pytest

from mapgym import ClusteringGold, ClusteringInstance
from mapgym.graphs.interface import Counts


def read_mentions(path):
    """(first line, last line) -> entity, from the last column of a CoNLL file."""
    mentions, open_at = {}, defaultdict(list)
    rows = [line.split() for line in path.read_text().splitlines() if line.strip() and not line.startswith("#")]
    for number, row in enumerate(rows):
        for opens, entity, closes in re.findall(r"(\(?)(\d+)(\)?)", row[-1]):
            if opens:
                open_at[entity].append(number)
            if closes:
                mentions[open_at[entity].pop(), number] = int(entity)
    return mentions


def test_bcubed_agrees_with_the_reference_scorer(samples):
    folder, checked = samples / "coreference-scorer", []
    for case, metric, key, response, *expected in map(str.split, (folder / "expected.txt").read_text().splitlines()):
        key, response = read_mentions(folder / key), read_mentions(folder / response)
        if metric == "bcub" and key.keys() == response.keys():
            instance, gold = ClusteringInstance(len(key), [], []), ClusteringGold(list(key.values()))
            answer, expected = [response[mention] for mention in key], list(map(float, expected))
            counts = gold.counts(instance, answer, "bcubed")
            assert [counts.recall, counts.precision, counts.f1] == pytest.approx(expected), case
            _, info = gym.make("Coreference-v0", instances=[(instance, gold)]).reset(options={"start": answer})
            assert info["score"] == pytest.approx(expected[2]), case
            checked.append(case)
    assert checked == ["A1", "A10", "A11", "D1", "E1", "M1"]


def test_gold_links_stay_as_given():
    instance = ClusteringInstance(4, [], [], sides=[0, 0, 1, 1])
    gold = ClusteringGold.from_links(4, [(0, 2), (1, 2), (3, 1)])  # their closure would add (0, 3)
    assert gold.counts(instance, [0, 0, 0, 0], "matching") == Counts(3, 4, 3, 3)
    assert gold.counts(instance, [0, 1, 0, 0], "matching") == Counts(1, 2, 1, 3)


@pytest.mark.parametrize(
    ("answer", "labels", "f1"), [([0, 1], [0, 1], 1), ([0, 0], [0, 1], 0), ([0, 1], [0, 0], 0), ([7, 7], [0, 0], 1)]
)
def test_empty_answers_and_empty_gold(answer, labels, f1):
    assert ClusteringGold(labels).counts(ClusteringInstance(2, [], []), answer, "pairwise").f1 == f1


def test_pooling_is_micro():
    pooled = Counts.pooled([Counts(1, 1, 1, 1), Counts(1, 3, 1, 7)])
    assert (pooled.precision, pooled.recall, pooled.f1) == (0.5, 0.25, pytest.approx(1 / 3))
