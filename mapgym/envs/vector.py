"""Many environments in one compiled call per thread. Trajectories equal those of single environments."""

import copy
import functools
import operator
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mapgym.compiled.records import RecordList
from mapgym.envs.engine import watchers
from mapgym.envs.engine.batches import (
    BESTS,
    INVALID,
    REWARDS,
    SCORES,
    TERMINATED,
    TRUNCATED,
    VALUES,
    BatchStepper,
    StepResults,
    skip_ended,
)
from mapgym.envs.engine.guard import ThreadGuard
from mapgym.envs.engine.meter import Meter
from mapgym.envs.engine.runner import ResetNeeded
from mapgym.envs.engine.threads import Workers
from mapgym.envs.engine.transition import KEEP
from mapgym.envs.observations import Observation
from mapgym.envs.search import Info, SearchEnv
from mapgym.errors import UsageError, check_flag, check_integer, unknown
from mapgym.machine import available_cores

ROWS_PER_THREAD = 256  # with fewer, handing the work over costs more than it saves
MOST_ENVS = 16_384
MOST_BATCH_BYTES = 2**30  # of one batch of observations. Gymnasium's space for it takes two and a half times as much.
NO_TIME_LIMIT = -1  # as `max_episode_steps`, beside None
_METER = operator.attrgetter("accounts.own_meter")


class SearchVectorEnv(VectorEnv[Any, Any, Any]):
    """What `gym.make_vec` gives. It takes the options of `gym.make`, and:

    autoreset_mode: "NextStep", "SameStep" or "Disabled", or Gymnasium's `AutoresetMode`.
    threads: by default one per core, where the batch is large enough to gain from it.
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

        if threads is None:
            threads = max(min(available_cores(), self.num_envs * template.proposals.rows // ROWS_PER_THREAD), 1)
        self.threads = min(check_integer("threads", threads, 1), self.num_envs)
        self._workers = Workers()
        self._observer = template.observer
        self._info_rows = _info_rows(template)
        self._everyone = np.ones(self.num_envs, bool)
        self._stepper: BatchStepper | None = None  # None until all the environments have been reset
        self._needs_python = False  # as the members' runners do, which have the same options
        self._ended = np.zeros(self.num_envs, bool)  # `awaiting_reset`, as the current step found it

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
                "envs": tuple(map(copy.copy, self.envs)),
                "_ended": self._ended.copy(),
                "_stepper": self._stepper is not None,  # it is made again, for the copies' records
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._stepper = self._new_stepper() if state["_stepper"] else None

    def _new_stepper(self) -> BatchStepper:
        self._needs_python = any(env.runner.needs_python for env in self.envs)
        episodes = RecordList([env.runner.episode for env in self.envs])
        return BatchStepper(episodes, self._observer.empty_batch(self.num_envs), self.threads, self._workers)

    def close_extras(self, **keywords: Any) -> None:
        if hasattr(self, "_workers"):  # Gymnasium also closes one whose constructor raised
            self._workers.close()

    # Resetting

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Observation, Info]:
        """`options` is one dict for all the environments, or a list with one for each.

        With `options["reset_mask"]`, only the marked environments are reset. The others show their last observation.
        """
        chosen, episode_options = self._split_reset_options(options)
        seeds = self._seeds(seed)
        observations = self._observer.empty_batch(self.num_envs)
        results = StepResults.zeros(self.num_envs)
        with self._guard:
            if chosen.all():
                self._stepper = None  # and so it stays, if one of the resets fails
            elif self._stepper is None:
                raise ResetNeeded("reset_mask leaves some environments as they are, so reset all of them first.")
            for index, env in enumerate(self.envs):
                if chosen[index]:
                    self._reset_one(index, observations, results, seeds[index], episode_options[index])
                else:
                    _put(observations, index, env.runner.observe_again())
            self._stepper = self._stepper or self._new_stepper()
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
        with self._guard:
            if self._stepper is None:
                raise ResetNeeded("No episode has begun. Call reset() first.")
            self._find_ended(self._stepper)
            rows = self._checked_actions(actions)
            observations, results = self._step_running(self._stepper, rows)
            terminated, truncated = results.flags[TERMINATED], results.flags[TRUNCATED]
            final = {}
            if self.autoreset_mode is AutoresetMode.SAME_STEP and (ended := terminated | truncated).any():
                final = self._final_info(observations, results, ended)
                self._reset_each(ended, observations, results)

        info = self._info(observations, results) | final
        return observations, results.numbers[REWARDS], terminated, truncated, info

    def _find_ended(self, stepper: BatchStepper) -> None:
        """From the episodes themselves, since a member may have been restored or reset since the last step."""
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            stepper.find_ended(self.max_episode_steps or NO_TIME_LIMIT, self._ended)

    @property
    def awaiting_reset(self) -> np.ndarray:
        """Which environments have ended. In next-step mode, the next step resets them and ignores their actions."""
        with self._guard:
            if self._stepper is not None:
                self._find_ended(self._stepper)
            return self._ended.copy()

    def _reset_each(self, marked: np.ndarray, observations: Observation, results: StepResults) -> None:
        for index in marked.nonzero()[0].tolist():
            self._reset_one(index, observations, results)

    def _checked_actions(self, actions: Any) -> np.ndarray:
        """With SKIP for the episodes that have ended."""
        given = self._one_each(actions, "iu", f"The actions must be {self.num_envs} integers")
        rows = given.astype(np.int64, copy=False)
        if (index := skip_ended(rows, self._ended, self._observer.rows)) >= 0:
            last = self._observer.rows - 1
            raise UsageError(f"Action {given[index]} is out of range: the rows are 0 to {last} (environment {index}).")
        if self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any():
            raise ResetNeeded(f"Environment {self._ended.argmax()} has ended. Reset it, with a reset_mask.")
        return rows

    def _step_running(self, stepper: BatchStepper, rows: np.ndarray) -> tuple[Observation, StepResults]:
        """`SearchEnv.step` for the environments whose episodes go on, and a reset for the others."""
        # The environments that Python must attend to. Usually none does, and even listing them would show in the time.
        is_plain = not (watchers.active or self.max_episode_steps or self._needs_python or any(map(_METER, self.envs)))
        envs = [] if is_plain else [(index, self.envs[index]) for index in np.flatnonzero(~self._ended).tolist()]
        metered = [(index, env) for index, env in envs if watchers.active or env.accounts.own_meter is not None]
        if metered:
            _charge([env for _, env in metered])

        observations = self._observer.empty_batch(self.num_envs)
        results = StepResults.zeros(self.num_envs)
        resets = functools.partial(self._reset_each, self._ended, observations, results)
        stepper.step(rows, observations, results, meanwhile=resets)
        if is_plain:
            return observations, results
        terminated, truncated, invalid = results.flags
        if self.max_episode_steps is not None:
            truncated[[index for index, env in envs if env.steps >= self.max_episode_steps]] = True

        for index, env in envs:
            if env.runner.needs_python:
                env.runner.complete(_row(observations, index))
        for index, env in metered:
            row = KEEP if invalid[index] else rows.item(index)
            env.accounts.record_step(env.runner, row, terminated[index] or truncated[index])
        return observations, results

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
        return np.array([env.instance.size for env in self.envs])

    @property
    def reward_scales(self) -> np.ndarray:
        """Each environment's `reward_scale`."""
        return np.array([env.reward_scale for env in self.envs])

    def action_masks(self) -> np.ndarray:
        return np.array([env.runner.episode.mask for env in self.envs])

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


def _charge(envs: Sequence[SearchEnv]) -> None:
    """Charge each meter for all its environments at once, so that a budget allows the whole step or none of it."""
    offered: dict[Meter, list[int]] = defaultdict(list)
    for env in envs:
        for meter in env.accounts.note_use(is_step=True):
            offered[meter].append(env.runner.episode.offered)
    for meter, counts in offered.items():
        meter.check(len(counts))
    for meter, counts in offered.items():
        meter.spend(len(counts), sum(counts))
