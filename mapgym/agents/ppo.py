"""Stable-Baselines3's PPO with `RowPolicy`. Training needs the `sb3` extra; a trained agent acts in NumPy."""

import importlib.util
import itertools
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.envs.engine.meter import REWARD
from mapgym.envs.observations import Observation
from mapgym.envs.search import SearchEnv
from mapgym.envs.vector import SearchVectorEnv
from mapgym.errors import DivergenceError, MissingExtra, UsageError, check_flag, check_integer, check_number
from mapgym.learning.ranking import best_row, best_rows
from mapgym.tracks import GRAPH_ALIGNMENT, SEARCH
from mapgym.training.builtin import BuiltinAgent, TunedDefaults
from mapgym.training.episodes import DEFAULT_STARTS, OWN, checked_starts, episode_length, resets
from mapgym.training.learner import batch_rows_of, rows_of
from mapgym.training.settling import settled_row, settled_rows

STEPS = 200_000
# For each whole million of steps. Very many small updates add more noise than skill, and the policy collapses.
ENVS = 64
BATCH = 256
MOST_MILLIONS = 16
MOST_ROWS = 64  # with more, the default budget shrinks in proportion


@dataclass(kw_only=True, eq=False)
class Ppo(BuiltinAgent):
    """On the learning track, rewards are multiplied by the number of items.

    Hyperparameters:
        steps: the training budget. If None, 200,000; fewer in proportion where a step has more than 64 rows.
        envs, rollout: an update follows `rollout` steps of each of `envs` environments.
            If None, `envs` is 64 and `batch` 256, both for each whole million of steps.
        gamma, lam, rate, epochs, batch, entropy: PPO's. The rate falls to 0.
        hidden: the width of the policy's hidden layer.
        move_cost, starts, episode_steps, settle: as for `q-lambda`.
        temperature: at test time it draws a row from its policy, sharpened by this. At 0 it takes the likeliest.
        device: where PyTorch trains, such as "cuda". Files and results leave it out.
        tensorboard_log: a folder, in which each `fit` writes a run for TensorBoard. Files and results leave it out.
    """

    NAME = "ppo"
    LEARNS = True
    DEFAULTS: ClassVar[TunedDefaults] = {
        SEARCH: {
            "rate": 0.01,
            "gamma": 0.999,
            "lam": 0.95,
            "entropy": 0.003,
            "move_cost": 0.0,
            "starts": (OWN,),
            "temperature": 1.0,
            "settle": False,
        },
        GRAPH_ALIGNMENT: {"gamma": 0.5, "move_cost": 0.0, "starts": (OWN,), "settle": False},
    }
    UNRECORDED = ("tensorboard_log", "device")
    supervision = REWARD

    steps: int | None = None
    envs: int | None = None
    rollout: int = 16
    gamma: float = 0.8
    lam: float = 0.8
    rate: float = 0.02
    epochs: int = 1
    batch: int | None = None
    entropy: float = 0.04
    hidden: int = 16
    move_cost: float = 0.05
    starts: tuple[str, ...] = DEFAULT_STARTS
    episode_steps: int | None = None
    temperature: float = 0.0
    settle: bool = True
    device: str = "cpu"
    tensorboard_log: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._rng = np.random.default_rng(0)

    def _check(self) -> None:
        for name, least in (("steps", 1), ("episode_steps", 1), ("envs", 1), ("batch", 2)):
            if getattr(self, name) is not None:
                check_integer(f"{name}, unless None,", getattr(self, name), least)
        for name, least in (("rollout", 2), ("epochs", 1), ("hidden", 1)):
            check_integer(name, getattr(self, name), least)
        for name in ("gamma", "lam"):
            check_number(name, getattr(self, name), 0, 1)
        check_number("rate", self.rate, 0, exclusive=True)
        check_number("entropy", self.entropy, 0)
        check_number("move_cost", self.move_cost, 0)
        check_number("temperature", self.temperature, 0)
        check_flag("settle", self.settle)
        self.starts = checked_starts(self.starts)
        if self.tensorboard_log is not None:
            if not isinstance(self.tensorboard_log, str | os.PathLike) or not os.fspath(self.tensorboard_log):
                raise UsageError(f"tensorboard_log must be a folder's path or None, not {self.tensorboard_log!r}.")
            if importlib.util.find_spec("tensorboard") is None:
                raise MissingExtra("tensorboard_log needs tensorboard, which is not installed: pip install tensorboard")

    def _shapes(self, columns: int) -> dict[str, tuple[int, ...]]:
        return {
            "row.weight": (self.hidden, columns),
            "context.weight": (self.hidden, self.learned["context.weight"].shape[1]),
            "context.bias": (self.hidden,),
            "direct.weight": (1, columns),
            "output.weight": (1, self.hidden),
        }

    def load_libraries(self) -> None:
        importlib.import_module("mapgym.agents.sb3")
        importlib.import_module("mapgym.agents.networks").load_optimizers()

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        from mapgym.agents.sb3 import RowPolicy, VecEnvAdapter

        from mapgym.agents.networks import checked_device  # isort: skip
        from mapgym.agents.ppo_reports import Reports, actor_weights, new_logger  # isort: skip

        import torch  # isort: skip
        from stable_baselines3 import PPO  # isort: skip

        device = checked_device(self.device)
        search = core(env)
        if env is not search and env.spec is not None and env.spec.additional_wrappers:
            raise UsageError("ppo trains on the native vector environment, which takes no wrappers. Use RowPolicy.")
        if search.steps_left is not None:
            steps = search.steps_left
        elif self.steps is not None:
            steps = self.steps
        else:
            self.chosen["steps"] = steps = STEPS * MOST_ROWS // max(search.proposals.rows, MOST_ROWS)
        if steps < 2:
            raise UsageError(f"ppo needs at least 2 training steps, not {steps}.")
        millions = min(max(steps // 1_000_000, 1), MOST_MILLIONS)
        self.chosen["envs"] = count = min(self.envs or ENVS * millions, steps // 2)
        self.chosen["batch"] = batch = self.batch or BATCH * millions
        rollout = min(self.rollout, steps // count)
        envs = SearchVectorEnv.like(search, count, autoreset_mode="SameStep")
        envs.episode_options = self._episodes(search, count, rng).__next__
        size = count * rollout
        model = PPO(
            RowPolicy,
            VecEnvAdapter(envs, scale_rewards=True, move_cost=self.move_cost, every_info=False),
            learning_rate=lambda left: self.rate * max(left, 0.02),
            n_steps=rollout,
            batch_size=next(each for each in itertools.count(min(batch, size)) if size % each == 0),
            n_epochs=self.epochs,
            gamma=self.gamma,
            gae_lambda=self.lam,
            ent_coef=self.entropy,
            policy_kwargs={"hidden": self.hidden, "optimizer_kwargs": {"eps": 1e-5, "fused": True}},
            seed=int(rng.integers(2**31)),
            device=device,
        )
        model.set_logger(new_logger(self.tensorboard_log, env.spec.id if env.spec else self.name))
        self.reporter.plan(steps // size * size)
        threads = torch.get_num_threads()
        torch.set_num_threads(1)  # the same sums in the same order, whatever the number of cores
        try:
            model.learn(steps // size * size, Reports(self.reporter, search.objective.INFO_KEY))
        except ValueError:  # torch refuses logits that are not numbers
            if all(each.isfinite().all() for each in model.policy.parameters()):
                raise
            raise DivergenceError(
                f"ppo diverged: its weights are not finite. Lower rate (now {self.rate:g})."
            ) from None
        finally:
            torch.set_num_threads(threads)
            envs.close()
            model.logger.close()
        return actor_weights(model)

    def _episodes(self, env: SearchEnv, count: int, rng: np.random.Generator) -> Iterator[dict[str, Any]]:
        """The environments' first episodes differ in length, so that an update sees all the stages of one."""
        for number, options in enumerate(resets(env, self.starts, rng), start=1):
            length = self.episode_steps or episode_length(env, options["instance"])
            yield options | {"max_steps": math.ceil(length * min(number / count, 1))}

    def logits(self, observation: Observation) -> np.ndarray:
        """Those of `RowNetwork`, before the mask."""
        self.check_fitted()
        return self._logits(rows_of(self, observation, self.learned["row.weight"].shape[1]), observation["state"])

    def _logits(self, moves: np.ndarray, state: np.ndarray) -> np.ndarray:
        """For one observation, or a batch."""
        weights = self.learned
        moves, state = (np.copysign(np.log1p(np.abs(each)), each) for each in (moves, state))
        context = state @ weights["context.weight"].T + weights["context.bias"]
        hidden = moves @ weights["row.weight"].T + context[..., None, :]
        return moves @ weights["direct.weight"][0] + np.maximum(hidden, 0) @ weights["output.weight"][0]

    def _with_noise(self, logits: np.ndarray) -> np.ndarray:
        return logits + self.temperature * self._rng.gumbel(size=logits.shape) if self.temperature else logits

    def act(self, observation: Observation) -> int:
        logits = self._with_noise(self.logits(observation))
        if not self.settle:
            return best_row(logits, observation["action_mask"])

        def logits_of(moves: np.ndarray) -> np.ndarray:
            return self._logits(moves, observation["state"])

        names = self.move_feature_names or ()
        return settled_row(logits, observation, names, logits_of, self.learned["direct.weight"][0])

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        self._rng = np.random.default_rng(seed)
        return super()._solve(env, observation, seed)

    def before_batches(self, env: gym.Env, seed: int) -> None:
        super().before_batches(env, seed)
        self._rng = np.random.default_rng(seed)

    def act_batch(self, observations: Observation) -> np.ndarray:
        self.check_fitted()
        moves = batch_rows_of(self, observations, self.learned["row.weight"].shape[1])
        logits = self._with_noise(self._logits(moves, observations["state"]))
        if not self.settle:
            return best_rows(logits, observations["action_mask"])
        names = self.move_feature_names or ()
        return settled_rows(logits, observations, names, self._logits, self.learned["direct.weight"][0])
