"""`SignedGraph` and `FactorGraph` outside an episode: their checks, their decoders, and the shipped best answers."""

import itertools
import pickle

import numpy as np
import pytest

from mapgym import FactorGraph, Reference, SignedGraph
from mapgym.errors import ConstraintError, UsageError
from mapgym.tasks import cliques, cuts, factors, search_track

from .reference import DEGENERATE, MODELS, Definitions, environment

PAIR = FactorGraph([2, 3], [([1, 0], [[1, 2], [3, 4], [5, -np.inf]])])


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: SignedGraph(0, [], []), "size must be a whole number of at least 1"),
        (lambda: SignedGraph(10**12, [], []), "at most 1,000,000"),
        (lambda: SignedGraph(2, [(0, 2)], [1]), "indices from 0 to 1"),
        (lambda: SignedGraph(2, [(1, 1)], [1]), "two different"),
        (lambda: SignedGraph(2, [(0.0, 1.0)], [1]), "two integers"),
        (lambda: SignedGraph(2, [(0, 1), (1,)], [1, 1]), "equal length"),
        (lambda: SignedGraph(2, [(0, 1), (1, 0)], [1, 1], names="ab"), "names must be a list"),
        (lambda: SignedGraph(2, [(0, 1), (1, 0)], [1, 1], names=["a", "b"]), "a and b is given more than once"),
        (lambda: SignedGraph(2, [(0, 1)], [1, 2]), "one number for each of the 1 pairs"),
        (lambda: SignedGraph(2, [(0, 1)], ["1"]), "must be numbers"),
        (lambda: SignedGraph(2, [(0, 1)], [np.nan]), "that of 0 and 1 is nan"),
        (lambda: SignedGraph(2, [(0, 1)], [-np.inf]), "finite"),
        (lambda: SignedGraph(2, [], [], names=["a"]), "each of the 2 items"),
        (lambda: SignedGraph(2, [], []).objective([0]), "each of the 2 items"),
        (lambda: SignedGraph(2, [], []).greedy(0.5), "no threshold"),
        (lambda: FactorGraph([], []), "number of variables"),
        (lambda: FactorGraph([2, 0], []), "variable 1 has 0"),
        (lambda: FactorGraph([2.5], []), "list of integers"),
        (lambda: FactorGraph([10**12], []), "at most 20,000,000"),
        (lambda: FactorGraph([10**6] * 2, [([0, 1], [0])]), "at most 100,000,000"),
        (lambda: FactorGraph([1] * 65, [(range(65), [0])]), "at most 64"),
        (lambda: FactorGraph([2], {(0,): [0, 1]}), "list of .variables, table. pairs"),
        (lambda: FactorGraph([2], [[0, 1, 2]]), "Factor 0 must be a pair"),
        (lambda: FactorGraph([2], [([1], [0, 1])]), "names variable 1"),
        (lambda: FactorGraph([2], [([0, 0], np.eye(2))]), "variable 0 twice"),
        (lambda: FactorGraph([2, 3], [([0, 1], np.zeros((3, 2)))]), r"call for \(2, 3\)"),
        (lambda: FactorGraph([2], [([0], [0, 0]), ([0], [0, np.nan])]), "Factor 1 has the log potential nan"),
        (lambda: FactorGraph([2], [([0], [0, np.inf])]), "log potential inf"),
        (lambda: FactorGraph([2], [], label_names=[["a"]]), "label_names"),
        (lambda: PAIR.with_evidence({2: 0}), "variable of the evidence"),
        (lambda: PAIR.with_evidence({0: 2}), "label for variable 0"),
        (lambda: PAIR.with_evidence([(0, 1)]), "must be a dict"),
        (lambda: PAIR.objective([2, 0]), "gives variable 0 the label 2"),
        (lambda: Reference(np.nan), "reference value"),
        (lambda: environment(PAIR, constraints=[object()]), "takes no constraints"),
        (lambda: environment(PAIR, reward="distance"), "Unknown reward"),
        (lambda: environment(PAIR, start="singletons"), "Unknown start"),
    ],
)
def test_a_mistake_is_named(build, cause):
    with pytest.raises(UsageError, match=cause):
        build()


def test_a_tables_axes_follow_its_variables_and_the_last_changes_fastest():
    flat = FactorGraph([2, 3], [([1, 0], [1, 2, 3, 4, 5, -np.inf])])
    for model in (PAIR, flat):
        assert [model.objective(labels) for labels in itertools.product(range(2), range(3))] == [1, 3, 5, 2, 4, -np.inf]


def test_evidence_is_a_hard_constraint():
    model = PAIR.with_evidence({0: 1})
    assert (model.objective([0, 2]), model.greedy().tolist()) == (-np.inf, [1, 1])
    assert model.digest != PAIR.digest
    with pytest.raises(ConstraintError, match="must have the label 1"):
        environment(model).reset(options={"start": [0, 0]})


def test_a_model_does_not_share_its_callers_arrays():
    pairs, weights, table = np.array([[0, 1]]), np.array([2.0]), np.array([1.0, 2.0])
    graph, model = SignedGraph(2, pairs, weights), FactorGraph([2], [([0], table)])
    pairs[:], weights[:], table[:] = 0, 0, 0
    assert (graph.objective([5, 5]), graph.objective([0, 1]), model.objective([1])) == (2, 0, 2)


@pytest.mark.parametrize("kind", [*MODELS, *DEGENERATE])
def test_the_decoders_stop_where_their_moves_no_longer_gain(kind):
    model = pickle.loads(pickle.dumps({**MODELS, **DEGENERATE}[kind]()))
    plain = Definitions(model)
    optimum = model.local_optimum(model.best_match()).tolist()
    assert max(plain.best_gain(optimum, item) for item in range(model.size)) < 1e-6
    greedy = model.greedy()
    assert not model.violations(greedy)
    if plain.is_signed:
        for a, b in itertools.combinations(set(greedy), 2):
            assert plain.objective(np.where(greedy == a, b, greedy)) <= plain.objective(greedy)


@pytest.mark.parametrize("split", search_track.best_answers())
def test_the_shipped_best_answers_have_their_values(split):
    generator, size, split_name = split.split("/")
    generate = (vars(cliques) | vars(cuts) | vars(factors))[generator]
    data = search_track.generated_dataset(generate, split_name, int(size))
    for (model, reference), shipped in zip(data, search_track.best_answers()[split], strict=True):
        assert model.objective(shipped["answer"]) == pytest.approx(reference.value, rel=1e-12)


@pytest.mark.parametrize(
    ("label_names", "cause"),
    [
        (5, "a list of names for each variable"),
        ([5], "a list of names for each variable"),
        ([{"a", "b"}], "a list of names for each variable"),
        ([["a", "a"]], "Each label of variable 0 needs a name of its own"),
        ([[["a"], ["b"]]], "must be hashable"),
    ],
)
def test_bad_label_names_are_refused(label_names, cause):
    with pytest.raises(UsageError, match=cause):
        FactorGraph([2], [], label_names=label_names)
