import functools

import numpy as np
import pytest
from scipy import stats

from mapgym.envs.objectives import BestKnown, GoldF1
from mapgym.graphs.interface import Counts
from mapgym.leaderboard.ranking import statistics

estimate = functools.partial(statistics.estimate, GoldF1("pairwise"))
SIMULATIONS = 1500


def hits(found):
    """Counts by seed and instance, out of 100 each."""
    found = np.asarray(found, float)
    return np.stack([found, np.full_like(found, 100)] * 2, axis=-1)


def of_gaps(points, split=""):
    """From gaps in percent, by seed and instance."""
    tallies = np.stack([1 - np.asarray(points) / 100, np.ones_like(points)], axis=-1)
    return statistics.estimate(BestKnown("objective"), tallies, [""] * tallies.shape[1], split)


def share_of_findings(seeds, instances, suits, seed_effect, luck=0.75, lead=0.0):
    """Of simulated pairs of agents, those whose interval excludes 0. The three noises are standard deviations."""
    rng = np.random.default_rng(0)
    found = 0
    for _ in range(SIMULATIONS):
        hardness = rng.uniform(10, 30, instances)
        gaps = hardness + rng.normal(0, suits, (2, 1, instances)) + rng.normal(0, seed_effect, (2, seeds, 1))
        gaps += rng.normal(0, luck, gaps.shape)
        low, high = of_gaps(gaps[0] - lead).minus(of_gaps(gaps[1])).interval()
        found += not low <= 0 <= high
    return found / SIMULATIONS


@pytest.mark.parametrize(("seeds", "instances"), [(5, 24), (3, 24), (5, 6)])
@pytest.mark.parametrize(("suits", "seed_effect"), [(0, 0), (0.4, 0), (0.2, 0.3), (0, 2)])
def test_equal_agents_are_told_apart_three_to_seven_times_in_a_hundred(seeds, instances, suits, seed_effect):
    assert 0.03 <= share_of_findings(seeds, instances, suits, seed_effect) <= 0.07


def test_ten_episodes_show_a_lead_of_a_fifth_of_a_point():
    """One episode's noise is 0.75 points. The protocol has five seeds and 24 instances."""
    assert share_of_findings(5, 24, 0.1, 0.03, luck=0.75 / 10**0.5, lead=0.2) > 0.9


def test_f1_is_that_of_counts():
    cases = [(0, 0, 0, 0), (0, 2, 0, 0), (0, 0, 0, 2), (0, 2, 0, 2), (1, 2, 1.5, 4)]
    assert [estimate([[case]], [""]).value for case in cases] == [Counts(*case).f1 for case in cases]


def test_with_one_source_of_noise_the_interval_is_students():
    found = np.random.default_rng(0).integers(20, 80, size=8)
    expected = stats.ttest_1samp(found / 100, 0).confidence_interval()
    assert estimate(hits([found] * 3), [""] * 8).interval() == pytest.approx(expected)
    assert estimate(hits(found[:, None]), [""]).interval() == pytest.approx(expected)
    assert estimate(hits([[50] * 8] * 3), [""] * 8).interval() == (0.5, 0.5)


@pytest.mark.parametrize(("by_group", "by_seed"), [(5, 0), (0, 5), (4, 3)])
def test_intervals_of_a_pooled_f1_cover_the_truth_with_six_sectors_and_three_seeds(by_group, by_seed):
    rng, groups, covered = np.random.default_rng(0), list("abcdef") * 4, 0
    for _ in range(600):
        found = 50 + np.tile(rng.normal(0, by_group, 6), 4) + rng.normal(0, by_seed, (3, 1))
        low, high = estimate(hits(found), groups).interval()
        covered += low <= 0.5 <= high
    assert 0.93 <= covered / 600 <= 0.97


def test_differences_are_paired():
    rng = np.random.default_rng(0)
    hard = rng.uniform(20, 80, 30)
    found = [hard + lead + rng.normal(0, 0.5, 30) for lead in (1, 0)]
    better, worse = (estimate(hits([each]), [""] * 30) for each in found)
    test = stats.ttest_rel(found[0] / 100, found[1] / 100)
    assert better.interval()[0] < worse.value
    assert better.minus(worse).interval() == pytest.approx(test.confidence_interval())
    assert worse.beats(better) == pytest.approx(test.pvalue / 2)
    assert better.beats(better) == 0.5
    assert statistics.mean([better, worse]).value == (better.value + worse.value) / 2


def test_different_ids_are_independent_even_with_as_many_instances():
    gaps = np.random.default_rng(0).uniform(10, 30, (1, 200))
    one = of_gaps(gaps, "one id")
    halved = np.ptp(statistics.mean([one, of_gaps(gaps, "another id")]).interval())
    assert halved == pytest.approx(np.ptp(one.interval()) / 2**0.5, rel=0.01)
    assert statistics.mean([one, of_gaps(gaps, "one id")]).interval() == pytest.approx(one.interval())


def test_two_groups_are_taken_as_fixed():
    assert estimate(hits([[10, 90]] * 3), ["", ""]).interval() == (0.5, 0.5)
    assert not estimate(hits([[10, 90]]), ["", ""]).has_interval


def test_an_interval_stays_within_what_f1_can_be():
    unsure = estimate(hits([[5], [95]]), [""])
    assert unsure.interval() == (0, 1)
    assert unsure.minus(estimate(hits([[50]]), [""])).interval() == (-1, 1)
