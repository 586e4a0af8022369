"""The least certain decisions of an answer, which a review asks about."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mapgym.learning.neighbours import ranks

IN_DOUBT = 0.15  # the least probability of a pair that is left apart, and yet counts as doubtful


class Doubt(NamedTuple):
    """An item and its partner; or, where it has none, the likeliest that it could have."""

    item: int
    partner: int
    linked: bool
    confidence: float
    runner_up: int | None
    runner_up_confidence: float | None


def doubts_of(
    pairs: np.ndarray,
    chance: np.ndarray,
    linked: np.ndarray,
    cluster: np.ndarray,
    open_: np.ndarray,
    *,
    exclusive: bool,
) -> Iterator[Doubt]:
    """The least certain first. `pairs` run from the item that is asked about, and only `open_` ones are in question.

    Unless partners are `exclusive`, confirming one says nothing of a likely runner-up, so that is asked about instead.
    """
    item = pairs[:, 0]
    first = np.flatnonzero(ranks(item, chance + linked) == 0)
    chosen, second = np.full(len(cluster), -1), np.full(len(cluster), -1)
    chosen[item[first]] = cluster[pairs[first, 1]]
    others = np.flatnonzero(open_ & ~linked & (cluster[pairs[:, 1]] != chosen[item]))
    best = others[ranks(item[others], chance[others]) == 0]
    second[item[best]] = best
    first = first[open_[first]]
    runner_up = second[item[first]]
    rivalry = np.append(chance, 0)[runner_up]
    doubt = np.where(linked[first], np.maximum(1 - chance[first], rivalry), chance[first])
    if not exclusive:
        instead = linked[first] & (rivalry > np.maximum(1 - chance[first], IN_DOUBT))
        first, runner_up = np.where(instead, runner_up, first), np.where(instead, -1, runner_up)
    seen = set()
    for place in np.argsort(-doubt, kind="stable").tolist():
        (own, partner), row, other = pairs[first[place]].tolist(), first[place], runner_up[place]
        if (
            key := (frozenset((own, partner)) if linked[row] else frozenset(cluster[[own, partner]].tolist()))
        ) not in seen:
            seen.add(key)
            rival = (None, None) if other < 0 else (int(pairs[other, 1]), round(float(chance[other]), 4))
            yield Doubt(own, partner, bool(linked[row]), round(float(chance[row]), 4), *rival)
