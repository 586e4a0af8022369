"""The rewards of section 3.3 of Rohanimanesh et al. (2008), and a model's score as a reward."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from mapgym.errors import UsageError, check_choice, unknown


def delta(before: Any, after: Any) -> Any:
    return after - before


def distance(before: Any, after: Any) -> Any:
    return after - 1.0


def goal(before: Any, after: Any) -> Any:
    return 0.0 * after - 1.0


# Each takes the score before a move and the score, or scores, after it.
GOLD_REWARDS: dict[str, Callable[[Any, Any], Any]] = {"delta": delta, "distance": distance, "goal": goal}
ENDING_AT_GOLD = ("distance", "goal")


def ends_at_gold(reward: Any) -> bool:
    return isinstance(reward, str) and reward in ENDING_AT_GOLD


def reward_weights(reward: Any, names: Sequence[str]) -> np.ndarray | None:
    """The weights of a reward that is given as a vector or by column name; None for one of `GOLD_REWARDS`."""
    if isinstance(reward, str):
        check_choice("reward", reward, GOLD_REWARDS)
        return None
    if isinstance(reward, Mapping):
        if strangers := [name for name in reward if name not in names]:
            raise unknown("move feature", strangers[0], names)
        reward = [reward.get(name, 0.0) for name in names]
    try:
        weights = np.array(reward, np.float64)
    except (TypeError, ValueError):
        raise UsageError(f"reward must be one of {', '.join(GOLD_REWARDS)}, or weights, not {reward!r}.") from None
    if weights.shape != (len(names),) or not np.isfinite(weights).all():
        raise UsageError(
            f"A reward vector needs one finite weight for each of the {len(names)} move features; "
            f"this one has shape {weights.shape} and {(~np.isfinite(weights)).sum()} that are not finite."
        )
    return weights
