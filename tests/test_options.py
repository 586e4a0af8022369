"""The options of `gym.make` and `reset`, and the errors that bad ones get."""

import gymnasium as gym
import numpy as np
import pytest

from mapgym import ClusteringGold, ClusteringInstance, MapgymError, Move
from mapgym.errors import ConstraintError, UsageError
from mapgym.tasks import coreference, ontology

PAIR = ClusteringInstance(2, [(0, 1)], [0.75])


def pair_env(**options):
    return gym.make("Coreference-v0", instances=[(PAIR, ClusteringGold([0, 0]))], metric="pairwise", **options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"propser": "single"}, "Unknown option 'propser'. Did you mean 'proposer'"),
        ({"size": 50}, "Unknown option 'size'"),
        ({"split": "valid"}, "Unknown split 'valid'"),
        ({"proposer": "best"}, "Unknown proposer"),
        ({"proposer": object()}, "propose.instance"),
        ({"num_moves": 1}, "num_moves"),
        ({"num_moves": 2.5}, "num_moves"),
        ({"num_moves": "all"}, "needs proposer='single'"),
        ({"patience": 0}, "patience"),
        ({"max_steps": None}, "max_steps"),
        ({"reward": "f1"}, "Unknown reward"),
        ({"reward": [1.0, 2.0]}, "one finite weight for each of the 108"),
        ({"reward": {"pair": 1}}, "Did you mean 'pairs'"),
        ({"reward": "goal", "blind": True}, "cannot be blind"),
        ({"reward": "distance", "patience": 3}, "no patience"),
        ({"metric": "muc"}, "Unknown metric"),
        ({"start": "gold"}, "Unknown start"),
        ({"blind": "yes"}, "True or False"),
        ({"instances": []}, "no episode"),
        ({"instances": [ClusteringInstance(0, [], [])]}, "no episode"),
        ({"instances": ["a.owl"]}, "not str"),
        ({"instances": [(PAIR, [0, 0])]}, "ClusteringGold"),
        ({"instances": [PAIR, (PAIR, ClusteringGold([0, 0]))]}, "for all or for none"),
        ({"instances": [(PAIR, ClusteringGold([0]))]}, "gold has 1 items"),
        ({"instances": [PAIR, ontology.generate(0).problem]}, "different features"),
        ({"instances": [coreference.generate(0)]}, "reads a TaxonomyPair"),
        ({"featurizer": "mine"}, "featurizer"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(UsageError, match=cause):
        gym.make("OntologyAlign-v0", **options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"size": 1}, "size"), ({"noise": -1}, "noise"), ({"size": 600}, "limit is 20,000"), ({"size": "9"}, "size")],
)
def test_a_bad_setting_of_a_generator_is_named(options, cause):
    with pytest.raises(UsageError, match=cause):
        gym.make("ClusterTrap-v0", **options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"instanse": 0}, "Did you mean 'instance'"),
        ({"instance": 1}, "at most 0"),
        ({"start": [0]}, "each of the 2 items"),
        ({"start": [0.5, 1]}, "integers"),
        ({"start": "best"}, "Unknown start"),
        ({"max_steps": 0}, "max_steps"),
    ],
)
def test_a_bad_reset_is_named_and_leaves_the_episode_whole(options, cause):
    env = pair_env()
    env.reset(seed=0)
    with pytest.raises(UsageError, match=cause):
        env.reset(options=options)
    assert env.step(1)[1] == 1.0


def test_a_start_that_breaks_a_constraint_names_it():
    with pytest.raises(ConstraintError, match="at most one target per cluster"):
        gym.make("OntologyAlign-v0", start="one-cluster").reset()


@pytest.mark.parametrize("action", [-1, 32, 1.0, None, [1], np.array([1, 2])])
def test_an_action_out_of_range_is_named(action):
    env = pair_env()
    env.reset()
    for call in (env.step, env.simulate):
        with pytest.raises(UsageError, match=r"rows are 0 to 31|one integer"):
            call(action)


def test_nothing_works_before_reset():
    env = pair_env(render_mode="ansi")
    for call in (lambda: env.step(0), lambda: env.assignment, lambda: env.gold, env.action_masks, env.render):
        with pytest.raises(gym.error.ResetNeeded, match="Call reset") as caught:
            call()
        assert isinstance(caught.value, MapgymError)


def test_a_masked_action_is_a_keep():
    env = pair_env(patience=2)
    observation, _ = env.reset()
    assert not observation["action_mask"][31]
    _, reward, terminated, _, info = env.step(np.array(31))
    assert (reward, terminated, info["invalid_action"]) == (0.0, False, True)
    _, _, terminated, _, info = env.step(0)
    assert (terminated, info["invalid_action"]) == (True, False)


def test_patience_counts_keeps_in_a_row_and_max_steps_truncates():
    env = pair_env(patience=2, max_steps=5)
    env.reset()
    steps = [env.step(action) for action in (0, 1, 0, 1, 0)]
    assert [step[2:4] for step in steps] == [(False, False)] * 4 + [(False, True)]
    np.testing.assert_allclose(steps[2][0]["state"][:3], [np.log(2), 2 / 5, 1 / 2])
    env.reset(options={"patience": None, "max_steps": 9})
    assert [env.step(0)[2:4] for _ in range(9)] == [(False, False)] * 8 + [(False, True)]
    env.reset()
    assert (env.patience, env.max_steps) == (2, 5)


@pytest.mark.parametrize(("reward", "last"), [("distance", 0.0), ("goal", -1.0)])
def test_rewards_that_end_at_the_gold(reward, last):
    env = pair_env(reward=reward, max_steps=99)
    env.reset()
    assert {env.step(0)[1:3] for _ in range(50)} == {(-1.0, False)}
    assert env.move_rewards()[:2].tolist() == [-1.0, last]
    assert env.step(1)[1:3] == (last, True)


def test_the_bcubed_goal_is_reached_despite_rounding():
    instance = gym.make("Coreference-v0", size=30).instances[0]

    class Teacher:
        def propose(self, instance, assignment, rng, k):
            return [Move(range(30), gold.labels), Move(range(30), rng.integers(7, size=30))]

    gold = gym.make("Coreference-v0", size=30).golds[0]
    env = gym.make("Coreference-v0", instances=[(instance, gold)], proposer=Teacher(), reward="distance")
    env.reset(seed=0)
    for _ in range(200):
        env.step(2)
    assert env.step(1)[1:3] == (0.0, True)


@pytest.mark.parametrize("as_dict", [True, False])
def test_a_weight_vector_is_a_reward_that_needs_no_gold(as_dict):
    named = {"probability.sum": 2.0, "keep": -0.25}
    reward = named if as_dict else [named.get(name, 0) for name in PAIR.move_feature_names]
    env = pair_env(reward=reward, blind=True)
    env.reset()
    assert env.move_rewards()[[0, 1, 31]].tolist() == [-0.25, 1.5, -0.25]
    assert [env.step(action)[1] for action in (1, 31, 1)] == [1.5, -0.25, -1.5]


def test_a_blind_environment_tells_no_rewards():
    env = pair_env(blind=True)
    env.reset()
    with pytest.raises(UsageError, match="blind"):
        env.move_rewards()


def test_the_traps_defaults_follow_its_proposer():
    assert gym.make("ClusterTrap-v0").action_space.n == 1 + 40 * 39
    assert gym.make("ClusterTrap-v0", proposer="split-merge").action_space.n == 32


def test_all_has_the_same_rows_on_every_split():
    envs = [gym.make("OntologyAlign-v0", split=split, proposer="single", num_moves="all") for split in ("dev", "test")]
    assert envs[0].action_space == envs[1].action_space


def test_an_instance_of_one_item_is_an_episode_and_one_of_none_is_skipped():
    env = gym.make(
        "Coreference-v0", instances=[(ClusteringInstance(n, [], []), ClusteringGold([0] * n)) for n in (0, 1)]
    )
    observation, info = env.reset()
    assert (len(env.instances), observation["action_mask"].sum(), info["score"]) == (1, 1, 1.0)
    assert env.step(0)[2]
