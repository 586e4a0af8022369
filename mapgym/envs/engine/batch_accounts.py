"""Charging the meters for one step of a batch."""

import operator
from collections.abc import Sequence

import numpy as np

from mapgym.envs.engine import watchers
from mapgym.envs.engine.accounts import Accounts
from mapgym.envs.engine.batches import Batch
from mapgym.envs.engine.meter import Meter

_OWN_METER = operator.attrgetter("own_meter")


def charge(members: Sequence[Accounts], batch: Batch) -> bool:
    """Each meter pays for all its episodes at once, so a budget allows the whole step or none. False if there is none.

    The batch has just been surveyed.
    """
    own_meters = list(map(_OWN_METER, members))
    distinct = set(own_meters)
    if distinct == {None} and not watchers.active:
        return False
    costs: dict[Meter, tuple[int, int]] = {}  # steps and proposals
    for own_meter in distinct:
        stepping = ~batch.ended
        if len(distinct) > 1:
            stepping &= np.array(own_meters, object) == own_meter
        if count := np.count_nonzero(stepping):
            for meter in members[own_meters.index(own_meter)].note_use(is_step=True):
                steps, proposals = costs.get(meter, (0, 0))
                costs[meter] = steps + int(count), proposals + int(batch.offered @ stepping)
    for meter, (steps, _) in costs.items():
        meter.check(steps)
    for meter, cost in costs.items():
        meter.spend(*cost)
    return True
