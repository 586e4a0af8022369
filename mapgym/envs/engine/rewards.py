"""The `reward` option: those of section 3.3 of Rohanimanesh et al. (2008), the rise of the best, or a model's score.

`transition` works the rewards out.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mapgym.envs.engine import transition
from mapgym.errors import UsageError, check_choice, unknown

AGAINST_GOLD = {"delta": transition.DELTA, "distance": transition.DISTANCE, "goal": transition.GOAL}
OF_GIVEN_OBJECTIVE = {"delta": transition.DELTA, "best": transition.BEST}
ENDING_AT_GOLD = ("distance", "goal")


class Reward(NamedTuple):
    kind: int  # one of `transition`'s
    weights: np.ndarray  # by column; empty unless the kind is WEIGHTED
    needs_gold: bool


def ends_at_gold(option: object) -> bool:
    """Such a reward is never positive, so an agent that could end the episode by keeping would do so at once."""
    return isinstance(option, str) and option in ENDING_AT_GOLD


def parse_reward(option: object, names: Sequence[str], is_given: bool) -> Reward:
    """A name, or weights for these move features as a vector or a dict. `is_given` is the objective's."""
    kinds = OF_GIVEN_OBJECTIVE if is_given else AGAINST_GOLD
    if isinstance(option, str):
        return Reward(kinds[check_choice("reward", option, kinds)], np.empty(0), needs_gold=not is_given)
    if isinstance(option, Mapping):
        if strangers := [name for name in option if name not in names]:
            raise unknown("move feature", strangers[0], names)
        option = [option.get(name, 0.0) for name in names]
    try:
        weights = np.array(option, np.float64)
    except (TypeError, ValueError):
        raise UsageError(f"reward must be one of {', '.join(kinds)}, or weights, not {option!r}.") from None
    if weights.shape != (len(names),) or not np.isfinite(weights).all():
        raise UsageError(
            f"A reward vector needs one finite weight for each of the {len(names)} move features; "
            f"this one has shape {weights.shape} and {(~np.isfinite(weights)).sum()} that are not finite."
        )
    return Reward(transition.WEIGHTED, weights, needs_gold=False)
