import functools

import numpy as np
import pytest

from mapgym.envs.objectives import GoldF1
from mapgym.graphs.interface import Counts
from mapgym.leaderboard.ranking import statistics

estimate = functools.partial(statistics.estimate, GoldF1("pairwise"))


def hits(found):
    """Counts by seed and instance, out of 100 each."""
    found = np.asarray(found, float)
    return np.stack([found, np.full_like(found, 100)] * 2, axis=-1)


def test_f1_is_that_of_counts():
    cases = [(0, 0, 0, 0), (0, 2, 0, 0), (0, 0, 0, 2), (0, 2, 0, 2), (1, 2, 1.5, 4)]
    assert [estimate([[case]], [""]).value for case in cases] == [Counts(*case).f1 for case in cases]


def test_with_many_instances_the_interval_is_the_normal_one():
    found = np.random.default_rng(0).integers(101, size=400)
    half = 1.96 * found.std() / 100 / 20
    expected = (found.mean() / 100 - half, found.mean() / 100 + half)
    assert estimate(hits([found] * 3), [""] * 400).interval() == pytest.approx(expected, abs=0.003)
    assert estimate(hits([[50] * 8] * 3), [""] * 8).interval() == (0.5, 0.5)


@pytest.mark.parametrize(("by_group", "by_seed"), [(5, 0), (0, 5), (4, 3)])
def test_intervals_cover_the_truth_with_six_sectors_and_three_seeds(by_group, by_seed):
    rng, groups, covered = np.random.default_rng(0), list("abcdef") * 4, 0
    for _ in range(300):
        found = 50 + np.tile(rng.normal(0, by_group, 6), 4) + rng.normal(0, by_seed, (3, 1))
        low, high = estimate(hits(found), groups).interval()
        covered += low <= 0.5 <= high
    assert 0.92 <= covered / 300 <= 0.995


def test_differences_are_paired():
    rng = np.random.default_rng(0)
    hard = rng.uniform(20, 80, 30)
    better, worse = (estimate(hits([hard + lead + rng.normal(0, 0.5, 30)]), [""] * 30, str(lead)) for lead in (1, 0))
    assert better.interval()[0] < worse.value
    assert 0 < better.minus(worse).interval()[0] < 0.01
    assert better.beats(worse) == 1 - worse.beats(better) > 0.99
    assert better.beats(better) == 0.5
    assert statistics.mean([better, worse]).value == (better.value + worse.value) / 2


def test_an_interval_stays_within_what_f1_can_be():
    unsure = estimate(hits([[5], [95]]), [""])
    assert unsure.interval() == (0, 1)
    assert unsure.minus(estimate(hits([[50]]), [""])).interval() == (-1, 1)
