"""Running a whole episode in one compiled call, which is how the built-in linear learners train. Any agent may.

A loop is a `kernel` that takes the episode, the observation's three arrays, and whatever else it needs:

    @kernel
    def take_first_rows(episode, moves, state, mask):
        total = 0.0
        while is_running(episode):
            total += step(episode, 1, moves, state, mask)
        return total

    observation, info = env.reset()
    total = run_episode(env, observation, take_first_rows)
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import gymnasium as gym
import numpy as np

from mapgym.compiled.jit import inlined, kernel, pasted
from mapgym.envs.engine import transition
from mapgym.envs.engine.meter import ROW_REWARDS, Meter, charge, steps_left
from mapgym.envs.engine.transition import Episode, is_running
from mapgym.envs.observations import Observation
from mapgym.envs.search import SearchEnv
from mapgym.errors import UsageError

__all__ = ["Episode", "can_compile", "is_running", "kernel", "run_episode", "run_policy", "step", "write_move_rewards"]

Returned = TypeVar("Returned")


@inlined
def _is_observation(episode: Episode, moves: np.ndarray, state: np.ndarray, mask: np.ndarray) -> bool:
    """The step checks no bounds, so any other arrays would have it write outside them."""
    rows = len(episode.mask)
    if moves.shape[0] != rows or moves.size != rows * episode.columns:
        return False
    if len(state) != episode.state_size or len(mask) != rows:
        return False
    return isinstance(moves[0, 0], np.float32) and isinstance(state[0], np.float32) and mask.itemsize == 1


@pasted
def step(episode: Episode, action: int, moves: np.ndarray, state: np.ndarray, mask: np.ndarray) -> float:
    """Take an action, overwrite the observation, and return the reward. `episode.terminated` tells how it ended."""
    if not _is_observation(episode, moves, state, mask):
        raise UsageError("rollout.step takes the loop's own arrays, in the order moves, state, mask.")
    if isinstance(action, (float, np.float32)) or not 0 <= action < len(mask):
        raise UsageError("A compiled loop took an action that is out of range, or is no integer.")
    if not is_running(episode):
        raise UsageError("A compiled loop stepped past the episode's end. Test is_running(episode) before each step.")
    # One type of action, so that one compiled step serves every loop
    return transition.step(episode, np.int64(action), moves, state, mask)[0]  # type: ignore[arg-type]


@pasted
def write_move_rewards(episode: Episode, rewards: np.ndarray) -> None:
    """`env.move_rewards()`, into an array of float64 with an entry for each row."""
    if len(rewards) != len(episode.mask) or rewards.itemsize != 8 or not isinstance(rewards[0], float):
        raise UsageError("write_move_rewards needs an array of float64, with one entry for each row.")
    transition.write_move_rewards(episode, rewards)


def can_compile(env: gym.Env) -> bool:
    """Not if anything in Python must see each step: a wrapper, a user's proposer, or a recording."""
    if type(env) is not SearchEnv or "step" in vars(env) or "move_rewards" in vars(env):
        return False
    if env.proposals.proposer is None or env.observer.EXTENDS:
        return False
    return env.render_mode != "rgb_array" and env.accounts.journal is None


def run_episode(env: gym.Env, observation: Observation, loop: Callable[..., Returned], *arguments: object) -> Returned:
    """Call `loop(episode, moves, state, mask, *arguments)`, where `observation` is the environment's last.

    Its steps count as any others do. If they use up a training budget before the episode ends, the loop is stopped
    there and `BudgetSpent` is raised.
    """
    if not isinstance(env, SearchEnv) or not can_compile(env):
        raise UsageError(
            "A compiled loop cannot run with a wrapper, your own proposer, pictures, or while it is being evaluated. "
            "Ask can_compile(env) first, and call env.step where it is False."
        )
    episode = env.runner.episode
    arrays = _checked_arrays(observation, env.observer.empty())
    with env.guard:
        steps_before = episode.steps
        proposals_before = episode.proposals
        meters = env.accounts.note_use(is_step=True)
        left = steps_left(meters)
        # The steps are paid for in advance, since loops in other threads may draw on the same budget meanwhile.
        paid = 0 if left is None else max(min(episode.max_steps - steps_before, left), 0)
        charge(meters, paid, 0)
        episode.last_step = episode.max_steps if left is None else steps_before + paid
        episode.asked_for_rewards = False
        try:
            result = loop(episode, *arrays, *arguments)
        finally:
            _settle(env, meters, paid, episode.steps - steps_before, episode.proposals - proposals_before)
    if left == episode.steps - steps_before and not (episode.terminated or episode.truncated):
        for meter in meters:
            meter.check(1)
    return result


def run_policy(env: gym.Env, observation: Observation, act: Callable[[Observation], int]) -> None:
    """Play the episode to its end through `step`, as any environment allows."""
    done = False
    while not done:
        observation, _, terminated, truncated, _ = env.step(act(observation))
        done = terminated or truncated


def _settle(env: SearchEnv, meters: Sequence[Meter], paid: int, steps: int, proposals: int) -> None:
    episode = env.runner.episode
    for meter in meters:
        meter.spend(steps - paid, proposals)
        if episode.asked_for_rewards and env.reward_needs_gold and not env.blind:
            meter.supervision.add(ROW_REWARDS)
    if meters and steps and (episode.terminated or episode.truncated):
        env.accounts.record_ending(env.runner)


def _checked_arrays(observation: Observation, expected: Observation) -> list[np.ndarray]:
    """Kernels check no bounds, so the arrays that they will overwrite are checked here."""
    arrays = []
    for name in ("moves", "state", "action_mask"):
        array = observation.get(name) if isinstance(observation, dict) else None
        if not isinstance(array, np.ndarray) or (array.shape, array.dtype) != (
            expected[name].shape,
            expected[name].dtype,
        ):
            raise UsageError(
                f"run_episode takes the observation that reset or step returned, but its {name!r} differs."
            )
        arrays.append(array)
    return arrays
