"""The compiled solver, PuLP and brute force agree, and one declaration drives them and the validator."""

import itertools
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mapgym.errors import ConstraintError, UsageError
from mapgym.graphs.labeling import Constraint, LabelingInstance, all_of, any_of, exact, has, ilp, inference, total
from tests.labeling import reference
from tests.labeling.reference import NAMES

problems = st.builds(
    reference.random_instance,
    st.integers(0, 10**6),
    st.integers(1, 5),
    st.integers(0, 4),
    st.sampled_from([0, 0, 0.2, 0.5]),
)


@settings(max_examples=150)
@given(problems)
def test_the_validator_names_the_formulas_that_are_false(problem):
    instance, rules = problem
    for state in reference.feasible_states(instance, {})[::5]:
        false = [repr(name) for name, holds in rules.items() if not holds(instance.names(state))]
        found = instance.violations(state)
        assert [re.sub("variables .* cannot have the labels [^']*", reference.FORBIDDEN, m) for m in found] == false


@settings(max_examples=350)
@given(problems, st.booleans(), st.sampled_from(["compiled", "pulp"]))
def test_both_solvers_reach_the_optimum_of_brute_force(problem, interactions, solver):
    instance, rules = problem
    weights = np.array([1, 0, interactions, interactions, 0])
    values = {state: weights @ reference.phi(instance, state) for state in reference.feasible_states(instance, rules)}
    if not values:
        with pytest.raises(ConstraintError) as error:
            instance.optimise(interactions=interactions, solver=solver)
        named = re.findall(rf"'(c\d|{reference.FORBIDDEN})'", str(error.value))
        assert not reference.feasible_states(instance, {name: rules[name] for name in named})
        for spared in named:
            assert reference.feasible_states(instance, {name: rules[name] for name in named if name != spared})
        return
    solution = instance.optimise(interactions=interactions, solver=solver, time_limit=120)
    assert solution.proven == (interactions or not instance.further_factors)
    best = pytest.approx(max(values.values()), abs=1e-6)
    assert values[tuple(solution.assignment)] == best
    assert solution.objective == solution.bound == best


@settings(max_examples=100)
@given(problems, st.booleans())
def test_the_staged_objective_is_lexicographic(problem, interactions):
    instance, rules = problem

    def by_stage(state):
        chosen = instance.scores[range(instance.size), list(state)]
        totals = [chosen[instance.stages == stage].sum() for stage in np.unique(instance.stages)]
        totals[-1] += interactions * reference.phi(instance, state)[2:4].sum()
        return np.round(totals, 9).tolist()

    if states := reference.feasible_states(instance, rules):
        answer = instance.optimise(staged=True, interactions=interactions).assignment
        assert by_stage(answer) == max(map(by_stage, states))


@given(problems)
def test_the_best_few_come_in_order(problem):
    instance, rules = problem
    expected = sorted((reference.phi(instance, s)[0] for s in reference.feasible_states(instance, rules)), reverse=True)
    solver = inference.compiled_solver(instance, instance.rows, instance.scores, keep=7)
    assert exact.solve(solver)
    assert solver.values[solver.values > -np.inf] == pytest.approx(expected[:7])
    assert solver.scores.tolist() == instance.scores.tolist()


def pigeons(count, holes):
    labels = [f"hole {number}" for number in range(holes)]
    alone = Constraint("alone", (total(has(v, label) for v in range(count)) <= 1 for label in labels))
    return LabelingInstance(labels, np.random.default_rng(0).random((count, holes)) + np.arange(holes), [alone])


def test_the_compiled_solver_hands_over_what_it_cannot_prove(monkeypatch):
    from scipy.optimize import linear_sum_assignment

    instance, calls, solve = pigeons(12, 12), [], ilp.solve
    monkeypatch.setattr(ilp, "solve", lambda *arguments: calls.append(1) or solve(*arguments))
    solution = instance.optimise(time_limit=120)
    assert calls
    assert solution.proven
    assert solution.objective == pytest.approx(instance.scores[linear_sum_assignment(-instance.scores)].sum())

    hasty = instance.optimise(time_limit=0)
    assert not hasty.proven
    assert not instance.violations(hasty.assignment)
    assert hasty.objective <= solution.objective < hasty.bound
    with pytest.raises(ConstraintError, match="the constraint 'alone'"):
        pigeons(12, 11).optimise()


@given(problems, st.integers(0, 100))
def test_greedy_random_and_repair(problem, seed):
    instance, rules = problem
    if not (states := reference.feasible_states(instance, rules)):
        return
    rng = np.random.default_rng(seed)
    assert tuple(instance.start("random", rng)) in states

    answer = rng.integers(4, size=instance.size)
    repaired = instance.repair(answer)
    assert tuple(repaired) in states
    assert (repaired != answer).sum() == min((np.array(state) != answer).sum() for state in states)

    for v, label in sorted(itertools.product(range(instance.size), range(4)), key=lambda at: -instance.scores[at]):
        states = [state for state in states if state[v] == label] or states
    assert [tuple(instance.greedy())] == states


def test_a_long_disjunction_of_conjunctions_stays_small():
    formula = any_of(all_of([has(2 * k, "A"), has(2 * k + 1, "B")]) for k in range(30))
    scores = np.tile([1.0, 0, 0, 0], (60, 1))
    scores[20, 1] = 0.5
    instance = LabelingInstance(NAMES, scores, [Constraint("some pair", formula)])
    assert len(instance.rows.limit) == 31
    assert np.flatnonzero(instance.optimise().assignment).tolist() == [20, 21]


def two(*constraints, **options):
    return LabelingInstance(NAMES, np.zeros((2, 4)), constraints, **options)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: two(Constraint("x", has(0, "D"))), "label in the constraint 'x': 'D'"),
        (lambda: two(Constraint("x", has(2, "A"))), "mentions variable 2"),
        (lambda: two(has(0, "A")), "Constraint.name, formula."),
        (lambda: Constraint("x", has(0, "A") + has(1, "A")), "Expected a formula"),
        (lambda: Constraint(has(0, "A"), "x"), "takes a name"),
        (lambda: has(0, "A") or has(1, "A"), "Use &, | and ~"),
        (lambda: 0 <= has(0, "A") <= 1, "no truth value"),
        (lambda: has(0, "A") * has(1, "A"), "finite numbers"),
        (lambda: has(-1, "A"), "A variable"),
        (lambda: has(0, 1), "names of labels"),
        (lambda: ~(0.5 * has(0, "A") <= 0), "whole-number"),
        (lambda: two(null="none"), "null label"),
        (lambda: two(items=["one"]), "1 names"),
        (lambda: two().violations([0, 4]), "from 0 to 3"),
        (lambda: LabelingInstance("AA", [[0, 0]]), "different names"),
        (lambda: LabelingInstance("AB", [[0, np.nan]]), "Each score"),
        (lambda: LabelingInstance("AB", [[-np.inf, -np.inf]]), "needs a label"),
        (lambda: LabelingInstance("AB", [0, 1]), "rows of 2 numbers"),
    ],
)
def test_a_mistake_is_named(build, cause):
    with pytest.raises(UsageError, match=cause):
        build()


def test_a_node_limit_stops_the_ilp_at_the_same_answer_each_time():
    rng = np.random.default_rng(0)
    costs = rng.integers(20, 100, (6, 50))
    limits = [total(int(cost) * has(v, "in") for v, cost in enumerate(row)) <= int(row.sum() // 2) for row in costs]
    scores = np.column_stack([np.zeros(50), costs.mean(axis=0) + rng.random(50)])
    instance = LabelingInstance(["out", "in"], scores, [Constraint("capacity", limits)])
    first, second = (instance.optimise(node_limit=3, solver="pulp") for _ in range(2))
    assert (first.proven, first.timed_out, instance.violations(first.assignment)) == (False, False, [])
    assert 0.95 * first.bound < first.objective == second.objective < first.bound
    assert first.nodes <= 3
