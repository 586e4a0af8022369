"""A user's interacting factors: they are checked and copied, -inf forbids, and the solvers use them."""

import dataclasses
import itertools

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym import Constraint, LabelingGold, LabelingInstance, LabelPairs, LabelSequence, Model, SequenceScores, has
from mapgym.errors import ConstraintError, UsageError
from mapgym.leaderboard.store.folder import Store

TABLE = np.zeros((1, 2, 2))
SEQUENCES = SequenceScores({(1,): 1.0})


def three(**options):
    return LabelingInstance("AB", np.zeros((3, 2)), null="A", **options)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: LabelPairs([(0, 1, 0)], [[[0, np.nan], [0, 0]]]), r"entry \[0, 0, 1\] is nan"),
        (lambda: LabelPairs([(0, 1, 0)], [[[0, 0], [np.inf, 0]]]), r"entry \[0, 1, 0\] is inf"),
        (lambda: LabelPairs([(0, 1, 0)], [[[0, 0], [-1e30, 0]]]), "-inf, which forbids"),
        (lambda: LabelPairs([(0, 1), (1, 2), (0, 0)], TABLE), r"rows of three integers.*\(3, 2\)"),
        (lambda: LabelPairs([(0, 1, 0), (1, 2)], TABLE), "equal length"),
        (lambda: LabelPairs([(0, 1.7, 0)], TABLE), "rows of three integers.*float64"),
        (lambda: LabelPairs([(0, 1, 0), (-1, 1, 0)], TABLE), r"Row 1 .* is \[-1, 1, 0\]"),
        (lambda: LabelPairs([(0, 2**32 + 1, 0)], TABLE), "Row 0"),
        (lambda: LabelPairs([(0, 1, 1)], TABLE), "table 1, but there is only 1"),
        (lambda: LabelPairs([(0, 1, 0), (2, 2, 0)], TABLE), "Row 1 .* variable 2 with itself"),
        (lambda: LabelPairs([(0, 1, 2, 0)], np.zeros((1, 2, 2, 2))), "three or more variables"),
        (lambda: LabelPairs([(0, 1, 0)], np.zeros((2, 2))), r"\(tables, labels, labels\)"),
        (lambda: LabelPairs([(0, 1, 0)], [[["a", "b"], ["c", "d"]]]), "must be numbers"),
        (lambda: three(pairs=LabelPairs([(0, 3, 0)], TABLE)), "variable 3, but 'instance' has only 3"),
        (lambda: three(pairs=LabelPairs([(0, 1, 0)], np.zeros((1, 3, 3)))), "3 labels, but 'instance' has 2"),
        (lambda: three(pairs=[(0, 1, 0)]), "must be a LabelPairs"),
        (lambda: SequenceScores({(1,): -np.inf}), r"\(1,\) .* use a Constraint"),
        (lambda: SequenceScores({(1,): np.nan}), "nan"),
        (lambda: SequenceScores({(1,): "high"}), "'high'"),
        (lambda: SequenceScores({(1.5,): 1}), r"not \(1.5,\)"),
        (lambda: SequenceScores({(16,): 1}), r"from 1 to 15, not \(16,\)"),
        (lambda: SequenceScores({(1,) * 16: 1}), "at most 15"),
        (lambda: SequenceScores({1: 1}), "tuple"),
        (lambda: SequenceScores([((1,), 1)]), "takes a dict"),
        (lambda: LabelSequence([0, 1.5], SEQUENCES), "list of integers"),
        (lambda: LabelSequence([0, 16], SEQUENCES), "from 0 to 15"),
        (lambda: LabelSequence([0, 1], {(1,): 1}), "must be a SequenceScores"),
        (lambda: LabelSequence([0, 1], SEQUENCES, marker=1.5), "marker"),
        (lambda: LabelSequence([0, 1], SEQUENCES, 2, position=-1), "position"),
        (lambda: three(sequence=LabelSequence([0, 1], SEQUENCES, 2, position=4)), "position 4"),
        (lambda: three(sequence=LabelSequence([0, 1, 2], SEQUENCES)), "3 symbols, but 'instance' has 2 labels"),
        (lambda: three(sequence=SEQUENCES), "must be a LabelSequence"),
        (lambda: three(parents=[-1, 0, 3]), "variable 2 is 3"),
        (lambda: three(parents=[-2, 0, 0]), "variable 0 is -2"),
        (lambda: three(parents=[-1, 1, 0]), "Variable 1 .* cycle"),
        (lambda: three(parents=[1, 2, 0]), "cycle"),
        (lambda: three(parents=[1, 2, 1]), "Variable [12] .* cycle"),
        (lambda: three(stages=[0, 0.5, 1]), "stages must be a list of integers"),
        (lambda: three(stages=[0, 1]), "stages must have one integer for each"),
        (lambda: three().certify(Model(weights={"local": np.nan}), [0, 0, 0]), "weight of 'local'"),
        (lambda: three().certify(Model(weights={"local": "1"}), [0, 0, 0]), "weight of 'local'"),
        (lambda: three().certify(Model(weights={"locals": 1}), [0, 0, 0]), "Did you mean 'local'"),
        (lambda: three().certify(Model(weights=[1, 0]), [0, 0, 0]), "dict of numbers"),
        (lambda: three().optimise(interactions="yes"), "interactions must be"),
    ],
)
def test_a_mistake_is_named(build, cause):
    with pytest.raises(UsageError, match=cause):
        build()


def test_a_parent_may_follow_its_children():
    assert three(parents=[1, 2, -1]).parents.tolist() == [1, 2, -1]


def test_an_instance_does_not_share_its_callers_arrays():
    def build(scores, pairs, tables, symbols, parents, stages):
        factors = {"pairs": LabelPairs(pairs, tables), "sequence": LabelSequence(symbols, SEQUENCES)}
        return LabelingInstance("AB", scores, parents=parents, stages=stages, **factors)

    arrays = [np.eye(2), np.array([(0, 1, 0)], np.int32), np.ones((1, 2, 2)), np.array([0, 1], np.int32)]
    arrays += [np.array([-1, 0]), np.array([0, 1])]
    expected = build(*(array.copy() for array in arrays)).to_state()
    instance = build(*arrays)
    for array in arrays:
        array[...] = 7
    np.testing.assert_equal(instance.to_state(), expected)
    with pytest.raises(ValueError, match="read-only"):
        instance.pairs.tables[0, 0, 0] = np.nan


def chain(scores, table, labels=None, constraints=(), **options):
    pairs = LabelPairs([(v, v + 1, 0) for v in range(len(scores) - 1)], [table])
    return LabelingInstance(labels or "ABCDE"[: len(table)], scores, constraints, pairs=pairs, **options)


def viterbi(instance):
    best = instance.scores[0]
    for scores in instance.scores[1:]:
        best = (best[:, None] + instance.pairs.tables[0]).max(axis=0) + scores
    return best.max()


@pytest.mark.parametrize(("scored", "forbidden"), [(0.05, 0), (0.04, 0.03), (1, 0.4)], ids=["sparse", "both", "dense"])
def test_the_ilp_equals_viterbi_on_a_chain(scored, forbidden):
    rng = np.random.default_rng(1)
    table = 5 * rng.normal(size=(12, 12)) * (rng.random((12, 12)) < scored)
    table[rng.random((12, 12)) < forbidden] = -np.inf
    instance = chain(rng.normal(size=(20, 12)), table, "ABCDEFGHIJKL")
    solution = instance.optimise(solver="pulp")
    assert (solution.objective, solution.proven) == (pytest.approx(viterbi(instance)), True)


def test_a_forbidden_pair_is_named():
    instance = chain(np.zeros((3, 2)), [[0, -np.inf], [0, 0]])
    message = "variables 1 and 2 cannot have the labels A and B"
    assert instance.violations([1, 0, 1]) == [repr(message)]
    with pytest.raises(ConstraintError, match=message):
        gym.make("SRL-v0", instances=[instance]).reset(options={"start": [1, 0, 1]})
    ends = [Constraint("ends", has(0, "A") & has(2, "B")), Constraint("spare", has(1, "A", "B"))]
    with pytest.raises(ConstraintError, match="constraints 'ends' and 'forbidden label pairs' together"):
        instance.with_constraints(ends).optimise()
    assert instance.with_constraints(ends).with_constraints(relaxed=["ends"]).violations([1, 0, 1]) == [repr(message)]


def tagged(seed):
    """Noisy scores for tags in which I never follows O."""
    rng = np.random.default_rng(seed)
    gold = [1]
    while len(gold) < 12:
        gold.append(rng.choice(3, p=[[0.6, 0.4, 0], [0.2, 0.1, 0.7], [0.4, 0.1, 0.5]][gold[-1]]))
    scores = 1.5 * np.eye(3)[gold] + rng.normal(size=(12, 3))
    instance = chain(scores, [[0.5, 0, -np.inf], [-0.5, -1, 0.7], [0, -1, 0.4]], "OBI", null="O")
    return instance, LabelingGold("OBI"[label] for label in gold)


def test_samplerank_learns_with_forbidden_pairs():
    examples = [tagged(seed) for seed in range(80)]
    agent = mapgym.make_agent("samplerank", steps=3000)
    agent.fit(gym.make("SRL-v0", instances=examples[:40]))
    result = mapgym.evaluate(agent, "SRL-v0", instances=examples[40:])
    assert result.invalid == 0
    assert result.f1 > mapgym.evaluate(mapgym.make_agent("best-match"), "SRL-v0", instances=examples[40:]).f1


def long_chain(seed, size=25, labels=5):
    rng = np.random.default_rng(seed)
    instance = chain(rng.normal(size=(size, labels)), 2 * rng.normal(size=(labels, labels)))
    return instance, LabelingGold(["A"] * size)


def test_by_default_the_ilp_solves_the_users_whole_model():
    examples = [long_chain(seed) for seed in range(2)]
    optima = [viterbi(instance) for instance, _ in examples]
    solution = examples[0][0].optimise()
    assert (solution.objective, solution.proven, solution.left_out) == (pytest.approx(optima[0]), True, ())
    extra = mapgym.evaluate(mapgym.make_agent("ilp"), "SRL-v0", instances=examples).extra
    assert extra["objective"] == pytest.approx(np.mean(optima))
    assert (extra["proven"], extra["left_out_label_pairs"], extra["left_out_label_sequence"]) == (1, 0, 0)


def test_the_default_includes_a_sequence_and_holds_in_stages():
    sequence = LabelSequence([0, 1], SequenceScores({(1, 1): 5.0}))
    instance = LabelingInstance("AB", [[1, 0], [1, 0], [2, 0]], sequence=sequence, stages=[0, 1, 1])
    assert instance.optimise().assignment.tolist() == [1, 1, 0]
    assert instance.optimise(staged=True).assignment.tolist() == [0, 1, 1]
    local = instance.optimise(interactions=False)
    assert (local.assignment.tolist(), local.left_out) == ([0, 0, 0], ("label_sequence",))


def test_the_gap_on_a_users_instance_is_to_its_whole_model():
    instance, gold = long_chain(0)
    names = ["ilp", "ilp:interactions=false", "greedy"]
    splits = dict.fromkeys(("train", "test"), ((instance, gold),))
    rows = {row.agent: row for row in mapgym.compare(names, "SRL-v0", seeds=1, instances=splits, workers=0)}
    answer = instance.best_match()
    pairs = sum(instance.pairs.tables[0][a, b] for a, b in itertools.pairwise(answer))
    shortfall = viterbi(instance) - instance.scores.max(axis=1).sum() - pairs
    assert shortfall > 1
    assert [rows[name].gap for name in names] == pytest.approx([0, shortfall, shortfall])
    assert [rows[name].proven for name in names] == [1, 1, 1]


def test_what_the_ilp_leaves_out_is_said(tmp_path):
    mapgym.make_agent("ilp", interactions=False).save(tmp_path / "local.agent")  # as the first release saved them all
    local = mapgym.load_agent(tmp_path / "local.agent")
    assert mapgym.evaluate(local, "SRL-v0", instances=[long_chain(0)]).extra["left_out_label_pairs"] == 1
    assert local.solution.left_out == ("label_pairs",)
    assert mapgym.evaluate(local, "ClusterTrap-v0", "dev").extra["left_out_pair_features"] == 1

    instance = next(instance for instance in gym.make("SRL-v0", split="dev").instances if instance.size > 2)
    partial = instance.optimise(interactions=False)
    assert (partial.left_out, partial.proven) == (("label_pairs", "label_sequence"), False)
    whole = instance.optimise()
    assert (whole.left_out, whole.proven) == ((), True)


def test_ilp_has_the_whole_model_on_the_ids():
    whole, local = (
        mapgym.evaluate(mapgym.make_agent("ilp", **settings), "SRL-v0", "dev")
        for settings in ({}, {"interactions": False})
    )
    assert (whole.extra["proven"], whole.extra["left_out_label_pairs"], local.extra["proven"]) == (1, 0, 0)
    assert whole.f1 > local.f1 + 0.005


@pytest.mark.parametrize("env_id", ["SRLSpan-v0", "EntityRelation-v0"])
def test_the_compiled_solver_proves_the_whole_model_without_the_ilp(env_id):
    for instance in gym.make(env_id, split="dev").instances[:50]:
        assert instance.optimise(node_limit=0).proven


@pytest.mark.parametrize("is_partial", [True, False])
def test_only_a_gap_from_before_version_5_may_cover_fewer_instances(is_partial, tmp_path, monkeypatch):
    examples = [long_chain(0)]
    instances = {"train": examples, "test": examples}
    with monkeypatch.context() as patch:  # a solver that proves nothing
        patch.setattr("mapgym.graphs.labeling.instance.NODES", 0)
        patch.setattr("mapgym.graphs.labeling.exact.NODES", 0)
        mapgym.compare(["ilp"], "SRL-v0", instances=instances, seeds=1, workers=0, out=tmp_path)
    store = Store(tmp_path)
    (run,) = store.runs()
    assert run.measurements.gap is None
    store.add(dataclasses.replace(run, gap_may_be_partial=is_partial))
    assert bool(mapgym.verify(tmp_path, instances=instances)) == is_partial
