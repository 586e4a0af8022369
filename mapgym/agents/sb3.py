"""For Stable-Baselines3: a policy that scores each row with shared weights, and the native vector environment."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from mapgym import registry
from mapgym.envs.search import Info
from mapgym.envs.shaping import checked_move_cost, shaped
from mapgym.envs.vector import SearchVectorEnv
from mapgym.errors import UsageError, check_flag

registry.require_extra("sb3", "mapgym.agents.sb3")

from stable_baselines3.common.policies import ActorCriticPolicy  # noqa: E402
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor  # noqa: E402
from stable_baselines3.common.vec_env import VecEnv, VecMonitor  # noqa: E402
from torch import Tensor, nn  # noqa: E402

from mapgym.agents.networks import CRITIC_WIDTH, RowActorCritic, log_probability_and_entropy, sample  # noqa: E402


class _Unchanged(BaseFeaturesExtractor):
    def __init__(self, observation_space: gym.Space) -> None:
        super().__init__(observation_space, 1)

    def forward(self, observation: dict[str, Tensor]) -> dict[str, Tensor]:
        return observation


class RowNetwork(RowActorCritic):
    """`RowActorCritic` as a policy's `mlp_extractor`, which stops short of the value."""

    def __init__(self, space: Any, hidden: int) -> None:
        super().__init__(space, hidden)
        self.latent_dim_pi = space["moves"].shape[0]
        self.latent_dim_vf = CRITIC_WIDTH

    def forward(self, observation: Any) -> tuple[Tensor, Tensor]:
        return self.logits_and_features(observation)

    def forward_actor(self, observation: dict[str, Tensor]) -> Tensor:
        return self(observation)[0]

    def forward_critic(self, observation: dict[str, Tensor]) -> Tensor:
        return self(observation)[1]


class RowPolicy(ActorCriticPolicy):
    """For PPO and A2C. It applies the mask itself. `policy_kwargs={"hidden": 32}` sets the hidden layer's width."""

    def __init__(self, observation_space: Any, action_space: Any, lr_schedule: Any, hidden: int = 32, **more: Any):
        if not isinstance(observation_space, gym.spaces.Dict) or "moves" not in observation_space.spaces:
            raise UsageError("RowPolicy reads a mapgym environment's own observations. Do not flatten them.")
        self.hidden = hidden
        more |= {"features_extractor_class": _Unchanged, "ortho_init": False}
        super().__init__(observation_space, action_space, lr_schedule, **more)

    def _build(self, lr_schedule: Any) -> None:
        self.mlp_extractor = RowNetwork(self.observation_space, self.hidden)
        self.action_net = nn.Identity()
        self.value_net = self.mlp_extractor.value  # saved models have the value head under this name alone
        del self.mlp_extractor.value
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)

    # These two give what the base class would, without its conversions and checks, which cost more than the network.

    def forward(self, obs: Any, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        if deterministic:
            return super().forward(obs, deterministic)
        logits, features = self.mlp_extractor(obs)
        rows, log_probabilities = sample(logits)
        return rows, self.value_net(features), log_probabilities

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logits, features = self.mlp_extractor(obs)
        return self.value_net(features), *log_probability_and_entropy(logits, actions.long().flatten())

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"hidden": self.hidden}


class VecEnvAdapter(VecEnv):
    """A native vector environment, in same-step mode, as a Stable-Baselines3 `VecEnv`.

    `scale_rewards` and `move_cost` are those of `ShapeRewards`. With `every_info=False`, a step's `info` is empty
    unless it ends an episode, which saves time.
    """

    def __init__(
        self,
        envs: gym.vector.VectorEnv,
        *,
        scale_rewards: bool = False,
        move_cost: float | None = 0.0,
        every_info: bool = True,
    ) -> None:
        inner = getattr(envs, "unwrapped", None)
        if not isinstance(inner, SearchVectorEnv) or inner.autoreset_mode is not gym.vector.AutoresetMode.SAME_STEP:
            raise UsageError("VecEnvAdapter takes what gym.make_vec(ID, N, autoreset_mode='SameStep') returns.")
        self.envs = envs
        self._inner = inner
        self.scale_rewards = check_flag("scale_rewards", scale_rewards)
        self._every_info = check_flag("every_info", every_info)
        self.move_cost = checked_move_cost(move_cost, inner.envs[0].objective)
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        observation, info = self.envs.reset(seed=self._seeds, options=self._options)
        self.reset_infos = [_single_info(info, index) for index in range(self.num_envs)]
        self._reset_seeds()
        self._reset_options()
        return observation

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        scale = self._inner.reward_scales if self.scale_rewards else 1
        observation, rewards, terminated, truncated, info = self.envs.step(self._actions)
        ended = terminated | truncated
        infos: list[Info] = [{} for _ in range(self.num_envs)]
        for index in range(self.num_envs) if self._every_info else ended.nonzero()[0].tolist():
            if ended[index]:
                single = _single_info(info["final_info"], index)
                single["terminal_observation"] = info["final_obs"][index]
                self.reset_infos[index] = _single_info(info, index)
            else:
                single = _single_info(info, index)
            single["TimeLimit.truncated"] = bool(truncated[index] and not terminated[index])
            infos[index] = single
        rewards = shaped(rewards, scale, self._actions, self.move_cost)
        return observation, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.envs.close()

    def _chosen(self, indices: Any) -> list[Any]:
        envs = self._inner.envs
        return [envs[index] for index in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        if attr_name == "normalizer":  # one for the batch, which is a wrapper's and not the single environments'
            wrapper: Any = self.envs
            while not hasattr(wrapper, "normalizer"):
                wrapper = wrapper.env  # in the end an AttributeError, as for any other missing attribute
            return [wrapper.normalizer for _ in self._get_indices(indices)]
        return [getattr(env, attr_name) for env in self._chosen(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        for env in self._chosen(indices):
            setattr(env, attr_name, value)

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> list[Any]:
        if method_name in ("step", "reset"):
            raise UsageError(f"Use the VecEnv's own {method_name}.")
        return [method(*arguments, **keywords) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: type[gym.Wrapper], indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self._inner.render()


def _single_info(info: Info, index: int) -> Info:
    """One environment's part of a vector environment's `info`, where `_key` tells which environments have a key."""
    names = [name for name in info if f"_{name}" in info and not name.startswith("final_")]
    return {name: info[name][index] for name in names if info[f"_{name}"][index]}


def make_vec_env(
    env: str | gym.Env, n_envs: int = 16, *, scale_rewards: bool = True, move_cost: float | None = None, **options: Any
) -> VecEnv:
    """A monitored `VecEnv` of an id, with options for `gym.make_vec`; or one like the environment that `fit` gets."""
    options["autoreset_mode"] = "SameStep"
    if isinstance(env, str):
        envs = gym.make_vec(registry.environment_id(env), n_envs, **options)
    else:
        envs = SearchVectorEnv.like(env, n_envs, **options)
    return VecMonitor(VecEnvAdapter(envs, scale_rewards=scale_rewards, move_cost=move_cost))
