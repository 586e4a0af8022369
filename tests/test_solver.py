"""What the two structures' solvers share: HiGHS, their limits, and thresholds."""

import math
from concurrent.futures import ThreadPoolExecutor

import highspy
import numpy as np
import pytest

from mapgym import ClusteringInstance, Constraint, LabelingInstance, MapgymError, Model, has
from mapgym.errors import UsageError
from mapgym.graphs import solver
from mapgym.graphs.budget import Budget

LABELING = LabelingInstance("AB", [[2, 0], [3, 0]], [Constraint("one A", has(0, "A") + has(1, "A") <= 1)])
CLUSTERING = ClusteringInstance(3, [(0, 1), (1, 2), (0, 2)], [0.9, 0.8, 0.01])
both = pytest.mark.parametrize("instance", [LABELING, CLUSTERING], ids=["labeling", "clustering"])


def users_solve(threads):
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("threads", threads)
    x, y = highs.addBinary(), highs.addBinary()
    highs.addConstr(x + y <= 1)
    highs.maximize(x + 2 * y)
    return highs.getModelStatus() == highspy.HighsModelStatus.kOptimal


def our_solve():
    solution = LABELING.optimise(solver="pulp")
    return solution.proven and solution.objective == 3 and CLUSTERING.optimise().proven


@pytest.mark.parametrize("user_first", [True, False])
def test_the_users_own_highs_and_ours_leave_each_other_alone(user_first):
    def take_turns():
        first = [users_solve(2)] if user_first else []
        return [*first, our_solve(), users_solve(2), our_solve(), users_solve(2)]

    with ThreadPoolExecutor(1) as fresh_thread:  # HiGHS remembers its number of threads by the calling thread
        assert all(fresh_thread.submit(take_turns).result())


@pytest.mark.parametrize("status", ["kNotset", "kSolveError", "kMemoryLimit", "kUnknown"])
def test_a_failure_of_highs_is_raised(status, monkeypatch):
    monkeypatch.setattr(highspy.Highs, "getModelStatus", lambda self: getattr(highspy.HighsModelStatus, status))
    with pytest.raises(MapgymError, match=f"HiGHS failed.*{status}"):
        LABELING.optimise(solver="pulp")
    with pytest.raises(MapgymError, match=f"HiGHS failed.*{status}"):
        CLUSTERING.optimise()


def test_a_row_that_highs_would_refuse_is_named():
    instance = LABELING.with_constraints([Constraint("vast", 1e16 * has(1, "A") <= 1)])
    with pytest.raises(UsageError, match=r"coefficient of 1e\+16"):
        instance.optimise(solver="pulp")


def test_an_answer_that_is_feasible_only_within_highs_tolerance_is_not_taken():
    close = Constraint("close", 0.50000002 * has(0, "A") + 0.50000001 * has(1, "A") <= 1)
    instance = LabelingInstance("AB", [[2, 0], [3, 0]], [close])
    solution = instance.optimise(solver="pulp")
    assert not instance.violations(solution.assignment)
    assert solution.objective == 3 or not solution.proven
    assert solution.bound >= 3


def test_a_bound_holds_when_the_clock_stops_highs_at_once():
    rng = np.random.default_rng(0)
    weights = rng.random(400).tolist()
    rows = solver.RowList()
    for _ in range(400):
        rows.at_most(dict.fromkeys(rng.choice(400, 30, replace=False).tolist(), 1.0), 3)
    for seconds in (0.0, 0.05):
        result = solver.minimise(rows.binary_program(np.negative(weights)), Budget(1, seconds))
        assert not result.finished
        assert -result.floor >= max(weights)


@both
@pytest.mark.parametrize("threshold", [0, 1, -0.2, math.nan, "0.5", False])
def test_a_threshold_is_a_probability(instance, threshold):
    answer = instance.greedy()
    for call in (instance.greedy, instance.optimise, lambda t: instance.greedy(t, answer)):
        with pytest.raises(UsageError, match="threshold must be a number above 0 and below 1"):
            call(threshold)
    with pytest.raises(UsageError, match="threshold must be"):
        instance.certify(Model(threshold), answer)


@both
@pytest.mark.parametrize("limit", ["time_limit", "node_limit"])
def test_limits_are_checked(instance, limit):
    for value in (-1, math.nan, "5", None):
        with pytest.raises(UsageError, match=f"{limit} must be"):
            instance.optimise(**{limit: value})
    assert instance.optimise(**{limit: math.inf}).proven
    assert instance.optimise(**{limit: 1e4}).proven
