"""Whatever moves are made, the rows, the cached gains and the best answer are those of the plain definitions."""

import math

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from mapgym import FactorGraph, SignedGraph
from mapgym.graphs.walks import sweeps

from .reference import DEGENERATE, MODELS, PROPOSERS, Definitions, column, environment, random_row, signed_graph

CLOSE = 1e-6  # wider than the rounding that the kernels allow for


def check_rows(env, observation, plain):
    state = env.assignment.tolist()
    value, forbidden = plain.value(state), plain.forbidden(state)
    assert observation in env.observation_space
    gains, forbids = (column(env, observation, name).tolist() for name in ("gain", "forbidden"))
    for row, is_offered in enumerate(observation["action_mask"]):
        if not is_offered:
            assert not observation["moves"][row].any()
            continue
        after = env.simulate(row).tolist()
        assert (after == state) == (row == 0)
        assert all(after[k] == label for k, label in plain.evidence.items())
        assert math.isclose(gains[row] * plain.model.unit, plain.value(after) - value, rel_tol=1e-5, abs_tol=CLOSE)
        assert forbids[row] == plain.forbidden(after) - forbidden


def check_cached_gains(env, plain):
    """An item that is alone may also be offered a cluster in which it has no neighbour, at a gain of 0."""
    state = env.assignment.tolist()
    cached = np.empty(len(state))
    sweeps.write_best_gains(env.runner.search.record.position, cached)
    for item, gain in enumerate(cached.tolist()):
        expected = plain.best_gain(state, item)
        if plain.is_signed and state.count(state[item]) == 1 and abs(gain) < CLOSE:
            expected = max(expected, 0.0)
        assert math.isclose(gain, expected, abs_tol=CLOSE)


def check_episode(model, options, steps, seed):
    env, plain, rng = environment(model, **options), Definitions(model), np.random.default_rng(seed)
    observation, info = env.reset(seed=seed)
    visited = []
    for step in range(steps):
        state, answer = env.assignment.tolist(), env.answer.tolist()
        visited.append((-plain.forbidden(state), plain.value(state)))
        assert math.isclose(info["objective"], plain.value(state), abs_tol=CLOSE)
        assert math.isclose(info["best_objective"], plain.value(answer), abs_tol=CLOSE)
        assert (-plain.forbidden(answer), plain.value(answer)) == pytest.approx(max(visited), abs=CLOSE)
        if step % 8 == 0:
            assert model.objective(state) == plain.objective(state)
            check_rows(env, observation, plain)
            check_cached_gains(env, plain)
        row = random_row(observation, rng)
        promised = env.simulate(row)
        observation, *_, info = env.step(row)
        assert np.array_equal(env.assignment, promised)


@pytest.mark.parametrize("proposer", PROPOSERS)
@pytest.mark.parametrize("kind", MODELS)
def test_all_that_is_cached_equals_its_definition(kind, proposer):
    check_episode(MODELS[kind](), PROPOSERS[proposer], steps=33, seed=0)


@pytest.mark.slow
@pytest.mark.parametrize("proposer", PROPOSERS)
@pytest.mark.parametrize("kind", MODELS)
def test_so_it_does_in_long_episodes_from_every_start(kind, proposer):
    model = MODELS[kind]()
    for seed, start in enumerate(model.STARTS):
        check_episode(model, {**PROPOSERS[proposer], "start": start}, steps=200, seed=seed + 1)


@pytest.mark.parametrize("start", ["one-cluster", "random"])
def test_so_it_does_in_a_large_sparse_graph_with_large_clusters(start):
    rng, size = np.random.default_rng(0), 1100
    pairs = np.column_stack([np.tile(np.arange(size), 2), np.append(np.arange(size) + 1, np.arange(size) + 7) % size])
    graph = SignedGraph(size, pairs, rng.normal(size=len(pairs)))
    env = environment(graph, start=start)
    observation, _ = env.reset(seed=0)
    assert not env.runner.search.record.position.graph.tabled
    for _ in range(60):
        observation, *_, info = env.step(random_row(observation, rng))
    plain = Definitions(graph)
    assert info["objective"] == pytest.approx(plain.objective(env.assignment))
    check_rows(env, observation, plain)


@pytest.mark.parametrize("kind", DEGENERATE)
def test_degenerate_models_run(kind):
    model = DEGENERATE[kind]()
    assert 0 < model.unit < math.inf
    for options in PROPOSERS.values():
        check_episode(model, options, steps=9, seed=0)
    plain = Definitions(model)
    env = environment(model, reference=0.0)
    rng = np.random.default_rng(0)
    observation, info = env.reset(seed=0)
    for _ in range(60):
        observation, *_, info = env.step(random_row(observation, rng))
    assert plain.objective(env.answer) == max(map(plain.objective, plain.states()))
    assert info["score"] == pytest.approx(model.score(env.answer, 0.0))


@pytest.mark.parametrize("kind", MODELS)
def test_the_ranking_offers_the_best_single_moves(kind):
    """A few of them, far fewer than the items, so that a stale ranking cannot pass by luck."""
    model, rng = MODELS[kind](), np.random.default_rng(1)
    env, plain = environment(model, proposer="single", num_moves=9), Definitions(model)
    observation, _ = env.reset(seed=0)
    ranked = env.runner.search.record.proposer.best_rows
    assert 0 < ranked <= model.size / 2
    for _ in range(25):
        state = env.assignment.tolist()
        best = sorted((plain.best_gain(state, item) for item in range(model.size)), reverse=True)[:ranked]
        offered = np.sort(column(env, observation, "gain")[observation["action_mask"] == 1][1:])[::-1] * model.unit
        assert (offered[:ranked] >= np.array(best) - 1e-5).all()
        observation, *_ = env.step(random_row(observation, rng))


def offered_moves(model, steps=30, **options):
    """Each offered move's columns by name, and the states before and after it."""
    env, rng = environment(model, **options), np.random.default_rng(0)
    observation, _ = env.reset(seed=0)
    for _ in range(steps):
        for row in np.flatnonzero(observation["action_mask"])[1:]:
            columns = dict(zip(env.move_feature_names, observation["moves"][row].tolist(), strict=True))
            yield columns, env.assignment, env.simulate(row)
        observation, *_ = env.step(random_row(observation, rng))


def test_splits_merges_and_exchanges_are_offered():
    """The first two come as plain draws too, which have a log ratio."""
    kinds = set()
    graph = signed_graph(24, 1)
    for columns, before, after in [*offered_moves(graph, 60), *offered_moves(graph, 5, proposer="uniform")]:
        moved = before != after
        growth = len(set(after)) - len(set(before))
        assert columns["block"] == (moved.sum() > 1)
        assert columns["split"] - columns["merge"] == growth
        if moved.sum() > 1:
            assert len({*before[moved], *after[moved]}) == 2
            kinds.add((columns["log_ratio"] != 0, growth))
    assert kinds == {(True, -1), (True, 1), (False, -1), (False, 0), (False, 1)}


def test_blocks_relabel_connected_variables():
    rng = np.random.default_rng(0)
    chain = FactorGraph([3] * 30, [([k, k + 1], rng.normal(size=(3, 3))) for k in range(29)])
    sizes = set()
    for columns, before, after in offered_moves(chain):
        moved = np.flatnonzero(before != after)
        assert columns["block"] == (len(moved) > 1)
        assert (np.diff(moved) == 1).all()
        sizes.add(len(moved))
    assert {1, 2, 3} <= sizes


@pytest.mark.parametrize("kind", ["dense", "any arity"])
def test_single_moves_are_single(kind):
    moves = offered_moves(MODELS[kind](), steps=10, proposer="single")
    assert {(before != after).sum() for *_, before, after in moves} == {1}


def trace(model, reference=None, steps=60, **options):
    """The observations, the rewards, the states and the infos, under a policy that reads the rows."""
    env, rng = environment(model, reference, **options), np.random.default_rng(0)
    observation, _ = env.reset(seed=0)
    outcomes = []
    for _ in range(steps):
        worths = (
            column(env, observation, "gain") + column(env, observation, "noise") + rng.normal(size=env.action_space.n)
        )
        observation, reward, _, _, info = env.step(int(np.where(observation["action_mask"], worths, -np.inf).argmax()))
        outcomes.append((observation, reward, env.assignment, info))
    return tuple(zip(*outcomes, strict=True))


def scaled(model, factor):
    if isinstance(model, SignedGraph):
        return SignedGraph(model.size, model.pairs, model.weights * factor)
    return FactorGraph(
        model.domains, [(scope, table * factor) for scope, table in model.factors], evidence=model.evidence
    )


@pytest.mark.parametrize("kind", ["dense", "ties", "sparse", "pairwise", "any arity", "zeros", "evidence"])
def test_scaled_weights_give_the_same_episode(kind):
    model = MODELS[kind]()
    *expected, infos = trace(model, 5.0)
    for factor in (2.0**-20, 2.0**200):
        *found, scaled_infos = trace(scaled(model, factor), 5.0 * factor)
        assert data_equivalence(found, expected, exact=True)
        assert scaled_infos[-1]["objective"] == infos[-1]["objective"] * factor
        assert scaled_infos[-1]["score"] == infos[-1]["score"]


@pytest.mark.parametrize("reward", ["delta", "best"])
@pytest.mark.parametrize("kind", ["dense", "zeros"])
def test_no_reference_value_reaches_an_observation_or_a_reward(kind, reward):
    model = MODELS[kind]()
    *expected, infos = trace(model, reward=reward)
    assert any(expected[1])
    assert "score" not in infos[-1]
    reached = infos[-1]["best_objective"]
    for reference, blind in [(reached, False), (-3.0, False), (1e6, False), (1e6, True)]:
        *found, infos = trace(model, reference, reward=reward, blind=blind)
        assert data_equivalence(found, expected, exact=True)
        score = None if blind else pytest.approx(1 - (reference - reached) / abs(reference))
        assert infos[-1].get("score") == score


@pytest.mark.parametrize("proposer", ["split-merge", "user's"])
@pytest.mark.parametrize(("reward", "key"), [("delta", "objective"), ("best", "best_objective")])
@pytest.mark.parametrize("kind", ["dense", "untabled sparse", "any arity", "evidence"])
def test_the_rows_rewards_are_those_of_the_steps(kind, reward, key, proposer):
    model, rng = MODELS[kind](), np.random.default_rng(0)
    env = environment(model, reward=reward, **PROPOSERS[proposer])
    rewards = []
    for seed in range(4):
        _, info = env.reset(seed=seed)
        for action in rng.integers(env.action_space.n, size=20):
            promised, before = env.move_rewards()[action], info[key]
            _, paid, _, _, info = env.step(action)
            change = (info[key] - before) / model.unit
            assert math.isclose(paid, promised, abs_tol=CLOSE)
            assert math.isclose(paid, change if reward == "delta" else max(change, 0), abs_tol=CLOSE)
            rewards.append(paid)
    assert max(rewards) > 0
    assert (min(rewards) < 0) == (reward == "delta")


def test_an_invalid_answer_is_never_the_best_once_a_valid_one_was_seen():
    """Many other variables make the penalty small beside what variable 0 gains from its forbidden label."""
    model = FactorGraph([2] + [1] * 20, [([0], [0, 100]), ([0], [0, -np.inf])])
    env = environment(model, reference=1.0, proposer="single", num_moves="all")
    _, info = env.reset(options={"start": [1] + [0] * 20})
    assert info["best_objective"] > 1
    assert info["score"] <= 0
    for label in (0, 1, 0, 1):
        *_, info = env.step(1)
        assert (env.assignment[0], env.answer[0], info["best_objective"]) == (label, 0, 0)


@pytest.mark.parametrize(("huge", "share"), [(-1e9, 0.05), (-1e18, 0.05), (-1e100, 0.05), (-1e12, 0.6)])
def test_huge_weights_leave_no_rounding_behind(huge, share):
    """Users keep items apart with a huge weight. Once a search has parted them, the small ones must count again."""
    rng, ordinary = np.random.default_rng(0), MODELS["dense"]()
    weights = np.where(rng.random(len(ordinary.weights)) < share, huge, ordinary.weights)
    graph = SignedGraph(ordinary.size, ordinary.pairs, weights)
    env, plain = environment(graph), Definitions(graph)
    observation, _ = env.reset(seed=0, options={"start": "one-cluster"})
    best = -math.inf
    for step in range(80):
        climb = int(np.where(observation["action_mask"], column(env, observation, "gain"), -np.inf).argmax())
        observation, *_, info = env.step(random_row(observation, rng) if step % 20 < 6 else climb)
        assert info["objective"] == pytest.approx(plain.objective(env.assignment), rel=1e-12, abs=CLOSE)
        best = max(best, plain.objective(env.assignment))
    assert 0 < best == pytest.approx(plain.objective(env.answer), abs=CLOSE)
