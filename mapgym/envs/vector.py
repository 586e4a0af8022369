"""Many environments in one compiled call per thread. Trajectories equal those of single environments."""

import copy
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mapgym.envs.observations import Observation
from mapgym.envs.search import ResetNeeded, SearchEnv
from mapgym.errors import UsageError, check_integer, unknown
from mapgym.machine import available_cores

ROWS_PER_THREAD = 256  # with fewer, handing the work over costs more than it saves


class SearchVectorEnv(VectorEnv[Any, Any, Any]):
    """What `gym.make_vec` gives. It takes the options of `gym.make`, and:

    autoreset_mode: "NextStep", "SameStep" or "Disabled", or Gymnasium's `AutoresetMode`.
    threads: by default one per core, where the batch is large enough to gain from it.

    `episode_options`, if set, is called for the reset options of each episode that is given none.
    """

    metadata = {**SearchEnv.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        threads: int | None = None,
        _like: SearchEnv | None = None,
        **options: Any,
    ) -> None:
        self.num_envs = count = check_integer("num_envs", num_envs, 1)
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            raise unknown("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode]) from None
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self._first = first = _like or SearchEnv(**options)
        self._envs = [first.sibling() for _ in range(count)]
        self.render_mode = first.render_mode
        self.single_observation_space, self.single_action_space = first.observation_space, first.action_space
        self.observation_space = batch_space(first.observation_space, count)
        self.action_space = batch_space(first.action_space, count)
        if threads is None:
            threads = max(min(available_cores(), count * first.proposals.rows // ROWS_PER_THREAD), 1)
        self.threads = min(check_integer("threads", threads, 1), count)
        self.episode_options: Callable[[], dict[str, Any]] | None = None

        # Between resets these arrays, and not the single environments, hold the episodes' counters.
        self._all = np.arange(count)
        self._steps, self._keeps, self.sizes = (np.zeros(count, np.int64) for _ in range(3))
        self._max_steps, self._keep_limit, self._keep_unit, self._log_size = (np.ones(count) for _ in range(4))
        self._scores, self._ended = np.zeros(count), np.zeros(count, bool)
        self._mask = np.zeros((count, first.proposals.rows), np.int8)
        self._row_rewards = np.zeros(self._mask.shape)
        self._observation: Observation = {}  # the last one, kept only where a partial reset will need it
        self._batch: Any = None
        self._pool: tuple[int, ThreadPoolExecutor] | None = None

    @classmethod
    def like(cls, env: gym.Env, num_envs: int, **keywords: Any) -> Self:
        """With the instances and options of an environment from `gym.make`, but without its wrappers."""
        if not isinstance(inner := getattr(env, "unwrapped", None), SearchEnv):
            raise UsageError(f"Expected an environment from gym.make with a mapgym id, not {env!r}.")
        return cls(num_envs, _like=inner, **keywords)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pool": None}

    def close_extras(self, **keywords: Any) -> None:
        if pool := getattr(self, "_pool", None):
            self._pool = None
            pool[1].shutdown(wait=False)

    def _blank(self) -> Observation:
        first, count = self._first, self.num_envs
        return {
            "moves": np.empty((count, *first._shape), np.float32),
            "state": np.empty((count, first._state_size), np.float32),
            "action_mask": np.empty(self._mask.shape, np.int8),
        }

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Observation, dict[str, Any]]:
        """`options` is one dict for all the environments, or a list with one for each."""
        count = self.num_envs
        seeds = list(seed) if isinstance(seed, Sequence | np.ndarray) else [None] * count
        if seed is not None and not isinstance(seed, Sequence | np.ndarray):
            seeds = [check_integer("seed", seed, 0) + index for index in range(count)]
        chosen = np.ones(count, bool)
        if isinstance(options, dict) and "reset_mask" in options:
            options = dict(options)
            chosen = np.array(options.pop("reset_mask"))
        each = options if isinstance(options, list) else [options] * count
        if len(seeds) != count or len(each) != count or chosen.shape != (count,) or chosen.dtype != bool:
            raise UsageError(f"A list of seeds or of options, or a Boolean reset_mask, must have {count} entries.")
        if not chosen.all() and not self._observation:
            raise UsageError("reset_mask needs autoreset_mode='Disabled', and a reset of all the environments first.")
        observation = self._blank() if chosen.all() else copy.deepcopy(self._observation)
        try:
            for index in np.flatnonzero(chosen).tolist():
                self._reset(index, observation, seeds[index], each[index])
        except BaseException:
            self._batch = None if chosen.all() else self._batch
            raise
        self._batch = self._batch or type(self._envs[0]._episode()).batch([env._episode() for env in self._envs])
        return self._kept(observation), self._info(chosen)

    def _reset(self, index: int, into: Observation, seed: int | None = None, options: Any = None) -> None:
        env = self._envs[index]
        observation, _ = env.reset(seed=seed, options=options or (self.episode_options and self.episode_options()))
        for name, array in observation.items():
            into[name][index] = array
        self._steps[index] = self._keeps[index] = self._ended[index] = 0
        self._max_steps[index], self._log_size[index], self._scores[index] = env.max_steps, env._log_size, env._score
        self._keep_limit[index], self._keep_unit[index] = env._keep_limit, env._keep_unit
        self._mask[index], self.sizes[index] = observation["action_mask"], env.instance.size
        if env._row_rewards is not None:
            self._row_rewards[index] = env._row_rewards
        if self._batch is not None:
            self._batch[index] = env._episode()

    def _kept(self, observation: Observation) -> Observation:
        if self.autoreset_mode is AutoresetMode.DISABLED:
            self._observation = copy.deepcopy(observation)
        return observation

    def _info(self, present: np.ndarray, invalid: np.ndarray | None = None, stepped: Any = None) -> dict[str, Any]:
        """In Gymnasium's layout: `info["_key"]` tells which environments have the key."""
        info = {"action_mask": self._mask * present[:, None], "_action_mask": present.copy()}
        if not self._first.blind:
            info |= {"score": self._scores * present, "_score": present.copy()}
        if invalid is not None and stepped.any():
            info |= {"invalid_action": invalid & stepped, "_invalid_action": stepped.copy()}
        return info

    def _rows(self, actions: Any) -> np.ndarray:
        if self._batch is None:
            raise ResetNeeded("No episode has begun. Call reset() first.")
        rows, most = np.asarray(actions), self._mask.shape[1] - 1
        if rows.shape != (self.num_envs,) or rows.dtype.kind not in "iu":
            raise UsageError(f"The actions must be {self.num_envs} integers, not {actions!r:.200}.")
        if (outside := (rows < 0) | (rows > most)).any():
            raise UsageError(f"Action {rows[outside][0]} is out of range: the rows are 0 to {most}.")
        if self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any():
            raise ResetNeeded(f"Environment {self._ended.argmax()} has ended. Reset it, with a reset_mask.")
        return rows.astype(np.int64)

    def step(self, actions: Any) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        first, rows, stepped = self._first, self._rows(actions), ~self._ended
        chosen, invalid = np.flatnonzero(stepped), self._mask[self._all, rows] == 0
        if first.meter is not None:
            first.meter.spend(len(chosen), int(np.count_nonzero(self._mask[chosen])) - len(chosen))
        rows[invalid] = 0
        self._steps += 1
        self._keeps = (self._keeps + 1) * (rows == 0)
        before, earned = self._scores.copy(), self._row_rewards[self._all, rows]
        observation = self._advance(chosen, rows)

        rewards = (first._gold_reward(before, self._scores) if first._weights is None else earned) * stepped + 0.0
        terminated = (self._scores == 1 if first._ends_at_gold else self._keeps >= self._keep_limit) & stepped
        truncated = (self._steps >= self._max_steps) & ~terminated & stepped
        ended, final = terminated | truncated, {}
        if first.meter is not None:
            first.meter.endings += [(first.meter.steps, score) for score in self._scores[ended].tolist()]
        resetting = ~stepped
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            self._ended = ended
        elif ended.any():
            last = np.full(self.num_envs, None)
            for index in np.flatnonzero(ended).tolist():
                last[index] = {name: array[index].copy() for name, array in observation.items()}
            final = {"final_obs": last, "_final_obs": ended, "_final_info": ended.copy()}
            final["final_info"] = self._info(ended, invalid, ended)
            resetting = ended
        for index in np.flatnonzero(resetting).tolist():
            self._reset(index, observation)
        info = self._info(np.ones(self.num_envs, bool), invalid, ~resetting) | final
        return self._kept(observation), rewards, terminated, truncated, info

    def _advance(self, chosen: np.ndarray, rows: np.ndarray) -> Observation:
        first, observation = self._first, self._blank()
        moves, state, mask = observation.values()
        arrays, share = (rows, moves, state, mask, self._scores), -(-len(chosen) // self.threads)
        if self.threads > 1 and (self._pool is None or self._pool[0] != os.getpid()):  # a fork inherits no threads
            self._pool = os.getpid(), ThreadPoolExecutor(self.threads - 1, "mapgym")
        parts = [chosen[start : start + share] for start in range(share, len(chosen), share or 1)]
        others = [self._pool[1].submit(self._batch.advance, part, *arrays) for part in parts if self._pool]
        self._batch.advance(chosen[:share], *arrays)
        for other in others:
            other.result()

        if first._in_python:
            for index in chosen.tolist():
                env = self._envs[index]
                env._score = self._scores[index].item()
                env._complete(moves[index], mask[index])
                self._row_rewards[index] = 0 if env._row_rewards is None else env._row_rewards
        state[:, 0] = self._log_size
        state[:, 1] = 1 - self._steps / self._max_steps
        state[:, 2] = self._keeps / self._keep_unit
        self._mask[chosen] = mask[chosen]
        return observation

    def action_masks(self) -> np.ndarray:
        return self._mask.copy()

    @property
    def envs(self) -> tuple[SearchEnv, ...]:
        """The single environments as they now stand: to look at, and not to step or reset."""
        for index, env in enumerate(self._envs if self._batch else ()):
            env.steps, env._keeps = self._steps.item(index), self._keeps.item(index)
            env._score, env._mask = self._scores.item(index), self._mask[index].tobytes()
        return tuple(self._envs)

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """Each environment's attribute, or what its method returns."""
        if name in ("step", "reset"):
            raise UsageError(f"Use the vector environment's own {name}.")
        found = (getattr(env, name) for env in self.envs)
        return tuple(each(*arguments, **keywords) if callable(each) else each for each in found)

    get_attr = call

    def render(self) -> tuple[Any, ...]:
        return self.call("render")
