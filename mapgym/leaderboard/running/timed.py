"""Testing at equal time: an agent starts again until an answer's seconds are spent, and its best attempt counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from mapgym.envs.engine.watched_models import unwatched
from mapgym.envs.search import SearchEnv
from mapgym.leaderboard.running.attempts import Attempt, PlannedAttempt, worth

GRACE = 1.1  # a further attempt counts if it ends within this many times the seconds
OVERRUN = 1.25  # a run that takes over this many times its seconds is flagged
MOST_ATTEMPTS = 1000  # for one answer. Resets are not timed, so this bounds the work for an agent that answers at once
SHORTEST_ATTEMPT = 1e-3  # in seconds. A shorter one could be over before the agent reads how long it has

PlayAttempts = Callable[[Sequence[PlannedAttempt]], list[Attempt]]


@dataclass
class _Effort:
    """The work so far on one answer."""

    instance: int
    spent: float = 0.0
    best: Attempt | None = None
    best_worth: tuple[bool, float] = (False, -np.inf)


def timed_attempts(play: PlayAttempts, env: SearchEnv, episodes: int, seconds: float, seed: int) -> list[Attempt]:
    """For each episode and instance, the best attempt, with the seconds of them all.

    A solver cannot be stopped, so it may end late. That attempt is dropped, unless it is the only one.
    """
    rng = np.random.default_rng(seed)
    efforts = [_Effort(index) for _ in range(episodes) for index in range(len(env.instances))]
    for _ in range(MOST_ATTEMPTS):
        unfinished = [effort for effort in efforts if effort.best is None or seconds - effort.spent >= SHORTEST_ATTEMPT]
        if not unfinished:
            break
        planned = []
        for effort in unfinished:
            env_seed, agent_seed = rng.integers(2**31, size=2).tolist()
            planned.append(PlannedAttempt(effort.instance, env_seed, agent_seed, seconds - effort.spent))
        for effort, tried in zip(unfinished, play(planned), strict=True):
            if effort.best is not None and effort.spent + tried.seconds > GRACE * seconds:
                effort.spent = seconds
                continue
            effort.spent += tried.seconds
            tried_worth = worth(unwatched(env.instance_at(effort.instance)), tried.answer)
            if effort.best is None or tried_worth > effort.best_worth:
                effort.best, effort.best_worth = tried, tried_worth
    return [effort.best._replace(seconds=effort.spent) for effort in efforts if effort.best is not None]


def has_overrun(attempts: Sequence[Attempt], seconds: float | None) -> bool:
    return seconds is not None and sum(attempt.seconds for attempt in attempts) > OVERRUN * seconds * len(attempts)
