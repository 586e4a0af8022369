"""Many environments in one compiled call per thread. Trajectories equal those of single environments."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy as shallow_copy
from typing import Any, Self

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mapgym.envs.engine import batch_accounts
from mapgym.envs.engine.batch_kernels import (
    BESTS,
    INVALID,
    NO_TIME_LIMIT,
    REWARDS,
    SCORES,
    TERMINATED,
    TRUNCATED,
    VALUES,
    skip_ended,
)
from mapgym.envs.engine.batches import Batch, StepResults, Threading
from mapgym.envs.engine.destinations import Destinations, delivered
from mapgym.envs.engine.guard import ThreadGuard
from mapgym.envs.engine.runner import ResetNeeded
from mapgym.envs.engine.threads import Pace, Workers
from mapgym.envs.observations import Observation
from mapgym.envs.search import Info, SearchEnv
from mapgym.errors import UsageError, check_flag, check_integer, unknown
from mapgym.machine import available_cores

ROWS_PER_THREAD = 256  # with fewer, handing the work over costs more than it saves
MOST_ENVS = 16_384
MOST_BATCH_BYTES = 2**30  # of one batch of observations. Gymnasium's space for it takes two and a half times as much.


class SearchVectorEnv(VectorEnv[Any, Any, Any]):
    """What `gym.make_vec` gives. It takes the options of `gym.make`, and:

    autoreset_mode: "NextStep", "SameStep" or "Disabled", or Gymnasium's `AutoresetMode`.
    threads: by default up to one per core, for as long as that is measured to be faster than one.
    copy: if False, every observation is written to the same arrays, as in `SyncVectorEnv`. See also `write_into`.
    max_episode_steps: truncates episodes as Gymnasium's `TimeLimit` does. Unlike `max_steps`, no observation shows it.
    disable_env_checker: accepted as by `gym.make`. A native vector environment has no checker to turn off.

    `envs` are the single environments, which hold the episodes. `episode_options`, if set, is called for the reset
    options of each episode that is given none.
    """

    metadata = {**SearchEnv.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        threads: int | None = None,
        copy: bool = True,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
        _like: SearchEnv | None = None,
        **options: Any,
    ) -> None:
        self.num_envs = check_integer("num_envs", num_envs, 1, MOST_ENVS)
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            raise unknown("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode]) from None
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.max_episode_steps = None
        if max_episode_steps not in (None, NO_TIME_LIMIT):
            self.max_episode_steps = check_integer("max_episode_steps", max_episode_steps, 1)
        if disable_env_checker is not None:
            check_flag("disable_env_checker", disable_env_checker)

        template = _like or SearchEnv(**options)
        _check_batch_size(template, self.num_envs)
        self.envs = tuple(template.sibling() for _ in range(self.num_envs))
        self._guard = ThreadGuard()
        for env in self.envs:
            env.guard = self._guard
        self.render_mode = template.render_mode
        self.single_observation_space = template.observation_space
        self.single_action_space = template.action_space
        self.observation_space = batch_space(template.observation_space, self.num_envs)
        self.action_space = batch_space(template.action_space, self.num_envs)
        self.episode_options: Callable[[], dict[str, Any]] | None = None

        pace = None
        if threads is None:
            threads = max(min(available_cores(), self.num_envs * template.proposals.rows // ROWS_PER_THREAD), 1)
            pace = Pace()
        self.threads = min(check_integer("threads", threads, 1), self.num_envs)
        self._threading = Threading(self.threads, Workers(), pace)
        self._observer = template.observer
        self._destinations = Destinations()
        if not check_flag("copy", copy):
            self.write_into(self._observer.empty_batch(self.num_envs))
        self._accounts = [env.accounts for env in self.envs]
        self._info_rows = _info_rows(template)
        self._everyone = np.ones(self.num_envs, bool)
        self._batch: Batch | None = None  # None until all the environments have been reset
        self._any_view: Any = None
        self._needs_python = False  # as the members' runners do, which have the same options

    @classmethod
    def like(cls, env: gym.Env, num_envs: int, **keywords: Any) -> Self:
        """With the instances and options of an environment from `gym.make`, but without its wrappers."""
        if not isinstance(inner := getattr(env, "unwrapped", None), SearchEnv):
            raise UsageError(f"Expected an environment from gym.make with a mapgym id, not {env!r}.")
        return cls(num_envs, _like=inner, **keywords)

    def __getstate__(self) -> dict[str, Any]:
        """All the members as they stand at one moment, whatever another thread does afterwards."""
        with self._guard:
            return vars(self) | {
                "envs": tuple(map(shallow_copy, self.envs)),
                "_any_view": None,
                "_batch": self._batch is not None,  # it is made again, for the copies' records
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._accounts = [env.accounts for env in self.envs]
        self._batch = self._new_batch() if state["_batch"] else None

    def _new_batch(self) -> Batch:
        self._needs_python = any(env.runner.batch_needs_python for env in self.envs)
        episodes = [env.runner.episode for env in self.envs]
        self._any_view = self.envs[0].runner.view
        like = self._observer.empty_batch(self.num_envs)
        return Batch(episodes, like, self.max_episode_steps or NO_TIME_LIMIT, self._threading)

    def write_into(
        self,
        observations: Observation | None,
        rewards: np.ndarray | None = None,
        terminated: np.ndarray | None = None,
        truncated: np.ndarray | None = None,
    ) -> None:
        """From now on, `reset` and `step` write to these arrays, and return them. None stands for fresh ones.

        `observations` has an array for each key of `observation_space`, with its shape and type.
        """
        destinations = Destinations(observations, rewards, terminated, truncated)
        with self._guard:
            self._destinations = destinations.checked(self._observer, self.num_envs)

    def _next_observations(self) -> Observation:
        given = self._destinations.observations
        return self._observer.empty_batch(self.num_envs) if given is None else dict(given)

    def close_extras(self, **keywords: Any) -> None:
        if hasattr(self, "_threading"):  # Gymnasium also closes one whose constructor raised
            self._threading.workers.close()

    # Resetting

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Observation, Info]:
        """`options` is one dict for all the environments, or a list with one for each.

        With `options["reset_mask"]`, only the marked environments are reset. The others show their last observation.
        """
        chosen, episode_options = self._split_reset_options(options)
        seeds = self._seeds(seed)
        observations = self._next_observations()
        results = StepResults.zeros(self.num_envs)
        with self._guard:
            if chosen.all():
                self._batch = None  # and so it stays, if one of the resets fails
            elif self._batch is None:
                raise ResetNeeded("reset_mask leaves some environments as they are, so reset all of them first.")
            for index, env in enumerate(self.envs):
                if chosen[index]:
                    self._reset_one(index, observations, results, seeds[index], episode_options[index])
                else:
                    _put(observations, index, env.runner.observe_again())
            self._batch = self._batch or self._new_batch()
        return observations, self._info_of(chosen, observations, results)

    def _seeds(self, seed: Any) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if not isinstance(seed, Sequence | np.ndarray):
            first = check_integer("seed", seed, 0, 2**128)
            return [first + index for index in range(self.num_envs)]
        if np.ndim(np.array(seed, object)) != 1 or len(seed) != self.num_envs:
            raise UsageError(f"A list of seeds must have {self.num_envs} entries, not {seed!r:.200}.")
        return [None if one is None else check_integer("A seed", one, 0, 2**128) for one in seed]

    def _split_reset_options(self, options: Any) -> tuple[np.ndarray, list[Any]]:
        """Which environments are to be reset, and the options of each."""
        chosen = np.ones(self.num_envs, bool)
        if isinstance(options, list):
            if len(options) != self.num_envs:
                raise UsageError(f"A list of options must have {self.num_envs} entries, not {len(options)}.")
            return chosen, options
        if isinstance(options, Mapping) and "reset_mask" in options:
            options = dict(options)
            chosen = self._one_each(options.pop("reset_mask"), "b", f"reset_mask must be {self.num_envs} Booleans")
        return chosen, [options] * self.num_envs

    def _one_each(self, values: Any, kinds: str, demand: str) -> np.ndarray:
        """A fresh array with a value for each environment, whose dtype is of one of these kinds."""
        try:
            array = np.array(values)
        except (TypeError, ValueError):  # ragged
            array = np.empty(0)
        if array.shape != (self.num_envs,) or array.dtype.kind not in kinds:
            raise UsageError(f"{demand}, not {values!r:.200}.")
        return array

    def _reset_one(
        self, index: int, observations: Observation, results: StepResults, seed: int | None = None, options: Any = None
    ) -> None:
        """Write the first observation, and the first answer's values, into the batch."""
        if not options:
            options = None if self.episode_options is None else self.episode_options()
        numbers, flags = results
        value, best, score = self.envs[index].reset_into(_row(observations, index), seed, options)
        numbers[VALUES, index], numbers[BESTS, index], numbers[SCORES, index] = value, best, score
        flags[INVALID, index] = False

    # Stepping

    def step(self, actions: Any) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, Info]:
        """Python runs once for the batch, and once more for each environment that is reset."""
        with self._guard:
            batch = self._begun()
            ended_before = batch.survey()
            if ended_before and self.autoreset_mode is AutoresetMode.DISABLED:
                raise ResetNeeded(f"Environment {batch.ended.argmax()} has ended. Reset it, with a reset_mask.")
            observations, results, ended = self._step(batch, actions)
            if ended_before:  # in same-step mode, only after an interrupted step
                self._reset_each(batch.ended, observations, results)
            final = {}
            if self.autoreset_mode is AutoresetMode.SAME_STEP and ended.any():
                final = self._final_info(observations, results, ended)
                self._reset_each(ended, observations, results)

        info = self._info(observations, results) | final
        given = self._destinations
        terminated, truncated = results.flags[TERMINATED], results.flags[TRUNCATED]
        rewards = delivered(results.numbers[REWARDS], given.rewards)
        return (
            observations,
            rewards,
            delivered(terminated, given.terminated),
            delivered(truncated, given.truncated),
            info,
        )

    def step_running(self, actions: Any) -> tuple[Observation, np.ndarray, np.ndarray]:
        """Step the episodes that go on, and reset none. The observations of the others are left unwritten.

        Also returns which episodes this step has ended, and which actions were masked.
        """
        with self._guard:
            observations, results, ended = self._step(self._surveyed(), actions)
        return observations, ended, results.flags[INVALID]

    def _step(self, batch: Batch, actions: Any) -> tuple[Observation, StepResults, np.ndarray]:
        """The batch has just been surveyed."""
        rows = self._checked_actions(actions, batch.ended)
        is_metered = batch_accounts.charge(self._accounts, batch)
        observations = self._next_observations()
        results = StepResults.zeros(self.num_envs)
        batch.step(rows, observations, results)
        self._complete(batch, observations)
        ended = results.flags[TERMINATED] | results.flags[TRUNCATED]
        if is_metered:
            for index in ended.nonzero()[0].tolist():
                self._accounts[index].record_ending(self.envs[index].runner)
        return observations, results, ended

    def _begun(self) -> Batch:
        if self._batch is None:
            raise ResetNeeded("No episode has begun. Call reset() first.")
        return self._batch

    def _surveyed(self) -> Batch:
        """From the episodes themselves, since a member may have been restored or reset since the last step."""
        with self._guard:
            batch = self._begun()
            batch.survey()
            return batch

    @property
    def awaiting_reset(self) -> np.ndarray:
        """Which environments have ended. In next-step mode, the next step resets them and ignores their actions."""
        return np.zeros(self.num_envs, bool) if self._batch is None else self._surveyed().ended.copy()

    def _reset_each(self, marked: np.ndarray, observations: Observation, results: StepResults) -> None:
        for index in marked.nonzero()[0].tolist():
            self._reset_one(index, observations, results)

    def _checked_actions(self, actions: Any, ended: np.ndarray) -> np.ndarray:
        """With SKIP for the episodes that have ended."""
        given = self._one_each(actions, "iu", f"The actions must be {self.num_envs} integers")
        rows = given.astype(np.int64, copy=False)
        if (index := skip_ended(rows, ended, self._observer.rows)) >= 0:
            last = self._observer.rows - 1
            raise UsageError(f"Action {given[index]} is out of range: the rows are 0 to {last} (environment {index}).")
        return rows

    def _complete(self, batch: Batch, observations: Observation) -> None:
        """What follows the compiled step: a user's proposals or a picture's curve, and the observer's further keys."""
        if self._needs_python:
            for index in np.flatnonzero(~batch.ended).tolist():
                self.envs[index].runner.complete(_row(observations, index))
        elif self._observer.EXTENDS:
            self._observer.extend_batch(observations, self._any_view, batch.episodes, batch.ended)

    def _info(self, observations: Observation, results: StepResults) -> Info:
        """In Gymnasium's layout: `info["_key"]` tells which environments have the key. Here all do."""
        info = {
            "action_mask": observations["action_mask"].copy(),
            "_action_mask": self._everyone.copy(),
            "invalid_action": results.flags[INVALID],
            "_invalid_action": self._everyone.copy(),
        }
        for key, row in self._info_rows.items():
            info[key], info[f"_{key}"] = results.numbers[row], self._everyone.copy()
        return info

    def _info_of(self, present: np.ndarray, observations: Observation, results: StepResults) -> Info:
        """Only some environments have the keys. It shares no memory with `results`."""
        info = {key: array.copy() for key, array in self._info(observations, results).items()}
        for array in info.values():
            array[~present] = 0
        return info

    def _final_info(self, observations: Observation, results: StepResults, ended: np.ndarray) -> Info:
        """What same-step mode tells of the episodes that it is about to replace."""
        last_observations = np.full(self.num_envs, None)
        for index in np.flatnonzero(ended).tolist():
            last_observations[index] = {name: array[index].copy() for name, array in observations.items()}
        return {
            "final_obs": last_observations,
            "_final_obs": ended.copy(),
            "final_info": self._info_of(ended, observations, results),
            "_final_info": ended.copy(),
        }

    # The single environments' attributes

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """Each environment's attribute, or what its method returns."""
        if name in ("step", "reset"):
            raise UsageError(f"Use the vector environment's own {name}.")
        attributes = (getattr(env, name) for env in self.envs)
        return tuple(found(*arguments, **keywords) if callable(found) else found for found in attributes)

    get_attr = call

    def set_attr(self, name: str, values: Any) -> None:
        """A list or tuple has a value for each environment. Anything else is the value for all of them."""
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise UsageError(f"set_attr takes one value, or a list of {self.num_envs}, not of {len(values)}.")
        for env, value in zip(self.envs, values, strict=True):
            setattr(env, name, value)

    @property  # type: ignore[misc]
    def np_random(self) -> tuple[np.random.Generator, ...]:  # type: ignore[override]  # as in SyncVectorEnv
        return self.call("np_random")

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        return self.call("np_random_seed")

    @property
    def sizes(self) -> np.ndarray:
        """The number of items in each current instance."""
        return self._surveyed().sizes.copy()

    @property
    def reward_scales(self) -> np.ndarray:
        """Each environment's `reward_scale`."""
        return np.ones(self.num_envs, int) if self.envs[0].objective.IS_GIVEN else self.sizes

    def action_masks(self) -> np.ndarray:
        return self._begun().masks(self._observer.rows)

    def render(self) -> tuple[Any, ...]:
        return self.call("render")


def _check_batch_size(env: SearchEnv, count: int) -> None:
    size = sum(array.nbytes for array in env.observer.empty().values())
    if count * size > MOST_BATCH_BYTES:
        smaller = "pad_to='instances', fewer rows or observation='rows'" if env.observer.EXTENDS else "fewer rows"
        raise UsageError(
            f"The observations of {count:,} environments would take {count * size / 2**30:.1f} GB at each step, and "
            f"the limit is {MOST_BATCH_BYTES // 2**30} GB. Use num_envs={MOST_BATCH_BYTES // size:,} or fewer, or make "
            f"each observation smaller, with {smaller}."
        )


def _info_rows(env: SearchEnv) -> dict[str, int]:
    """The numbers in a single environment's `info`, each with the row of `StepResults.numbers` that holds it."""
    fields = {"objective": VALUES, "best_objective": BESTS} if env.objective.IS_GIVEN else {}
    if not env.blind:
        fields[env.objective.INFO_KEY] = SCORES
    return fields


def _row(observations: Observation, index: int) -> Observation:
    """One environment's observation, as views into the batch."""
    return {name: array[index] for name, array in observations.items()}


def _put(observations: Observation, index: int, observation: Observation) -> None:
    for name, array in observation.items():
        observations[name][index] = array
