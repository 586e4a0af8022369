"""One step of many episodes, which several threads may share. Each takes whatever episode is still to be stepped.

Waking a thread takes as long as a dozen steps. So while batches follow each other closely, a helper does not sleep
between them. It stays in its kernel and watches a board, on which the caller posts each batch's arrays by address.

The caller posts a batch, works on it and waits for its end in one call, which Python cannot interrupt. So whenever
Python runs in the caller's thread, no helper is at work on an episode.
"""

import numpy as np

from mapgym.compiled import atomic
from mapgym.compiled.addresses import array_at
from mapgym.compiled.jit import inlined, kernel
from mapgym.compiled.records import RecordList, entry
from mapgym.compiled.waiting import give_way
from mapgym.envs.engine import transition

REWARDS, VALUES, BESTS, SCORES = range(4)  # rows of `StepResults.numbers`
TERMINATED, TRUNCATED, INVALID = range(3)  # rows of `StepResults.flags`
SKIP = -1  # as an action: the episode takes no step
NO_TIME_LIMIT = -1

# The entries of the board
POSTED = 0  # the number of the latest batch, from 1
LINGER = 1  # how often a helper looks for the next batch before it leaves
ACTIONS, MOVES, STATE, MASK, NUMBERS, FLAGS = range(2, 8)  # the addresses of that batch's arrays
SPACING = 16  # words from one of the following to the next, so that each has a cache line of its own
AWAKE = SPACING  # the helpers that are in the kernel
FAILED = SPACING + 1  # a helper's step has raised, so the batch will never be done
DONE = 2 * SPACING  # the episodes of that batch that have been dealt with
CLAIMS = 3 * SPACING  # for each episode: the latest batch in which a thread has claimed it

PATIENT_LOOKS = 20_000  # that a waiting thread takes, before it offers its core to others


@kernel
def survey(episodes: RecordList, time_limit: int, ended: np.ndarray, offered: np.ndarray, sizes: np.ndarray) -> int:
    """Write what Python needs to know of each episode, and return how many have ended."""
    count = 0
    for index in range(len(ended)):
        episode = entry(episodes, index)
        is_over = episode.terminated or episode.truncated or 0 <= time_limit <= episode.steps
        ended[index] = is_over or not episode.is_whole
        offered[index] = 0 if ended[index] else episode.offered
        sizes[index] = episode.size
        count += ended[index]
    return count


@kernel
def write_masks(episodes: RecordList, masks: np.ndarray) -> None:
    for index in range(len(masks)):
        for row in range(masks.shape[1]):
            masks[index, row] = entry(episodes, index).mask[row]


@kernel
def skip_ended(actions: np.ndarray, ended: np.ndarray, rows: int) -> int:
    """Replace the actions of ended episodes by SKIP. Returns the first episode whose action is no row, or -1."""
    for index in range(len(actions)):
        if not 0 <= actions[index] < rows:
            return index
        if ended[index]:
            actions[index] = SKIP
    return -1


@inlined
def _write(result: transition.StepResult, is_cut: bool, numbers: np.ndarray, flags: np.ndarray, index: int) -> None:
    reward, value, best, score, terminated, truncated, invalid = result
    numbers[REWARDS, index] = reward
    numbers[VALUES, index] = value
    numbers[BESTS, index] = best
    numbers[SCORES, index] = score
    if terminated or truncated or is_cut or invalid:  # all the threads' flags share a cache line, so writing is slow
        flags[TERMINATED, index] = terminated
        flags[TRUNCATED, index] = truncated or is_cut
        flags[INVALID, index] = invalid


@kernel
def work(
    board: np.ndarray,
    episodes: RecordList,
    time_limit: int,
    threads: int,
    is_caller: bool,
    actions: np.ndarray,
    moves: np.ndarray,
    state: np.ndarray,
    mask: np.ndarray,
    numbers: np.ndarray,
    flags: np.ndarray,
) -> None:
    """Step the episodes that no other thread has claimed. A helper's arrays only give the shapes of the caller's.

    The caller returns when its batch is done, and a helper goes on to further batches. Each goes up through its own
    share, whose episodes its core has in its cache, and then down through the other shares. Where it meets an episode
    that is claimed, whoever claimed it sees to the rest of that share.
    """
    count = len(actions)
    if is_caller:
        thread = 0
        board[ACTIONS] = actions.ctypes.data
        board[MOVES] = moves.ctypes.data
        board[STATE] = state.ctypes.data
        board[MASK] = mask.ctypes.data
        board[NUMBERS] = numbers.ctypes.data
        board[FLAGS] = flags.ctypes.data
        board[DONE] = 0
        atomic.add(board, POSTED, 1)
    else:
        thread = 1 + atomic.add(board, AWAKE, 1) % (threads - 1)

    while True:
        batch = atomic.read(board, POSTED)
        claimed = 0
        for turn in range(threads):
            share = (thread + turn) % threads
            first, end = share * count // threads, (share + 1) * count // threads
            for place in range(end - first):
                index = first + place if share == thread else end - 1 - place
                if atomic.raise_to(board, CLAIMS + SPACING * index, batch) >= batch:
                    break
                claimed += 1  # the batch cannot end without this episode, so until then the addresses hold
                action = array_at(actions, board[ACTIONS])[index]
                if action != SKIP:
                    episode = entry(episodes, index)
                    result = transition.step(
                        episode,
                        action,
                        array_at(moves, board[MOVES])[index],
                        array_at(state, board[STATE])[index],
                        array_at(mask, board[MASK])[index],
                    )
                    is_cut = 0 <= time_limit <= episode.steps
                    _write(result, is_cut, array_at(numbers, board[NUMBERS]), array_at(flags, board[FLAGS]), index)
        if claimed:
            atomic.add(board, DONE, claimed)

        looks = 0
        if is_caller:
            while atomic.read(board, DONE) < count and not atomic.read(board, FAILED):
                looks += 1
                if looks > PATIENT_LOOKS:
                    give_way()
            return
        while atomic.read(board, POSTED) == batch:
            looks += 1
            if looks > atomic.read(board, LINGER):
                atomic.add(board, AWAKE, -1)
                return
