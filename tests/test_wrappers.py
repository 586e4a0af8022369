"""Normalising features, shaping rewards and flattening, on single and vector environments."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env

import mapgym
from mapgym import storage
from mapgym.envs import normalize
from mapgym.envs.box_masks import BoxMasks, BoxVectorMasks
from mapgym.envs.normalize import FeatureNormalizer, NormalizeFeatures, NormalizeVectorFeatures
from mapgym.envs.shaping import ShapeRewards, ShapeVectorRewards
from mapgym.errors import FileFormatError, UsageError

ID = "SRL-v0"  # its sentences differ in length, and the short ones leave rows masked
MODES = ["NextStep", "SameStep"]
OBSERVATIONS = ["rows", "graph"]
each_observation = pytest.mark.parametrize(
    "options", [{"observation": name} for name in OBSERVATIONS], ids=OBSERVATIONS
)


def vector(mode="NextStep", native=True, **options):
    if native:
        return gym.make_vec(ID, 3, autoreset_mode=mode, max_steps=4, patience=None, **options)
    return gym.make_vec(ID, 3, "sync", {"autoreset_mode": mode}, max_steps=4, patience=None, **options)


def play(env, steps=12):
    """What `reset` and each `step` return, under the same actions every time."""
    rng = np.random.default_rng(0)
    results = [env.reset(seed=0)]
    for _ in range(steps):
        results.append(env.step(rng.integers(3, size=env.action_space.shape)))
    return results


@each_observation
@pytest.mark.parametrize("kind", ["single", "native", "sync"])
def test_only_the_features_are_normalised(kind, options):
    def make():
        return (
            gym.make(ID, patience=None, **options) if kind == "single" else vector(native=kind == "native", **options)
        )

    env = NormalizeFeatures(make()) if kind == "single" else NormalizeVectorFeatures(make())
    for (observation, *_, info), (plain, *_) in zip(play(env), play(make()), strict=True):
        assert observation in env.observation_space
        np.testing.assert_array_equal(info["action_mask"], plain["action_mask"], strict=True)
        for key, array in plain.items():
            if array.dtype.kind != "f":
                np.testing.assert_array_equal(observation[key], array, strict=True)
            elif array.any():
                assert not np.array_equal(observation[key], array)
    np.testing.assert_array_equal(env.action_masks(), plain["action_mask"])


@each_observation
def test_the_statistics_are_those_of_the_valid_rows_and_padding_stays_zero(options):
    envs = NormalizeVectorFeatures(vector(num_moves=200, **options))
    last = play(envs)[-1][0]
    seen = [result[0] for result in play(vector(num_moves=200, **options))]
    assert not last["action_mask"].all()
    for key in last.keys() & normalize.MASKS.keys():
        mask = normalize.MASKS[key]
        rows = np.concatenate([each[key][each[mask] == 1] for each in seen]).astype(float)
        running = envs.normalizer.statistics[key]
        assert running.mean == pytest.approx(rows.mean(0), abs=1e-3)
        assert running.var == pytest.approx(rows.var(0), rel=1e-3, abs=1e-3)
        expected = ((seen[-1][key] - running.mean) / np.sqrt(running.var + 1e-8)).clip(-10, 10)
        np.testing.assert_allclose(last[key], expected * last[mask][..., None], atol=1e-5)


def test_final_observations_are_normalised_too():
    envs = NormalizeVectorFeatures(vector("SameStep"))
    final = play(envs, 4)[-1][-1]["final_obs"]
    plain = play(vector("SameStep"), 4)[-1][-1]["final_obs"]
    np.testing.assert_equal(final[0], envs.normalizer(plain[0]))


def test_statistics_are_saved_shared_and_frozen(tmp_path):
    envs = NormalizeVectorFeatures(vector())
    play(envs)
    envs.normalizer.save(tmp_path / "statistics")
    loaded = FeatureNormalizer.load(tmp_path / "statistics")
    options = {"split": "dev", "num_moves": 8, "patience": None}
    frozen = NormalizeFeatures(gym.make(ID, **options), loaded, update_running_mean=False)
    expected = [envs.normalizer(result[0]) for result in play(gym.make(ID, **options))]
    np.testing.assert_equal([result[0] for result in play(frozen)], expected)

    counted = loaded.statistics["state"].count
    assert counted == pytest.approx(3 * 13, abs=0.01)
    frozen.update_running_mean = True
    frozen.reset()
    assert loaded.statistics["state"].count == counted + 1


def test_bad_input_is_named(tmp_path):
    env = gym.make(ID)
    with pytest.raises(UsageError, match="Normalise first"):
        NormalizeFeatures(mapgym.FlatObservation(env))
    with pytest.raises(UsageError, match="same id"):
        NormalizeFeatures(gym.make("ClusterTrap-v0"), NormalizeFeatures(env).normalizer)
    for single, batched in [(NormalizeFeatures, NormalizeVectorFeatures), (ShapeRewards, ShapeVectorRewards)]:
        with pytest.raises(UsageError, match=f"use {batched.__name__}"):
            single(vector())
        with pytest.raises(UsageError, match=f"use {single.__name__}"):
            batched(env)
    with pytest.raises(UsageError, match="move_cost"):
        ShapeRewards(env, move_cost=-1)
    negative = {"moves": {"mean": np.zeros(2), "var": -np.ones(2), "count": 1.0}}
    storage.save(tmp_path / "bad", normalize.FILE_KIND, 1, {"statistics": negative})
    with pytest.raises(FileFormatError, match="usable statistics"):
        FeatureNormalizer.load(tmp_path / "bad")


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_the_wrappers_are_rebuilt_from_a_saved_spec():
    normalised = NormalizeFeatures(gym.make(ID, patience=None), update_running_mean=False)
    env = mapgym.FlatObservation(ShapeRewards(normalised, move_cost=0.2))
    np.testing.assert_equal(play(gym.make(EnvSpec.from_json(env.spec.to_json()))), play(env))
    check_env(env, skip_render_check=True)


@pytest.mark.parametrize("batched", [False, True])
def test_gymnasiums_own_normaliser_leaves_the_mask_in_info_alone(batched):
    def make():
        return vector() if batched else gym.make(ID, patience=None)

    wrappers = gym.wrappers.vector if batched else gym.wrappers
    features = wrappers.FlattenObservation(wrappers.FilterObservation(make(), ["moves", "state"]))
    for flat in (features, wrappers.FlattenObservation(make())):
        env = wrappers.NormalizeObservation(flat)
        for (*_, info), (plain, *_) in zip(play(env), play(make()), strict=True):
            np.testing.assert_array_equal(info["action_mask"], plain["action_mask"], strict=True)
        np.testing.assert_array_equal(env.unwrapped.action_masks(), plain["action_mask"])


@each_observation
def test_flat_observations_equal_gymnasiums(options):
    own, theirs = (
        wrapper(gym.make(ID, patience=None, **options))
        for wrapper in (mapgym.FlatObservation, gym.wrappers.FlattenObservation)
    )
    for (observation, *_), (expected, *_) in zip(play(own), play(theirs), strict=True):
        assert observation in own.observation_space
        np.testing.assert_array_equal(observation, expected.astype(np.float32), strict=True)
    envs = mapgym.FlatVectorObservation(NormalizeVectorFeatures(vector("SameStep", **options)))
    observations, *_, info = play(envs, 4)[-1]
    assert observations in envs.observation_space
    assert info["final_obs"][0] in envs.single_observation_space


def test_a_shaped_reward_is_scaled_and_pays_for_a_move():
    plain, shaped = gym.make(ID), ShapeRewards(gym.make(ID))
    for env in (plain, shaped):
        env.reset(seed=0)
    action = np.abs(plain.unwrapped.move_rewards()).argmax()
    reward = plain.step(action)[1]
    assert reward != 0
    assert shaped.step(action)[1] == pytest.approx(reward * plain.unwrapped.instance.size - 0.05)
    assert shaped.step(0)[1] == 0


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("native", [True, False])
def test_shaped_vector_rewards_equal_those_of_single_environments(mode, native):
    singles = gym.make_vec(ID, 3, "sync", {"autoreset_mode": mode}, wrappers=[ShapeRewards], max_steps=4, patience=None)
    envs = ShapeVectorRewards(vector(mode, native))
    for steps in (4, 30):  # the second reset comes just as the episodes have ended
        own, expected = ([result[1] for result in play(env, steps)[1:]] for env in (envs, singles))
        np.testing.assert_allclose(own, expected)


@pytest.mark.parametrize(("env_id", "cost"), [("CliquePartition-v0", 0), ("FactorGraph-v0", 0), ("SRL-v0", 0.05)])
def test_the_default_move_cost_suits_the_id(env_id, cost):
    assert ShapeRewards(gym.make(env_id)).move_cost == cost
    for mode in ("vector_entry_point", "sync"):
        assert ShapeVectorRewards(gym.make_vec(env_id, 2, vectorization_mode=mode)).move_cost == cost


def test_shaped_rewards_pay_the_better_searcher_more():
    env = ShapeRewards(gym.make("CliquePartition-v0", split="dev"))

    def earnings(agent):
        total = 0.0
        for index in range(4):
            observation, _ = env.reset(seed=index, options={"instance": index})
            has_ended = False
            while not has_ended:
                observation, reward, terminated, truncated, _ = env.step(agent.act(observation))
                total += reward
                has_ended = terminated or truncated
        return total

    assert earnings(mapgym.load_pretrained("CliquePartition-v0", "q-lambda")) > earnings(mapgym.make_agent("climb"))


@pytest.mark.parametrize("observation", ["rows", "graph"])
def test_box_masks_change_only_the_spaces(observation):
    options = {"size": 12, "observation": observation}
    env = BoxMasks(gym.make("MaxCut-v0", **options))
    envs = BoxVectorMasks(gym.make_vec("MaxCut-v0", 2, autoreset_mode="Disabled", **options))
    for space in (env.observation_space, envs.single_observation_space, envs.observation_space):
        assert {type(part) for part in space.values()} == {gym.spaces.Box}
    assert env.reset(seed=0)[0] in env.observation_space
    assert envs.reset(seed=0)[0] in envs.observation_space
    assert np.array_equal(envs.action_masks()[0], env.action_masks())
    assert envs.autoreset_mode is gym.vector.AutoresetMode.DISABLED  # TorchRL reads it from the outermost wrapper
