"""Stable-Baselines3 on the environments, the row policy, the adapter, and the `ppo` agent."""

import importlib.util
import warnings

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor, VecNormalize

import mapgym
from mapgym.agents.outside import as_agent
from mapgym.agents.sb3 import RowPolicy, VecEnvAdapter, make_vec_env
from mapgym.envs.normalize import NormalizeFeatures, NormalizeVectorFeatures
from mapgym.errors import UsageError

SMALL = {"policy_kwargs": {"net_arch": [8]}, "seed": 0}
STOCK = {
    PPO: {"n_steps": 16, "batch_size": 16, "n_epochs": 1},
    MaskablePPO: {"n_steps": 16, "batch_size": 16, "n_epochs": 1},
    A2C: {},
    DQN: {"buffer_size": 100, "learning_starts": 8},
}


def weights(model):
    return torch.cat([each.detach().flatten() for each in model.policy.parameters()])


def test_its_checker_passes(env_id):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*moves has an unconventional shape")
        check_env(gym.make(env_id, render_mode="rgb_array"), skip_render_check=False)


@pytest.mark.parametrize("algorithm", STOCK, ids=lambda kind: kind.__name__)
def test_stock_algorithms_train_and_are_evaluated(env_id, algorithm):
    model = algorithm("MultiInputPolicy", gym.make(env_id), **SMALL, **STOCK[algorithm])
    before = weights(model)
    after = weights(model.learn(32))
    assert after.isfinite().all()
    assert not torch.equal(before, after)
    dev = gym.make(env_id, split="dev")
    options = {"instances": [(dev.instances[0], dev.golds[0])], "num_moves": int(dev.action_space.n), "max_steps": 5}
    (answer,) = mapgym.evaluate(model, env_id, **options).answers
    assert not dev.instances[0].violations(answer)


def test_subprocess_environments():
    envs = env_util.make_vec_env("mapgym:OntologyAlign-v0", 2, vec_env_cls=SubprocVecEnv)
    for algorithm in (PPO, MaskablePPO):
        assert algorithm("MultiInputPolicy", envs, **SMALL, **STOCK[PPO]).learn(64).num_timesteps == 64
    assert envs.get_images()[1].shape == (720, 1280, 3)
    envs.close()


def test_the_adapter_equals_a_dummy_vec_env():
    own = VecEnvAdapter(gym.make_vec("SRL-v0", 3, autoreset_mode="SameStep", max_steps=4, patience=1))
    theirs = DummyVecEnv([lambda: gym.make("SRL-v0", max_steps=4, patience=1)] * 3)
    for envs in (own, theirs):
        envs.seed(5)
        envs.set_options([{}, {"instance": 2}, {}])
    np.testing.assert_equal(own.reset(), dict(theirs.reset()))
    for actions in np.random.default_rng(0).integers(4, size=(30, 3)):
        (observation, *rest), (expected, *others) = own.step(actions), theirs.step(actions)
        np.testing.assert_equal((observation, rest, own.reset_infos), (dict(expected), others, theirs.reset_infos))
    np.testing.assert_equal(own.env_method("action_masks", indices=[2]), theirs.env_method("action_masks", indices=2))
    with pytest.raises(UsageError, match="SameStep"):
        VecEnvAdapter(gym.make_vec("SRL-v0", 2))


def test_rewards_are_scaled_by_the_size_of_the_episode_that_earned_them():
    scaled, plain = make_vec_env("SRL-v0", 8, max_steps=1), make_vec_env("SRL-v0", 8, max_steps=1, scale_rewards=False)
    for envs in (scaled, plain):
        envs.seed(0)
        envs.reset()
    sizes, actions = np.array([each.size for each in scaled.get_attr("instance")]), np.full(8, 2)
    gains = plain.step(actions)[1] + 0.05
    assert gains.round(5).any()
    assert scaled.step(actions)[1] == pytest.approx(gains * sizes - 0.05, abs=1e-5)


@pytest.mark.parametrize("algorithm", [PPO, A2C])
def test_the_row_policy_shares_its_weights_and_applies_the_mask(algorithm, tmp_path):
    model = algorithm(RowPolicy, make_vec_env("SRL-v0", 4), **STOCK[algorithm], seed=0).learn(256)
    model.save(tmp_path / "model")

    def chances(model, observation):
        return model.policy.get_distribution(model.policy.obs_to_tensor(observation)[0]).distribution.probs[0].detach()

    observation, _ = gym.make("SRL-v0").reset(seed=0)
    observation["action_mask"][3] = 0
    order, own = np.random.default_rng(0).permutation(32), chances(model, observation)
    shuffled = observation | {name: observation[name][order] for name in ("moves", "action_mask")}
    assert own[3] == 0 < own[own > 0].std()
    assert torch.allclose(chances(algorithm.load(tmp_path / "model"), shuffled), own[order], atol=1e-6)


def test_models_are_evaluated_on_what_they_were_trained_on():
    observation, _ = gym.make("SRL-v0").reset(seed=0)
    flat = PPO("MlpPolicy", mapgym.FlatObservation(gym.make("SRL-v0")), **SMALL)
    assert as_agent(flat).act(observation) == flat.predict(mapgym.envs.flat.flatten(observation), deterministic=True)[0]
    with pytest.raises(UsageError, match="same id and num_moves"):
        mapgym.evaluate(flat, "SRL-v0", num_moves=8)

    envs = VecNormalize(make_vec_env("SRL-v0", 4), norm_obs_keys=["moves", "state"])
    model = PPO("MultiInputPolicy", envs, **SMALL, **STOCK[PPO]).learn(256)
    seen = [gym.make("SRL-v0").reset(seed=seed)[0] for seed in range(10)]
    expected = [model.predict(envs.normalize_obs(each), deterministic=True)[0] for each in seen]
    assert list(map(as_agent(model).act, seen)) == expected != [model.predict(e, deterministic=True)[0] for e in seen]


@pytest.mark.parametrize("kind", ["vector", "single", "flat"])
def test_a_model_is_evaluated_with_the_statistics_that_it_trained_behind(kind, monkeypatch, tmp_path):
    if kind == "vector":
        normalised = NormalizeVectorFeatures(gym.make_vec("SRL-v0", 2, autoreset_mode="SameStep"))
        env = VecMonitor(VecEnvAdapter(gym.wrappers.vector.ClipReward(normalised, -1, 1)))
    else:
        normalised = NormalizeFeatures(gym.make("SRL-v0"))
        env = mapgym.FlatObservation(normalised) if kind == "flat" else normalised
    model = PPO("MlpPolicy" if kind == "flat" else RowPolicy, env, **STOCK[PPO]).learn(32)
    model.save(tmp_path / "model")
    agent, given = as_agent(model), []
    monkeypatch.setattr(agent.policy, "predict", lambda seen, **keywords: given.append(seen) or 0)
    dev = gym.make("SRL-v0", split="dev")
    observation, _ = dev.reset(seed=0)
    expected = normalised.normalizer(observation)
    model.env.reset()  # the agent's statistics are frozen
    agent.solve(dev, observation)
    np.testing.assert_equal(given[0], mapgym.envs.flat.flatten(expected) if kind == "flat" else expected)

    with pytest.raises(UsageError, match="trained behind a wrapper"):
        as_agent(PPO.load(tmp_path / "model")).solve(dev, dev.reset(seed=0)[0])


def normalised_envs(is_flat, **settings):
    if is_flat:
        return VecNormalize(DummyVecEnv([lambda: mapgym.FlatObservation(gym.make("FactorGraph-v0"))]), **settings)
    return VecNormalize(make_vec_env("FactorGraph-v0", 2), **{"norm_obs_keys": ["moves", "state"]} | settings)


@pytest.mark.parametrize(
    ("is_flat", "settings"),
    [
        (False, {}),
        (True, {}),
        (False, {"norm_obs_keys": ["moves"]}),
        (False, {"norm_obs_keys": ["state"]}),
        (False, {"norm_obs": False}),
        (True, {"norm_obs": False}),
    ],
)
def test_a_loaded_model_scores_as_the_live_one_or_is_refused(is_flat, settings, tmp_path):
    envs = normalised_envs(is_flat, **settings)
    model = PPO("MlpPolicy" if is_flat else RowPolicy, envs, **STOCK[PPO]).learn(32)
    model.save(tmp_path / "model")
    envs.save(tmp_path / "statistics")
    instances = gym.make("FactorGraph-v0", split="dev").unwrapped.instances[:1]

    def objectives(model):
        return list(mapgym.evaluate(model, "FactorGraph-v0", instances=instances, max_steps=20).objectives)

    whole = VecNormalize.load(tmp_path / "statistics", normalised_envs(is_flat, **settings).venv)
    assert objectives(PPO.load(tmp_path / "model", whole)) == objectives(model)
    for env in (None, normalised_envs(is_flat, **settings)):  # none, and one with new statistics
        loaded = PPO.load(tmp_path / "model", env)
        if settings.get("norm_obs", True):
            with pytest.raises(UsageError, match="trained behind VecNormalize"):
                objectives(loaded)
        else:
            assert objectives(loaded) == objectives(model)


def test_the_default_move_cost_suits_the_id():
    assert [make_vec_env(env_id, 1).unwrapped.move_cost for env_id in ("CliquePartition-v0", "SRL-v0")] == [0, 0.05]


def test_the_row_policy_keeps_the_names_and_order_of_its_released_weights():
    layers = ["row.weight", "context.weight", "context.bias", "direct.weight", "output.weight"]
    layers += ["critic.0.weight", "critic.0.bias", "critic.2.weight", "critic.2.bias"]
    names = [name for name, _ in PPO(RowPolicy, gym.make("SRL-v0")).policy.named_parameters()]
    assert names == [*(f"mlp_extractor.{name}" for name in layers), "value_net.weight", "value_net.bias"]


def test_a_saved_ppo_acts_as_its_network_does_and_needs_no_extra(monkeypatch, tmp_path):
    models, learn = [], PPO.learn
    monkeypatch.setattr(PPO, "learn", lambda model, *arguments: models.append(learn(model, *arguments)))
    agent, env = mapgym.make_agent("ppo", steps=2048), gym.make("SRL-v0")
    agent.fit(env)
    agent.save(tmp_path / "ppo.agent")
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    observation, _ = env.reset(seed=0)
    valid, policy = observation["action_mask"] == 1, models[0].policy
    expected = policy.mlp_extractor({n: v.float() for n, v in policy.obs_to_tensor(observation)[0].items()})[0][0]
    own = mapgym.load_agent(tmp_path / "ppo.agent").logits(observation)
    assert own[valid] == pytest.approx(expected.detach().numpy()[valid], abs=1e-4)


def test_without_the_extra_ppo_says_how_to_install_it(run, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == "stable_baselines3" else find(name))
    status, _, err = run("leaderboard", "--agent", "ppo")
    assert status == 2
    assert 'pip install ".[sb3]"' in err


def test_the_adapters_set_attr_takes_effect():
    envs = make_vec_env("OntologyAlign-v0", 3)
    envs.reset()
    envs.set_attr("max_steps", 2, indices=[0, 2])
    assert [envs.step(np.ones(3, int))[2].tolist() for _ in range(2)] == [[False] * 3, [True, False, True]]


@pytest.mark.parametrize("policy", [RowPolicy, "MultiInputPolicy", "MlpPolicy"])
def test_models_train_and_are_evaluated_on_the_graph_observation(policy):
    envs = NormalizeVectorFeatures(
        gym.make_vec("SRL-v0", 2, autoreset_mode="SameStep", observation="graph", max_steps=5)
    )
    adapter = VecEnvAdapter(mapgym.FlatVectorObservation(envs) if policy == "MlpPolicy" else envs)
    model = PPO(policy, adapter, **SMALL, **STOCK[PPO])
    before = weights(model)
    after = weights(model.learn(32))
    assert after.isfinite().all()
    assert not torch.equal(before, after)
    result = mapgym.evaluate(model, "SRL-v0", split="dev", observation="graph", max_steps=1)
    assert len(result.answers) == len(gym.make("SRL-v0", split="dev").unwrapped.instances)
