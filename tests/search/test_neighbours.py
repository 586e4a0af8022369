"""The columns of `features="neighbours"` equal their plain definitions, and change nothing else."""

import math

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym.errors import UsageError
from mapgym.graphs.walks import neighbour_columns

from .reference import DEGENERATE, MODELS, PROPOSERS, Definitions, environment, random_row


def gain_of(plain, state, item):
    gain = plain.best_gain(state, item)
    if plain.is_signed and state.count(state[item]) == 1:
        gain = max(gain, 0.0)  # to an empty cluster
    return gain / plain.model.unit


def defined_columns(plain, before, after, best, moved_at, clock):
    model = plain.model
    moved = [item for item in range(model.size) if before[item] != after[item]]
    around = plain.neighbours(moved)
    unbounded = {item: (gain_of(plain, before, item), gain_of(plain, after, item)) for item in around}
    gains = {item: np.clip(both, -4, 4) for item, both in unbounded.items()}
    changes = {item: np.clip(new - old, -4, 4) for item, (old, new) in unbounded.items()}
    rests = {item: clock - moved_at.get(item, -model.size) for item in around}
    rested = [item for item in around if item not in moved_at or clock - moved_at[item] >= 8]
    openings = sum(1 + new if new > 0 else 1 / (1 + 4 * new**2) for _, new in map(gains.get, rested))
    strength = model.strengths[moved].sum()
    gain = plain.value(after) - plain.value(before)
    last_moved = max((moved_at[item] for item in around if item in moved_at), default=-model.size)
    return {
        "next_gain": max((gains[item][1] for item in rested), default=-4),
        "uphill_change": sum(max(new, 0) - max(old, 0) for old, new in gains.values()),
        "damped_change": sum((new - old) / (1 + abs(old)) for old, new in gains.values()),
        "openings": openings / (1 + openings / 4),
        "fresh_change": sum(changes[item] / (1 + rests[item] / 4) for item in around),
        "recent_change": sum(changes[item] / (1 + 10 * rests[item] / model.size) for item in around),
        "to_best": np.mean([after[item] == best[item] for item in moved]),
        "near_change": sum(max(new + 1, 0) - max(old + 1, 0) for old, new in gains.values()),
        "follows": 1 / (clock - last_moved + 1),
        "log_strength": math.log1p(strength / model.unit),
        "relative_gain": gain / max(strength, abs(gain), 1e-9),
        "neighbour_log_age": math.log((clock - last_moved + 1) / model.size),
    }


@pytest.mark.parametrize("proposer", ["split-merge", "user's"])
@pytest.mark.parametrize("kind", MODELS)
def test_each_column_equals_its_definition(kind, proposer):
    model, rng = MODELS[kind](), np.random.default_rng(0)
    env, plain = (
        environment(model, features="neighbours", **PROPOSERS[proposer] | {"num_moves": 12}),
        Definitions(model),
    )
    observation, _ = env.reset(seed=0)
    moved_at = {}
    for clock in range(1, 14):  # the reset counts as a step
        before = env.assignment
        for row in np.flatnonzero(observation["action_mask"])[1:] if clock % 6 == 1 else ():
            shown = dict(zip(env.move_feature_names, observation["moves"][row].tolist(), strict=True))
            expected = defined_columns(plain, before.tolist(), env.simulate(row).tolist(), env.answer, moved_at, clock)
            assert {name: shown[name] for name in neighbour_columns.NAMES} == pytest.approx(expected, abs=1e-4)
        observation, *_ = env.step(random_row(observation, rng))
        moved_at |= dict.fromkeys(np.flatnonzero(env.assignment != before).tolist(), clock + 1)


def test_a_vertexs_strength_is_the_size_of_its_weights():
    assert mapgym.MaxCut(4, [(0, 1), (1, 2)], [2, -3]).strengths.tolist() == [2, 5, 3, 0]


@pytest.mark.parametrize("kind", [*MODELS, *DEGENERATE])
def test_the_other_columns_and_the_episode_stay_as_they_were(kind):
    model, rng = (MODELS | DEGENERATE)[kind](), np.random.default_rng(0)
    basic, wide = environment(model, features="basic"), environment(model, features="neighbours")
    shared = [wide.move_feature_names.index(name) for name in basic.move_feature_names]
    narrow, broad = basic.reset(seed=3)[0], wide.reset(seed=3)[0]
    for _ in range(20):
        assert broad in wide.observation_space
        assert np.array_equal(broad["moves"][:, shared], narrow["moves"])
        row = random_row(narrow, rng)
        narrow, broad = basic.step(row)[0], wide.step(row)[0]


def test_an_agent_names_the_option_that_it_was_trained_with():
    agent = mapgym.load_pretrained("MaxCut-v0", "q-lambda")
    with pytest.raises(UsageError, match="features='neighbours'"):
        mapgym.evaluate(agent, "CliquePartition-v0", split="dev")
    with pytest.raises(UsageError, match="neighbours"):
        gym.make("MaxCut-v0", features="neighbors")
