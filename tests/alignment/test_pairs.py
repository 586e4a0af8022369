"""A user's graphs, the ids' data, and what neither may give away."""

import pickle
import random

import gymnasium as gym
import numpy as np
import pytest
from PIL import ImageColor

import mapgym
from mapgym import GraphPair
from mapgym.errors import UsageError
from mapgym.graphs.alignment import AlignmentGold, edges
from mapgym.graphs.alignment import pair as pairs
from mapgym.graphs.canvas import MISSED, RIGHT, WRONG
from mapgym.tasks.graph_alignment.generator import generate
from tests.conftest import need_data
from tests.test_environments import play, same

ID = "GraphAlign-v0"
LINE = [("a", "r", "b"), ("b", "r", "c"), ("c", "r", "d")]
OTHER_LINE = [(1, "s", 2), (2, "s", 3), (3, "s", 4)]


def named(seed=0, **options):
    """A generated pair, as the arguments of `GraphPair`."""
    instance, gold = generate(seed, **options)
    names = instance.items
    source, target = (
        [(names[first + head], f"r{relation}", names[first + tail]) for head, relation, tail in triples.tolist()]
        for first, triples in zip((0, instance.sources), instance.triples, strict=True)
    )
    present = {name for triple in source + target for name in triple}
    known, links = (
        [(names[s], names[t]) for s, t in rows.tolist() if {names[s], names[t]} <= present]
        for rows in (instance.given, gold.links)
    )
    return source, target, known, links


def score(pair, agent="rule"):
    return mapgym.evaluate(mapgym.make_agent(agent), ID, instances=[pair]).score


@pytest.mark.parametrize("agent", ["climb", "rule", "greedy", "ilp"])
def test_a_users_pair_is_aligned_and_its_links_come_back_by_name(agent):
    pair = GraphPair(LINE, OTHER_LINE, known={"a": 1}, links=zip("abcd", range(1, 5), strict=True))
    result = mapgym.evaluate(mapgym.make_agent(agent), ID, instances=[pair])
    assert (result.score, result.counts) == (1, ((3, 3, 3, 3),))
    assert sorted(pair.named_links(result.answers[0])) == [("a", 1), ("b", 2), ("c", 3), ("d", 4)]


def test_a_link_counts_as_predicted_only_if_an_end_has_a_gold_partner():
    pair = GraphPair(LINE, OTHER_LINE, known=[("a", 1)], links=[("b", 2)])
    number = pair.instance.items.index

    def counts(*links):
        answer = pair.instance.with_links(np.array([(number(s), number(t)) for s, t in links]))
        return tuple(pair.gold.counts(pair.instance, answer, "matching"))

    assert counts(("b", 2), ("c", 4)) == (1, 1, 1, 1)
    assert counts(("b", 3), ("c", 2), ("d", 4)) == (0, 2, 0, 1)


def test_renaming_and_reordering_leave_the_scores_alike():
    source, target, known, links = named(size=600, known=0.2)
    plain = score(GraphPair(source, target, known, links))
    shuffled = [random.Random(0).sample(rows, len(rows)) for rows in (source + source[:9], target, known, links)]
    assert score(GraphPair(*shuffled)) == plain

    def renamed(name_of):
        return GraphPair(*([tuple(map(name_of, row)) for row in rows] for rows in (source, target, known, links)))

    partner = {target: source for source, target in links}
    assert score(renamed(lambda name: ("x", name[::-1]))) == pytest.approx(plain, abs=0.015)
    assert score(renamed(lambda name: partner.get(name, name))) == pytest.approx(plain, abs=0.015)
    assert 0.5 < plain < 0.95


def test_equal_names_and_order_do_not_tell_twins_apart():
    star = [("hub", "r", leaf) for leaf in range(60)]
    pair = GraphPair(star, star, known=[("hub", "hub")], links=[(leaf, leaf) for leaf in range(60)])
    assert max(score(pair, agent) for agent in ("climb", "greedy", "ilp", "best-match")) < 0.15


@pytest.mark.parametrize("options", [{}, {"proposer": "uniform", "start": "greedy"}, {"observation": "graph"}], ids=str)
def test_the_hidden_gold_changes_no_observation_and_no_proposal(options):
    instance, gold = generate(0, size=60)
    hidden = gold.links[instance.is_open(gold.links)]
    other = AlignmentGold(np.column_stack([hidden[:, 0], np.roll(hidden[:, 1], 1)])[5:])

    def episode(entry):
        env = gym.make(ID, instances=[entry], max_steps=999, **options)
        first, _ = env.reset(seed=0)
        trace = play(env)
        return (first, *((step[0], step[5]) for step in trace)), [step[1] for step in trace]

    (seen, rewards), (other_seen, other_rewards) = episode((instance, gold)), episode((instance, other))
    assert same(seen, other_seen)
    assert same(seen, episode(instance)[0])
    assert rewards != other_rewards


def test_the_environment_of_an_evaluated_agent_holds_no_gold():
    class Spy(mapgym.Agent):
        def solve(self, env, observation, *, seed=0):
            found.append((b"AlignmentGold" in pickle.dumps(env), env.unwrapped.runner.search.record.scorer.gold.size))
            return env.unwrapped.assignment

    found = []
    mapgym.evaluate(Spy(), ID, instances=[GraphPair(*named(size=30))])
    assert found == [(False, 0)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([], OTHER_LINE, [("a", 1)]), "source graph has no triples"),
        ((LINE, OTHER_LINE), "no link to start from"),
        ((LINE, OTHER_LINE, [("a", 9)]), "dangles: 9 is in no triple of the target graph"),
        ((LINE, OTHER_LINE, [(1, "a")]), "has its source first"),
        ((LINE, OTHER_LINE, [("a", 1), ("a", 1)]), r"\('a', 1\) is repeated in known"),
        ((LINE, OTHER_LINE, [("a", 1), ("b", 1)]), "target 1 is repeated in known: it is linked to 'a' and to 'b'"),
        ((LINE, OTHER_LINE, [("a", 1)], [("a", 2)]), "repeated in known and links together"),
        ((LINE, OTHER_LINE, [("a", 1)], [("z", 2)]), "in links dangles"),
        ((LINE, OTHER_LINE, [("a", 1)], [("a", 1)]), "nothing to score"),
        (([("a", "b")], OTHER_LINE, [("a", 1)]), r"list of \(head, relation, tail\), but it holds"),
        (("a.nt", OTHER_LINE, [("a", 1)]), "not a str"),
        (([("a", "r", ["b"])], OTHER_LINE, [("a", 1)]), "must be hashable"),
        (([("a", "r", float("nan"))], OTHER_LINE, [("a", 1)]), "A name is missing"),
        ((range(pairs.MOST_TRIPLES + 1), OTHER_LINE, [("a", 1)]), "limit of 2,000,000 triples"),
    ],
)
def test_a_bad_pair_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(UsageError, match=cause):
        GraphPair(*arguments)


@pytest.mark.parametrize("triples", [[("a", "r", "a")], [("a", "r", "b")], LINE], ids=["loop", "edge", "line"])
@pytest.mark.parametrize("agent", ["random", "rule", "greedy", "ilp", "best-match"])
def test_degenerate_graphs_still_run(triples, agent):
    pair = GraphPair(triples, [("x", "s", "x")], known=[("a", "x")])
    env = gym.make(ID, instances=[pair], render_mode="rgb_array")
    answer = mapgym.make_agent(agent).solve(env, env.reset(seed=0)[0])
    assert pair.named_links(answer) == [("a", "x")]
    assert env.render().shape == (720, 1280, 3)


def test_an_edges_kind_is_its_set_of_directed_relations():
    both = [(k, relation, k + 1) for k in (0, 2, 4) for relation in (0, 1)]
    rare = [(12, 0, 13), (12, 2, 13), (14, 3, 15), (15, 3, 15)]
    found = edges.edges_of(np.array([*both, (6, 0, 7), (8, 0, 7), (10, 0, 7), *rare]), 16)
    kind = dict(zip(zip(found.entity, found.neighbour, strict=True), found.kind, strict=True))
    assert kind[0, 1] == kind[2, 3] == kind[4, 5]
    assert kind[6, 7] == kind[8, 7] == kind[12, 13]  # a rare set counts as its commonest relation
    assert len({kind[0, 1], kind[1, 0], kind[6, 7], kind[7, 6], edges.RARE}) == 5
    assert (kind[14, 15], (15, 15) in kind) == (edges.RARE, False)
    assert found.fan_out[found.entity == 7].tolist() == [3, 3, 3]


def test_the_picture_shows_right_wrong_and_missed_links():
    def colours(assignment):
        env.reset(options={"instance": 0, "start": assignment})
        picture = env.render()[50:580]
        return {each for each in (RIGHT, WRONG, MISSED) if (picture == ImageColor.getrgb(each)).all(axis=2).any()}

    env = gym.make(ID, size=100, render_mode="rgb_array")
    assert colours("given") == {MISSED}
    assert colours(env.instances[0].with_links(env.golds[0].links)) == {RIGHT}
    assert colours("greedy") == {RIGHT, WRONG, MISSED}


def test_known_is_the_share_that_is_given():
    few, many = (gym.make(ID, split="dev", known=known) for known in (0.05, 0.3))
    assert (len(few.instances), len(gym.make(ID, split="test").instances)) == (32, 64)
    assert np.array_equal(few.golds[0].links, many.golds[0].links)
    assert len(many.instances[0].given) == round(0.3 * len(many.golds[0].links))
    assert np.isin(few.instances[0].given, many.instances[0].given).all()
    with pytest.raises(UsageError, match="known"):
        gym.make(ID, known=0)


def test_dbp15k_is_whole_and_its_order_gives_nothing_away():
    need_data("dbp15k")
    train, dev, test = (gym.make("GraphAlign-DBP15K-v0", split=split) for split in ("train", "dev", "test"))
    instance, links = dev.instances[0], dev.golds[0].links
    assert (instance.sources, instance.targets, len(links), len(instance.given)) == (19_388, 19_572, 15_000, 300)
    assert [len(triples) for triples in instance.triples] == [70_414, 95_142]
    assert abs(np.corrcoef(links.T)[0, 1]) < 0.03
    assert abs(links[:, 0].mean() / instance.sources - 0.5) < 0.01  # the files list those with a partner first
    assert train.instances[0].size == pytest.approx(2000, abs=2)
    assert (len(test.instances), test.instances[9].name) == (10, "fr-en draw 4")
