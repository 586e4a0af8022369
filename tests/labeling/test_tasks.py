import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym import Constraint, evaluate, has, make_agent, total
from mapgym.errors import ConstraintError, UsageError
from mapgym.tasks import relations, srl
from mapgym.tasks.relations import conll04
from mapgym.tasks.srl import Argument, Predicate, RoleFeaturizer, Sentence, constraints, features, propbank
from mapgym.tasks.srl.sentences import official_counts, piece_counts
from tests.conftest import first_examples, need_data
from tests.labeling import reference

WORDS = ["the", "cat", "sat", "on", "the", "mat", "today"]
TAGS = ["DT", "NN", "VBD", "IN", "DT", "NN", "NN"]
SENTENCE = Sentence(WORDS, TAGS, ["(S(NP*", "*)", "(VP*", "(PP*", "(NP*", "*))", "(NP*)))"])


def test_pruning_keeps_sisters_and_the_children_of_a_pp():
    predicate = Predicate(SENTENCE, 2, "sit")
    assert predicate.candidates == [(0, 2), (3, 6), (3, 4), (4, 6), (6, 7)]
    gold = predicate.gold([(0, 2, "ARG1"), (2, 3, "V"), (5, 7, "ARG2")])
    assert (gold.labels, gold.missed) == (("ARG1", "O", "O", "O", "O"), 1)


@pytest.mark.parametrize(
    ("labels", "broken"),
    [
        ("ARG1 ARG0 O O C-ARG1", []),
        ("R-ARG1 O ARG0 ARG1 O", []),
        ("ARG1 ARG0 O ARGM-TMP O", ["no-overlap"]),
        ("ARG1 O O O ARG1", ["unique-core"]),
        ("ARGM-TMP O O O ARGM-TMP", []),
        ("R-ARG1 ARG0 O O O", ["reference"]),
        ("C-ARG1 ARG1 O O O", ["continuation"]),
        ("ARG2 O O O O", ["frame"]),
    ],
)
def test_each_role_constraint(labels, broken):
    names = ("O", "ARG0", "ARG1", "ARG2", "ARGM-TMP", "R-ARG1", "C-ARG1")
    declared = constraints.declare(Predicate(SENTENCE, 2, "sit", frame="01"), names)
    instance = mapgym.LabelingInstance(names, np.zeros((5, 7)), declared)
    assert instance.violations([names.index(label) for label in labels.split()]) == list(map(repr, broken))
    assert {each.name for each in declared} == set(constraints.NAMES)


def test_the_official_score_joins_the_pieces_of_an_argument():
    gold = [Argument(0, 1, "ARG1"), Argument(1, 2, "V"), Argument(2, 3, "ARG0"), Argument(4, 5, "C-ARG1")]
    assert piece_counts(gold[:3], gold) == (2, 2, 2, 3)
    assert official_counts(gold[:3], gold) == (1, 2, 1, 2)


def test_the_poorer_feature_sets_hold_no_word():
    predicate = Predicate(SENTENCE, 2, "sit", "sit.01")
    rich, unlexical, minimal = (features.extract(predicate, name)[1] for name in ("rich", "unlexical", "minimal"))
    assert minimal == ["bias", "kind PP", "side after", "voice active"]
    assert set(minimal) < set(unlexical) < set(rich)
    assert not set(" ".join(unlexical).split()) & {*WORDS, "sit", "sit.01"}


def test_the_grammar_is_ambiguous_in_the_promised_ways():
    propositions = [each for seed in range(300) for each in srl.generate(seed)]
    roles = {(p.sentence.words[a.start], a.label) for p, arguments in propositions for a in arguments}
    assert {label for word, label in roles if word == "by"} >= {"ARG0", "ARGM-LOC", "ARGM-TMP"}
    assert {label for word, label in roles if word == "with"} >= {"ARG2", "ARGM-MNR", "ARGM-COM", "C-ARG1"}
    assert {label for _, label in roles} >= {"R-ARG0", "R-ARG1"}
    assert {features.voice(predicate) for predicate, _ in propositions} == {"active", "passive"}
    assert srl.generate(1)[0][0].digest == srl.generate(1)[0][0].digest != srl.generate(2)[0][0].digest


@pytest.mark.parametrize("name", ["SRL-v0", "SRLSpan-v0", "EntityRelation-v0"])
def test_generated_gold_is_feasible_and_the_rows_are_exact(name):
    env = gym.make(name, split="dev")
    for index in range(40):
        observation, _ = env.reset(seed=index, options={"instance": index})
        instance, here = env.instance, reference.phi(env.instance, env.assignment)
        assert not instance.violations([instance.labels.index(label) for label in env.gold.labels])
        for row in np.flatnonzero(observation["action_mask"]):
            assert not instance.violations(env.simulate(row))
            expected = reference.phi(instance, env.simulate(row)) - here
            np.testing.assert_allclose(observation["moves"][row, :5], expected, atol=1e-4)


def test_interacting_factors_let_a_searcher_beat_the_ilp_on_local_scores():
    agent = make_agent("samplerank", steps=8000, inference="climb")
    agent.fit(gym.make("SRL-v0", features="minimal"))
    local = evaluate(make_agent("ilp", interactions=False), "SRL-v0", "dev", features="minimal")
    joint = evaluate(make_agent("ilp"), "SRL-v0", "dev", features="minimal")
    assert min(evaluate(agent, "SRL-v0", "dev").f1, joint.f1) > local.f1 + 0.02


def test_min_arguments_selects_predicates_and_keeps_the_featurizer():
    everything, some = gym.make("SRLSpan-v0", split="dev"), gym.make("SRLSpan-v0", split="dev", min_arguments=5)
    assert len(some.instances) == sum(len(gold.arguments) >= 5 for gold in everything.golds) > 0
    assert some.featurizer is everything.featurizer
    for options, cause in [
        ({"min_arguments": 99}, "empty"),
        ({"features": "poor"}, "Unknown features"),
        ({"size": 0}, "size"),
    ]:
        with pytest.raises(UsageError, match=cause):
            gym.make("SRL-v0", **options)


def test_fitting_is_deterministic_and_out_of_fold():
    examples = [(p, p.gold(arguments)) for seed in range(100) for p, arguments in srl.generate(seed)]
    first, problem = RoleFeaturizer.fit(examples), examples[0][0]
    assert first.digest == RoleFeaturizer.fit(examples).digest
    other = RoleFeaturizer.fit([(problem, mapgym.LabelingGold(examples[0][1].labels[::-1])), *examples[1:]])
    stranger = srl.generate(999)[0][0]
    for each, equal in ((problem, True), (stranger, False)):
        raw = [f.raw_scores(f.tabulate([each], "rich")) for f in (first, other)]
        assert np.array_equal(*raw) == equal


def no_time(instance):
    return [Constraint("no time", total(has(v, "ARGM-TMP") for v in range(instance.size)) == 0)]


@pytest.mark.parametrize("name", ["ilp", "greedy", "random"])
def test_constraints_are_added_at_decision_time(name):
    number = gym.make("SRL-v0").featurizer.labels.index("ARGM-TMP")
    plain, constrained = (evaluate(make_agent(name), "SRL-v0", "dev", constraints=each) for each in (None, no_time))
    assert number in np.concatenate(plain.answers)
    assert number not in np.concatenate(constrained.answers)


def test_constraints_are_relaxed_by_name():
    local = make_agent("ilp", interactions=False)
    free = evaluate(local, "SRL-v0", "dev", relax=["unique-core", "reference", "continuation", "frame"])
    assert free.counts == evaluate(make_agent("best-match"), "SRL-v0", "dev").counts
    with pytest.raises(UsageError, match="Did you mean 'unique-core'"):
        gym.make("SRL-v0", relax="unique")
    env = gym.make("OntologyAlign-v0", relax="at most one target per cluster", start="one-cluster")
    env.reset()
    assert not env.assignment.any()


def test_a_conflict_names_its_constraints():
    twice = Constraint("two agents", has(0, "ARG0") & has(1, "ARG0"))
    env = gym.make("SRL-v0", min_arguments=2, constraints=[twice], relax="frame")
    with pytest.raises(ConstraintError, match="the constraints 'unique-core' and 'two agents' together"):
        env.reset()
    with pytest.raises(ConstraintError, match="The start breaks the constraint 'two agents'"):
        env.reset(
            options={
                "instance": 0,
                "start": env.instances[0]
                .with_constraints(relaxed=["two agents"])
                .start("random", np.random.default_rng(0)),
            }
        )


def test_staged_inference_decides_the_entities_first():
    dev = gym.make("EntityRelation-v0", split="dev")
    some = first_examples(dev, 80)
    staged, alone, joint = (
        evaluate(make_agent("ilp", **each), "EntityRelation-v0", instances=some)
        for each in ({"staged": True}, {"inference": False}, {})
    )
    assert staged.extra["entity_f1"] == alone.extra["entity_f1"]
    assert staged.invalid == 0
    assert staged.extra["objective"] < joint.extra["objective"]


def test_a_second_relation_of_a_pair_is_missed():
    gold = relations.Mentions(["a", "b"], [(0, 1), (1, 2)]).gold(["X", "Y"], [(0, 1, "R"), (0, 1, "S")])
    assert (gold.labels, gold.missed) == (("X", "Y", "R", "O"), 1)


def test_propbank_is_whole():
    need_data("propbank-ewt")
    counts = [propbank._packed(need_data("propbank-ewt"), split)["counts"] for split in ("train", "dev", "test")]
    assert [each.shape[1] for each in counts] == [40_486, 4_977, 4_799]
    arguments, candidates = np.concatenate(counts, axis=1)
    assert arguments.sum() == 100_305
    assert not arguments[candidates == 0].any()  # so no argument escapes being counted as missed


def test_conll04_is_whole_and_its_auxiliary_sentences_are_in_no_split():
    need_data("conll04")
    splits = [conll04.load(split) for split in ("train", "dev", "test")]
    assert list(map(len, splits)) == [922, 231, 288]
    assert sum(len(problem.spans) for split in splits for problem in split.problems) == 5349
    held_out = {tuple(problem.words) for split in splits[1:] for problem in split.problems}
    assert held_out.isdisjoint(tuple(problem.words) for problem in conll04.unrelated().problems)
