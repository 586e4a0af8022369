"""The rules of an episode: its counters, its reward and its end.

They are written here alone. The single environment, the vector environment and the compiled training loops all call
`step`. What a move does to an answer is the structure's business, in `graphs.stepping`.
"""

import math

import numpy as np

from mapgym.compiled.jit import inlined, kernel, vectorised
from mapgym.compiled.records import Bytes, Fixed, Floats, Ints, LaneTable, Part, Record
from mapgym.envs.observations import RowObserver
from mapgym.graphs import stepping

KEEP = 0  # the row that changes nothing
NO_PATIENCE = 0  # as `Episode.patience`: keeps never end the episode
StepResult = tuple[float, float, float, float, bool, bool, bool]  # see `step`

# The kinds of reward
DELTA = 0  # the change in the answer's value
DISTANCE = 1  # the value, less a perfect one
GOAL = 2  # -1 for each step
WEIGHTED = 3  # the row's columns, weighted
BEST = 4  # the rise in the best value so far

# The first entries of an observation's `state`. The structure writes the rest.
EPISODE_FEATURES = ("log_size", "budget_left", "keep_run")
LOG_SIZE, BUDGET_LEFT, KEEP_RUN = range(len(EPISODE_FEATURES))


class Episode(Record):
    """An environment has one of these, and `begin` clears it for each episode."""

    search: Part  # the structure's record: the current answer, and the moves on offer

    # The same in every episode
    columns: Fixed  # of an observation's `moves`
    timed_columns: Fixed  # the last that the structure writes, which are multiplied by `budget_left`
    # Under the option `columns`, the structure writes to `all_moves`, and the observation gets the columns `shown`.
    shown: Ints
    all_moves: LaneTable
    state_size: Fixed
    reward_kind: Fixed
    weights: Floats  # by column, if the reward is WEIGHTED
    perfect: float  # the value of an answer that cannot be bettered

    # Set at the start of an episode
    is_whole: int  # not while Python replaces or loads the search. If that is interrupted, a reset must follow.
    view_address: int  # of the observer's `view_for` the instance
    size: int
    max_steps: int
    patience: int
    sweep_steps: int
    log_size: float
    unit: float  # what a change in value is divided by, to give a reward

    # Progress
    steps: int
    keeps: int  # in a row
    value: float  # of the current state
    best: float  # the value of the episode's answer: the best state visited on the search track, and else the current
    score: float  # of that answer, against the gold or the reference
    terminated: int
    truncated: int
    proposals: int  # the feasible rows, keep aside, of all the observations that were acted on
    asked_for_rewards: int  # whether `write_move_rewards` was called
    last_step: int  # a compiled loop must stop here, if a training budget ends before the episode does

    # Of the last observation, whose arrays the agent is free to overwrite
    mask: Bytes
    offered: int  # its feasible rows, keep aside
    row_rewards: Floats  # if the reward is WEIGHTED


def new_episode(
    search: Record,
    observer: RowObserver,
    timed_columns: int,
    all_columns: tuple[str, ...],
    columns: tuple[str, ...],
    reward_kind: int,
    weights: np.ndarray,
    perfect: float,
) -> Episode:
    shown = [] if columns == all_columns else [all_columns.index(name) for name in columns]
    return Episode(
        search=search,
        columns=observer.columns,
        timed_columns=timed_columns,
        shown=np.array(shown),
        all_moves=np.zeros((observer.rows if shown else 0, len(all_columns))),
        state_size=observer.state_size,
        reward_kind=reward_kind,
        weights=weights,
        perfect=perfect,
        is_whole=False,
        view_address=0,
        size=1,
        max_steps=1,
        patience=NO_PATIENCE,
        sweep_steps=1,
        log_size=0.0,
        unit=1.0,
        steps=0,
        keeps=0,
        value=0.0,
        best=0.0,
        score=0.0,
        terminated=False,
        truncated=False,
        proposals=0,
        asked_for_rewards=False,
        last_step=0,
        mask=np.zeros(observer.rows, np.int8),
        offered=0,
        row_rewards=np.zeros(observer.rows),
    )


@kernel
def begin(episode: Episode, max_steps: int, patience: int, sweep_steps: int, size: int, unit: float) -> None:
    """Clear the counters. `observe` then takes in the first observation."""
    episode.max_steps = max_steps
    episode.patience = patience
    episode.sweep_steps = sweep_steps
    episode.size = size
    episode.log_size = math.log(size)
    episode.unit = unit
    episode.steps = 0
    episode.keeps = 0
    episode.terminated = False
    episode.truncated = False
    episode.proposals = 0


@kernel
def observe(
    episode: Episode, value: float, moves: np.ndarray, state: np.ndarray, mask: np.ndarray
) -> tuple[float, float, float]:
    """Finish an observation that the structure has just written, and remember what the next step needs of it.

    Returns the episode's `value`, `best` and `score`.
    """
    episode.value = value
    episode.best, episode.score = stepping.standing(episode.search, value)
    budget_left = 1 - episode.steps / episode.max_steps
    state[LOG_SIZE] = episode.log_size
    state[BUDGET_LEFT] = budget_left
    state[KEEP_RUN] = episode.keeps / (episode.sweep_steps if episode.patience == NO_PATIENCE else episode.patience)
    written = episode.all_moves if len(episode.shown) else moves
    feasible = 0
    for row in range(len(mask)):
        episode.mask[row] = mask[row]
        feasible += mask[row]
        for column in range(written.shape[1] - episode.timed_columns, written.shape[1]):
            written[row, column] *= budget_left
        for column in range(len(episode.shown)):
            moves[row, column] = written[row, episode.shown[column]]
    episode.offered = feasible - 1
    if episode.reward_kind == WEIGHTED:
        _weigh_rows(episode, moves)
    return value, episode.best, episode.score


@kernel
def step(episode: Episode, action: int, moves: np.ndarray, state: np.ndarray, mask: np.ndarray) -> StepResult:
    """Take an action, and write the next observation. A masked action counts as a keep.

    Returns the reward; the episode's new `value`, `best` and `score`; and whether it has terminated, whether it is
    truncated, and whether the action was masked.
    """
    invalid = episode.mask[action] == 0
    row = KEEP if invalid else action
    episode.steps += 1
    episode.keeps = episode.keeps + 1 if row == KEEP else 0
    episode.proposals += episode.offered

    gain = stepping.exact_gain(episode.search, row)
    value = stepping.advance(episode.search, row, episode.all_moves if len(episode.shown) else moves, state, mask)
    reward = _reward(episode, row, gain, value, stepping.standing(episode.search, value)[0])
    observe(episode, value, moves, state, mask)

    if episode.reward_kind == DISTANCE or episode.reward_kind == GOAL:
        terminated = value == episode.perfect
    else:
        terminated = episode.patience != NO_PATIENCE and episode.keeps >= episode.patience
    truncated = episode.steps >= episode.max_steps and not terminated
    episode.terminated = terminated
    episode.truncated = truncated
    return reward, value, episode.best, episode.score, terminated, truncated, invalid


@inlined
def _reward(episode: Episode, row: int, gain: float, value: float, best: float) -> float:
    """That of taking `row` from the last observation, which leads to this `value` and this `best`.

    `gain` is the row's `stepping.exact_gain`.
    """
    if episode.reward_kind == DELTA:
        return (value - episode.value if np.isnan(gain) else gain) / episode.unit
    if episode.reward_kind == BEST:
        return max(best - episode.best, 0.0) / episode.unit
    if episode.reward_kind == DISTANCE:
        return value - episode.perfect
    if episode.reward_kind == GOAL:
        return -1.0
    return episode.row_rewards[row if episode.mask[row] else KEEP]


@vectorised
def _weigh_rows(episode: Episode, moves: np.ndarray) -> None:
    for row in range(len(moves)):
        total = 0.0
        for column in range(moves.shape[1]):
            total += moves[row, column] * episode.weights[column]
        episode.row_rewards[row] = total


@kernel
def write_move_rewards(episode: Episode, rewards: np.ndarray) -> None:
    """Write the reward that each action would get."""
    if episode.reward_kind != WEIGHTED:
        stepping.score_rows(episode.search, rewards)
        episode.asked_for_rewards = True
    for row in range(len(rewards)):
        value = rewards[row]
        gain = stepping.exact_gain(episode.search, row)
        rewards[row] = _reward(episode, row, gain, value, stepping.best_after(episode.search, row, value))


@inlined
def is_running(episode: Episode) -> bool:
    """Whether a compiled loop may take another step."""
    return not episode.terminated and not episode.truncated and episode.steps < episode.last_step
